# The parts of csrc/ that Cython calls. The headers document them.

from libc.stdint cimport int8_t, int32_t, int64_t, uint8_t, uint16_t, uint32_t, uint64_t

cdef extern from "base/arena.h" nogil:
    enum: BC_MAX_ROWS
    ctypedef enum bc_status:
        BC_OK
    ctypedef struct bc_arena:
        pass
    void *bc_arena_take(bc_arena *, int64_t, size_t)
    void bc_arena_free(bc_arena *)

cdef extern from "base/team.h" nogil:
    ctypedef enum bc_merging:
        BC_ADD_WHOLE_DOUBLES, BC_ADD_INTEGERS, BC_HIGHEST_INTEGERS
    ctypedef struct bc_stretch:
        int64_t end_row, shift
    ctypedef bint c_bool "bool"
    ctypedef struct bc_team:
        c_bool (*merge)(void *, void *, int64_t, bc_merging) noexcept nogil
        void *context
        int64_t table_rows
        int32_t stretch_count
        const bc_stretch *stretches

cdef extern from "base/random.h" nogil:
    uint64_t bc_random(uint64_t, uint64_t)
    int64_t bc_spread_row(uint64_t, int64_t, int64_t, int64_t)

cdef extern from "base/pool.h" nogil:
    enum: BC_MAX_THREADS
    ctypedef struct bc_pool
    bc_pool *bc_pool_create(int)
    void bc_pool_destroy(bc_pool *)
    int bc_pool_size(const bc_pool *)

cdef extern from "kernels/kernels.h" nogil:
    enum: BC_MAX_BINS
    ctypedef struct bc_kernel_table:
        const char *name
        void (*exponentials)(const double *, int64_t, double *) noexcept nogil
        void (*logarithms)(const double *, int64_t, double *) noexcept nogil
        double (*exact_sum)(const double *, const double *, int64_t, bc_team *) noexcept nogil
    const bc_kernel_table *bc_kernels
    const bc_kernel_table *bc_supported_kernels(int)
    ctypedef struct bc_criterion:
        double l1, l2, max_step, min_rows, min_hessian, min_gain, category_smoothing, category_l2
    ctypedef enum bc_sampling:
        BC_SAMPLE_NONE, BC_SAMPLE_UNIFORM, BC_SAMPLE_GOSS, BC_SAMPLE_MVS
    ctypedef enum bc_loss:
        BC_LOSS_SQUARED, BC_LOSS_LOGISTIC, BC_LOSS_SOFTMAX
        BC_LOSS_QUANTILE, BC_LOSS_HUBER, BC_LOSS_TWEEDIE
    ctypedef struct bc_loss_rows:
        bc_loss loss
        int32_t outputs
        int64_t stride
        const double *scores
        const double *targets
        const double *weights
        double gradient_unit
        float *gradients
        float *hessians
        double parameter, log_target_unit

cdef extern from "loss/location.h" nogil:
    ctypedef struct bc_location_rule:
        double quantile, huber_delta
    double bc_whole_weight(double, int64_t)
    ctypedef struct bc_value_runs:
        double *values
        double *weights
        const int32_t *starts
        int32_t count
    bc_status bc_find_locations(
        const bc_location_rule *, const bc_value_runs *, bc_team *, bc_pool *, double *)

cdef extern from "loss/ranking.h" nogil:
    ctypedef struct bc_queries:
        int64_t count, longest
        const int64_t *starts
        int32_t *rows
        const double *gains
        const double *discounts
        const uint32_t *table_rows
    ctypedef struct bc_lambdas:
        const double *scores
        const double *weights
        const double *best_gains
        int32_t cut
        float *gradients
        float *hessians
    bc_status bc_discounted_gains(const bc_queries *, const double *, int64_t, double *, bc_pool *)
    bc_status bc_rank_gradients(const bc_queries *, const bc_lambdas *, bc_pool *)

cdef extern from "loss/loss.h" nogil:
    void bc_gradients(const bc_loss_rows *, bc_pool *)
    void bc_probabilities(const double *, int32_t, int64_t, double *, bc_pool *)

