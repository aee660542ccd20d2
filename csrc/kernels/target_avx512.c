/* The kernels for AVX-512. */
#ifdef __x86_64__
#include <immintrin.h>
#include <math.h>
#include <string.h>

#include "kernels/target.h"

#ifndef BC_EMULATE_AVX512
BC_BEGIN_TARGET("avx512f,avx512bw,avx512dq,avx512vl,avx2,bmi,bmi2,popcnt")
#endif
#include "simd/avx512.h"

#define BC_TABLE bc_kernels_avx512
#define BC_TABLE_NAME "avx512"
#include "kernels/table.inc"
#ifndef BC_EMULATE_AVX512
BC_END_TARGET
#endif
#endif
