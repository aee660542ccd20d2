/* Bins hold equal shares of the rows, except that a frequent value gets a bin to itself. */
#include "data/edges.h"

#include <math.h>

/* Steps through the distinct values, with the implied zeros in their place. */
typedef struct {
  const double *next, *end;
  int64_t zeros;
  double value;
  int64_t rows;
} value_runs;

static bool advance(value_runs *runs) {
  bool zeros_due = runs->zeros && (runs->next == runs->end || *runs->next >= 0);
  if (!zeros_due && runs->next == runs->end) return false;
  runs->value = zeros_due ? 0 : *runs->next + 0.0;
  runs->rows = zeros_due ? runs->zeros : 0;
  if (zeros_due) runs->zeros = 0;
  for (; runs->next < runs->end && *runs->next == runs->value; runs->next++) runs->rows++;
  return true;
}

static double edge_between(double below, double above) {
  double middle = below / 2 + above / 2;
  return middle >= below && middle < above ? middle : below;
}

typedef struct {
  int64_t distinct, most_rows;    /* of any one value */
  int64_t light_rows, light_bins; /* what is left after the frequent values */
} census;

static census take_census(value_runs runs, double heavy_rows, int32_t max_bin) {
  census result = {.light_bins = max_bin};
  for (; advance(&runs); result.distinct++) {
    result.most_rows = BC_MAX(result.most_rows, runs.rows);
    if ((double)runs.rows >= heavy_rows)
      result.light_bins--;
    else
      result.light_rows += runs.rows;
  }
  return result;
}

static int32_t cut_evenly(value_runs runs, double heavy_rows, census left, int32_t max_bin,
                          double *edges) {
  int32_t count = 0;
  int64_t filled = 0;
  advance(&runs);
  for (value_runs last = runs; count < max_bin - 1 && advance(&runs); last = runs) {
    bool after_heavy = (double)last.rows >= heavy_rows;
    bool before_heavy = (double)runs.rows >= heavy_rows;
    if (!after_heavy) {
      filled += last.rows;
      double share = (double)left.light_rows / (double)BC_MAX(left.light_bins, 1);
      bool full = (double)filled + (double)runs.rows / 2 >= share;
      if (left.light_bins <= 1 || !(full || before_heavy)) continue;
      left.light_rows -= filled;
      left.light_bins--;
      filled = 0;
    }
    edges[count++] = edge_between(last.value, runs.value);
  }
  return count;
}

/* With a bin for each entry, a sparse table's histograms would be as large as the table. */
static int32_t bins_worth_having(int64_t rows, int64_t usual_rows) {
  enum { SPARSE_BELOW = 8, ROWS_TO_A_BIN = 3, FEWEST_BINS = 8 };
  const int64_t others = rows - usual_rows;
  return others * SPARSE_BELOW > rows ? INT32_MAX
                                      : (int32_t)BC_MAX(FEWEST_BINS, 1 + others / ROWS_TO_A_BIN);
}

int32_t bc_find_edges(const double *sorted, int64_t count, int64_t zeros, bool whole,
                      int32_t max_bin, double *edges) {
  const int64_t rows = count + zeros;
  while (count && isnan(sorted[count - 1])) count--;
  value_runs runs = {.next = sorted, .end = sorted + count, .zeros = zeros};
  double heavy_rows = (double)(count + zeros) / max_bin;
  census first = take_census(runs, heavy_rows, max_bin);

  if (first.distinct == 1 && !whole && max_bin > 2) {
    /* Rows outside the sample may still differ, and a rare flag can matter a lot. */
    advance(&runs);
    if (isinf(runs.value)) return 0;
    edges[0] = nextafter(runs.value, -INFINITY);
    edges[1] = runs.value;
    return 2;
  }
  const int32_t worth = bins_worth_having(rows, BC_MAX(first.most_rows, rows - count - zeros));
  if (worth < BC_MIN(max_bin, first.distinct))
    return bc_find_edges(sorted, count, zeros, whole, worth, edges);
  if (first.distinct <= max_bin)
    return cut_evenly(runs, 0, first, max_bin, edges); /* every value counts as frequent */
  if (first.light_bins == max_bin) return cut_evenly(runs, heavy_rows, first, max_bin, edges);

  /* Frequent values shrink the others' share, which makes more values count as frequent. */
  heavy_rows = (double)first.light_rows / (double)first.light_bins;
  return cut_evenly(runs, heavy_rows, take_census(runs, heavy_rows, max_bin), max_bin, edges);
}
