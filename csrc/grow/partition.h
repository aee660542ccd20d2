/* Splits a leaf's rows between its children. */
#ifndef BC_PARTITION_H
#define BC_PARTITION_H

#include "grow/shards.h"

/* Stably moves the rows that go left to the front, and returns how many they are. */
int32_t bc_split_row_list(const bc_column *column, const bc_test *test, uint32_t *rows,
                          int32_t count, uint32_t *spare);

/* Moves the rows of `leaf` that go right to `new_leaf`. */
void bc_shards_split(bc_shards *shards, const bc_column *column, const bc_test *test, int32_t leaf,
                     int32_t new_leaf, bc_pool *pool);

#endif
