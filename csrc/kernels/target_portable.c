/* The kernels for any processor. */
#include "simd/portable.h"

#define BC_TABLE bc_kernels_portable
#define BC_TABLE_NAME "portable"
#include "kernels/table.inc"
