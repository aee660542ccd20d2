"""Finding a value's bin."""

import numpy as np

from tests.core.checks.common import equal


def check_search_bins(kernels, rng, count):
    depth = int(rng.integers(0, 13))
    edges = np.sort(rng.standard_normal(2**depth - 1))
    keys = np.where(edges < 0, ~edges.view(np.uint64), edges.view(np.uint64) | np.uint64(2**63))
    levels = [keys[2**below - 1 :: 2 ** (below + 1)] for below in reversed(range(depth))]
    heap = kernels.place(np.concatenate([np.zeros(1, np.uint64), *levels]))
    special = [np.nan, np.inf, -np.inf, 0.0, -0.0]
    values = rng.choice([*special * 4, *edges[:30], *rng.standard_normal(50)], count)
    bins = kernels.zeros(count, np.uint16)
    kernels.search_bins(kernels.place(values), count, heap, depth, bins)
    equal(bins, np.where(np.isnan(values), 0, np.searchsorted(edges, values)))
