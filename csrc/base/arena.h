/* Allocations that are freed together.
 * A failure is remembered, so an owner can take many blocks and check once.
 * An arena belongs to one thread at a time; a zeroed struct is an empty arena. */
#ifndef BC_ARENA_H
#define BC_ARENA_H

#include "base/common.h"

/* Spare bytes after each block, so that kernels may work in whole vectors and blocks. */
#define BC_PADDING 1024

typedef struct {
  void *newest;
  bool failed;
} bc_arena;

/* Zeroed, aligned to a cache line and padded; NULL on failure. */
void *bc_arena_take(bc_arena *arena, int64_t count, size_t size);
void bc_arena_free(bc_arena *arena);

#define BC_TAKE(arena, type, count) ((type *)bc_arena_take(arena, count, sizeof(type)))

#endif
