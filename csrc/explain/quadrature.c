/* Finds the roots of a Legendre polynomial by Newton's method. */
#include "explain/quadrature.h"

#include <math.h>

/* With d features the integrand has degree d - 1, so d / 2 points are exact. Its factors are
 * z (1 - t) + t or z (1 - t), so n points also err by less than about exp(-2 n^2 / d) of a leaf's
 * value. From 100 features on, the point count that makes this e^-50 is the smaller. */
int32_t bc_points_needed(int32_t features) {
  return BC_MIN((features + 1) / 2, (int32_t)ceil(5 * sqrt(features)));
}

static double legendre(int32_t degree, double x, double *slope) {
  double value = x, before = 1;
  for (int32_t k = 2; k <= degree; k++) {
    const double next = ((2 * k - 1) * x * value - (k - 1) * before) / k;
    before = value;
    value = next;
  }
  *slope = degree * (before - x * value) / ((1 - x) * (1 + x));
  return value;
}

void bc_gauss_legendre(int32_t count, double *times, double *weights) {
  enum { NEWTON_STEPS = 6 };
  const double pi = 3.14159265358979323846, grid = 0x1p32;
  for (int32_t i = 0; 2 * i < count; i++) {
    /* The first guess is rounded, since libraries differ in a cosine's last bit. */
    double x = round(cos(pi * (i + 0.75) / (count + 0.5)) * grid) / grid, slope = 0;
    for (int step = 0; step < NEWTON_STEPS; step++) {
      const double value = legendre(count, x, &slope);
      x -= value / slope;
    }
    times[i] = (1 - x) / 2;
    times[count - 1 - i] = (1 + x) / 2;
    weights[i] = weights[count - 1 - i] = 1 / ((1 - x) * (1 + x) * slope * slope);
  }
}
