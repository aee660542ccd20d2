"""Scoring a histogram's candidate splits."""

import numpy as np

from tests.core.checks.common import close, equal
from tests.core.kernels import planes, record
from tests.reference.tree import Settings


def random_histogram(rng, count):
    """Gradients and hessians by bin. Some bins are empty, so that candidates tie."""
    sums = np.array([rng.integers(-900, 1000, count), rng.integers(1, 500, count)], np.float64)
    return sums * (rng.random(count) < 0.7)


def check_best_candidate(kernels, rng, count):
    skipped = np.array([-70.0, 40.0]) * rng.integers(2)
    left = random_histogram(rng, count).cumsum(axis=1)
    total = left[:, -1] + skipped + [300, 200]
    sums, begin = kernels.place(left + skipped[:, None]), int(rng.integers(count))
    right, least_hessian = total[:, None] - left, rng.choice([1, 900])
    allowed = (np.minimum(left[1], right[1]) >= least_hessian) & (np.arange(count) >= begin)
    for l1, l2, max_step in [(0, 0.5, np.inf), (0, 99, 0.3), (500, 9, np.inf), (200, 9, 0.4)]:
        settings = Settings(reg_alpha=l1, reg_lambda=l2, max_delta_step=max_step)
        scores = (settings.score(*left) + settings.score(*right)) * allowed
        limits = record("bc_criterion", l1=l1, l2=l2, min_hessian=least_hessian)
        for share_to_beat in (0, 0.999999):
            candidates = record(
                "bc_candidates",
                gradient=sums[0],
                hessian=sums[1],
                begin=begin,
                end=count,
                total=total.tolist(),
                skipped=skipped.tolist(),
                score_to_beat=share_to_beat * scores.max(),
                bounds=[-max_step, max_step],
            )
            best = kernels.zeros(1, np.int32)
            close(kernels.best_candidate(candidates, limits, best), scores.max(), rtol=1e-12)
            if scores.any():
                close(scores[best], scores.max(), rtol=1e-12)
                assert best[0] == np.argmax(allowed & (left == left[:, best]).all(axis=0))
    assert_keeps_constraints(kernels, rng, left, total)


def assert_keeps_constraints(kernels, rng, left, total):
    bounds, direction = np.sort(rng.standard_normal(2)).tolist(), int(rng.integers(-1, 2))
    sides = left, total[:, None] - left
    steps = [np.clip(-gradient / (hessian + 3), *bounds) for gradient, hessian in sides]
    scores = sum(-s * (2 * g + (h + 3) * s) for s, (g, h) in zip(steps, sides, strict=True))
    scores[((steps[1] - steps[0]) * direction < 0) | (left[1] < 1)] = -np.inf
    sums, best = kernels.place(left), kernels.zeros(1, np.int32)
    fields = {"gradient": sums[0], "hessian": sums[1], "end": len(scores), "total": total.tolist()}
    candidates = record(
        "bc_candidates", **fields, score_to_beat=-1e30, bounds=bounds, direction=direction
    )
    found = kernels.best_candidate(candidates, record("bc_criterion", l2=3, min_hessian=1), best)
    close(found, scores.max() if np.isfinite(scores.max()) else 0, rtol=1e-11)


def check_add_gains(kernels, rng, count):
    left, skipped = random_histogram(rng, count).cumsum(axis=1), np.array([-70.0, 40.0])
    total, (begin, end) = left[:, -1] + [300, 200], np.sort(rng.integers(count + 1, size=2))
    sums, right = kernels.place(left + skipped[:, None]), total[:, None] - left
    fields = {"gradient": sums[0], "hessian": sums[1], "begin": begin, "end": end}
    fields |= {"total": total.tolist(), "skipped": skipped.tolist(), "score_to_beat": 50}
    for l1, max_step, direction in [(0, np.inf, 0), (0, np.inf, 1), (0, 0.3, 0), (200, 0.4, -1)]:
        settings = Settings(reg_alpha=l1, reg_lambda=9, max_delta_step=max_step)
        allowed = np.minimum(left[1], right[1]) >= 400
        allowed &= (settings.step(*right) - settings.step(*left)) * direction >= 0
        allowed[:begin] = allowed[end:] = False
        gains = kernels.place(rng.random(count))
        expected = gains + (settings.score(*left) + settings.score(*right) - 50) * allowed
        candidates = record(
            "bc_candidates", **fields, bounds=[-max_step, max_step], direction=direction
        )
        kernels.add_gains(candidates, record("bc_criterion", l1=l1, l2=9, min_hessian=400), gains)
        close(gains, expected, rtol=1e-12, atol=1e-9)


def check_score_ceiling(kernels, rng, count):
    sums = kernels.place([*random_histogram(rng, count), np.ones(count)])
    a_leaf_for_each_bin = np.sum(sums[0] ** 2 / np.maximum(sums[1], 1))
    ceiling = kernels.score_ceiling(planes(sums), count)
    assert a_leaf_for_each_bin <= ceiling <= 1.001 * a_leaf_for_each_bin


def check_sort_few(kernels, rng, count):
    keys, out = kernels.place(rng.integers(2**63, size=count)), kernels.zeros(count, np.int64)
    kernels.sort_few(keys, count, out)
    equal(out, np.sort(keys))
