/* The working state behind a layout. Each stage fills in more of it, in the order below. */
#ifndef BC_PLAN_H
#define BC_PLAN_H

#include "data/layout.h"

typedef struct {
  int32_t first_bin, last_bin; /* the range that rows use */
  int32_t default_bin;         /* the most frequent, or a sparse column's own */
  int64_t off_default;         /* the table's rows in other bins */
  int64_t own_off_default;     /* the matrix's */
  int64_t own_fullest;         /* the most of those in one bin */
  bc_column entries;   /* these rows as a sparse column, if they are few; else rows is NULL */
  int32_t next_member; /* the next column of its bundle, or -1 */
} bc_profile;

/* Columns that are (almost) never off their default together. Any that varies is in one. */
typedef struct {
  int32_t first_member, last_member;
  int32_t radix; /* values of its digit: 0 for "all default", then each member's other bins */
  int64_t off_default, conflicts;
  bool sparse;
  int32_t next_digit; /* the next bundle in the same byte, or -1 */
} bc_bundle;

typedef struct {
  bc_arena arena;
  bc_layout *layout;
  bc_layout_options options;
  bc_pool *pool;
  bc_profile *profiles;
  int32_t bundle_count, byte_count;
  bc_bundle *bundles;
  int32_t *byte_heads; /* the first bundle of each byte */
} bc_plan;

BC_INLINE int32_t bc_other_bins(const bc_profile *profile) {
  return profile->last_bin - profile->first_bin;
}

/* Highest rank first. No rank is negative. */
void bc_sort_columns(const bc_plan *plan, int32_t (*rank)(const bc_profile *), int64_t *columns,
                     int32_t count);

/* What a sparse group costs, in the time of one dense store: for each row, and for each entry. */
#define BC_SPARSE_ROW_COST 4.0
#define BC_SPARSE_ENTRY_COST 2.5

/* A stage that runs out of memory leaves plan->arena or the layout's arena failed. */
void bc_profile_columns(bc_plan *plan); /* profile.c */
void bc_bundle_columns(bc_plan *plan);  /* bundle.c */
void bc_pack_bundles(bc_plan *plan);    /* pack.c */
void bc_form_groups(bc_plan *plan);     /* groups.c */
void bc_encode_groups(bc_plan *plan);   /* encode.c */

#endif
