/* Path-dependent TreeSHAP for a block of rows, one row to a lane.
 *
 * Let each feature be known with chance t. A Shapley value is the integral over t, from 0 to 1, of
 * the slope of the tree's expected value in that feature's own chance. At a split whose feature
 * has left a share z of the weight on the way there, with f = z + t (1 - z):
 *   pull    = what knowing the feature adds to the first branch's share: 1 - share, or -share,
 *             or 0 for a row that an earlier split on the feature sent elsewhere
 *   chance  = share + pull t / f, of taking the first branch
 *   slope   = reach (first value - second value) pull z / f^2
 * So reaches are passed down the tree and expected values up, at a few values of t. */

static uint64_t right_bits(const bc_test *test, const void *bins) {
  uint64_t bits = 0;
  for (int32_t at = 0; at < BC_SHAP_ROWS; at += U8_LANES)
    bits |= mask_bits(goes_right(test, form_of(test), bins, at)) << at;
  return bits;
}

/* `value` in the lanes whose bit is set. Comparing halves of lanes suits every target. */
BC_INLINE f64v where_set(uint64_t bits, double value) {
  static const uint32_t lane_bits[] = {1, 1, 2, 2, 4, 4, 8, 8, 16, 16, 32, 32, 64, 64, 128, 128};
  const u32v own = load_u32(lane_bits);
  return (f64v)((i64v)((own & (uint32_t)bits) == own) & (i64v)splat_f64(value));
}

/* What is kept of the open split at one depth. `below` has, for each branch, its reach at each
 * point on the way down, and its expected value in the same place on the way up. */
typedef struct {
  double *pulls, *below[2];
} shap_level;

BC_INLINE shap_level level_at(double *scratch, int64_t depth, int64_t rows, int points) {
  double *start = scratch + depth * rows * (1 + 2 * points);
  return (shap_level){start, {start + rows, start + rows * (1 + points)}};
}

BC_INLINE void descend(const bc_shap_split *split, int inner_branches, int points, int32_t rows,
                       const double *restrict leans, const double *restrict reaches,
                       shap_level level) {
  const f64v share = splat_f64(split->share);
  for (int32_t row = 0; row < rows; row += F64_LANES) {
    const f64v pull = load_f64(level.pulls + row);
    for (int point = 0; point < points; point++) {
      const int32_t at = row * points + point * F64_LANES;
      const f64v reach = load_f64(reaches + at), first = reach * (share + pull * leans[point]);
      store_f64(level.below[0] + at, first);
      if (inner_branches == 2) store_f64(level.below[1] + at, reach - first);
    }
  }
}

/* Replaces the split's reaches with its expected values. */
BC_INLINE void ascend(const bc_shap_split *split, int inner_branches, int points, int32_t rows,
                      const double *restrict leans, const double *restrict slopes,
                      double *restrict own, shap_level level, double *restrict credits) {
  const f64v share = splat_f64(split->share);
  const f64v leaves[] = {splat_f64(split->values[0]), splat_f64(split->values[1])};
  for (int32_t row = 0; row < rows; row += F64_LANES) {
    const f64v pull = load_f64(level.pulls + row);
    f64v sum = {0};
    for (int point = 0; point < points; point++) {
      const int32_t at = row * points + point * F64_LANES;
      const f64v first = inner_branches > 0 ? load_f64(level.below[0] + at) : leaves[0];
      const f64v second = inner_branches > 1 ? load_f64(level.below[1] + at) : leaves[1];
      const f64v gap = first - second;
      sum += load_f64(own + at) * (gap * slopes[point]);
      store_f64(own + at, second + gap * (share + pull * leans[point]));
    }
    store_f64(credits + row, load_f64(credits + row) + sum * pull);
  }
}

BC_INLINE void find_factors(const bc_shap_split *split, const double *times, int points,
                            double *restrict leans, double *restrict slopes) {
  for (int point = 0; point < points; point++) {
    const double inverse = 1 / (split->kept + times[point] * (1 - split->kept));
    leans[point] = times[point] * inverse;
    slopes[point] = split->kept * inverse * inverse;
  }
}

BC_INLINE void credit_at_points(const bc_shap_pass *pass, const bc_shap_rows *block, int points) {
  const int32_t rows = (int32_t)bc_round_up(block->count, F64_LANES);
  double leans[BC_SHAP_POINTS], slopes[BC_SHAP_POINTS];
  double *const root = level_at(block->scratch, 0, rows, points).below[0];
  for (int32_t at = 0; at < rows * points; at += F64_LANES)
    store_f64(root + at, splat_f64(pass->weights[at / F64_LANES % points]));

  for (int32_t index = 0, depth = 0; index < pass->split_count; index++) {
    const bc_shap_split *split = &pass->splits[index];
    shap_level level = level_at(block->scratch, ++depth, rows, points);
    const uint64_t *turns = block->turns + 2 * (int64_t)index;
    const uint64_t firsts = turns[0] >> block->first, seconds = turns[1] >> block->first;
    const double share = split->share;
    for (int32_t row = 0; row < rows; row += F64_LANES)
      store_f64(level.pulls + row,
                where_set(firsts >> row, 1 - share) - where_set(seconds >> row, share));
    if (split->inner_branches) {
      const double *own = level_at(block->scratch, depth - 1, rows, points).below[split->branch];
      find_factors(split, pass->times, points, leans, slopes);
      if (split->inner_branches == 1)
        descend(split, 1, points, rows, leans, own, level);
      else
        descend(split, 2, points, rows, leans, own, level);
      continue;
    }
    /* Closes this split, and each one above whose last inner branch that finishes. */
    for (;;) {
      const shap_level above = level_at(block->scratch, --depth, rows, points);
      double *own = above.below[split->branch];
      double *credits = block->credits + split->player * block->stride;
      find_factors(split, pass->times, points, leans, slopes);
      switch (split->inner_branches) {
        case 0: ascend(split, 0, points, rows, leans, slopes, own, level, credits); break;
        case 1: ascend(split, 1, points, rows, leans, slopes, own, level, credits); break;
        default: ascend(split, 2, points, rows, leans, slopes, own, level, credits);
      }
      if (!depth || split->branch + 1 < pass->splits[split->parent].inner_branches) break;
      split = &pass->splits[split->parent];
      level = above;
    }
  }
}

static void credit_splits(const bc_shap_pass *pass, const bc_shap_rows *block) {
  switch (pass->point_count) {
    case 1: credit_at_points(pass, block, 1); break;
    case 2: credit_at_points(pass, block, 2); break;
    case 3: credit_at_points(pass, block, 3); break;
    case 4: credit_at_points(pass, block, 4); break;
    case 5: credit_at_points(pass, block, 5); break;
    case 6: credit_at_points(pass, block, 6); break;
    case 7: credit_at_points(pass, block, 7); break;
    default: credit_at_points(pass, block, BC_SHAP_POINTS);
  }
}