cdef extern from "data/values.h" nogil:
    ctypedef enum bc_value_type:
        BC_F32, BC_F64, BC_I8, BC_I16, BC_I32, BC_I64, BC_U8, BC_U16, BC_U32, BC_U64
    ctypedef struct bc_values:
        const char *data
        int64_t stride
        bc_value_type type
        const uint8_t *validity
        int64_t first_bit
        const uint16_t *code_bins
        int64_t code_count
    void bc_values_gather(const bc_values *, int32_t, const int64_t *, int64_t, double *, bc_pool *)

cdef extern from "data/edges.h" nogil:
    int32_t bc_find_edges(const double *, int64_t, int64_t, bint, int32_t, double *)

cdef extern from "data/binner.h" nogil:
    ctypedef struct bc_column:
        int32_t bin_count
        bint categorical
        void *bins
        uint32_t *rows
        int32_t stored
    size_t bc_column_width(const bc_column *)
    uint16_t bc_column_at(const bc_column *, uint32_t)
    ctypedef struct bc_matrix:
        int64_t row_count
        int32_t column_count
        bc_column *columns
    bc_matrix *bc_matrix_create(int64_t, int32_t)
    void bc_matrix_destroy(bc_matrix *)
    ctypedef struct bc_binner:
        int32_t column_count
        bc_column *shapes
    bc_binner *bc_binner_create(int32_t, const int32_t *, const uint8_t *, const double *)
    void bc_binner_destroy(bc_binner *)
    bc_status bc_bin_columns(const bc_binner *, const bc_values *, bc_matrix *, int32_t, bc_pool *)

cdef extern from "data/compressed.h" nogil:
    ctypedef struct bc_compressed:
        bc_values values
        const int32_t *rows
        const int64_t *starts
        const int64_t *table_entries
        int64_t table_rows
    bc_status bc_bin_compressed(
        const bc_binner *, const bc_compressed *, bc_matrix *, int32_t, bc_pool *)

cdef extern from "data/subset.h" nogil:
    bc_status bc_copy_rows(const bc_matrix *, const uint32_t *, bc_matrix *, bc_pool *)

cdef extern from "data/layout.h" nogil:
    ctypedef struct bc_layout_options:
        bint bundle, pack, skip
        double conflict_rate
    ctypedef struct bc_group:
        double stores_per_row
    ctypedef struct bc_layout:
        int32_t group_count
        bc_group *groups
    bc_layout *bc_layout_create(const bc_matrix *, const bc_layout_options *, bc_team *, bc_pool *)
    void bc_layout_destroy(bc_layout *)

cdef extern from "predict/batch.h" nogil:
    ctypedef struct bc_node:
        int32_t feature, level_count
        uint16_t last_left
    ctypedef struct bc_tree:
        int32_t node_count, level_count, share_count
        bc_node *nodes
        uint16_t *levels
        uint16_t *classes
        double *shares
    bint bc_tree_is_sound(const bc_tree *, const bc_column *, int32_t, int32_t *)
    ctypedef struct bc_router:
        int32_t tree_count
        bint has_large_trees
    bc_router *bc_router_create(const bc_tree *, int32_t, const bc_column *, int32_t)
    void bc_router_destroy(bc_router *)
    ctypedef struct bc_tree_range:
        int32_t first, end
    bc_status bc_add_scores(
        const bc_router *, bc_tree_range, const bc_matrix *, int32_t, double *, bc_pool *)
    bc_status bc_find_leaves(
        const bc_router *, bc_tree_range, const bc_matrix *, int32_t *, bc_pool *)

cdef extern from "explain/shap.h" nogil:
    enum: BC_SHAP_LANES
    ctypedef struct bc_game:
        const bc_tree *trees
        const bc_column *shapes
        int32_t tree_count, outputs, player_count
        const int32_t *players
        bint by_hessian
    ctypedef struct bc_credits:
        int64_t first_row, row_count, stride
        double *values
        double *means
    bc_status bc_shap_values(
        const bc_game *, const bc_matrix *, const bc_credits *, bc_pool *, int (*)() noexcept nogil)

