/* The primitives of vector.h in plain C, on 16-byte vectors that every processor has. */
#define BC_VECTOR_BYTES 16
#include "simd/vector.h"

BC_INLINE f64v running_sum(f64v vector) { return vector + (f64v){0, vector[0]}; }
BC_INLINE f64v broadcast_last(f64v vector) { return (f64v){vector[1], vector[1]}; }
BC_INLINE f64v min_f64(f64v a, f64v b) { return select_f64((i64v)(a < b), a, b); }
BC_INLINE f64v max_f64(f64v a, f64v b) { return select_f64((i64v)(a > b), a, b); }
BC_INLINE u8v select_bytes(u8v mask, u8v yes, u8v no) { return (mask & yes) | (~mask & no); }

BC_INLINE u8v narrow_masks(u16v first, u16v second) {
  uint16_t masks[U8_LANES];
  uint8_t narrowed[U8_LANES];
  store_u16(masks, first);
  store_u16(masks + U16_LANES, second);
  for (int lane = 0; lane < U8_LANES; lane++) narrowed[lane] = (uint8_t)masks[lane];
  return load_u8(narrowed);
}

BC_INLINE uint64_t mask_bits(u8v mask) {
  const u8v weights = {1, 2, 4, 8, 16, 32, 64, 128, 1, 2, 4, 8, 16, 32, 64, 128};
  const uint64_t add_bytes = UINT64_C(0x0101010101010101);
  i64v halves = (i64v)(mask & weights);
  return (uint64_t)halves[0] * add_bytes >> 56 | (uint64_t)halves[1] * add_bytes >> 56 << 8;
}

BC_INLINE u8v look_up(const uint8_t *table, int count, u8v indices) {
  uint8_t lanes[U8_LANES];
  (void)count;
  store_u8(lanes, indices);
  for (int lane = 0; lane < U8_LANES; lane++) lanes[lane] = table[lanes[lane]];
  return load_u8(lanes);
}

BC_INLINE u8v in_set(u8v bytes, const uint8_t *set) {
  uint8_t lanes[U8_LANES];
  store_u8(lanes, bytes);
  for (int lane = 0; lane < U8_LANES; lane++)
    lanes[lane] = (uint8_t)-(set[lanes[lane] >> 3] >> (lanes[lane] & 7) & 1);
  return load_u8(lanes);
}

BC_INLINE void add_pair_and_one(int64_t *restrict sums, const int64_t *restrict pair) {
  sums[0] += pair[0];
  sums[1] += pair[1];
  sums[2]++;
}

BC_INLINE void keep_u32(uint32_t *out, u32v vector, unsigned bits) {
  for (int lane = 0; lane < U32_LANES; lane++) {
    *out = vector[lane];
    out += bits >> lane & 1;
  }
}
