/* A split in the form that the kernels apply to bins. */
#ifndef BC_TEST_H
#define BC_TEST_H

#include "predict/tree.h"

bc_test bc_make_test(const bc_node *node, const uint16_t *levels, const bc_column *column);
/* Makes a list of two-byte levels quicker to apply to vectors, if it can. It may then lie in
 * `room`, of which it takes up to BC_LAYERED_ROOM entries for each level. Returns the room that is
 * left. */
enum { BC_LAYERED_ROOM = 4 };
uint16_t *bc_layer_levels(bc_test *test, uint16_t *room);

bool bc_goes_right(const bc_test *test, uint16_t bin);

#endif
