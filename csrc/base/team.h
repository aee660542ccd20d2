/* The processes that each hold some of one table's rows. All run the same code, and meet only to
 * merge whole numbers, so neither their number nor the order of merging can change a result.
 * A NULL team is one process with every row. */
#ifndef BC_TEAM_H
#define BC_TEAM_H

#include "base/common.h"

typedef enum { BC_ADD_WHOLE_DOUBLES, BC_ADD_INTEGERS, BC_HIGHEST_INTEGERS } bc_merging;

/* This process's rows up to `end_row` are the table's rows `shift` further on. */
typedef struct {
  int64_t end_row, shift;
} bc_stretch;

typedef struct bc_team {
  /* Waits for the others' 8-byte words, and merges them in place. False if that failed. */
  bool (*merge)(void *context, void *words, int64_t count, bc_merging how);
  void *context;
  bool broken; /* then merging does nothing, and results mean nothing */
  int64_t table_rows;
  int32_t stretch_count;
  const bc_stretch *stretches;
} bc_team;

BC_INLINE bc_status bc_team_status(const bc_team *team) {
  return team && team->broken ? BC_TEAM_BROKEN : BC_OK;
}

/* All members must make the same calls in the same order, each from one thread. */
BC_INLINE bc_status bc_team_merge(bc_team *team, void *words, int64_t count, bc_merging how) {
  if (team && !team->broken) team->broken = !team->merge(team->context, words, count, how);
  return bc_team_status(team);
}

/* This process's number for a row of the table, or -1. Rows must be asked for in ascending order,
 * with a `cursor` that starts at 0. */
BC_INLINE int64_t bc_team_own_row(const bc_team *team, int64_t row, int32_t *cursor) {
  if (!team) return row;
  const bc_stretch *all = team->stretches;
  while (*cursor < team->stretch_count && row >= all[*cursor].end_row + all[*cursor].shift)
    ++*cursor;
  if (*cursor == team->stretch_count) return -1;
  row -= all[*cursor].shift;
  return row >= (*cursor ? all[*cursor - 1].end_row : 0) ? row : -1;
}

#endif
