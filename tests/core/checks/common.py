"""Random inputs and comparisons that several files of checks share."""

import numpy as np

from tests.core.kernels import constants, record

BLOCK = constants.BC_BLOCK_ROWS
equal, close = np.testing.assert_array_equal, np.testing.assert_allclose


def random_derivatives(kernels, rng, count):
    gradients = kernels.place(rng.standard_normal(count), np.float32)
    return gradients, kernels.place(rng.exponential(size=count), np.float32)


def random_inclusion(kernels, rng, count):
    """The argument, which may be None, and the mask that it stands for."""
    if rng.random() < 0.5:
        return None, np.ones(count, bool)
    mask = rng.random(count) < 0.7
    return kernels.place(mask, np.uint8), mask


def random_packing(rng):
    row_bits, value_bits = [(8, 16), (10, 16), (12, 13), (14, 10)][rng.integers(4)]
    return record(
        "bc_packing",
        gradient_scale=2.0 ** (value_bits - rng.integers(4)),
        hessian_scale=2.0 ** (value_bits - rng.integers(4)),
        limit=2**value_bits,
        gradient_shift=2 * row_bits + value_bits,
        hessian_shift=row_bits,
        seed=rng.integers(2**63),
    )


def fields_of(words, packing):
    signed = words.view(np.int64)
    hessians, counts = np.divmod(signed % 2**packing.gradient_shift, 2**packing.hessian_shift)
    return np.array([signed >> packing.gradient_shift, hessians, counts])


def random_split(kernels, rng, count):
    """A bc_test, a column of bins, and which of its rows go right."""
    wide, is_category, missing_left = rng.integers(2, size=3).astype(bool).tolist()
    top = 65535 if wide else 255
    values = np.array([1, top // 2, top // 2 + 1, top, *rng.integers(1, top, 12)])
    bins = kernels.place(rng.choice([0, 0, *values], count), np.uint16 if wide else np.uint8)
    levels, last_left = kernels.place(values[rng.random(16) < 0.5], np.uint16), rng.choice(values)
    every_bin = np.arange(top + 1)
    right = ~np.isin(every_bin, levels) if is_category else every_bin > last_left
    right[constants.BC_MISSING_BIN] = not missing_left
    layered = bool(wide and is_category and len(levels) and rng.integers(2))
    if layered:  # a layer for each level
        places = levels[:, None] % constants.BC_LAYER == np.arange(constants.BC_LAYER)
        levels = kernels.place(np.where(places, levels[:, None], levels[0]).ravel())
    test = record(
        "bc_test",
        layered=layered,
        wide=wide,
        missing_left=missing_left,
        last_left=last_left,
        level_count=len(levels) if is_category else -1,
        levels=levels,
        right_set=np.packbits(right[:256], bitorder="little").tolist(),
    )
    return test, bins, right[bins]
