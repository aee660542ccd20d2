/* Scores cuts of several columns at once, with their bins side by side. A tiny leaf tries every
 * row's bin as a cut, which takes no sorting and no branch. */
#include "base/random.h"
#include "grow/cut.h"
#include "kernels/kernels.h"

typedef struct {
  uint16_t lowest[BC_CUT_LANES], below_values[BC_CUT_LANES], highest[BC_CUT_LANES];
} lane_ranges;

/* With the sign bit flipped, the signed comparisons that every processor has will do. */
typedef int16_t lane_vector __attribute__((vector_size(2 * BC_CUT_LANES)));
typedef uint16_t bin_vector __attribute__((vector_size(2 * BC_CUT_LANES)));

typedef struct {
  lane_vector lowest, below_values, highest;
} signed_ranges;

BC_INLINE lane_vector lane_extremes(lane_vector a, lane_vector b, bool highest) {
  int16_t own[BC_CUT_LANES], other[BC_CUT_LANES];
  memcpy(own, &a, sizeof a), memcpy(other, &b, sizeof b);
#pragma GCC unroll 1
  for (int lane = 0; lane < BC_CUT_LANES; lane++)
    own[lane] = highest ? BC_MAX(own[lane], other[lane]) : BC_MIN(own[lane], other[lane]);
  memcpy(&a, own, sizeof a);
  return a;
}

BC_INLINE void widen_ranges(signed_ranges *ranges, bin_vector bins) {
  ranges->lowest = lane_extremes(ranges->lowest, (lane_vector)(bins ^ 0x8000), false);
  ranges->below_values = lane_extremes(ranges->below_values, (lane_vector)(bins + 0x7fff), false);
  ranges->highest = lane_extremes(ranges->highest, (lane_vector)(bins ^ 0x8000), true);
}

BC_INLINE void fill_bytes(const bc_cut_leaf *leaf, const uint8_t *const *bytes, int lanes,
                          bin_vector *restrict out, signed_ranges *ranges) {
  const uint32_t *restrict rows = leaf->rows;
  const size_t stride = leaf->row_stride;
  for (int64_t i = 0, count = leaf->view.count; i < count; i++) {
    bin_vector own = {0};
#pragma GCC unroll 8
    for (int lane = 0; lane < lanes; lane++) own[lane] = bytes[lane][rows[i] * stride];
    widen_ranges(ranges, out[i] = own);
  }
}

/* Spare lanes mean nothing. */
BC_INLINE lane_ranges fill_lanes(bc_cutter *cutter, const bc_cut_leaf *leaf, int32_t first,
                                 int32_t lanes) {
  const int32_t count = leaf->view.count;
  bin_vector *out = (bin_vector *)cutter->lane_bins;
  const lane_vector none = {0};
  signed_ranges found = {none + INT16_MAX, none + INT16_MAX, none + INT16_MIN};
  const uint8_t *bytes[BC_CUT_LANES] = {0};
  bool are_bytes = true;
  for (int32_t lane = 0; lane < lanes; lane++)
    are_bytes &= (bytes[lane] = bc_leaf_bytes(leaf, leaf->drawn[first + lane])) != NULL;
  switch (are_bytes ? lanes : 0) {
    case 1: fill_bytes(leaf, bytes, 1, out, &found); break;
    case 2: fill_bytes(leaf, bytes, 2, out, &found); break;
    case 3: fill_bytes(leaf, bytes, 3, out, &found); break;
    case 4: fill_bytes(leaf, bytes, 4, out, &found); break;
    case 5: fill_bytes(leaf, bytes, 5, out, &found); break;
    case 6: fill_bytes(leaf, bytes, 6, out, &found); break;
    case 7: fill_bytes(leaf, bytes, 7, out, &found); break;
    case 8: fill_bytes(leaf, bytes, 8, out, &found); break;
    default:
      for (int32_t lane = 0; lane < lanes; lane++) {
        const bc_column *column = &leaf->columns[leaf->drawn[first + lane]];
        bc_gather_runs(column, leaf->rows, count, cutter->bins);
        for (int64_t i = 0; i < count; i++)
          out[i][lane] = bc_load_bin(cutter->bins, bc_column_is_wide(column), i);
      }
      for (int64_t i = 0; i < count; i++) widen_ranges(&found, out[i]);
  }
  found.lowest ^= INT16_MIN, found.below_values ^= INT16_MIN, found.highest ^= INT16_MIN;
  lane_ranges ranges;
  memcpy(&ranges, &found, sizeof ranges);
  return ranges;
}

/* The lane whose cut beats the best so far by the most, or -1. */
static int32_t best_lane(const bc_cutter *cutter, const bc_cut_leaf *leaf, int32_t first,
                         int32_t lanes, const double *scores) {
  int32_t best = 0;
  double top = scores[0];
  for (int32_t lane = 1; lane < lanes; lane++) {
    best = scores[lane] > top ? lane : best;
    top = BC_MAX(scores[lane], top);
  }
  return top >= 0 && bc_cut_beats(top * leaf->gain_factor, first + best, cutter) ? best : -1;
}

