/* Takes a level through the passes of a joint search. One histogram is always kept free, to sum
 * a leaf that had to give up its own. Leaves come in the same order whichever of them did. */
#include "grow/symmetric.h"

void bc_symmetric_take(bc_symmetric *symmetric, bc_arena *arena, bc_grower *grower) {
  const int32_t leaves = grower->shape.growth.max_leaves;
  *symmetric = (bc_symmetric){.grower = grower,
                              .leaves = BC_TAKE(arena, bc_leaf *, leaves),
                              .children = BC_TAKE(arena, bc_leaf *, leaves)};
  bc_joint_take(&symmetric->joint, arena, grower->layout);
  grower->joint = &symmetric->joint;
}

static void collect_children(bc_symmetric *symmetric) {
  bc_grower *grower = symmetric->grower;
  for (int role = BC_SUMMED; role <= BC_DERIVED; role++) {
    bc_leaf *leaf = grower->current[role];
    if (grower->searching[role])
      symmetric->children[symmetric->child_count++] = leaf;
    else if (leaf)
      bc_store_release(&grower->store, &leaf->histogram);
  }
  if (!grower->store.free_count)
    bc_store_release(&grower->store, &grower->current[BC_SUMMED]->histogram);
}

/* Takes the pass on by one leaf, or up to its sums. True if that made a request. */
static bool visit_leaf(bc_symmetric *symmetric) {
  bc_grower *grower = symmetric->grower;
  bc_leaf *leaf = symmetric->leaves[symmetric->done];
  if (symmetric->pass == BC_SPLITTING) {
    symmetric->done++;
    return bc_grower_split(grower, leaf);
  }
  if (!leaf->histogram) {
    bc_grower_request_again(grower, leaf, symmetric->joint.needed);
    return symmetric->borrowed = true;
  }
  const bc_search_state search = bc_grower_new_search(grower, leaf);
  if (symmetric->pass == BC_SCORING_SETS)
    bc_joint_score_sets(&symmetric->joint, &search, leaf->histogram);
  else
    leaf->split = bc_joint_apply(&symmetric->joint, &search, leaf->histogram);
  if (symmetric->borrowed) bc_store_release(&grower->store, &leaf->histogram);
  symmetric->borrowed = false;
  symmetric->done++;
  return false;
}

/* Keeps the leaves that take the test. False if their children would be too many. */
static bool keep_splitting_leaves(bc_symmetric *symmetric) {
  bc_grower *grower = symmetric->grower;
  bc_sums left = {0}, total = {0};
  bool saw_missing = false;
  int32_t kept = 0;
  for (int32_t i = 0; i < symmetric->leaf_count; i++) {
    bc_leaf *leaf = symmetric->leaves[i];
    if (leaf->split.column < 0) {
      bc_store_release(&grower->store, &leaf->histogram);
      continue;
    }
    symmetric->leaves[kept++] = leaf;
    left = bc_sums_plus(left, leaf->split.left);
    total = bc_sums_plus(total, leaf->total);
    saw_missing |= leaf->split.saw_missing;
  }
  symmetric->leaf_count = kept;
  for (int32_t i = 0; i < kept && !saw_missing; i++)
    symmetric->leaves[i]->split.missing_left = bc_left_is_larger(left, total);
  return bc_leaf_count(&grower->shape.tree) + kept <= grower->shape.growth.max_leaves;
}

static void descend(bc_symmetric *symmetric) {
  bc_leaf **spare = symmetric->leaves;
  symmetric->leaves = symmetric->children;
  symmetric->leaf_count = symmetric->child_count;
  symmetric->children = spare;
  symmetric->child_count = 0;
}

/* False when the tree is finished. */
static bool start_next_pass(bc_symmetric *symmetric) {
  const bc_grower *grower = symmetric->grower;
  symmetric->done = 0;
  if (symmetric->pass == BC_APPLYING) {
    symmetric->pass = BC_SPLITTING;
    return keep_splitting_leaves(symmetric);
  }
  if (symmetric->pass == BC_SPLITTING) {
    descend(symmetric);
    symmetric->pass = BC_SCORING_SETS;
    if (bc_joint_list_sets(&symmetric->joint, &grower->criterion, grower->workers->of->scratch))
      return true;
  }
  symmetric->pass = BC_APPLYING;
  return bc_joint_choose(&symmetric->joint);
}

bool bc_symmetric_next(bc_symmetric *symmetric) {
  if (symmetric->pass == BC_SPLITTING) {
    collect_children(symmetric);
    if (bc_grower_request_waiting(symmetric->grower)) return true;
  }
  do {
    while (symmetric->done < symmetric->leaf_count)
      if (visit_leaf(symmetric)) return true;
  } while (start_next_pass(symmetric));
  symmetric->pass = BC_SPLITTING;
  symmetric->leaf_count = 0;
  return false;
}

/* A level's nodes are neighbours, since it is split whole before the next. */
void bc_symmetric_align_missing(bc_tree *tree, const bc_layout *layout) {
  for (bc_node *first = tree->nodes, *end = first + 1; first < end;) {
    int64_t lead = 0, splits = 0;
    for (const bc_node *node = first; node < end; node++) {
      if (node->feature < 0) continue;
      lead += 2 * tree->nodes[node->left].rows - node->rows;
      splits++;
    }
    for (; first < end; first++)
      if (first->feature >= 0 &&
          !layout->features[layout->column_features[first->feature]].has_missing)
        first->missing_left = lead > 0;
    end += 2 * splits;
  }
}
