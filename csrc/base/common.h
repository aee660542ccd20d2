/* Status codes, size limits and small helpers that every part of the core uses. */
#ifndef BC_COMMON_H
#define BC_COMMON_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <string.h>

/* Inputs are checked before they reach C, so no status is about them. */
typedef enum { BC_OK, BC_NO_MEMORY, BC_TEAM_BROKEN, BC_INTERRUPTED } bc_status;

#define BC_MAX_ROWS INT32_MAX
#define BC_CACHE_LINE 64

#define BC_INLINE static inline __attribute__((always_inline))
#define BC_MIN(a, b) ((a) < (b) ? (a) : (b))
#define BC_MAX(a, b) ((a) > (b) ? (a) : (b))

BC_INLINE int64_t bc_divide_up(int64_t value, int64_t step) { return (value + step - 1) / step; }
BC_INLINE int64_t bc_round_up(int64_t value, int64_t step) {
  return bc_divide_up(value, step) * step;
}

BC_INLINE int bc_bit_length(int64_t value) { return 64 - __builtin_clzll((uint64_t)value | 1); }

#define BC_DEFINE_BIT_CAST(name, from, to)  \
  BC_INLINE to name(from value) {           \
    to result;                              \
    memcpy(&result, &value, sizeof result); \
    return result;                          \
  }
BC_DEFINE_BIT_CAST(bc_double_bits, double, uint64_t)
BC_DEFINE_BIT_CAST(bc_bits_double, uint64_t, double)
BC_DEFINE_BIT_CAST(bc_float_bits, float, uint32_t)
BC_DEFINE_BIT_CAST(bc_bits_float, uint32_t, float)

/* Conversions for magnitudes below 2^51. Unlike casts, they vectorise before AVX-512. */
#define BC_ROUNDER 0x1.8p52
BC_INLINE int64_t bc_round_to_integer(double value) {
  return (int64_t)(bc_double_bits(value + BC_ROUNDER) - bc_double_bits(BC_ROUNDER));
}
BC_INLINE double bc_integer_to_double(int64_t value) {
  return bc_bits_double((uint64_t)value + bc_double_bits(BC_ROUNDER)) - BC_ROUNDER;
}

/* An unsigned integer that sorts as the number does. No number maps to 0. */
BC_INLINE uint64_t bc_sort_key(double value) {
  uint64_t bits = bc_double_bits(value + 0.0); /* adding zero turns -0.0 into 0.0 */
  return bits ^ (-(bits >> 63) | UINT64_C(1) << 63);
}

#endif
