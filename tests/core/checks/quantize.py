"""Turning derivatives into integers."""

import math

import numpy as np

from tests.core.checks.common import (
    BLOCK,
    equal,
    fields_of,
    random_derivatives,
    random_inclusion,
    random_packing,
)
from tests.core.kernels import constants, record


def check_measure_rows(kernels, rng, count):
    both = random_derivatives(kernels, rng, count)
    included, mask = random_inclusion(kernels, rng, count)
    expected, largest = np.array(both) * mask, kernels.place(rng.random(2) * 3, np.float32)
    expected_largest = np.maximum(largest, np.abs(expected).max(axis=1))
    kernels.measure_rows(*both, included, count, largest)
    equal(both, expected)
    equal(largest, expected_largest)


def check_pack_rows(kernels, rng, count):
    both, packing = random_derivatives(kernels, rng, count), random_packing(rng)
    rows = kernels.place(rng.integers(2**31, size=count), np.uint32)
    words, clipped = kernels.zeros(count, np.uint64), kernels.zeros(BLOCK, np.uint32)
    total = record("bc_sums", gradient=1, hessian=2, count=3)
    found = kernels.pack_rows(*both, rows, count, packing, words, total, clipped)
    quanta = np.array(both) * [[packing.gradient_scale], [packing.hessian_scale]]
    fields = fields_of(words, packing)
    errors = fields[:2] - quanta.clip(-packing.limit, packing.limit)
    assert np.abs(errors).max() < 1
    assert np.abs(errors.sum(axis=1)).max() < 2.5 * math.sqrt(count), "the rounding is biased"
    equal(fields[2], 1)
    equal([total.gradient - 1, total.hessian - 2, total.count - 3], fields.sum(axis=1))
    equal(clipped[:found], np.flatnonzero(np.abs(quanta).max(axis=0) > packing.limit))


def check_sum_leaves(kernels, rng, count):
    both, scales = random_derivatives(kernels, rng, count), np.array([2.0**40, 2.0**20])
    included, mask = random_inclusion(kernels, rng, count)
    leaves = kernels.place(rng.integers(9, size=count), np.uint32)
    sums = kernels.place(np.ones((10, constants.BC_LEAF_COPIES, 4), np.int64))
    expected = sums.sum(axis=1)
    terms = np.column_stack([np.rint(np.array(both).T * scales), np.ones(count), np.zeros(count)])
    np.add.at(expected, (leaves + 1) * mask, terms.astype(np.int64))
    kernels.sum_leaves(*both, included, leaves, count, scales, sums)
    equal(sums.sum(axis=1), expected)
