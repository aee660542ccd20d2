/* The kernels for NEON, which every 64-bit Arm processor has. */
#ifdef __aarch64__
#include "simd/neon.h"

#define BC_TABLE bc_kernels_neon
#define BC_TABLE_NAME "neon"
#include "kernels/table.inc"
#endif
