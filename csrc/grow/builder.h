/* Builds one leaf's histogram on all threads, and over all of the layout's team. */
#ifndef BC_BUILDER_H
#define BC_BUILDER_H

#include "grow/accumulate.h"
#include "grow/division.h"
#include "grow/histogram.h"

typedef struct {
  _Alignas(BC_CACHE_LINE) bc_slots slots;
  uint32_t *rows;
  bc_planes partial; /* its sums of a leaf that is shared out by row; worker 0 needs none */
  _Alignas(BC_CACHE_LINE) bool has_sums;
} bc_builder_worker;

typedef struct {
  const bc_layout *layout;
  const bc_shards *shards;
  bc_pool *pool;
  bc_builder_worker *workers;
  bc_division division;
  double *wire; /* for a team: the live features' sums, side by side */
} bc_builder;

typedef struct {
  int32_t leaf;
  const uint8_t *live; /* the features to sum */
  const bc_packing *packing;
  bc_planes out;
  bc_sums_form form; /* no more than bc_choose_form offers */
  /* Called for each run of features once its sums are whole, while they are still in cache. */
  void (*ready)(void *context, bc_planes sums, int32_t first_feature, int32_t end_feature,
                int worker);
  void *context;
} bc_build_order;

void bc_builder_take(bc_builder *builder, bc_arena *arena, const bc_layout *layout,
                     const bc_shards *shards, bc_pool *pool);
bc_sums_form bc_choose_form(const bc_builder *builder, int32_t leaf, const bc_packing *packing);
bc_status bc_build(const bc_builder *builder, const bc_build_order *order);

#endif
