/* Runs the stages of plan.h. */
#include "data/plan.h"

bc_layout *bc_layout_create(const bc_matrix *matrix, const bc_layout_options *options,
                            bc_team *team, bc_pool *pool) {
  bc_arena arena = {0};
  bc_layout *layout = BC_TAKE(&arena, bc_layout, 1);
  bc_column *columns = BC_TAKE(&arena, bc_column, matrix->column_count);
  if (arena.failed) {
    bc_arena_free(&arena);
    return NULL;
  }
  memcpy(columns, matrix->columns, (size_t)matrix->column_count * sizeof *columns);
  *layout = (bc_layout){.arena = arena,
                        .matrix = matrix,
                        .team = team,
                        .table_rows = team ? team->table_rows : matrix->row_count,
                        .columns = columns};

  void (*const stages[])(bc_plan *) = {bc_profile_columns, bc_bundle_columns, bc_pack_bundles,
                                       bc_form_groups, bc_encode_groups};
  bc_plan plan = {.layout = layout, .options = *options, .pool = pool};
  bool failed = false;
  for (size_t stage = 0; stage < sizeof stages / sizeof *stages && !failed; stage++) {
    stages[stage](&plan);
    failed = plan.arena.failed || layout->arena.failed || bc_team_status(team);
  }
  bc_arena_free(&plan.arena);
  if (!failed) return layout;
  bc_layout_destroy(layout);
  return NULL;
}

void bc_layout_destroy(bc_layout *layout) {
  if (layout) bc_arena_free(&layout->arena);
}
