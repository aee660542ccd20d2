/* The plain records that kernels share with the layers above them. */
#ifndef BC_KERNEL_TYPES_H
#define BC_KERNEL_TYPES_H

#include "base/common.h"

enum {
  BC_MISSING_BIN = 0,
  BC_BYTE_BINS = 256,
  BC_MAX_BINS = 65536,
  BC_BYTE_SLOTS = 264,   /* per byte column; off a power of two, or skewed columns collide in L1 */
  BC_PANEL_COLUMNS = 64, /* byte columns that are stored side by side */
  BC_BLOCK_ROWS = 256,   /* rows routed at a time */
  BC_REPLAY_STEPS = 255, /* splits whose leaves can be numbered in a byte */
  BC_PAIR_LANES = 8,     /* pairs of a query's rows that are weighed at a time */
  BC_CUT_LANES = 8,      /* columns whose cuts of a leaf are scored at a time */
  BC_TREE_LANES = 64,    /* trees that one row is replayed through at a time */
  BC_LANE_SOURCES = 128, /* the most columns that those may read */
  BC_LEAF_COPIES = 4,    /* of each leaf's sums, so that neighbouring rows do not wait in turn */
};

/* Sums over rows, in whole quanta. They stay below 2^53, so adding them is exact. */
typedef struct {
  double gradient, hessian, count;
} bc_sums;

BC_INLINE bc_sums bc_sums_plus(bc_sums a, bc_sums b) {
  return (bc_sums){a.gradient + b.gradient, a.hessian + b.hessian, a.count + b.count};
}
BC_INLINE bc_sums bc_sums_minus(bc_sums a, bc_sums b) {
  return (bc_sums){a.gradient - b.gradient, a.hessian - b.hessian, a.count - b.count};
}

/* The same for every bin of a histogram. */
typedef struct {
  double *gradient, *hessian, *count;
} bc_planes;

BC_INLINE bc_planes bc_planes_from(bc_planes planes, int32_t place) {
  return (bc_planes){planes.gradient + place, planes.hessian + place, planes.count + place};
}
BC_INLINE bc_sums bc_sums_at(bc_planes planes, int32_t place) {
  return (bc_sums){planes.gradient[place], planes.hessian[place], planes.count[place]};
}

/* How a row becomes one 64-bit word: gradient on top, then hessian, then a count of one. */
typedef struct {
  float gradient_scale, hessian_scale; /* quanta per unit; powers of two */
  float limit;                         /* in quanta; anything beyond is clipped */
  int gradient_shift, hessian_shift;
  int32_t max_rows; /* this many words add up without one field spilling into the next */
  uint64_t seed;
} bc_packing;

/* The penalised objective and the limits on a split. */
typedef struct {
  double l1, l2, max_step;
  double min_rows, min_hessian, min_gain;
  double category_smoothing, category_l2;
} bc_criterion;

/* Where a leaf's step must lie. */
typedef struct {
  double lowest, highest;
} bc_bounds;

BC_INLINE double bc_within(bc_bounds bounds, double step) {
  return BC_MAX(bounds.lowest, BC_MIN(step, bounds.highest));
}

/* Candidates [begin, end) of cumulative sums. Each sends its sums, less `skipped`, left. */
typedef struct {
  const double *gradient, *hessian;
  int32_t begin, end;
  bc_sums total, skipped;
  double score_to_beat;
  bc_bounds bounds; /* of both children's steps; they stand in for the criterion's `max_step` */
  int direction;    /* the sign that the right step less the left one must have, or 0 */
} bc_candidates;

/* Most features cannot beat the best so far, and showing that takes no division. With a and b the
 * children's curvatures and T their sum, a score is G^2/T + T (left - a G/T)^2 / (a b).
 * So a split needs (left - mean a)^2 to reach height a b. */
typedef struct {
  double curvature, mean, height;
} bc_bar;

/* Bounds are widened by this, far more than rounding can move them, so they never lose a winner. */
#define BC_SLACK 1e-9

BC_INLINE bc_bar bc_make_bar(bc_sums total, double l2, double score_to_beat) {
  const double curvature = total.hessian + 2 * l2, mean = total.gradient / curvature;
  const double height = (score_to_beat * (1 - BC_SLACK) - mean * total.gradient) / curvature;
  return (bc_bar){curvature, mean, height};
}

/* One leaf's rows side by side, as a quantity or as classes, and the limits on its children. */
typedef struct {
  int32_t count, class_count; /* the classes among these rows; 0 for a quantity */
  const double *pairs; /* a quantity: each row's weight times its deviation, and its weight */
  const double *weights;
  const uint16_t *slots;       /* each row's class */
  const double *class_weights; /* and a 0 after them */
  double weight, least_weight;
  int32_t least_rows;
} bc_leaf_view;

