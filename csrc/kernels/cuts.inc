/* Scores given cuts of a leaf's rows, with a lane for each of several columns. */

enum { LANE_PARTS = BC_CUT_LANES / F64_LANES };

typedef struct {
  f64v sum[LANE_PARTS], weight[LANE_PARTS], rows[LANE_PARTS];
} lane_sums;

BC_INLINE f64v kept_where(i64v mask, double value) { return (f64v)((i64v)splat_f64(value) & mask); }

/* One part of a row's lanes. Lane by lane, since compilers see that this is one widening load. */
BC_INLINE i64v widen_bins(const uint16_t *bins, int part) {
  i64v wide;
#pragma GCC unroll 8
  for (int lane = 0; lane < F64_LANES; lane++) wide[lane] = bins[part * F64_LANES + lane];
  return wide;
}

BC_INLINE void add_left_rows(const bc_leaf_view *leaf, bool classes, bool counted,
                             const uint16_t *bins, const i64v *above, lane_sums *left,
                             double *restrict by_class) {
  for (int32_t i = 0; i < leaf->count; i++, bins += BC_CUT_LANES)
#pragma GCC unroll 4
    for (int part = 0; part < LANE_PARTS; part++) {
      const i64v is_left = above[part] > widen_bins(bins, part);
      const f64v weight = kept_where(is_left, classes ? leaf->weights[i] : leaf->pairs[2 * i + 1]);
      left->weight[part] += weight;
      if (counted) left->rows[part] += kept_where(is_left, 1);
      if (!classes) left->sum[part] += kept_where(is_left, leaf->pairs[2 * i]);
      double *own = classes ? by_class + leaf->slots[i] * BC_CUT_LANES + part * F64_LANES : NULL;
      if (classes) store_f64(own, load_f64(own) + weight);
    }
}

/* Leaves `by_class` zero again. */
BC_INLINE f64v class_squares(const bc_leaf_view *leaf, f64v weight, double *restrict by_class) {
  const f64v share = weight * (1 / leaf->weight);
  f64v squares = {0};
  for (int32_t k = 0; k < leaf->class_count; k++, by_class += BC_CUT_LANES) {
    f64v excess = load_f64(by_class) - share * leaf->class_weights[k];
    store_f64(by_class, (f64v){0});
    squares += excess * excess;
  }
  return squares;
}

BC_INLINE void score_cuts_as(const bc_leaf_view *view, bool classes, bool counted,
                             const uint16_t *bins, const uint16_t *cuts, int32_t cut_count,
                             double *by_class, double *scores, double *best_cuts) {
  const bc_leaf_view leaf = *view;
  f64v top[LANE_PARTS];
  i64v top_above[LANE_PARTS] = {{0}};
  for (int part = 0; part < LANE_PARTS; part++) top[part] = splat_f64(-1);
  for (int32_t at = 0; at < cut_count; at++) {
    lane_sums left = {0};
    i64v above[LANE_PARTS];
#pragma GCC unroll 4
    for (int part = 0; part < LANE_PARTS; part++)
      above[part] = widen_bins(cuts + at * BC_CUT_LANES, part) + 1;
    add_left_rows(&leaf, classes, counted, bins, above, &left, by_class);
#pragma GCC unroll 4
    for (int part = 0; part < LANE_PARTS; part++) {
      const f64v weight = left.weight[part], right = leaf.weight - weight, rows = left.rows[part];
      const f64v squares = classes ? class_squares(&leaf, weight, by_class + part * F64_LANES)
                                   : left.sum[part] * left.sum[part];
      const f64v score = (f64v)BC_COARSE_BITS((i64v)(squares / (weight * right)));
      i64v better = (i64v)(min_f64(weight, right) >= leaf.least_weight) & (i64v)(score > top[part]);
      if (counted)
        better &= (i64v)(min_f64(rows, (double)leaf.count - rows) >= (double)leaf.least_rows);
      top[part] = select_f64(better, score, top[part]);
      top_above[part] = (i64v)select_f64(better, (f64v)above[part], (f64v)top_above[part]);
    }
  }
  for (int part = 0; part < LANE_PARTS; part++) {
    store_f64(scores + part * F64_LANES, top[part]);
    const i64v rounded = top_above[part] + (int64_t)bc_double_bits(BC_ROUNDER);
    store_f64(best_cuts + part * F64_LANES, (f64v)rounded - (BC_ROUNDER + 1));
  }
}

static void score_cuts(const bc_leaf_view *leaf, const uint16_t *bins, const uint16_t *cuts,
                       int32_t cut_count, double *by_class, double *scores, double *best_cuts) {
  if (leaf->least_rows > 1)
    score_cuts_as(leaf, leaf->class_count > 0, true, bins, cuts, cut_count, by_class, scores,
                  best_cuts);
  else if (leaf->class_count)
    score_cuts_as(leaf, true, false, bins, cuts, cut_count, by_class, scores, best_cuts);
  else
    score_cuts_as(leaf, false, false, bins, cuts, cut_count, by_class, scores, best_cuts);
}
