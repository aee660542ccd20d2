/* Random subsets of features. They are drawn in column order, so the layout cannot sway them. */
#ifndef BC_FEATURES_H
#define BC_FEATURES_H

#include "data/layout.h"

/* Sets `chosen` for a share (at least one) of the features in `among`, or of all if that is NULL.
 * The two may be one array. */
void bc_choose_features(const bc_layout *layout, const uint8_t *among, double share, uint64_t seed,
                        uint8_t *chosen);

#endif