/* Drops a score's last 24 bits, so that rounding does not decide between equally good cuts. The
 * steps lie away from round numbers, which whole targets often give. */
#define BC_COARSE_BITS(bits) (((bits) + 0x61c886) & -0x1000000)

BC_INLINE double bc_coarse(double score) {
  return bc_bits_double((uint64_t)BC_COARSE_BITS((int64_t)bc_double_bits(score)));
}

enum { BC_LAYER = 8 };

/* Which bins of one column go right. */
typedef struct {
  bool wide; /* bins take two bytes */
  bool missing_left;
  uint16_t last_left;  /* ordered columns: the highest bin that goes left */
  int32_t level_count; /* categories: how many `levels` go left; -1 for ordered columns */
  const uint16_t *levels;
  uint8_t right_set[BC_BYTE_BINS / 8]; /* categories: the low bytes of no bin on the left */
  /* A level stands at a place that equals it modulo BC_LAYER. Gaps hold repeats. */
  bool layered;
} bc_test;

/* The nth step of a tree moves the rows of `leaf` that go right to leaf n + 1. */
typedef struct {
  int32_t leaf, source;
  bc_test test;
} bc_step;

/* The nth steps of several trees. `limit` is the highest bin on the left with its top bit flipped,
 * for a signed comparison, and `missing_right` is a mask. */
typedef struct {
  uint8_t leaf[BC_TREE_LANES], source[BC_TREE_LANES], limit[BC_TREE_LANES];
  uint8_t missing_right[BC_TREE_LANES];
} bc_lane_step;

/* Full-precision sums of one leaf, in fixed point. */
typedef struct {
  int64_t gradient, hessian, count, unused;
} bc_leaf_sums;

typedef enum { BC_SAMPLE_NONE, BC_SAMPLE_UNIFORM, BC_SAMPLE_GOSS, BC_SAMPLE_MVS } bc_sampling;

/* The chance that each row is kept for one tree. */
typedef struct {
  bc_sampling kind;
  uint64_t seed;
  float chance;                          /* uniform: every row's; GOSS: those not at the top */
  float top_above, tie_above, tie_share; /* GOSS: |g| at the top, and a share of those just below */
  float gradient_factor, hessian_factor; /* MVS: the chance is the length of (g, h) times these */
} bc_draw;

typedef enum {
  BC_LOSS_SQUARED,
  BC_LOSS_LOGISTIC,
  BC_LOSS_SOFTMAX,
  BC_LOSS_QUANTILE,
  BC_LOSS_HUBER,
  BC_LOSS_TWEEDIE,
} bc_loss;

/* A loss's inputs and outputs. Scores, gradients and hessians are outputs x stride. */
typedef struct {
  bc_loss loss;
  int32_t outputs;
  int64_t stride;
  const double *scores, *targets;
  const double *weights; /* NULL for equal weights */
  double gradient_unit;  /* gradients are stored as multiples of this, to fit float32's range */
  float *gradients, *hessians;
  double parameter;       /* the quantile, Huber's delta or Tweedie's power */
  double log_target_unit; /* Tweedie: targets are taken as multiples of e to this */
} bc_loss_rows;

enum {
  BC_SHAP_ROWS = 64,  /* rows explained at a time: a bit each in a word */
  BC_SHAP_LANES = 8,  /* rows in the widest vector */
  BC_SHAP_POINTS = 8, /* quadrature points in one pass over a tree */
};

/* A split in a depth-first list. Its first branch is a leaf only if the second is too. */
typedef struct {
  double share;     /* the first branch's, of the split's weight */
  double kept;      /* the product of the shares taken above, at splits on the same player */
  double values[2]; /* of the branches that are leaves */
  int32_t player, parent;
  uint8_t branch;         /* which of its parent's it is */
  uint8_t inner_branches; /* how many of its own are splits */
} bc_shap_split;

/* A tree, and up to BC_SHAP_POINTS points of a quadrature rule on [0, 1]. */
typedef struct {
  const bc_shap_split *splits;
  int32_t split_count, point_count;
  const double *times, *weights;
} bc_shap_pass;

/* Rows [first, first + count) of a block. Arrays have room for a multiple of BC_SHAP_LANES. */
typedef struct {
  /* For each split and branch, a bit for each row that takes it, and took every branch towards it
   * at the splits above on the same player. */
  const uint64_t *turns;
  int32_t first, count;
  double *credits; /* players x stride, from row `first` on */
  int64_t stride;
  double *scratch; /* (depth + 1) x (2 points + 1) for each row */
} bc_shap_rows;

#endif
