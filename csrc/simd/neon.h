/* The primitives of vector.h for 64-bit Arm. */
#include <arm_neon.h>

#define BC_VECTOR_BYTES 16
#include "simd/vector.h"

BC_INLINE f64v running_sum(f64v vector) {
  return vector + (f64v)vextq_f64(vdupq_n_f64(0), (float64x2_t)vector, 1);
}

BC_INLINE f64v broadcast_last(f64v vector) { return (f64v)vdupq_laneq_f64((float64x2_t)vector, 1); }

BC_INLINE u8v select_bytes(u8v mask, u8v yes, u8v no) {
  return (u8v)vbslq_u8((uint8x16_t)mask, (uint8x16_t)yes, (uint8x16_t)no);
}

/* FMIN and FMAX would treat NaN and the sign of zero differently from the other targets. */
BC_INLINE f64v min_f64(f64v a, f64v b) { return (f64v)select_bytes((u8v)(a < b), (u8v)a, (u8v)b); }
BC_INLINE f64v max_f64(f64v a, f64v b) { return (f64v)select_bytes((u8v)(a > b), (u8v)a, (u8v)b); }

BC_INLINE u8v narrow_masks(u16v first, u16v second) {
  return (u8v)vuzp1q_u8((uint8x16_t)first, (uint8x16_t)second);
}

/* Interleaving the halves lets one sum across 16-bit lanes gather both bytes of the result. */
BC_INLINE uint64_t mask_bits(u8v mask) {
  const u8v weights = {1, 2, 4, 8, 16, 32, 64, 128, 1, 2, 4, 8, 16, 32, 64, 128};
  uint8x16_t bits = (uint8x16_t)(mask & weights);
  return vaddvq_u16((uint16x8_t)vzip1q_u8(bits, vextq_u8(bits, bits, 8)));
}

/* TBX keeps a lane whose index is outside its sixteen, as those that wrapped below zero are. */
BC_INLINE u8v look_up(const uint8_t *table, int count, u8v indices) {
  uint8x16_t found = vqtbl1q_u8(vld1q_u8(table), (uint8x16_t)indices);
  for (int first = 16; first < count; first += 16) {
    indices -= 16;
    found = vqtbx1q_u8(found, vld1q_u8(table + first), (uint8x16_t)indices);
  }
  return (u8v)found;
}

BC_INLINE u8v in_set(u8v bytes, const uint8_t *set) {
  uint8x16_t held = vqtbl2q_u8(vld1q_u8_x2(set), (uint8x16_t)(bytes >> 3));
  return (u8v)vtstq_u8(held, vshlq_u8(vdupq_n_u8(1), (int8x16_t)(bytes & 7)));
}

BC_INLINE void add_pair_and_one(int64_t *restrict sums, const int64_t *restrict pair) {
  vst1q_s64(sums, vaddq_s64(vld1q_s64(sums), vld1q_s64(pair)));
  sums[2]++;
}

/* For each 4-bit mask, the byte numbers of the lanes that it keeps. */
enum { LANE_0 = 0x03020100, LANE_1 = 0x07060504, LANE_2 = 0x0b0a0908, LANE_3 = 0x0f0e0d0c };
static const uint32_t KEPT_BYTES[16][4] = {
    {0},
    {LANE_0},
    {LANE_1},
    {LANE_0, LANE_1},
    {LANE_2},
    {LANE_0, LANE_2},
    {LANE_1, LANE_2},
    {LANE_0, LANE_1, LANE_2},
    {LANE_3},
    {LANE_0, LANE_3},
    {LANE_1, LANE_3},
    {LANE_0, LANE_1, LANE_3},
    {LANE_2, LANE_3},
    {LANE_0, LANE_2, LANE_3},
    {LANE_1, LANE_2, LANE_3},
    {LANE_0, LANE_1, LANE_2, LANE_3},
};

BC_INLINE void keep_u32(uint32_t *out, u32v vector, unsigned bits) {
  store_u32(out, (u32v)vqtbl1q_u8((uint8x16_t)vector, (uint8x16_t)load_u32(KEPT_BYTES[bits])));
}
