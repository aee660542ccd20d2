/* Scores cuts of several columns at once, with their bins side by side. A tiny leaf tries every
 * row's bin as a cut, which takes no sorting and no branch. */
#include "base/random.h"
#include "grow/cut.h"
#include "kernels/kernels.h"

typedef struct {
  uint16_t lowest[BC_CUT_LANES], below_values[BC_CUT_LANES], highest[BC_CUT_LANES];
} lane_ranges;

/* Spare lanes repeat the last column. */
static lane_ranges fill_lanes(bc_cutter *cutter, const bc_cut_leaf *leaf, int32_t first,
                              int32_t lanes) {
  typedef int16_t lane_vector __attribute__((vector_size(2 * BC_CUT_LANES)));
  const int32_t count = leaf->view.count;
  const uint32_t *restrict rows = leaf->rows;
  uint16_t *restrict out = cutter->lane_bins;
  const uint8_t *bytes[BC_CUT_LANES];
  bool are_bytes = true;
  for (int32_t lane = 0; lane < BC_CUT_LANES; lane++) {
    const bc_column *column = &leaf->columns[leaf->drawn[first + BC_MIN(lane, lanes - 1)]];
    are_bytes &= !column->rows & !bc_column_is_wide(column);
    bytes[lane] = column->bins;
  }
  for (int64_t i = 0; are_bytes && i < count; i++) {
    lane_vector own;
#pragma GCC unroll 8
    for (int lane = 0; lane < BC_CUT_LANES; lane++) own[lane] = bytes[lane][rows[i]];
    memcpy(out + i * BC_CUT_LANES, &own, sizeof own);
  }
  for (int32_t lane = 0; !are_bytes && lane < lanes; lane++) {
    const bc_column *column = &leaf->columns[leaf->drawn[first + lane]];
    const void *bins = bc_column_gather(column, rows, count, cutter->bins);
    for (int64_t i = 0; i < count; i++)
      out[i * BC_CUT_LANES + lane] = bc_load_bin(bins, bc_column_is_wide(column), i);
  }
  /* With the sign bit flipped, the signed comparisons that every processor has will do. */
  int16_t lowest[BC_CUT_LANES], below[BC_CUT_LANES], highest[BC_CUT_LANES];
  for (int lane = 0; lane < BC_CUT_LANES; lane++)
    lowest[lane] = below[lane] = INT16_MAX, highest[lane] = INT16_MIN;
  for (int64_t i = 0; i < count; i++)
#pragma GCC unroll 1
    for (int lane = 0; lane < BC_CUT_LANES; lane++) {
      const uint16_t bin = out[i * BC_CUT_LANES + lane];
      lowest[lane] = BC_MIN(lowest[lane], (int16_t)(bin ^ 0x8000));
      below[lane] = BC_MIN(below[lane], (int16_t)(bin + 0x7fff));
      highest[lane] = BC_MAX(highest[lane], (int16_t)(bin ^ 0x8000));
    }
  lane_ranges ranges;
  for (int lane = 0; lane < BC_CUT_LANES; lane++) {
    ranges.lowest[lane] = (uint16_t)lowest[lane] ^ 0x8000;
    ranges.below_values[lane] = (uint16_t)below[lane] ^ 0x8000;
    ranges.highest[lane] = (uint16_t)highest[lane] ^ 0x8000;
  }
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

/* The last of `count` bins at or below a value drawn evenly between `middles[0]` and
 * `middles[count]`. Drawing a bin instead would crowd the cuts where the rows crowd. */
BC_INLINE int32_t draw_bin(const double *middles, int32_t count, uint64_t luck) {
  const double share = (double)(luck >> 40) * 0x1p-24;
  const double value = middles[0] * (1 - share) + middles[count] * share;
  int32_t bin = 0;
  for (; count > 1; count -= count / 2) bin += middles[bin + count / 2] <= value ? count / 2 : 0;
  return bin;
}

/* Rewrites the lane's bins where needed, so that those up to `*limit` go left. */
static random_cut draw_cut(const bc_cut_leaf *leaf, int32_t draw, const lane_ranges *ranges,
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
      bins[at] = !(cut.left_levels >> bins[at] & 1);
    *limit = 0;
    return cut;
  }
  /* With missing values there is one more cut: between them and the rest. */
  const bool has_missing = lowest == BC_MISSING_BIN;
  const int32_t first = ranges->below_values[lane] + 1;
  const double *middles = leaf->middles.values + leaf->middles.starts[leaf->drawn[draw]];
  const bool parts_missing =
      has_missing && (luck >> 8 & UINT32_MAX) * (uint64_t)(highest - first + 1) >> 32 == 0;
  cut.last_left =
      parts_missing ? highest : first + draw_bin(middles + first, highest - first, luck);
  cut.missing_left = has_missing && cut.last_left < highest && luck & 1;
  *limit = (uint16_t)cut.last_left;
  if (!has_missing || cut.missing_left) return cut;
  for (int64_t at = lane; at < end; at += BC_CUT_LANES) bins[at]--;
  --*limit;
  if (cut.last_left == highest) cut.last_left = column->bin_count - 1;
  return cut;
}

void bc_try_random_cuts(bc_cutter *cutter, const bc_cut_leaf *leaf, int32_t begin, int32_t end) {
  for (int32_t first = begin; first < end; first += BC_CUT_LANES) {
    const int32_t lanes = BC_MIN(BC_CUT_LANES, end - first);
    const lane_ranges ranges = fill_lanes(cutter, leaf, first, lanes);
    random_cut drawn[BC_CUT_LANES];
    uint16_t limits[BC_CUT_LANES];
    memset(limits, 0xff, sizeof limits);
    for (int lane = 0; lane < lanes; lane++) {
      if (ranges.lowest[lane] == ranges.highest[lane]) continue;
      cutter->varies = true;
      drawn[lane] = draw_cut(leaf, first + lane, &ranges, lane, cutter->lane_bins, &limits[lane]);
    }
    double scores[BC_CUT_LANES], unused[BC_CUT_LANES];
    bc_kernels->score_cuts(&leaf->view, cutter->lane_bins, limits, 1, cutter->cells, scores,
                           unused);
    for (int lane = 0; lane < lanes; lane++)
      scores[lane] = ranges.lowest[lane] == ranges.highest[lane] ? -1 : scores[lane];
    const int32_t lane = best_lane(cutter, leaf, first, lanes, scores);
    if (lane < 0) continue;
    bc_keep_cut(cutter, leaf, first + lane, scores[lane] * leaf->gain_factor, drawn[lane].last_left,
                ranges.lowest[lane] == BC_MISSING_BIN, drawn[lane].missing_left);
    const bc_column *column = &leaf->columns[cutter->best.column];
    for (uint16_t bin = 0; column->categorical && bin < column->bin_count; bin++)
      if (drawn[lane].left_levels >> bin & 1) bc_list_level(&cutter->best, bin);
  }
}
