/* Vector types of BC_VECTOR_BYTES bytes, and the operations that need no intrinsics.
 *
 * Each instruction set's header defines BC_VECTOR_BYTES, includes this file, and adds:
 *   running_sum(v)             lane i becomes v[0] + ... + v[i]
 *   broadcast_last(v)          every lane becomes the last
 *   min_f64(a, b), max_f64     b where the comparison is false or unordered
 *   select_bytes(mask, a, b)   a where the mask byte is all ones, b where it is zero
 *   narrow_masks(a, b)         two vectors of 16-bit masks as one of byte masks, in order
 *   mask_bits(mask)            one bit per byte mask, the first in bit 0
 *   look_up(table, n, indices) table[i] for each index, which is below n and 128
 *   in_set(bytes, set)         masks of the bytes whose bit is set among the 256 in `set`
 *   add_pair_and_one(out, p)   adds {p[0], p[1], 1, 0} to four 64-bit sums
 *   keep_u32(out, v, bits)     stores the lanes whose bit is set first; writes a whole vector */
#ifndef BC_VECTOR_H
#define BC_VECTOR_H

#include "base/common.h"

typedef double f64v __attribute__((vector_size(BC_VECTOR_BYTES)));
typedef int64_t i64v __attribute__((vector_size(BC_VECTOR_BYTES)));
typedef uint32_t u32v __attribute__((vector_size(BC_VECTOR_BYTES)));
typedef uint16_t u16v __attribute__((vector_size(BC_VECTOR_BYTES)));
typedef int16_t i16v __attribute__((vector_size(BC_VECTOR_BYTES)));
typedef uint8_t u8v __attribute__((vector_size(BC_VECTOR_BYTES)));
typedef int8_t i8v __attribute__((vector_size(BC_VECTOR_BYTES)));

enum {
  F64_LANES = BC_VECTOR_BYTES / 8,
  U32_LANES = BC_VECTOR_BYTES / 4,
  U16_LANES = BC_VECTOR_BYTES / 2,
  U8_LANES = BC_VECTOR_BYTES,
};

#define DEFINE_MEMORY_ACCESS(name, element)              \
  BC_INLINE name##v load_##name(const element *source) { \
    name##v vector;                                      \
    memcpy(&vector, source, sizeof vector);              \
    return vector;                                       \
  }                                                      \
  BC_INLINE void store_##name(element *out, name##v vector) { memcpy(out, &vector, sizeof vector); }
DEFINE_MEMORY_ACCESS(f64, double)
DEFINE_MEMORY_ACCESS(u32, uint32_t)
DEFINE_MEMORY_ACCESS(u16, uint16_t)
DEFINE_MEMORY_ACCESS(u8, uint8_t)

BC_INLINE f64v splat_f64(double value) { return value - (f64v){0}; }
BC_INLINE f64v abs_f64(f64v vector) { return (f64v)((i64v)vector & INT64_MAX); }
BC_INLINE f64v select_f64(i64v mask, f64v yes, f64v no) {
  return (f64v)((mask & (i64v)yes) | (~mask & (i64v)no));
}

/* Lanes from `count` on hold anything, and the caller masks them off. They may be another thread's,
 * so the thread sanitizer's build leaves them unread. */
BC_INLINE f64v load_first_f64(const double *source, int32_t count) {
#ifdef __SANITIZE_THREAD__
  f64v vector = splat_f64(1e300);
  for (int lane = 0; lane < BC_MIN(count, F64_LANES); lane++) vector[lane] = source[lane];
  return vector;
#else
  (void)count;
  return load_f64(source);
#endif
}

BC_INLINE f64v lane_numbers(void) {
  static const double numbers[] = {0, 1, 2, 3, 4, 5, 6, 7};
  return load_f64(numbers);
}

#endif
