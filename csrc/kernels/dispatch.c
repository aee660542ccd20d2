/* Finds the kernel tables that this processor can run. */
#include "kernels/kernels.h"

extern const bc_kernel_table bc_kernels_portable, bc_kernels_avx2, bc_kernels_avx512,
    bc_kernels_neon;

const bc_kernel_table *bc_kernels = &bc_kernels_portable;

#ifdef __x86_64__
static bool has_avx2(void) {
  return __builtin_cpu_supports("avx2") && __builtin_cpu_supports("bmi") &&
         __builtin_cpu_supports("bmi2") && __builtin_cpu_supports("popcnt");
}

static bool has_avx512(void) {
#ifdef BC_EMULATE_AVX512
  return has_avx2();
#else
  return has_avx2() && __builtin_cpu_supports("avx512f") && __builtin_cpu_supports("avx512bw") &&
         __builtin_cpu_supports("avx512dq") && __builtin_cpu_supports("avx512vl");
#endif
}
#endif

const bc_kernel_table *bc_supported_kernels(int index) {
  if (index == 0) return &bc_kernels_portable;
#ifdef __x86_64__
  if (index == 1 && has_avx2()) return &bc_kernels_avx2;
  if (index == 2 && has_avx512()) return &bc_kernels_avx512;
#elif defined(__aarch64__)
  if (index == 1) return &bc_kernels_neon;
#endif
  return NULL;
}
