/* A stack, or a binary heap whose order is total and so never depends on that of insertion. */
#include "grow/frontier.h"

static bool comes_first(const bc_frontier *frontier, const bc_leaf *a, const bc_leaf *b) {
  if (frontier->order == BC_SHALLOW_FIRST && a->depth != b->depth) return a->depth < b->depth;
  if (a->split.gain != b->split.gain) return a->split.gain > b->split.gain;
  return a->node < b->node;
}

void bc_frontier_push(bc_frontier *frontier, bc_leaf *leaf) {
  int32_t at = frontier->count++;
  const bool is_heap = frontier->order != BC_NEWEST_FIRST;
  for (; is_heap && at && comes_first(frontier, leaf, frontier->heap[(at - 1) / 2]);
       at = (at - 1) / 2)
    frontier->heap[at] = frontier->heap[(at - 1) / 2];
  frontier->heap[at] = leaf;
}

bc_leaf *bc_frontier_pop(bc_frontier *frontier) {
  if (frontier->order == BC_NEWEST_FIRST) return frontier->heap[--frontier->count];
  bc_leaf **heap = frontier->heap, *first = heap[0], *sinking = heap[--frontier->count];
  int32_t at = 0;
  for (int32_t child; (child = 2 * at + 1) < frontier->count; at = child) {
    child += child + 1 < frontier->count && comes_first(frontier, heap[child + 1], heap[child]);
    if (comes_first(frontier, sinking, heap[child])) break;
    heap[at] = heap[child];
  }
  heap[at] = sinking;
  return first;
}

bc_leaf *bc_frontier_last_holder(const bc_frontier *frontier) {
  bc_leaf *last = NULL;
  for (int32_t i = 0; i < frontier->count; i++) {
    bc_leaf *leaf = frontier->heap[i];
    if (leaf->histogram && (!last || comes_first(frontier, last, leaf))) last = leaf;
  }
  return last;
}
