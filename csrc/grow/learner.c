/* Carries out the grower's requests on the shards. */
#include "grow/learner.h"

#include "base/random.h"
#include "grow/builder.h"
#include "grow/criterion.h"
#include "grow/packing.h"
#include "grow/partition.h"
#include "grow/symmetric.h"
#include "kernels/kernels.h"
#include "predict/test.h"

enum { ROWS_PER_TASK = 8192 };

typedef struct {
  _Alignas(BC_CACHE_LINE) float largest[2];
} worker_maxima;

struct bc_learner {
  bc_arena arena;
  const bc_layout *layout;
  const uint8_t *included;
  bc_pool *pool;
  bc_shards shards;
  bc_builder builder;
  _Alignas(BC_CACHE_LINE) bc_grower grower; /* apart, as it changes at every split */
  bc_symmetric symmetric;
  bc_probe probe;
  worker_maxima *maxima;
  double *leaf_values;
  bc_bounds *node_bounds;
  double *refit_weights;
  const bc_lesson *lesson;
};

bc_learner *bc_learner_create(const bc_layout *layout, const bc_learner_settings *settings,
                              bc_pool *pool) {
  bc_arena first = {0};
  bc_learner *learner = BC_TAKE(&first, bc_learner, 1);
  if (!learner) return NULL;
  learner->arena = first;
  learner->layout = layout;
  learner->included = settings->included;
  learner->pool = pool;

  bc_arena *arena = &learner->arena;
  const int32_t max_leaves = settings->growth.max_leaves;
  bc_shards_take(&learner->shards, arena, layout, bc_pool_size(pool), max_leaves);
  bc_builder_take(&learner->builder, arena, layout, &learner->shards, pool);
  bc_grower_take(&learner->grower, arena, layout, &settings->growth, &settings->constraints,
                 bc_pool_size(pool));
  if (settings->growth.order == BC_SYMMETRIC)
    bc_symmetric_take(&learner->symmetric, arena, &learner->grower);
  learner->maxima = BC_TAKE(arena, worker_maxima, bc_pool_size(pool));
  learner->leaf_values = BC_TAKE(arena, double, max_leaves);
  learner->node_bounds = BC_TAKE(arena, bc_bounds, 2 * (int64_t)max_leaves);
  if (!arena->failed) return learner;
  bc_learner_destroy(learner);
  return NULL;
}

void bc_learner_destroy(bc_learner *learner) {
  if (!learner) return;
  bc_shards_release(&learner->shards);
  bc_arena_free(&learner->arena);
}

static void measure_rows(void *context, int64_t begin, int64_t end, int worker) {
  const bc_learner *learner = context;
  bc_kernels->measure_rows(learner->lesson->gradients + begin, learner->lesson->hessians + begin,
                           learner->included ? learner->included + begin : NULL, end - begin,
                           learner->maxima[worker].largest);
}

static bc_derivatives measure(bc_learner *learner) {
  const bc_layout *layout = learner->layout;
  const int workers = bc_pool_size(learner->pool);
  memset(learner->maxima, 0, (size_t)workers * sizeof *learner->maxima);
  bc_pool_run(learner->pool, layout->matrix->row_count, ROWS_PER_TASK, measure_rows, learner);
  int64_t largest[2] = {0}; /* as bits, which rise with a magnitude */
  for (int w = 0; w < workers; w++)
    for (int i = 0; i < 2; i++)
      largest[i] = BC_MAX(largest[i], bc_float_bits(learner->maxima[w].largest[i]));
  bc_team_merge(layout->team, largest, 2, BC_HIGHEST_INTEGERS);
  return (bc_derivatives){
      .gradients = learner->lesson->gradients,
      .hessians = learner->lesson->hessians,
      .included = learner->included,
      .table_rows = layout->table_rows,
      .team = layout->team,
      .largest = {bc_bits_float((uint32_t)largest[0]), bc_bits_float((uint32_t)largest[1])}};
}

static void search_features(void *grower, bc_planes sums, int32_t begin, int32_t end, int worker) {
  bc_grower_search(grower, sums, begin, end, worker);
}

static bool must_stop(bc_watch *watch, int64_t cells) {
  enum { CELLS_BETWEEN_ASKING = 1 << 26 }; /* some tens of milliseconds */
  if (!watch || (watch->cells_since_asking += cells) < CELLS_BETWEEN_ASKING) return false;
  watch->cells_since_asking = 0;
  return watch->is_interrupted();
}

static bc_status serve_request(bc_learner *learner, const bc_packing *packing, bc_watch *watch) {
  bc_request *request = &learner->grower.request;
  if (request->node) {
    const bc_column *column = &learner->layout->columns[request->node->feature];
    bc_test test = bc_make_test(request->node, request->levels, column);
    bc_shards_split(&learner->shards, column, &test, request->parent, request->new_leaf,
                    learner->pool);
  }
  const int64_t rows = bc_leaf_rows(&learner->shards, request->leaf);
  if (must_stop(watch, rows * learner->layout->feature_count + learner->layout->place_count))
    return BC_INTERRUPTED;
  request->form = bc_choose_form(&learner->builder, request->leaf, packing);
  request->form.fleeting &= !learner->grower.joint;
  return bc_build(&learner->builder,
                  &(bc_build_order){request->leaf, request->live, packing, request->sums,
                                    request->form, search_features, &learner->grower});
}

