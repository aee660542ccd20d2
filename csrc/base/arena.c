/* Blocks come from calloc, so pages that are never touched cost nothing. */
#define _DEFAULT_SOURCE
#include "base/arena.h"

#include <stdlib.h>
#include <sys/mman.h>

enum { HUGE_PAGE = 2 << 20 };

typedef struct {
  _Atomic int64_t is_on;
  _Atomic int64_t countdown; /* the allocation that takes it from 1 to 0 fails */
  _Atomic int64_t blocks;    /* taken, less freed */
} watch;

/* Tests reach this through ctypes, to fail each allocation in turn and to count what is left. */
__attribute__((visibility("default"))) watch bc_allocations;

static void **take_block(size_t bytes) {
  if (!bc_allocations.is_on) return calloc(1, bytes);
  void **block = bc_allocations.countdown-- == 1 ? NULL : calloc(1, bytes);
  bc_allocations.blocks += block != NULL;
  return block;
}

static char *align_up(char *address, size_t alignment) {
  return address + (-(uintptr_t)address & (alignment - 1));
}

void *bc_arena_take(bc_arena *arena, int64_t count, size_t size) {
  size_t bytes;
  if (arena->failed || __builtin_mul_overflow(count, size, &bytes) || bytes > PTRDIFF_MAX / 2) {
    arena->failed = true;
    return NULL;
  }
  bytes += BC_PADDING;
  size_t alignment = bytes >= HUGE_PAGE ? HUGE_PAGE : BC_CACHE_LINE;
  void **block = take_block(sizeof *block + alignment + bytes);
  if (!block) {
    arena->failed = true;
    return NULL;
  }
  *block = arena->newest;
  arena->newest = block;
  char *start = align_up((char *)(block + 1), alignment);
#ifdef MADV_HUGEPAGE
  /* Rows are visited out of order, which overruns the TLB on small pages. */
  if (alignment == HUGE_PAGE) madvise(start, bytes, MADV_HUGEPAGE);
#endif
  return start;
}

void bc_arena_free(bc_arena *arena) {
  void **block = arena->newest; /* the arena may live in one of its own blocks */
  *arena = (bc_arena){0};
  while (block) {
    void **older = *block;
    free(block);
    if (bc_allocations.is_on) bc_allocations.blocks--;
    block = older;
  }
}
