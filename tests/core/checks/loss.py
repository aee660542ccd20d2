"""The derivatives of losses, and probabilities."""

import numpy as np

from tests.core.checks.common import close
from tests.core.kernels import constants, record
from tests.reference import losses


def random_scores(kernels, rng, outputs, count):
    return kernels.place(rng.standard_normal((outputs, count)) * rng.choice([1, 10, 1000]))


def check_gradients(kernels, rng, count):
    begin, end, stride = count // 3, 3 * count, 3 * count + 5
    for objective, loss, outputs, unit, parameter in [
        ("squared_error", constants.BC_LOSS_SQUARED, 1, 0.3, 0),
        ("binary", constants.BC_LOSS_LOGISTIC, 1, 1, 0),
        ("multiclass", constants.BC_LOSS_SOFTMAX, int(rng.integers(3, 9)), 1, 0),
        ("quantile", constants.BC_LOSS_QUANTILE, 1, 1, 0.8),
        ("huber", constants.BC_LOSS_HUBER, 1, 0.3, 1.5),
        ("tweedie", constants.BC_LOSS_TWEEDIE, 1, 1, rng.choice([1, 1.3, 2])),
    ]:
        scores = random_scores(kernels, rng, outputs, stride)
        scores[...] = scores.clip(-9, 9) if objective == "tweedie" else scores
        targets = kernels.place(rng.integers(max(2, outputs), size=stride), np.float64)
        weights = kernels.place(rng.random(stride)) if rng.random() < 0.5 else None
        found = kernels.zeros((2, outputs, stride), np.float32)
        inputs = {"scores": scores, "targets": targets, "weights": weights, "gradient_unit": unit}
        shape = {"outputs": outputs, "stride": stride, "parameter": parameter}
        rows = record(
            "bc_loss_rows", loss=loss, gradients=found[0], hessians=found[1], **inputs, **shape
        )
        kernels.gradients(rows, begin, end)
        expected = np.array(losses.derivatives(objective, scores, targets, parameter))
        expected *= 1 if weights is None else weights
        expected[0] /= unit
        expected[..., :begin] = expected[..., end:] = 0
        close(
            found,
            expected,
            rtol=1e-5,
            atol={"multiclass": 1e-7, "tweedie": 1e-6}.get(objective, 1e-12),
        )


def check_probabilities(kernels, rng, count):
    for outputs in (1, int(rng.integers(3, 12))):
        scores = random_scores(kernels, rng, outputs, 2 * count + 3)
        out = kernels.zeros((2 * count, outputs))
        kernels.probabilities(scores, outputs, scores.shape[1], len(out), out)
        close(out, losses.probabilities(scores).T[: len(out)], rtol=1e-12, atol=1e-300)


def check_rank_pairs(kernels, rng, count):
    room, cut = -(-count // 8) * 8, int(rng.integers(1, 40))
    lags = np.sort(rng.exponential(size=room)) * rng.choice([0, 1, 20])
    gains, discounts = rng.integers(4, size=room) / 7, 1 / np.log2(np.arange(room) + 2)
    inputs = [kernels.place(own, np.float32) for own in (lags - lags[0], gains, discounts)]
    found = kernels.zeros((2, room), np.float32)
    pull = kernels.rank_pairs(*inputs, count, cut, found[0], found[1])
    *expected, expected_pull = losses.ranked_pairs(-inputs[0][:count], gains[:count], cut)
    close(found[:, :count], expected, rtol=1e-4, atol=1e-6 * np.abs(expected).max() + 1e-12)
    close(pull, expected_pull, rtol=1e-4, atol=1e-12)
