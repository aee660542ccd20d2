/* Gauss-Legendre rules on [0, 1], with the same bits on every machine. */
#ifndef BC_QUADRATURE_H
#define BC_QUADRATURE_H

#include "base/common.h"

/* The points that a path with this many distinct features needs. */
int32_t bc_points_needed(int32_t features);

void bc_gauss_legendre(int32_t count, double *times, double *weights);

#endif
