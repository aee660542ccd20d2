/* Without replacement, each row is taken with the chance that fills the remaining places. */
#include "sample/bag.h"

#include "base/random.h"

void bc_fill_bag(const bc_bag *bag, const double *weights, int64_t row_count, uint64_t seed,
                 double *out) {
  seed = bc_random(seed, BC_STREAM_ROWS);
  if (bag->replaces) {
    memset(out, 0, (size_t)row_count * sizeof *out);
    for (int64_t draw = 0; draw < bag->draws; draw++)
      out[bc_random_below(seed, (uint64_t)draw, (uint32_t)row_count)]++;
  } else {
    for (int64_t row = 0, wanted = bag->draws; row < row_count; row++) {
      bool taken = bc_random_below(seed, (uint64_t)row, (uint32_t)(row_count - row)) < wanted;
      out[row] = taken;
      wanted -= taken;
    }
  }
  for (int64_t row = 0; weights && row < row_count; row++) out[row] *= weights[row];
}