/* GOSS, as it is defined, takes its steps from the sample. Where all rows confirm too little
 * of the gain that it promised, those steps are mostly noise, and the ones from all rows stay. */
static void take_sample_steps(bc_learner *learner, const bc_outcome *outcome, double step_quantum) {
  const double CONFIRMED_SHARE = 0.35;
  const bc_grower *grower = &learner->grower;
  const bc_tree *tree = &outcome->tree;
  double confirmed = 0;
  for (int32_t i = 0; i < tree->node_count; i++) confirmed += tree->nodes[i].gain;
  if (confirmed <= CONFIRMED_SHARE * outcome->promised_gain) return;
  for (const bc_leaf *leaf = grower->leaves; leaf <= grower->leaves + tree->node_count / 2; leaf++)
    tree->nodes[leaf->node].value =
        step_quantum *
        bc_leaf_step(&grower->criterion, bc_widest_bounds(&grower->criterion), leaf->total);
}

static bc_status refit_leaves(bc_learner *learner) {
  const bc_lesson *lesson = learner->lesson;
  const int64_t row_count = learner->layout->matrix->row_count;
  if (!lesson->refit.targets) return BC_OK;
  if (lesson->refit.weights && !learner->refit_weights &&
      !(learner->refit_weights = BC_TAKE(&learner->arena, double, row_count)))
    return BC_NO_MEMORY;
  /* The tree is grown, so the rows' words are free. */
  bc_refit_rows rows = {.count = row_count,
                        .table_rows = learner->layout->table_rows,
                        .team = learner->layout->team,
                        .scores = lesson->scores,
                        .included = learner->included,
                        .leaves = learner->shards.spare,
                        .residuals = (double *)learner->shards.words,
                        .weights = learner->refit_weights};
  return bc_refit_leaves(&learner->grower.shape.tree, &lesson->refit, &rows, learner->pool);
}

static void add_values(void *context, int64_t begin, int64_t end, int worker) {
  const bc_learner *learner = context;
  (void)worker;
  bc_kernels->add_leaf_values(learner->shards.spare + begin, end - begin, learner->leaf_values,
                              learner->lesson->scores + begin);
}

static void add_to_scores(bc_learner *learner) {
  const bc_lesson *lesson = learner->lesson;
  bc_tree *tree = &learner->grower.shape.tree;
  bc_bound_values(&learner->grower.constraints, learner->layout, lesson->rule.criterion.max_step,
                  learner->node_bounds, tree);
  for (bc_node *node = tree->nodes; node < tree->nodes + tree->node_count; node++) {
    node->value *= lesson->learning_rate;
    if (node->feature < 0) learner->leaf_values[node->left] = node->value;
  }
  if (lesson->scores)
    bc_pool_run(learner->pool, learner->layout->matrix->row_count, ROWS_PER_TASK, add_values,
                learner);
}

bc_status bc_learner_fit(bc_learner *learner, const bc_lesson *lesson, bc_watch *watch,
                         bc_outcome *outcome) {
  const uint64_t seed = lesson->seed;
  learner->lesson = lesson;
  bc_derivatives rows = measure(learner);
  bc_status status = bc_probe_rows(&learner->probe, &rows, bc_probe_size(&lesson->sampler),
                                   bc_random(seed, BC_STREAM_PROBE));
  if (status) return status;
  bc_draw draw = bc_plan_draw(&lesson->sampler, &learner->probe, bc_random(seed, BC_STREAM_ROWS));
  bc_packing packing = bc_choose_packing(&learner->probe, &draw, rows.table_rows,
                                         bc_random(seed, BC_STREAM_ROUNDING));
  bc_sums total;
  if ((status = bc_shards_load(&learner->shards, &rows, &draw, &packing, &total, learner->pool)))
    return status;

  double gradient_quantum = lesson->rule.gradient_unit / packing.gradient_scale;
  double hessian_quantum = 1.0 / packing.hessian_scale;
  bc_criterion criterion =
      bc_criterion_in_quanta(lesson->rule.criterion, gradient_quantum, hessian_quantum);
  bc_grower *grower = &learner->grower;
  const bool symmetric = grower->shape.growth.order == BC_SYMMETRIC;
  for (bool more = bc_grower_start(grower, &criterion, total, seed); more;
       more = symmetric ? bc_symmetric_next(&learner->symmetric) : bc_grower_next(grower))
    if ((status = serve_request(learner, &packing, watch))) return status;

  *outcome = (bc_outcome){.tree = grower->shape.tree, .sampled_rows = (int64_t)total.count};
  for (int32_t i = 0; i < grower->shape.tree.node_count; i++)
    outcome->promised_gain += grower->shape.tree.nodes[i].gain;
  outcome->promised_gain *= gradient_quantum * gradient_quantum / hessian_quantum;
  status = bc_fit_leaves(&grower->shape.tree, learner->layout, &rows, &lesson->rule,
                         learner->shards.spare, learner->pool);
  if (status) return status;
  if (symmetric) bc_symmetric_align_missing(&grower->shape.tree, learner->layout);
  if (draw.kind == BC_SAMPLE_GOSS)
    take_sample_steps(learner, outcome, gradient_quantum / hessian_quantum);
  if ((status = refit_leaves(learner))) return status;
  add_to_scores(learner);
  return BC_OK;
}