void bc_try_every_cut(bc_cutter *cutter, const bc_cut_leaf *leaf, int32_t begin, int32_t end) {
  for (int32_t first = begin; first < end; first += BC_CUT_LANES) {
    const int32_t lanes = BC_MIN(BC_CUT_LANES, end - first), count = leaf->view.count;
    const lane_ranges ranges = fill_lanes(cutter, leaf, first, lanes);
    const uint16_t *bins = cutter->lane_bins;
    double scores[BC_CUT_LANES], cuts[BC_CUT_LANES];
    bc_kernels->score_cuts(&leaf->view, bins, bins, count, cutter->cells, scores, cuts);
    for (int32_t lane = 0; lane < lanes; lane++) {
      const bool varies = ranges.lowest[lane] != ranges.highest[lane];
      const bool has_order = !leaf->columns[leaf->drawn[first + lane]].categorical &
                             (ranges.lowest[lane] != BC_MISSING_BIN);
      cutter->varies |= varies;
      if (has_order | !varies) continue;
      scores[lane] = -1;
      bc_try_best_cuts(cutter, leaf, first + lane, first + lane + 1);
    }
    const int32_t lane = best_lane(cutter, leaf, first, lanes, scores);
    if (lane < 0) continue;
    const int32_t below = (int32_t)cuts[lane];
    uint16_t gap = UINT16_MAX;
    for (int32_t i = 0; i < count; i++)
      gap = BC_MIN(gap, (uint16_t)(bins[i * BC_CUT_LANES + lane] - below - 1));
    bc_keep_cut(cutter, leaf, first + lane, scores[lane] * leaf->gain_factor,
                bc_midway(below, below + 1 + gap), false, false);
  }
}

typedef struct {
  int32_t last_left;
  bool missing_left;
  uint64_t left_levels;
} random_cut;

/* The last bin from `lowest` to below `highest` that is at or below a value drawn evenly between
 * those two. Drawing a bin instead would crowd the cuts where the rows crowd. */
BC_INLINE int32_t draw_bin(const bc_cut_leaf *leaf, int32_t column, int32_t lowest, int32_t highest,
                           uint64_t luck) {
  const double *middles = leaf->middles.values + leaf->middles.starts[column];
  const double share = (double)(luck >> 40) * 0x1p-24;
  const uint64_t *found = leaf->middle_keys + leaf->middles.starts[column], *const keys = found++;
  const uint64_t key = bc_sort_key(middles[lowest] * (1 - share) + middles[highest] * share);
  /* All bins are searched, since a loop whose length varies would be mispredicted. */
  for (size_t count = (size_t)leaf->columns[column].bin_count - 1; count > 1; count -= count / 2) {
    const uint64_t *next = found + count / 2;
    __asm__("" : "+r"(next)); /* or the choice becomes a branch */
    found = *next <= key ? next : found;
  }
  return BC_MAX(lowest, BC_MIN((int32_t)(found - keys), highest - 1));
}

/* Rewrites the lane's bins where needed, so that those up to `*limit` go left. */
BC_INLINE random_cut draw_cut(const bc_cut_leaf *leaf, int32_t draw, const lane_ranges *ranges,
                              int lane, uint16_t *bins, uint16_t *limit) {
  const bc_column *column = &leaf->columns[leaf->drawn[draw]];
  const uint64_t luck = bc_random(leaf->seed, (uint64_t)draw);
  const int32_t lowest = ranges->lowest[lane], highest = ranges->highest[lane];
  const int64_t end = (int64_t)leaf->view.count * BC_CUT_LANES;
  random_cut cut = {0};
  if (column->categorical) {
    /* Two of the leaf's levels are parted, so that neither side is empty. */
    cut.left_levels = (luck | UINT64_C(1) << lowest) & ~(UINT64_C(1) << highest);
    for (int64_t at = lane; at < end; at += BC_CUT_LANES)
      bins[at] = ~cut.left_levels >> bins[at] & 1;
    *limit = 0;
    return cut;
  }
  /* With missing values there is one more cut: between them and the rest. */
  const bool has_missing = lowest == BC_MISSING_BIN;
  const int32_t first = ranges->below_values[lane] + 1;
  const bool parts_missing =
      has_missing && (luck >> 8 & UINT32_MAX) * (uint64_t)(highest - first + 1) >> 32 == 0;
  cut.last_left = parts_missing ? highest : draw_bin(leaf, leaf->drawn[draw], first, highest, luck);
  cut.missing_left = has_missing && cut.last_left < highest && luck & 1;
  *limit = (uint16_t)cut.last_left;
  if (!has_missing || cut.missing_left) return cut;
  for (int64_t at = lane; at < end; at += BC_CUT_LANES) bins[at]--;
  --*limit;
  if (cut.last_left == highest) cut.last_left = column->bin_count - 1;
  return cut;
}

