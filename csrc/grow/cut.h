/* Finds a leaf's split straight from its rows, with no histogram to keep. That suits trees whose
 * nodes each draw their own columns, and most of which are tiny.
 * A column's sums are doubles that one thread adds in the order of the rows, so they never vary. */
#ifndef BC_CUT_H
#define BC_CUT_H

#include "grow/split.h"

/* What a split lowers: weighted squared error, Gini impurity, or the weight of the wrong rows. */
typedef enum { BC_VARIANCE, BC_GINI, BC_ERROR } bc_impurity;

typedef double bc_pair __attribute__((vector_size(16)));

/* For random cuts: a value inside each bin of each column, ascending from bin 1. */
typedef struct {
  const double *values;
  const int64_t *starts; /* by column, and then their count */
} bc_bin_middles;

/* The leaf being searched. Its rows ascend within each class, and its classes ascend.
 * Two classes are a quantity of 0 or 1. */
typedef struct {
  bc_leaf_view view;
  const uint32_t *rows;
  const int32_t *class_ends; /* where each class's rows end */
  bool by_counts;            /* its rows weigh 1 each, and `view` has no arrays by row */
  const bc_column *columns;
  const uint8_t *by_row; /* a copy of all bins, `row_stride` to a row; or NULL and a stride of 1 */
  size_t row_stride;
  const int32_t *drawn; /* the columns to try; between equal gains, the earlier wins */
  bc_impurity impurity;
  double mean;        /* of a quantity */
  double gain_factor; /* turns a score into a gain */
  uint64_t seed;
  bc_bin_middles middles;
  const uint64_t *middle_keys; /* their sort keys, which are quicker to search */
} bc_cut_leaf;

/* A row's bin is at its number times `row_stride`. NULL unless the column is dense bytes. */
BC_INLINE const uint8_t *bc_leaf_bytes(const bc_cut_leaf *leaf, int32_t column) {
  const bc_column *own = &leaf->columns[column];
  if (leaf->by_row) return leaf->by_row + column;
  return own->rows || bc_column_is_wide(own) ? NULL : own->bins;
}

/* Writes the bins of rows in a leaf's order, in the column's width. */
BC_INLINE void bc_gather_runs(const bc_column *column, const uint32_t *rows, int32_t count,
                              void *out) {
  const size_t width = bc_column_width(column);
  for (int32_t begin = 0, end = 1; begin < count; begin = end++) {
    while (end < count && rows[end - 1] < rows[end]) end++;
    char *own = (char *)out + (size_t)begin * width;
    const void *bins = bc_column_gather(column, rows + begin, end - begin, own);
    if (bins != own) memcpy(own, bins, (size_t)(end - begin) * width);
  }
}

enum { BC_TALLIED_TOGETHER = 4 };

/* One thread's scratch and findings. Its cells, counts and marks are zero between calls. */
typedef struct {
  /* It has no `left`, and `missing_left` only if `saw_missing`. */
  _Alignas(BC_CACHE_LINE) bc_split best;
  int32_t best_draw;
  bool varies; /* some column had two values */

  int64_t cell_stride, plane_stride, bin_stride;
  double *cells, *groups, *group_weights, *left;
  int32_t *counts, *group_counts;
  uint64_t *marks;
  uint16_t *group_bins, *bins, *lane_bins;
} bc_cutter;

BC_INLINE void bc_cutter_take(bc_cutter *cutter, bc_arena *arena, int64_t lane_rows,
                              int64_t row_count, int32_t most_bins, int32_t class_count) {
  const int64_t width = bc_round_up(BC_MAX(class_count, 2), 2);
  /* The strides are off a power of two, or skewed columns would collide in the L1 cache. */
  cutter->bin_stride = bc_round_up(most_bins, 64) + 64;
  cutter->plane_stride = most_bins;
  cutter->cell_stride = most_bins * width + 5 * BC_CUT_LANES;
  cutter->cells = BC_TAKE(arena, double,
                          BC_MAX(BC_TALLIED_TOGETHER * cutter->cell_stride, BC_CUT_LANES * width));
  cutter->counts = BC_TAKE(arena, int32_t, BC_TALLIED_TOGETHER * cutter->bin_stride);
  cutter->marks = BC_TAKE(arena, uint64_t, BC_TALLIED_TOGETHER * cutter->bin_stride / 64);
  cutter->groups = BC_TAKE(arena, double, cutter->cell_stride + width);
  cutter->group_weights = BC_TAKE(arena, double, most_bins);
  cutter->group_counts = BC_TAKE(arena, int32_t, most_bins);
  cutter->group_bins = BC_TAKE(arena, uint16_t, most_bins);
  cutter->left = BC_TAKE(arena, double, width);
  cutter->bins = BC_TAKE(arena, uint16_t, row_count);
  cutter->lane_bins = BC_TAKE(arena, uint16_t, lane_rows * BC_CUT_LANES);
}

BC_INLINE bool bc_cut_beats(double gain, int32_t draw, const bc_cutter *cutter) {
  return gain > cutter->best.gain || (gain == cutter->best.gain && draw < cutter->best_draw);
}

/* Makes a cut the best so far, with no levels yet. */
BC_INLINE void bc_keep_cut(bc_cutter *cutter, const bc_cut_leaf *leaf, int32_t draw, double gain,
                           int32_t last_left, bool saw_missing, bool missing_left) {
  bc_split *best = &cutter->best;
  cutter->best_draw = draw;
  best->gain = gain;
  best->column = leaf->drawn[draw];
  best->last_left = last_left;
  best->level_count = 0;
  best->saw_missing = saw_missing;
  best->missing_left = missing_left;
}

/* A threshold lies midway between the two sides' nearest bins. */
BC_INLINE int32_t bc_midway(int32_t below, int32_t above) { return (below + above - 1) / 2; }

/* Each tries draws [begin, end). A category has at most BC_SPLIT_LEVELS levels.
 * The first is in cut_tally.c, and the others in cut_lanes.c. */
void bc_try_best_cuts(bc_cutter *cutter, const bc_cut_leaf *leaf, int32_t begin, int32_t end);
void bc_try_random_cuts(bc_cutter *cutter, const bc_cut_leaf *leaf, int32_t begin, int32_t end);

/* For a leaf of two rows, which every split parts alike. False if the column needs the above. */
bool bc_try_parting(bc_cutter *cutter, const bc_cut_leaf *leaf, int32_t draw);

/* The same as bc_try_best_cuts, and quicker on this many rows or fewer. Not for BC_ERROR. */
enum { BC_TINY_LEAF = 16 };
void bc_try_every_cut(bc_cutter *cutter, const bc_cut_leaf *leaf, int32_t begin, int32_t end);

#endif
