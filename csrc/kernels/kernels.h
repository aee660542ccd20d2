/* The table of hot loops. Each has one body, compiled once per instruction set,
 * and gives the same bits on all of them. Outputs never alias inputs unless stated.
 * "Padded" means that a whole vector further can be read; of a list of rows, 64 entries. */
#ifndef BC_KERNELS_H
#define BC_KERNELS_H

#include "base/team.h"
#include "kernels/types.h"

typedef struct {
  const char *name;

  /* binning.inc */
  /* Counts the keys below each value's sort key; NaN counts none. `heap` holds 2^depth - 1 sorted
   * keys in breadth-first order from index 1. At most BC_BLOCK_ROWS values. */
  void (*search_bins)(const double *values, int32_t count, const uint64_t *heap, int depth,
                      uint16_t *bins);

  /* quantize.inc */
  /* Zeroes the rows that `included` (may be NULL) leaves out; raises `largest` to the maxima. */
  void (*measure_rows)(float *gradients, float *hessians, const uint8_t *included, int64_t count,
                       float largest[2]);
  /* Rounds at most BC_BLOCK_ROWS rows at random, by row number, and adds them to `total`.
   * Lists the positions of the clipped ones in `clipped` (BC_BLOCK_ROWS long); returns how many. */
  int32_t (*pack_rows)(const float *gradients, const float *hessians, const uint32_t *rows,
                       int32_t count, const bc_packing *packing, uint64_t *words, bc_sums *total,
                       uint32_t *clipped);
  /* At most BC_BLOCK_ROWS rows into `sums`, which has BC_LEAF_COPIES entries for the rows
   * that are left out, and then as many for each of at most 2^24 leaves. */
  void (*sum_leaves)(const float *gradients, const float *hessians, const uint8_t *included,
                     const uint32_t *leaves, int32_t count, const double scales[2],
                     bc_leaf_sums *sums);

  /* select.inc */
  /* The chance that each drawn row had, and 0 for the others. At most BC_BLOCK_ROWS rows.
   * Writes the kept rows' numbers to `rows` (BC_BLOCK_ROWS long) and returns how many. */
  int32_t (*select_rows)(const bc_draw *draw, const float *gradients, const float *hessians,
                         const uint8_t *included, uint32_t first_row, int32_t count, float *chances,
                         uint32_t *rows);

  /* histogram.inc */
  /* slots[c * BC_BYTE_SLOTS + codes[row * stride + c]] += words[row], for c below `columns`
   * (at most BC_PANEL_COLUMNS) and each of `rows`. `rows` and `codes` are padded. */
  void (*add_bytes)(const uint8_t *codes, size_t stride, int columns, const uint32_t *rows,
                    int32_t count, const uint64_t *words, uint64_t *slots);
  /* slots[bins[row]] += words[row]. `rows` is padded. */
  void (*add_wide)(const uint16_t *bins, const uint32_t *rows, int32_t count, const uint64_t *words,
                   uint64_t *slots);
  /* slots[p] += words[row], for every p in places[starts[row]] up to places[starts[row + 1]].
   * `rows` is padded, and so is `places`, by 8 entries. */
  void (*add_sparse)(const uint32_t *starts, const uint32_t *places, const uint32_t *rows,
                     int32_t count, const uint64_t *words, uint64_t *slots);
  /* Splits words into planes, adding to what is there unless `overwrite`. */
  void (*unpack)(const uint64_t *slots, int32_t count, const bc_packing *packing, bool overwrite,
                 bc_planes out);
  /* Adds `part` to `out`. */
  void (*merge)(bc_planes part, int32_t count, bc_planes out);
  /* Adds to `bin` whatever the `count` bins lack of `total`. */
  void (*complete)(bc_planes bins, int32_t count, int32_t bin, const bc_sums *total);
  /* Turns `small` into running sums if `cumulative`, then takes it from `large` (planes may be
   * NULL). Both in place. */
  void (*settle)(bc_planes small, bc_planes large, int32_t count, bool cumulative);

  /* scan.inc */
  /* The highest sum of both children's scores, and the first candidate that has it;
   * 0 if none meets `min_hessian` and `direction`, and perhaps if none reaches `score_to_beat`. The
   * sums are padded. */
  double (*best_candidate)(const bc_candidates *candidates, const bc_criterion *criterion,
                           int32_t *best);
  /* Adds each candidate's score less `score_to_beat` to its entry of `gains`, if it meets
   * `min_hessian` and `direction`. The sums are padded. */
  void (*add_gains)(const bc_candidates *candidates, const bc_criterion *criterion, double *gains);
  /* At least the score of any split of these bins in two. The sums are padded. */
  double (*score_ceiling)(bc_planes bins, int32_t count);
  /* Sorts a few distinct keys into `sorted`. `keys` is padded. */
  void (*sort_few)(const int64_t *keys, int32_t count, int64_t *sorted);

  /* cuts.inc */
  /* `bins` and `cuts` have BC_CUT_LANES entries per row and per cut; bins up to a cut go left.
   * Gives each lane's first best cut and its score, or -1 if none is allowed. A score is the fall
   * in squared error or Gini impurity over the leaf's weight. `by_class` is zero before and after,
   * with BC_CUT_LANES entries per class. */
  void (*score_cuts)(const bc_leaf_view *leaf, const uint16_t *bins, const uint16_t *cuts,
                     int32_t cut_count, double *by_class, double *scores, double *best_cuts);

  /* route.inc */
  /* Stable. `bins[i]` belongs to `rows[i]`; both are padded. `left` may be at or before `rows`.
   * Writes only within `count` entries of each output, and returns how many went left. */
  int32_t (*split_rows)(const bc_test *test, const void *bins, const uint32_t *rows, int32_t count,
                        uint32_t *left, uint32_t *right);
  /* Leaves of BC_BLOCK_ROWS rows after at most BC_REPLAY_STEPS steps, reading `sources`. */
  void (*replay)(const bc_step *steps, int32_t count, const void *const *sources, uint32_t *leaves);
  /* One row's leaves in BC_TREE_LANES trees. */
  void (*replay_row)(const bc_lane_step *steps, int32_t count, const uint8_t *bins,
                     int32_t bin_count, uint32_t *leaves);
  void (*add_leaf_values)(const uint32_t *leaves, int64_t count, const double *values,
                          double *scores);

  /* loss.inc */
  void (*gradients)(const bc_loss_rows *rows, int64_t begin, int64_t end);
  /* Scores (outputs x stride) to probabilities (rows x outputs); one output means a sigmoid. */
  void (*probabilities)(const double *scores, int32_t outputs, int64_t stride, int64_t count,
                        double *out);
  /* Powers beyond ±700 count as that. */
  void (*exponentials)(const double *values, int64_t count, double *out);
  /* For positive, normal numbers. */
  void (*logarithms)(const double *values, int64_t count, double *out);
  /* Sum of values times weights (may be NULL), the same in any order of rows. */
  double (*exact_sum)(const double *values, const double *weights, int64_t count,
                      struct bc_team *team);

  /* pairs.inc */
  /* LambdaRank's gradients and hessians for one query's rows in ranked order, from how far each
   * score lags the first. Returns the sum of the pairs' pulls on both rows. All arrays have room,
   * and inputs finite values, up to a multiple of BC_PAIR_LANES. */
  double (*rank_pairs)(const float *lags, const float *gains, const float *discounts, int32_t count,
                       int32_t cut, float *gradients, float *hessians);

  /* shap.inc */
  /* A bit for each of BC_SHAP_ROWS rows that goes right. */
  uint64_t (*right_bits)(const bc_test *test, const void *bins);
  /* Adds these points' part of each player's Shapley value. */
  void (*credit_splits)(const bc_shap_pass *pass, const bc_shap_rows *block);
} bc_kernel_table;

/* The table in use. Change it only while no work is running. */
extern const bc_kernel_table *bc_kernels;

/* The `index`th table that this processor can run, slowest first; NULL past the last. */
const bc_kernel_table *bc_supported_kernels(int index);

#endif
