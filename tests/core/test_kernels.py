"""Every kernel on every target against NumPy, at random lengths and offsets.

Each check is named after its kernel, and gets the kernels, a generator and a length.
"""

import math

import numpy as np
import pytest

import boostcore as bc
from tests.core.kernels import KERNEL_NAMES, Kernels, constants, ffi, planes, pointer, record
from tests.reference import impurity, losses, shapley
from tests.reference.tree import Settings

BLOCK = constants.BC_BLOCK_ROWS
equal, close = np.testing.assert_array_equal, np.testing.assert_allclose


@pytest.mark.parametrize("target", bc.build_info()["supported_isas"])
@pytest.mark.parametrize("name", KERNEL_NAMES)
def test_kernel(name, target):
    assert f"check_{name}" in globals(), f"the kernel {name} has no check"
    rng = np.random.default_rng(0)
    for count in [1, 2, 7, 8, 9, 63, 64, 65, BLOCK, *rng.integers(1, BLOCK, 55).tolist()]:
        kernels = Kernels(target, rng)
        globals()[f"check_{name}"](kernels, rng, count)
        assert name in kernels.called


def random_derivatives(kernels, rng, count):
    gradients = kernels.place(rng.standard_normal(count), np.float32)
    return gradients, kernels.place(rng.exponential(size=count), np.float32)


def random_inclusion(kernels, rng, count):
    """The argument, which may be None, and the mask that it stands for."""
    if rng.random() < 0.5:
        return None, np.ones(count, bool)
    mask = rng.random(count) < 0.7
    return kernels.place(mask, np.uint8), mask


def random_sums(kernels, rng, count):
    return kernels.place(rng.integers(-(2**40), 2**40, (3, count)), np.float64)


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


def check_measure_rows(kernels, rng, count):
    both = random_derivatives(kernels, rng, count)
    included, mask = random_inclusion(kernels, rng, count)
    expected, largest = np.array(both) * mask, kernels.place(rng.random(2) * 3, np.float32)
    expected_largest = np.maximum(largest, np.abs(expected).max(axis=1))
    kernels.measure_rows(*both, included, count, largest)
    equal(both, expected)
    equal(largest, expected_largest)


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
    starts = kernels.place(np.cumsum([0, *rng.integers(4, size=50)]), np.uint32)
    places = kernels.place(rng.integers(90, size=starts[-1]), np.uint32)
    by_row = np.split(places, starts[1:-1])
    assert_adds_words(
        kernels, rng, 3 * count, by_row, 90, lambda *rest: kernels.add_sparse(starts, places, *rest)
    )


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
    check_constrained_candidates(kernels, rng, left, total)


def check_constrained_candidates(kernels, rng, left, total):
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


def check_score_cuts(kernels, rng, count):
    lanes, classes, least_rows = constants.BC_CUT_LANES, rng.choice([0, 5]), rng.choice([1, 3])
    bins = kernels.place(rng.integers(rng.choice([4, 65536]), size=(count, lanes)), np.uint16)
    cuts, weights = bins[: rng.integers(1, 20)], kernels.place(rng.uniform(0.5, 2, count))
    targets = kernels.place(rng.integers(5, size=count), np.uint16)
    pairs = kernels.place(
        np.c_[weights * (targets - np.average(targets, weights=weights)), weights]
    )
    totals, by_class = kernels.place(np.bincount(targets, weights, 6)), kernels.zeros((5, lanes))
    rows = {
        "count": count,
        "pairs": pairs,
        "weights": weights,
        "slots": targets,
        "class_weights": totals,
    }
    limits = {"weight": weights.sum(), "least_weight": 0.1, "least_rows": least_rows}
    leaf, found = (
        record("bc_leaf_view", class_count=classes, **rows, **limits),
        kernels.zeros((2, lanes)),
    )
    kernels.score_cuts(leaf, bins, cuts, len(cuts), by_class, found[0], found[1])
    assert not by_class.any()
    for lane, (score, cut) in enumerate(found.T):
        lefts = bins[:, lane] <= cuts[:, lane, None]
        scores = (
            impurity.gains("gini" if classes else "variance", lefts, targets * 1.0, weights)
            / weights.sum()
        )
        scores[np.minimum(lefts.sum(1), (~lefts).sum(1)) < least_rows] = -1
        close(score, scores.max(), atol=1e-12)
        assert score < 0 or scores[cuts[:, lane] == cut][0] == pytest.approx(score, abs=1e-12)


def check_sort_few(kernels, rng, count):
    keys, out = kernels.place(rng.integers(2**63, size=count)), kernels.zeros(count, np.int64)
    kernels.sort_few(keys, count, out)
    equal(out, np.sort(keys))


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
    test = record(
        "bc_test",
        wide=wide,
        missing_left=missing_left,
        last_left=last_left,
        level_count=len(levels) if is_category else -1,
        levels=levels,
        right_set=np.packbits(right[:256], bitorder="little").tolist(),
    )
    return test, bins, right[bins]


def check_split_rows(kernels, rng, count):
    test, bins, goes_right = random_split(kernels, rng, count)
    numbers = rng.integers(2**31, size=count)
    rows, right = kernels.place(numbers, np.uint32), kernels.zeros(count, np.uint32)
    for left in (kernels.zeros(count, np.uint32), rows):
        lefts = kernels.split_rows(test, bins, rows, count, left, right)
        equal(left[:lefts], numbers[~goes_right])
        equal(right[: count - lefts], numbers[goes_right])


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


def as_bits(flags):
    return int.from_bytes(np.packbits(flags, bitorder="little").tobytes(), "little")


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
            [rng.integers(high, size=lanes) for high in (index + 1, width, 2, 256)]
            for index in range(count)
        ]
    )
    kernels.replay_row(kernels.place(steps, np.uint8), count, bins, width, found)
    leaves = np.zeros(lanes, int)
    for index, (leaf, source, wrap, limit) in enumerate(steps):
        leaves[(leaves == leaf) & ((bins[source] - wrap) % 256 > limit)] = index + 1
    equal(found, leaves)


def check_add_leaf_values(kernels, rng, count):
    leaves, values = kernels.place(rng.integers(300, size=count), np.uint32), rng.random(300)
    scores = kernels.place(rng.random(count))
    expected = scores + values[leaves]
    kernels.add_leaf_values(leaves, count, values, scores)
    equal(scores, expected)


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


def check_exponentials(kernels, rng, count):
    values = kernels.place(rng.uniform(-1, 1, count) * rng.choice([1e-9, 1, 900], count))
    out = kernels.zeros(count)
    kernels.exponentials(values, count, out)
    close(out, np.exp(values.clip(-700, 700)), rtol=1e-15)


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


def check_logarithms(kernels, rng, count):
    values = kernels.place(np.exp(rng.uniform(-1, 1, count) * rng.choice([1e-9, 1, 700], count)))
    out = kernels.zeros(count)
    kernels.logarithms(values, count, out)
    close(out, np.log(values), rtol=1e-15)


def check_exact_sum(kernels, rng, count):
    values = kernels.place(rng.standard_normal(count) * 10.0 ** rng.integers(-200, 200))
    for weights in (None, kernels.place(rng.random(count))):
        terms = values if weights is None else values * weights
        total = kernels.exact_sum(values, weights, count)
        close(total, math.fsum(terms), rtol=1e-15, atol=1e-16 * np.abs(terms).max())
        assert total == kernels.exact_sum(kernels.place(rng.permutation(terms)), None, count)
