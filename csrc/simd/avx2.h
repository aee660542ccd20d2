/* The primitives of vector.h for AVX2. */
#include <immintrin.h>

#define BC_VECTOR_BYTES 32
#include "simd/vector.h"

BC_INLINE f64v running_sum(f64v vector) {
  vector += (f64v)_mm256_unpacklo_pd(_mm256_setzero_pd(), vector);
  __m256d pair_totals = _mm256_unpackhi_pd(vector, vector);
  return vector + (f64v)_mm256_permute2f128_pd(pair_totals, pair_totals, 0x08);
}

BC_INLINE f64v broadcast_last(f64v vector) { return _mm256_permute4x64_pd(vector, 0xff); }
BC_INLINE f64v min_f64(f64v a, f64v b) { return _mm256_min_pd(a, b); }
BC_INLINE f64v max_f64(f64v a, f64v b) { return _mm256_max_pd(a, b); }

BC_INLINE u8v select_bytes(u8v mask, u8v yes, u8v no) {
  return (u8v)_mm256_blendv_epi8((__m256i)no, (__m256i)yes, (__m256i)mask);
}

BC_INLINE u8v narrow_masks(u16v first, u16v second) {
  return (u8v)_mm256_permute4x64_epi64(_mm256_packs_epi16((__m256i)first, (__m256i)second), 0xd8);
}

BC_INLINE uint64_t mask_bits(u8v mask) { return (uint32_t)_mm256_movemask_epi8((__m256i)mask); }

BC_INLINE u8v look_up_16(const uint8_t *table, u8v indices) {
  __m256i both_halves = _mm256_broadcastsi128_si256(_mm_loadu_si128((const __m128i *)table));
  return (u8v)_mm256_shuffle_epi8(both_halves, (__m256i)indices);
}

#include "simd/x86.h"

/* For each 8-bit mask, the numbers of its set bits as consecutive nibbles. */
#define NIBBLE(mask, bit) \
  (((mask) >> (bit) & 1u) * (bit) << 4 * __builtin_popcount((mask) & ((1u << (bit)) - 1)))
#define ORDER_1(m)                                                                          \
  NIBBLE(m, 1) | NIBBLE(m, 2) | NIBBLE(m, 3) | NIBBLE(m, 4) | NIBBLE(m, 5) | NIBBLE(m, 6) | \
      NIBBLE(m, 7)
#define ORDER_4(m) ORDER_1(m), ORDER_1(m + 1), ORDER_1(m + 2), ORDER_1(m + 3)
#define ORDER_16(m) ORDER_4(m), ORDER_4(m + 4), ORDER_4(m + 8), ORDER_4(m + 12)
#define ORDER_64(m) ORDER_16(m), ORDER_16(m + 16), ORDER_16(m + 32), ORDER_16(m + 48)
static const uint32_t KEPT_LANES[256] = {ORDER_64(0), ORDER_64(64), ORDER_64(128), ORDER_64(192)};

BC_INLINE void keep_u32(uint32_t *out, u32v vector, unsigned bits) {
  u32v order = (KEPT_LANES[bits] + (u32v){0}) >> (u32v){0, 4, 8, 12, 16, 20, 24, 28};
  store_u32(out, (u32v)_mm256_permutevar8x32_epi32((__m256i)vector, (__m256i)order));
}