cdef extern from "grow/round.h" nogil:
    enum: BC_SPLIT_LEVELS, BC_BEST_FIRST, BC_SHALLOW_FIRST, BC_NEWEST_FIRST, BC_SYMMETRIC
    ctypedef struct bc_growth:
        int32_t max_leaves, max_depth
        int order
        double tree_feature_share, level_feature_share, node_feature_share
        int64_t histogram_bytes
    ctypedef struct bc_constraints:
        const int8_t *directions
        const uint8_t *sets
        int32_t set_bytes
    ctypedef struct bc_learner_settings:
        bc_growth growth
        const uint8_t *included
        bc_constraints constraints
    ctypedef struct bc_step_rule:
        bc_criterion criterion
        double gradient_unit
    ctypedef struct bc_sampler:
        bc_sampling kind
        double share, top_share
    ctypedef struct bc_refit:
        bc_location_rule rule
        const double *targets
        const double *weights
    ctypedef struct bc_lesson:
        float *gradients
        float *hessians
        double *scores
        bc_step_rule rule
        bc_refit refit
        double learning_rate
        bc_sampler sampler
        uint64_t seed
    ctypedef struct bc_outcome:
        bc_tree tree
        int64_t sampled_rows
        double promised_gain
    ctypedef struct bc_round:
        int32_t outputs
        bc_outcome *outcomes
    bc_round *bc_round_create(const bc_layout *, const bc_learner_settings *, int32_t, bc_pool *)
    void bc_round_destroy(bc_round *)
    bc_status bc_round_run(bc_round *, const bc_lesson *, int (*)() noexcept nogil)

cdef extern from "grow/direct.h" nogil:
    ctypedef enum bc_impurity:
        BC_VARIANCE, BC_GINI, BC_ERROR
    ctypedef struct bc_bin_middles:
        const double *values
        const int64_t *starts
    ctypedef struct bc_direct_settings:
        bc_growth growth
        bc_criterion criterion
        bc_impurity impurity
        int32_t class_count
        bc_bin_middles middles
        bint random_ties, votes
        const double *targets
    ctypedef struct bc_direct
    bc_direct *bc_direct_create(const bc_matrix *, const bc_direct_settings *, bc_pool *)
    void bc_direct_destroy(bc_direct *)
    const bc_tree *bc_direct_fit(bc_direct *, const double *, uint64_t)

cdef extern from "greedy/steps.h" nogil:
    ctypedef struct bc_greedy
    ctypedef struct bc_greedy_order:
        bc_loss loss
        const double *targets
        const double *weights
        double *scores
        bc_step_rule rule
        int32_t spare_leaves
        uint64_t seed
    bc_greedy *bc_greedy_create(const bc_layout *, const bc_learner_settings *, bc_pool *)
    void bc_greedy_destroy(bc_greedy *)
    bc_status bc_greedy_grow(bc_greedy *, const bc_greedy_order *, bc_tree *)

cdef extern from "greedy/membership.h" nogil:
    bc_status bc_spread_to_rows(bc_router *, const bc_matrix *, const double *, double *, bc_pool *)
    bc_status bc_sum_by_leaf(
        const bc_router *, const bc_matrix *, const double *, double *, bc_pool *)
    void bc_revalue_trees(const bc_tree *, int32_t, const double *)

cdef extern from "sample/bag.h" nogil:
    ctypedef struct bc_bag:
        int64_t draws
        bint replaces
    void bc_fill_bag(const bc_bag *, const double *, int64_t, uint64_t, double *)

cdef extern from "predict/array.h" nogil:
    ctypedef struct bc_row_router
    bc_row_router *bc_row_router_create(const bc_router *, const bc_column *)
    void bc_row_router_destroy(bc_row_router *)
    ctypedef struct bc_array_column:
        int32_t position
        bint truncates
        double missing_within
        const double *levels
        const uint16_t *level_bins
        int32_t level_count
    ctypedef struct bc_array_scorer:
        const bc_router *router
        const bc_row_router *rows
        const bc_column *shapes
        const bc_binner *binner
        const bc_array_column *columns
        const double *starting_scores
        int32_t outputs
    bc_status bc_score_array(
        const bc_array_scorer *, const bc_values *, int64_t, int64_t, double *, bc_pool *)
