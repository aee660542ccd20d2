/* The penalised Newton step of a leaf, and what it gains. */
#ifndef BC_CRITERION_H
#define BC_CRITERION_H

#include <math.h>

#include "kernels/types.h"

BC_INLINE double bc_leaf_step(const bc_criterion *criterion, double gradient, double hessian) {
  double pull = BC_MAX(fabs(gradient) - criterion->l1, 0), curvature = hessian + criterion->l2;
  if (pull == 0 || curvature <= 0) return 0;
  return copysign(BC_MIN(pull / curvature, criterion->max_step), -gradient);
}

/* Twice the fall in the penalised loss. */
BC_INLINE double bc_leaf_score(const bc_criterion *criterion, double gradient, double hessian) {
  double step = fabs(bc_leaf_step(criterion, gradient, hessian));
  return step * (2 * (fabs(gradient) - criterion->l1) - (hessian + criterion->l2) * step);
}

/* The same criterion for sums that count multiples of these two quanta. */
BC_INLINE bc_criterion bc_criterion_in_quanta(bc_criterion criterion, double gradient_quantum,
                                              double hessian_quantum) {
  double step_quantum = gradient_quantum / hessian_quantum;
  criterion.l1 /= gradient_quantum;
  criterion.l2 /= hessian_quantum;
  criterion.max_step /= step_quantum;
  criterion.min_hessian = BC_MAX(criterion.min_hessian / hessian_quantum, 1);
  criterion.min_gain = criterion.min_gain / gradient_quantum / step_quantum;
  criterion.category_smoothing /= hessian_quantum;
  criterion.category_l2 /= hessian_quantum;
  return criterion;
}

#endif
