/* The penalised Newton step of a leaf, and what it gains. */
#ifndef BC_CRITERION_H
#define BC_CRITERION_H

#include <math.h>

#include "kernels/types.h"

BC_INLINE bc_bounds bc_widest_bounds(const bc_criterion *criterion) {
  return (bc_bounds){-criterion->max_step, criterion->max_step};
}

BC_INLINE double bc_leaf_step(const bc_criterion *criterion, bc_bounds bounds, bc_sums sums) {
  double pull = BC_MAX(fabs(sums.gradient) - criterion->l1, 0);
  double curvature = sums.hessian + criterion->l2;
  return bc_within(bounds,
                   pull == 0 || curvature <= 0 ? 0 : copysign(pull / curvature, -sums.gradient));
}

/* Twice the fall in the penalised loss. */
BC_INLINE double bc_leaf_score(const bc_criterion *criterion, bc_bounds bounds, bc_sums sums) {
  double step = bc_leaf_step(criterion, bounds, sums);
  return -step * (2 * sums.gradient + (sums.hessian + criterion->l2) * step) -
         2 * criterion->l1 * fabs(step);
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
