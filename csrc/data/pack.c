/* Decides where each bundle is stored: in a sparse group, or as a digit of some byte. */
#include "data/plan.h"

/* Summing a joint histogram out costs a step per code at every node, so small tables get few. */
static int32_t code_limit(const bc_plan *plan) {
  enum { ROWS_PER_CODE = 64 };
  int64_t affordable = plan->layout->table_rows / ROWS_PER_CODE;
  return plan->options.pack ? (int32_t)BC_MIN(affordable, BC_BYTE_BINS) : 0;
}

static double dense_cost(const bc_plan *plan, const bc_bundle *bundle) {
  int sharing = 1;
  for (int64_t codes = bundle->radix; codes * bundle->radix <= code_limit(plan); sharing++)
    codes *= bundle->radix;
  return 1.0 / sharing;
}

static double sparse_saving(const bc_plan *plan, const bc_bundle *bundle) {
  if (!plan->options.skip || !plan->profiles[bundle->first_member].entries.rows) return 0;
  double share = (double)bundle->off_default / (double)plan->layout->table_rows;
  return BC_MAX(0, dense_cost(plan, bundle) - share * BC_SPARSE_ENTRY_COST);
}

static void choose_sparse(bc_plan *plan) {
  double saving = 0;
  for (int32_t b = 0; b < plan->bundle_count; b++) saving += sparse_saving(plan, &plan->bundles[b]);
  for (int32_t b = 0; b < plan->bundle_count; b++) {
    bc_bundle *bundle = &plan->bundles[b];
    const bc_column *column = &plan->layout->columns[bundle->first_member];
    bool has_no_dense_form = column->rows && bc_column_is_wide(column);
    bundle->sparse =
        has_no_dense_form || (saving > BC_SPARSE_ROW_COST && sparse_saving(plan, bundle) > 0);
  }
}

/* Takes a waiting bundle with the largest radix up to `limit`; -1 if there is none. */
static int32_t take_largest(bc_plan *plan, int32_t *waiting, int32_t limit) {
  for (int32_t radix = limit; radix >= 2; radix--) {
    int32_t bundle = waiting[radix];
    if (bundle < 0) continue;
    waiting[radix] = plan->bundles[bundle].next_digit;
    plan->bundles[bundle].next_digit = -1;
    return bundle;
  }
  return -1;
}

void bc_pack_bundles(bc_plan *plan) {
  plan->byte_heads = BC_TAKE(&plan->arena, int32_t, plan->bundle_count);
  if (plan->arena.failed) return;
  choose_sparse(plan);

  int32_t waiting[BC_BYTE_BINS + 1]; /* a list of bundles for each radix */
  memset(waiting, -1, sizeof waiting);
  for (int32_t b = plan->bundle_count - 1; b >= 0; b--) {
    bc_bundle *bundle = &plan->bundles[b];
    if (bundle->sparse || bc_column_is_wide(&plan->layout->columns[bundle->first_member])) continue;
    bundle->next_digit = waiting[bundle->radix];
    waiting[bundle->radix] = b;
  }
  for (int32_t last; (last = take_largest(plan, waiting, BC_BYTE_BINS)) >= 0;) {
    plan->byte_heads[plan->byte_count++] = last;
    for (int32_t room = code_limit(plan); last >= 0; last = plan->bundles[last].next_digit) {
      room /= plan->bundles[last].radix;
      plan->bundles[last].next_digit = take_largest(plan, waiting, room);
    }
  }
}
