/* The kernels for AVX2. FMA stays off, since it would round differently from other targets. */
#ifdef __x86_64__
#include <immintrin.h>
#include <math.h>
#include <string.h>

#include "kernels/target.h"

BC_BEGIN_TARGET("avx2,bmi,bmi2,popcnt")
#include "simd/avx2.h"

#define BC_TABLE bc_kernels_avx2
#define BC_TABLE_NAME "avx2"
#include "kernels/table.inc"
BC_END_TARGET
#endif