/* What the kernel `score_cuts` gives, for a leaf that goes by counts. */
static void score_by_counts(bc_cutter *cutter, const bc_cut_leaf *leaf, const uint16_t *limits,
                            int32_t lanes, double *scores) {
  const bc_leaf_view *view = &leaf->view;
  const bin_vector *bins = (const bin_vector *)cutter->lane_bins;
  bin_vector limit;
  memcpy(&limit, limits, sizeof limit);
  double *restrict by_class = cutter->cells, rights[BC_CUT_LANES] = {0};
  double squares[BC_CUT_LANES] = {0};
  for (int32_t k = 0, i = 0; k < view->class_count; k++)
    while (i < leaf->class_ends[k]) {
      lane_vector counts = {0};
#pragma GCC unroll 4
      for (const int32_t end = i + BC_MIN(leaf->class_ends[k] - i, INT16_MAX); i < end; i++)
        counts -= (lane_vector)(bins[i] ^ 0x8000) > (lane_vector)(limit ^ 0x8000);
      for (int lane = 0; lane < BC_CUT_LANES; lane++) {
        by_class[k * BC_CUT_LANES + lane] += counts[lane];
        rights[lane] += counts[lane];
      }
    }
  const double per_weight = 1 / view->weight;
  for (int32_t k = 0; k < view->class_count; k++, by_class += BC_CUT_LANES)
    for (int lane = 0; lane < BC_CUT_LANES; lane++) {
      const double excess = by_class[lane] - rights[lane] * (view->class_weights[k] * per_weight);
      squares[lane] += excess * excess;
      by_class[lane] = 0;
    }
  for (int lane = 0; lane < lanes; lane++) {
    const double right = rights[lane], left = view->weight - right;
    const bool allowed = BC_MIN(left, right) >= BC_MAX(view->least_weight, view->least_rows);
    scores[lane] = allowed ? bc_coarse(squares[lane] / (left * right)) : -1;
  }
}

void bc_try_random_cuts(bc_cutter *cutter, const bc_cut_leaf *leaf, int32_t begin, int32_t end) {
  for (int32_t first = begin; first < end; first += BC_CUT_LANES) {
    const int32_t lanes = BC_MIN(BC_CUT_LANES, end - first);
    const lane_ranges ranges = fill_lanes(cutter, leaf, first, lanes);
    random_cut drawn[BC_CUT_LANES];
    uint16_t limits[BC_CUT_LANES];
    memset(limits, 0xff, sizeof limits);
    bool varies = false;
    for (int lane = 0; lane < lanes; lane++) {
      if (ranges.lowest[lane] == ranges.highest[lane]) continue;
      varies = cutter->varies = true;
      drawn[lane] = draw_cut(leaf, first + lane, &ranges, lane, cutter->lane_bins, &limits[lane]);
    }
    if (!varies) continue;
    double scores[BC_CUT_LANES], unused[BC_CUT_LANES];
    if (leaf->by_counts)
      score_by_counts(cutter, leaf, limits, lanes, scores);
    else
      bc_kernels->score_cuts(&leaf->view, cutter->lane_bins, limits, 1, cutter->cells, scores,
                             unused);
    for (int lane = 0; lane < lanes; lane++)
      scores[lane] = ranges.lowest[lane] == ranges.highest[lane] ? -1 : scores[lane];
    const int32_t lane = best_lane(cutter, leaf, first, lanes, scores);
    if (lane < 0) continue;
    bc_keep_cut(cutter, leaf, first + lane, scores[lane] * leaf->gain_factor, drawn[lane].last_left,
                ranges.lowest[lane] == BC_MISSING_BIN, drawn[lane].missing_left);
    const int32_t bin_count = leaf->columns[cutter->best.column].bin_count;
    uint64_t levels = drawn[lane].left_levels & ((UINT64_C(1) << bin_count % 64) - 1);
    for (; levels; levels &= levels - 1)
      bc_send_left(&cutter->best, (uint16_t)__builtin_ctzll(levels));
  }
}

bool bc_try_parting(bc_cutter *cutter, const bc_cut_leaf *leaf, int32_t draw) {
  const int32_t column = leaf->drawn[draw];
  const bc_column *own = &leaf->columns[column];
  const uint8_t *bytes = bc_leaf_bytes(leaf, column);
  int32_t bins[2];
  for (int i = 0; i < 2; i++)
    bins[i] = bytes ? bytes[leaf->rows[i] * leaf->row_stride] : bc_column_at(own, leaf->rows[i]);
  if (bins[0] == bins[1]) return true;
  const int32_t below = BC_MIN(bins[0], bins[1]), above = BC_MAX(bins[0], bins[1]);
  if (own->categorical || below == BC_MISSING_BIN || leaf->impurity == BC_ERROR) return false;
  cutter->varies = true;
  const double *pairs = leaf->view.pairs;
  const double gain = bc_coarse(pairs[0] * pairs[0] / (pairs[1] * pairs[3])) * leaf->gain_factor;
  if (BC_MIN(pairs[1], pairs[3]) < leaf->view.least_weight || !bc_cut_beats(gain, draw, cutter))
    return true;
  const int32_t last_left = leaf->middles.values ? draw_bin(leaf, column, below, above,
                                                            bc_random(leaf->seed, (uint64_t)draw))
                                                 : bc_midway(below, above);
  bc_keep_cut(cutter, leaf, draw, gain, last_left, false, false);
  return true;
}
