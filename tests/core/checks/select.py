"""Drawing the rows that shape a tree."""

import math

import numpy as np

from tests.core.checks.common import BLOCK, close, equal, random_derivatives, random_inclusion
from tests.core.kernels import constants, record


def check_select_rows(kernels, rng, count):
    gradients, hessians = random_derivatives(kernels, rng, count)
    included, mask = random_inclusion(kernels, rng, count)
    first_row, top = int(rng.integers(2**30)), 1.0
    chances, rows = kernels.zeros(count, np.float32), kernels.zeros(BLOCK, np.uint32)
    expected_chances = {
        constants.BC_SAMPLE_NONE: np.ones(count),
        constants.BC_SAMPLE_UNIFORM: np.full(count, 0.25),
        constants.BC_SAMPLE_GOSS: np.where(np.abs(gradients) > top, 1, 0.25),
        constants.BC_SAMPLE_MVS: np.hypot(gradients * 0.5, hessians * 0.25).clip(max=1),
    }
    for kind, expected in expected_chances.items():
        limits = {"top_above": top, "gradient_factor": 0.5, "hessian_factor": 0.25}
        draw = record("bc_draw", kind=kind, seed=rng.integers(2**63), chance=0.25, **limits)
        found = kernels.select_rows(
            draw, gradients, hessians, included, first_row, count, chances, rows
        )
        drawn = chances > 0
        close(chances[drawn], expected[drawn], rtol=1e-5)
        equal(rows[:found], first_row + np.flatnonzero(drawn & mask))
        assert drawn[expected == 1].all()
        assert abs(drawn.sum() - expected.sum()) < 2.5 * math.sqrt(count)
