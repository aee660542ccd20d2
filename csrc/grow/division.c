/* Costs are rough, and in the time of one store to a histogram. */
#include "grow/division.h"

static const double UNPACK_COST = 1.5, MERGE_COST = 6, ROW_VISIT_COST = 4;
/* Handing out a smaller task than this gains nothing. */
static const double TASK_COST = 4000;
enum { TASKS_PER_THREAD = 4 };

static double search_cost(const bc_feature *feature) {
  if (feature->brief) return 30 + 8.0 * feature->bin_count;
  if (feature->categorical) return 200 + 8.0 * feature->bin_count;
  return 150 + (6.0 + feature->has_missing) * feature->bin_count;
}

/* Cuts items into at most `wanted` runs of about equal cost. */
static bc_runs cut_runs(bc_arena *arena, const double *costs, int32_t count, int32_t wanted) {
  bc_runs runs = {0, BC_TAKE(arena, int32_t, wanted + 1)};
  if (!runs.bounds) return runs;
  double total = 0, done = 0;
  for (int32_t i = 0; i < count; i++) total += costs[i];
  for (int32_t i = 0; i < count; done += costs[i++])
    if (runs.count < wanted && (done + costs[i] / 2) * wanted >= total * runs.count)
      runs.bounds[runs.count++] = i;
  runs.bounds[runs.count] = count;
  return runs;
}

/* The busiest thread's share of the whole, at best. */
static double busiest_share(const bc_runs *runs, const double *costs, int threads) {
  double total = 0, largest = 0;
  for (int32_t run = 0; run < runs->count; run++) {
    double cost = 0;
    for (int32_t i = runs->bounds[run]; i < runs->bounds[run + 1]; i++) cost += costs[i];
    total += cost;
    largest = BC_MAX(largest, cost);
  }
  return BC_MAX(total ? largest / total : 1, 1.0 / threads);
}

static int32_t task_count(double affordable, int threads) {
  if (affordable < threads) return (int32_t)BC_MAX(1, affordable);
  return threads * (int32_t)BC_MIN(affordable / threads, threads == 1 ? 1 : TASKS_PER_THREAD);
}

/* By column, every part visits every row and the busiest thread sets the pace.
 * By row, every thread unpacks a whole histogram, and these must be merged. */
static int64_t by_row_threshold(const bc_layout *layout, const bc_runs *parts, const double *stores,
                                int threads) {
  double total = 0;
  for (int32_t g = 0; g < layout->group_count; g++) total += stores[g];
  double by_column = total * busiest_share(parts, stores, threads) +
                     ROW_VISIT_COST * (double)bc_divide_up(parts->count, threads);
  double visits = (double)bc_divide_up(layout->group_count, BC_PANEL_COLUMNS);
  double saved = by_column - (total + ROW_VISIT_COST * visits) / threads;
  if (threads == 1 || saved < 0.01) return INT64_MAX;
  return (int64_t)((TASK_COST + layout->place_count * (UNPACK_COST + MERGE_COST)) / saved);
}

bc_division bc_divide_work(bc_arena *arena, const bc_layout *layout, int threads) {
  bc_division division = {0};
  double *searches = BC_TAKE(arena, double, layout->feature_count);
  double *costs = BC_TAKE(arena, double, layout->group_count);
  double *stores = BC_TAKE(arena, double, layout->group_count);
  if (arena->failed) return division;

  const double usual_rows = (double)BC_MIN(1 + layout->matrix->row_count / 16, 4096);
  double all_searches = 0, all_costs = 0;
  for (int32_t g = 0; g < layout->group_count; g++) {
    const bc_group *group = &layout->groups[g];
    stores[g] = group->stores_per_row;
    costs[g] = usual_rows * stores[g];
    for (int32_t f = group->first_feature; f < group->end_feature; f++) {
      all_searches += searches[f] = search_cost(&layout->features[f]);
      costs[g] += searches[f] + UNPACK_COST * layout->features[f].bin_count;
    }
    all_costs += costs[g];
  }
  division.chunks = cut_runs(arena, searches, layout->feature_count,
                             task_count(all_searches / TASK_COST, threads));
  /* Spare parts let threads even out, as long as visiting the rows again stays a small share. */
  double part_cost = 4 * TASK_COST + 16 * usual_rows * ROW_VISIT_COST;
  double affordable = BC_MAX(all_costs / part_cost, BC_MIN(threads, all_costs / TASK_COST));
  division.parts = cut_runs(arena, costs, layout->group_count, task_count(affordable, threads));
  if (arena->failed) return division;
  double lost = (busiest_share(&division.parts, costs, threads) - 1.0 / threads) * all_searches;
  division.search_parts = lost < TASK_COST;
  division.by_row_from = by_row_threshold(layout, &division.parts, stores, threads);
  return division;
}
