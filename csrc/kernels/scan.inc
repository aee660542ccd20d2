/* Scores candidate splits a vector at a time. Ties go to the first, whatever the width. */

/* What the best step within the limits takes off the penalised loss, doubled. */
BC_INLINE f64v limited_score(f64v gradient, f64v curvature, const bc_criterion *criterion) {
  f64v pull = max_f64(abs_f64(gradient) - criterion->l1, splat_f64(0));
  f64v step = min_f64(pull / curvature, splat_f64(criterion->max_step));
  return step * (pull + pull - curvature * step);
}

BC_INLINE double scan_candidates(const bc_candidates *candidates, const bc_criterion *criterion,
                                 bool limited, int32_t *best) {
  const bc_candidates c = *candidates;
  const bc_criterion limits = *criterion;
  f64v top = {0}, top_index = {0}, index = lane_numbers() + (double)c.begin;
  for (int32_t at = c.begin; at < c.end; at += F64_LANES, index += (double)F64_LANES) {
    f64v left = load_f64(c.gradient + at) - c.skipped.gradient, right = c.total.gradient - left;
    f64v left_hessian = load_f64(c.hessian + at) - c.skipped.hessian;
    f64v right_hessian = c.total.hessian - left_hessian;
    i64v allowed = (i64v)(min_f64(left_hessian, right_hessian) >= limits.min_hessian) &
                   (i64v)(index < (double)c.end);
    left_hessian += limits.l2;
    right_hessian += limits.l2;
    f64v score = limited ? limited_score(left, left_hessian, &limits) +
                               limited_score(right, right_hessian, &limits)
                         : (left * left * right_hessian + right * right * left_hessian) /
                               (left_hessian * right_hessian);
    score = (f64v)((i64v)score & allowed);
    top_index = max_f64(top_index, (f64v)((i64v)index & (i64v)(score > top)));
    top = max_f64(score, top);
  }
  double highest = 0, first = c.end;
  for (int lane = 0; lane < F64_LANES; lane++) highest = BC_MAX(highest, top[lane]);
  top_index = select_f64((i64v)(top == highest), top_index, splat_f64(first));
  for (int lane = 0; lane < F64_LANES; lane++) first = BC_MIN(first, top_index[lane]);
  *best = (int32_t)first;
  return highest;
}

static bool steps_within_limit(const bc_candidates *c, const bc_criterion *criterion, int32_t at) {
  double left = c->gradient[at] - c->skipped.gradient;
  double hessian = c->hessian[at] - c->skipped.hessian;
  return fabs(left) <= criterion->max_step * (hessian + criterion->l2) &&
         fabs(c->total.gradient - left) <=
             criterion->max_step * (c->total.hessian - hessian + criterion->l2);
}

/* Bounds are widened by this, far more than rounding can move them, so they never lose a winner. */
static const double SLACK = 1e-9;

/* Most features cannot beat the best so far, and showing that takes no division. With a and b the
 * children's curvatures and T their sum, a score is G^2/T + T (left - a G/T)^2 / (a b). */
static bool may_beat(const bc_candidates *candidates, double l2) {
  const bc_candidates c = *candidates;
  const double both = c.total.hessian + 2 * l2, mean = c.total.gradient / both;
  const double bar = (c.score_to_beat * (1 - SLACK) - mean * c.total.gradient) / both;
  if (!(bar > 0)) return true;
  const double to_left = l2 - c.skipped.hessian, offset = c.skipped.gradient + mean * to_left;
  const double right_part = bar * (both - to_left);
  i64v beats = {0};
  for (int32_t at = c.begin; at < c.end; at += F64_LANES) {
    f64v hessian = load_f64(c.hessian + at);
    f64v distance = (load_f64(c.gradient + at) - offset) - mean * hessian;
    i64v above = (i64v)(distance * distance >= (hessian + to_left) * (right_part - bar * hessian));
    if (at + F64_LANES > c.end) above &= (i64v)(lane_numbers() < (double)(c.end - at));
    beats |= above;
  }
  return mask_bits((u8v)beats);
}

/* No split scores more than giving every bin its own leaf, with no penalty. */
static double score_ceiling(bc_planes bins, int32_t count) {
  f64v sums = {0};
  for (int32_t at = 0; at < count; at += F64_LANES) {
    f64v gradient = load_f64(bins.gradient + at);
    f64v score = gradient * gradient / max_f64(load_f64(bins.hessian + at), splat_f64(SLACK));
    sums += (f64v)((i64v)score & (i64v)(lane_numbers() < (double)(count - at)));
  }
  double sum = 0;
  for (int lane = 0; lane < F64_LANES; lane++) sum += sums[lane];
  return sum * (1 + 1e-4); /* covers the floor under 65,536 empty hessians too */
}

static double best_candidate(const bc_candidates *candidates, const bc_criterion *criterion,
                             int32_t *best) {
  if (!may_beat(candidates, criterion->l2)) return 0;
  if (criterion->l1 == 0) {
    /* A limit only lowers scores, so a winner that it leaves alone is still the winner. */
    double score = scan_candidates(candidates, criterion, false, best);
    if (score == 0 || steps_within_limit(candidates, criterion, *best)) return score;
  }
  return scan_candidates(candidates, criterion, true, best);
}

/* Counting smaller keys has no branch to mispredict, which beats any sort on a few dozen. */
static void sort_few(const int64_t *restrict keys, int32_t count, int64_t *restrict sorted) {
  for (int32_t first = 0; first < count; first += F64_LANES) {
    int lanes = BC_MIN(F64_LANES, count - first);
    i64v own, ranks = {0};
    memcpy(&own, keys + first, sizeof own);
#pragma GCC unroll 4
    for (int32_t other = 0; other < count; other++) ranks -= (i64v)(own > keys[other]);
    for (int lane = 0; lane < lanes; lane++) sorted[ranks[lane]] = keys[first + lane];
  }
}
