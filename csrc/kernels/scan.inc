/* Scores candidate splits a vector at a time. Ties go to the first, whatever the width. */

/* What the best step within the bounds takes off the penalised loss, doubled. */
BC_INLINE f64v bounded_score(f64v gradient, f64v curvature, double l1, bc_bounds bounds,
                             f64v *step) {
  f64v pull = min_f64(max_f64(gradient, splat_f64(-l1)), splat_f64(l1)) - gradient;
  *step = max_f64(min_f64(pull / curvature, splat_f64(bounds.highest)), splat_f64(bounds.lowest));
  return -*step * (gradient + gradient + curvature * *step) - 2 * l1 * abs_f64(*step);
}

/* Both children's scores, from candidate `at` on. Clears the lanes that break a limit. */
BC_INLINE f64v score_candidates(const bc_candidates *c, const bc_criterion *limits, int32_t at,
                                bool bounded, i64v *allowed) {
  f64v left = load_first_f64(c->gradient + at, c->end - at) - c->skipped.gradient;
  f64v right = c->total.gradient - left;
  f64v left_hessian = load_first_f64(c->hessian + at, c->end - at) - c->skipped.hessian;
  f64v right_hessian = c->total.hessian - left_hessian;
  *allowed &= (i64v)(min_f64(left_hessian, right_hessian) >= limits->min_hessian);
  left_hessian += limits->l2;
  right_hessian += limits->l2;
  if (!bounded)
    return (left * left * right_hessian + right * right * left_hessian) /
           (left_hessian * right_hessian);
  f64v left_step, right_step;
  f64v score = bounded_score(left, left_hessian, limits->l1, c->bounds, &left_step) +
               bounded_score(right, right_hessian, limits->l1, c->bounds, &right_step);
  *allowed &= (i64v)((right_step - left_step) * (double)c->direction >= 0);
  return score;
}

BC_INLINE double scan_candidates(const bc_candidates *candidates, const bc_criterion *criterion,
                                 bool bounded, int32_t *best) {
  const bc_candidates c = *candidates;
  const bc_criterion limits = *criterion;
  /* Bounds that exclude a step of zero can make every score negative. A tie must get through. */
  const double floor = BC_MIN(c.score_to_beat * (1 + BC_SLACK), 0);
  f64v top = splat_f64(floor), top_index = {0}, index = lane_numbers() + (double)c.begin;
  for (int32_t at = c.begin; at < c.end; at += F64_LANES, index += (double)F64_LANES) {
    i64v allowed = (i64v)(index < (double)c.end);
    f64v score = score_candidates(&c, &limits, at, bounded, &allowed);
    score = bounded ? select_f64(allowed, score, splat_f64(floor)) : (f64v)((i64v)score & allowed);
    top_index = max_f64(top_index, (f64v)((i64v)index & (i64v)(score > top)));
    top = max_f64(score, top);
  }
  double highest = floor, first = c.end;
  for (int lane = 0; lane < F64_LANES; lane++) highest = BC_MAX(highest, top[lane]);
  top_index = select_f64((i64v)(top == highest), top_index, splat_f64(first));
  for (int lane = 0; lane < F64_LANES; lane++) first = BC_MIN(first, top_index[lane]);
  *best = (int32_t)first;
  return highest > floor ? highest : 0;
}

static bool keeps_to_bounds(const bc_candidates *c, double l2, int32_t at) {
  double gradient = c->gradient[at] - c->skipped.gradient;
  double hessian = c->hessian[at] - c->skipped.hessian;
  double left = -gradient / (hessian + l2);
  double right = (gradient - c->total.gradient) / (c->total.hessian - hessian + l2);
  return left == bc_within(c->bounds, left) && right == bc_within(c->bounds, right) &&
         (right - left) * c->direction >= 0;
}

static bool may_beat(const bc_candidates *candidates, double l2) {
  const bc_candidates c = *candidates;
  const bc_bar bar = bc_make_bar(c.total, l2, c.score_to_beat);
  if (!(bar.height > 0)) return true;
  const double to_left = l2 - c.skipped.hessian, offset = c.skipped.gradient + bar.mean * to_left;
  const double right_part = bar.height * (bar.curvature - to_left);
  i64v beats = {0};
  for (int32_t at = c.begin; at < c.end; at += F64_LANES) {
    f64v hessian = load_first_f64(c.hessian + at, c.end - at);
    f64v distance = (load_first_f64(c.gradient + at, c.end - at) - offset) - bar.mean * hessian;
    i64v above =
        (i64v)(distance * distance >= (hessian + to_left) * (right_part - bar.height * hessian));
    if (at + F64_LANES > c.end) above &= (i64v)(lane_numbers() < (double)(c.end - at));
    beats |= above;
  }
  return mask_bits((u8v)beats);
}

/* No split scores more than giving every bin its own leaf, with no penalty. */
static double score_ceiling(bc_planes bins, int32_t count) {
  f64v sums = {0};
  for (int32_t at = 0; at < count; at += F64_LANES) {
    f64v gradient = load_first_f64(bins.gradient + at, count - at);
    f64v hessian = load_first_f64(bins.hessian + at, count - at);
    f64v score = gradient * gradient / max_f64(hessian, splat_f64(BC_SLACK));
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
    /* Bounds only lower scores, so a winner that they leave alone is still the winner. */
    double score = scan_candidates(candidates, criterion, false, best);
    if (score == 0 || keeps_to_bounds(candidates, criterion->l2, *best)) return score;
  }
  return scan_candidates(candidates, criterion, true, best);
}

BC_INLINE void add_candidates(const bc_candidates *candidates, const bc_criterion *criterion,
                              bool bounded, double *gains) {
  const bc_candidates c = *candidates;
  const bc_criterion limits = *criterion;
  for (int32_t at = c.begin; at < c.end; at += F64_LANES) {
    i64v allowed = ~(i64v){0};
    f64v gain = score_candidates(&c, &limits, at, bounded, &allowed) - c.score_to_beat;
    gain = (f64v)((i64v)gain & allowed);
    if (at + F64_LANES <= c.end)
      store_f64(gains + at, load_f64(gains + at) + gain);
    else /* what follows may be another thread's */
      for (int lane = 0; lane < c.end - at; lane++) gains[at + lane] += gain[lane];
  }
}

static void add_gains(const bc_candidates *candidates, const bc_criterion *criterion,
                      double *gains) {
  if (criterion->l1 == 0 && !candidates->direction && candidates->bounds.lowest == -INFINITY &&
      candidates->bounds.highest == INFINITY)
    add_candidates(candidates, criterion, false, gains);
  else
    add_candidates(candidates, criterion, true, gains);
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
