"""Sending rows left and right."""

import numpy as np

from tests.core.checks.common import BLOCK, equal, random_split
from tests.core.kernels import constants, ffi, pointer


def check_split_rows(kernels, rng, count):
    test, bins, goes_right = random_split(kernels, rng, count)
    numbers = rng.integers(2**31, size=count)
    rows, right = kernels.place(numbers, np.uint32), kernels.zeros(count, np.uint32)
    for left in (kernels.zeros(count, np.uint32), rows):
        lefts = kernels.split_rows(test, bins, rows, count, left, right)
        equal(left[:lefts], numbers[~goes_right])
        equal(right[: count - lefts], numbers[goes_right])


def check_replay(kernels, rng, count):
    count = min(count, constants.BC_REPLAY_STEPS)
    tests, columns, go_right = zip(
        *(random_split(kernels, rng, BLOCK) for _ in range(12)), strict=True
    )
    steps, expected = ffi.new("bc_step[]", count), np.zeros(BLOCK, int)
    for index, step in enumerate(steps):
        step.leaf, step.source = int(rng.choice(expected)), int(rng.integers(12))
        step.test = tests[step.source][0]
        expected[(expected == step.leaf) & go_right[step.source]] = index + 1
    leaves = kernels.zeros(BLOCK, np.uint32)
    kernels.replay(steps, count, [pointer(column) for column in columns], leaves)
    equal(leaves, expected)


def check_replay_row(kernels, rng, count):
    lanes, width, count = constants.BC_TREE_LANES, int(rng.integers(1, 129)), min(count, 255)
    bins, found = (
        kernels.place(rng.integers(256, size=width), np.uint8),
        kernels.zeros(lanes, np.uint32),
    )
    steps = np.array(
        [
            [rng.integers(high, size=lanes) for high in (index + 1, width, 256, 2)]
            for index in range(count)
        ]
    )
    bins[rng.random(width) < rng.choice([0, 0.3])] = 0
    stored = (steps ^ [[0], [0], [0x80], [0]]) * [[1], [1], [1], [255]]
    kernels.replay_row(kernels.place(stored, np.uint8), count, bins, width, found)
    leaves = np.zeros(lanes, int)
    for index, (leaf, source, limit, missing_right) in enumerate(steps):
        goes_right = np.where(bins[source], bins[source] > limit, missing_right > 0)
        leaves[(leaves == leaf) & goes_right] = index + 1
    equal(found, leaves)


def check_add_leaf_values(kernels, rng, count):
    leaves, values = kernels.place(rng.integers(300, size=count), np.uint32), rng.random(300)
    scores = kernels.place(rng.random(count))
    expected = scores + values[leaves]
    kernels.add_leaf_values(leaves, count, values, scores)
    equal(scores, expected)
