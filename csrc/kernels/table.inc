/* Every kernel body, and the table that lists them. kernels.h states each contract. */
#include <math.h>

#include "base/random.h"
#include "kernels/kernels.h"

#include "kernels/elementary.inc"
#include "kernels/marks.inc"

#include "kernels/binning.inc"
#include "kernels/cuts.inc"
#include "kernels/histogram.inc"
#include "kernels/loss.inc"
#include "kernels/pairs.inc"
#include "kernels/quantize.inc"
#include "kernels/route.inc"
#include "kernels/scan.inc"
#include "kernels/select.inc"
#include "kernels/shap.inc"

const bc_kernel_table BC_TABLE = {
    .name = BC_TABLE_NAME,
    .search_bins = search_bins,
    .measure_rows = measure_rows,
    .pack_rows = pack_rows,
    .sum_leaves = sum_leaves,
    .select_rows = select_rows,
    .add_bytes = add_bytes,
    .add_wide = add_wide,
    .add_sparse = add_sparse,
    .unpack = unpack,
    .merge = merge,
    .complete = complete,
    .settle = settle,
    .best_candidate = best_candidate,
    .add_gains = add_gains,
    .score_ceiling = score_ceiling,
    .sort_few = sort_few,
    .score_cuts = score_cuts,
    .split_rows = split_rows,
    .replay = replay,
    .replay_row = replay_row,
    .add_leaf_values = add_leaf_values,
    .gradients = gradients,
    .probabilities = probabilities,
    .exponentials = exponentials,
    .logarithms = logarithms,
    .exact_sum = exact_sum,
    .rank_pairs = rank_pairs,
    .right_bits = right_bits,
    .credit_splits = credit_splits,
};
