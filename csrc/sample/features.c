/* Selection sampling: each feature is taken with the chance that fills the remaining places. */
#include "sample/features.h"

#include "base/random.h"

void bc_choose_features(const bc_layout *layout, const uint8_t *among, double share, uint64_t seed,
                        uint8_t *chosen) {
  uint32_t remaining = 0;
  for (int32_t f = 0; f < layout->feature_count; f++) remaining += chosen[f] = !among || among[f];
  if (share >= 1) return;
  uint32_t wanted = BC_MAX(1, (uint32_t)(share * remaining + 0.5));
  for (int32_t column = 0; column < layout->matrix->column_count; column++) {
    int32_t f = layout->column_features[column];
    if (f < 0 || !chosen[f]) continue;
    chosen[f] = bc_random_below(seed, remaining, remaining) < wanted;
    wanted -= chosen[f];
    remaining--;
  }
}
