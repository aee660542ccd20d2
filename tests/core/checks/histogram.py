"""Adding rows to histograms, and histograms to each other."""

import numpy as np

from tests.core.checks.common import BLOCK, equal, fields_of, random_packing
from tests.core.kernels import constants, ffi, planes


def assert_adds_words(kernels, rng, count, slots_by_row, slot_count, call):
    """`call(rows, count, words, slots)` must add each row's word to that row's slots."""
    rows = kernels.place(rng.integers(len(slots_by_row), size=count), np.uint32)
    words = kernels.place(rng.integers(2**64, size=len(slots_by_row), dtype=np.uint64))
    slots = kernels.place(rng.integers(2**64, size=slot_count, dtype=np.uint64))
    expected = slots.copy()
    for row, times in enumerate(np.bincount(rows)):
        np.add.at(expected, slots_by_row[row], words[row : row + 1] * np.uint64(times))
    # These kernels look ahead in the list of rows, so its padding must hold rows too.
    call(kernels.place(np.append(rows, np.zeros(BLOCK, np.uint32))), count, words, slots)
    equal(slots, expected)


def check_add_bytes(kernels, rng, count):
    for columns in {1 + count % constants.BC_PANEL_COLUMNS, *rng.integers(1, 65, 4).tolist()}:
        stride = columns + int(rng.integers(5))
        codes = kernels.place(rng.integers(256, size=(20, stride)), np.uint8)
        assert_adds_words(
            kernels,
            rng,
            count * int(rng.choice([1, 30])),
            codes[:, :columns] + np.arange(columns) * constants.BC_BYTE_SLOTS,
            columns * constants.BC_BYTE_SLOTS,
            lambda *rest, first=(codes, stride, columns): kernels.add_bytes(*first, *rest),
        )


def check_add_wide(kernels, rng, count):
    bins = kernels.place(rng.integers(65536, size=(50, 1)), np.uint16)
    assert_adds_words(kernels, rng, count, bins, 65536, lambda *rest: kernels.add_wide(bins, *rest))


def check_add_sparse(kernels, rng, count):
    starts = kernels.place(np.cumsum([0, *rng.integers(rng.choice([4, 30]), size=50)]), np.uint32)
    places = kernels.place(rng.integers(90, size=starts[-1]), np.uint32)
    by_row = np.split(places, starts[1:-1])
    assert_adds_words(
        kernels, rng, 3 * count, by_row, 90, lambda *rest: kernels.add_sparse(starts, places, *rest)
    )


def random_sums(kernels, rng, count):
    return kernels.place(rng.integers(-(2**40), 2**40, (3, count)), np.float64)


def check_unpack(kernels, rng, count):
    words = kernels.place(rng.integers(2**64, size=count, dtype=np.uint64))
    packing, sums = random_packing(rng), random_sums(kernels, rng, count)
    for overwrite in (False, True):
        expected = fields_of(words, packing) + (0 if overwrite else sums)
        kernels.unpack(words, count, packing, overwrite, planes(sums))
        equal(sums, expected)


def check_merge(kernels, rng, count):
    part, sums = random_sums(kernels, rng, count), random_sums(kernels, rng, count)
    expected = part + sums
    kernels.merge(planes(part), count, planes(sums))
    equal(sums, expected)


def check_complete(kernels, rng, count):
    sums, place = random_sums(kernels, rng, count), rng.integers(count)
    expected, total = sums.copy(), ffi.new("bc_sums *", sums.sum(axis=1).tolist())
    sums[:, place] = rng.integers(9, size=3)
    kernels.complete(planes(sums), count, place, total)
    equal(sums, expected)


def check_settle(kernels, rng, count):
    for cumulative in (False, True):
        for large in (None, random_sums(kernels, rng, count)):
            small = random_sums(kernels, rng, count)
            expected = small.cumsum(axis=1) if cumulative else small.copy()
            rest = None if large is None else large - expected
            kernels.settle(planes(small), planes(large), count, cumulative)
            equal(small, expected)
            equal(large, rest)
