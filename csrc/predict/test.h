/* A split in the form that the kernels apply to bins. */
#ifndef BC_TEST_H
#define BC_TEST_H

#include "predict/tree.h"

bc_test bc_make_test(const bc_node *node, const uint16_t *levels, const bc_column *column);
bool bc_goes_right(const bc_test *test, uint16_t bin);

#endif
