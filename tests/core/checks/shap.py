"""The steps of SHAP values."""

import numpy as np

from tests.core.checks.common import close, random_split
from tests.core.kernels import constants, ffi, record
from tests.reference import shapley


def as_bits(flags):
    return int.from_bytes(np.packbits(flags, bitorder="little").tobytes(), "little")


def check_right_bits(kernels, rng, count):
    test, bins, goes_right = random_split(kernels, rng, constants.BC_SHAP_ROWS)
    assert kernels.right_bits(test, bins) == as_bits(goes_right)


def check_credit_splits(kernels, rng, count):
    splits, turns, expected = shapley.random_outline(rng, constants.BC_SHAP_ROWS)
    points, first = int(rng.integers(2, 9)), 8 * int(rng.integers(8))
    count, (roots, weights) = min(count, 64 - first), np.polynomial.legendre.leggauss(points)
    listed, times, weights = ffi.new("bc_shap_split[]", splits), (roots + 1) / 2, weights / 2
    words = kernels.place(list(map(as_bits, turns)), np.uint64)
    room = -(-count // 8) * 8
    credits = kernels.zeros((len(expected), room))
    scratch = kernels.zeros((shapley.DEPTH + 1, 2 * points + 1, room))
    rule = {"point_count": points, "times": times, "weights": weights}
    rows = {"first": first, "count": count, "credits": credits, "stride": room}
    kernels.credit_splits(
        record("bc_shap_pass", splits=listed, split_count=len(splits), **rule),
        record("bc_shap_rows", turns=words, scratch=scratch, **rows),
    )
    close(credits[:, :count], expected[:, first : first + count], atol=1e-13)
