/* Blocks come from calloc, so pages that are never touched cost nothing. */
#define _DEFAULT_SOURCE
#include "base/arena.h"

#include <stdlib.h>
#include <sys/mman.h>

enum { HUGE_PAGE = 2 << 20 };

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
  void **block = calloc(1, sizeof *block + alignment + bytes);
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
    block = older;
  }
}
