/* The primitives of vector.h for AVX-512 (F, BW, DQ and VL).
 * With BC_EMULATE_AVX512, SIMDe stands in for the instructions so that tests run anywhere. */
#ifdef BC_EMULATE_AVX512
#define SIMDE_ENABLE_NATIVE_ALIASES
#include <simde/x86/avx512.h>
#else
#include <immintrin.h>
#endif

#define BC_VECTOR_BYTES 64
#include "simd/vector.h"

BC_INLINE f64v permute_f64(f64v vector, i64v sources) {
  return (f64v)_mm512_permutexvar_pd((__m512i)sources, (__m512d)vector);
}

BC_INLINE f64v shift_lanes_up(f64v vector, int64_t distance) {
  i64v sources = (i64v){0, 1, 2, 3, 4, 5, 6, 7} - distance;
  return (f64v)((i64v)permute_f64(vector, sources) & (i64v)(sources >= 0));
}

BC_INLINE f64v running_sum(f64v vector) {
  vector += shift_lanes_up(vector, 1);
  vector += shift_lanes_up(vector, 2);
  return vector + shift_lanes_up(vector, 4);
}

BC_INLINE f64v broadcast_last(f64v vector) { return permute_f64(vector, (i64v){0} + 7); }
BC_INLINE f64v min_f64(f64v a, f64v b) { return (f64v)_mm512_min_pd((__m512d)a, (__m512d)b); }
BC_INLINE f64v max_f64(f64v a, f64v b) { return (f64v)_mm512_max_pd((__m512d)a, (__m512d)b); }
BC_INLINE u8v select_bytes(u8v mask, u8v yes, u8v no) { return (mask & yes) | (~mask & no); }

BC_INLINE u8v narrow_masks(u16v first, u16v second) {
  __m512i packed = _mm512_packs_epi16((__m512i)first, (__m512i)second);
  const i64v order = {0, 2, 4, 6, 1, 3, 5, 7};
  return (u8v)_mm512_permutexvar_epi64((__m512i)order, packed);
}

BC_INLINE uint64_t mask_bits(u8v mask) { return _mm512_movepi8_mask((__m512i)mask); }

BC_INLINE u8v look_up_16(const uint8_t *table, u8v indices) {
  __m512i all_quarters = _mm512_broadcast_i32x4(_mm_loadu_si128((const __m128i *)table));
  return (u8v)_mm512_shuffle_epi8(all_quarters, (__m512i)indices);
}

#include "simd/x86.h"

BC_INLINE void keep_u32(uint32_t *out, u32v vector, unsigned bits) {
  /* Compressing in a register: the form that stores directly is very slow on Zen 4. */
  store_u32(out, (u32v)_mm512_maskz_compress_epi32((uint16_t)bits, (__m512i)vector));
}
