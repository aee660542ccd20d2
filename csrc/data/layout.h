/* How a matrix is stored for building histograms, and where each feature's bins lie in one.
 * The layout changes speed and memory only: at no conflicts, never the sums.
 *
 * Features are stored in groups, in the order of `features`:
 *   byte    one byte per row, in a row-major panel with its neighbours. The byte is one feature's
 *           bin, or a mixed-radix number whose digits each stand for a bundle of exclusive features
 *   wide    one two-byte column, read from the matrix
 *   sparse  for each row, the places in the histogram of its features that are off their default
 * Every choice follows from the whole table, so all members of a team have the same histograms.
 * Where a feature's default bin is not stored, its sums follow from the node's total. */
#ifndef BC_LAYOUT_H
#define BC_LAYOUT_H

#include "base/pool.h"
#include "base/team.h"
#include "data/matrix.h"

enum { BC_BRIEF_BINS = 24 };

typedef struct {
  int32_t column;
  int32_t offset, bin_count; /* its places in a histogram */
  int32_t implied_bin;       /* the bin that is not stored, or -1 */
  int32_t off_default;       /* the table's rows outside its usual bin */
  bool categorical, has_missing;
  bool brief; /* ordered, with an implied bin, none missing, and at most BC_BRIEF_BINS */
} bc_feature;

/* Whether its sums can be made cumulative while they are still packed, which is quicker. */
BC_INLINE bool bc_can_cumulate(const bc_feature *feature) {
  return !feature->categorical && feature->implied_bin < 0;
}

typedef struct {
  int32_t stride, radix;
  int32_t *places; /* in a histogram, for each value but 0, which means "all at their default" */
} bc_digit;

typedef enum { BC_GROUP_BYTE, BC_GROUP_WIDE, BC_GROUP_SPARSE } bc_group_kind;

typedef struct {
  bc_group_kind kind;
  int32_t first_feature, end_feature;
  double stores_per_row; /* an estimate, for sharing out work */

  uint8_t *codes; /* byte: row 0's code; the panel's next group is at codes + 1 */
  int32_t stride, panel;
  int32_t code_count, digit_count; /* no digits: the code is the bin */
  bc_digit *digits;                /* lowest first */

  uint32_t *starts, *places; /* sparse: row r has places[starts[r]] up to places[starts[r + 1]] */
  int64_t fullest;           /* sparse: the most rows in one place */
} bc_group;

typedef struct {
  bool bundle, pack, skip; /* exclusive bundles; several digits to a byte; sparse groups */
  double conflict_rate;    /* share of rows in which a bundle's features may overlap */
} bc_layout_options;

typedef struct {
  bc_arena arena;
  const bc_matrix *matrix; /* must outlive the layout */
  bc_team *team;           /* may be NULL; else it too must outlive the layout */
  int64_t table_rows;
  bc_column *columns;                 /* the matrix's, less the values lost to conflicts */
  int32_t feature_count, group_count; /* constant columns are left out */
  int32_t place_count;                /* of a histogram */
  bc_feature *features;
  bc_group *groups;
  int32_t *column_features; /* each column's feature, or -1 */
} bc_layout;

/* NULL if the team broke or memory ran out, as it does for histograms of over 2^31 places. */
bc_layout *bc_layout_create(const bc_matrix *matrix, const bc_layout_options *options,
                            bc_team *team, bc_pool *pool);
void bc_layout_destroy(bc_layout *layout);

#endif
