"""Every loss against its definition, which is differentiated and minimised numerically."""

import pickle

import lightgbm
import numpy as np
import pyarrow as pa
import pytest
from scipy.optimize import minimize_scalar
from sklearn import metrics

import boostcore as bc
from boostcore import _core
from boostcore._data.truth import Truth
from boostcore._loss.losses import make_loss
from boostcore._loss.scoring import make_metrics
from tests.reference import losses
from tests.tables import LOSSES, assert_same_model, fit, for_loss, mixed, numeric

close = np.testing.assert_allclose
FEATURES, SIGNAL = numeric(rows=1500)
POINTWISE = [name for name in LOSSES if name != "lambdarank"]
ONE_OUTPUT = [name for name in POINTWISE if name != "multiclass"]
REGRESSION = [name for name in ONE_OUTPUT if name != "binary"]


def core_derivatives(name, scores, truth):
    params = {"objective": name, **LOSSES[name][0]}
    loss = make_loss(params, {"binary": 2, "multiclass": 3}.get(name, 0), 1)
    gradients, hessians = np.zeros((2, *scores.shape), np.float32)
    units = loss.derivatives(truth, truth, None, None)(scores, gradients, hessians, _core.Pool(2))
    return gradients * np.array(units)[:, None], hessians


@pytest.mark.parametrize("name", POINTWISE)
def test_gradients_and_hessians_are_the_slopes_of_the_loss(name):
    rng, (_, reference, parameter) = np.random.default_rng(0), LOSSES[name]
    targets, weights = for_loss(name, SIGNAL)[0] * 1.0, rng.uniform(0.5, 1.5, len(SIGNAL))
    scores = rng.standard_normal((3 if name == "multiclass" else 1, len(targets)))
    gradients, hessians = core_derivatives(name, scores, Truth(targets, weights))
    if reference == "tweedie":
        weights = weights / np.average(targets, weights=weights) ** (2 - parameter)
    for output, step in enumerate(1e-4 * np.eye(len(scores))[:, :, None]):
        below, at, above = (
            weights * losses.values(reference, scores + k * step, targets, parameter)
            for k in (-1, 0, 1)
        )
        smooth = np.abs(scores[0] - targets) > 1e-3
        close(gradients[output][smooth], ((above - below) / 2e-4)[smooth], rtol=1e-4, atol=1e-4)
        curvature = (above - 2 * at + below) / 1e-8 * (1.5 if name == "multiclass" else 1)
        close(
            hessians[output],
            weights if reference in ("quantile", "huber") else curvature,
            rtol=1e-3,
            atol=1e-4,
        )


def test_lambdarank_gradients_are_those_of_its_pairs():
    rng = np.random.default_rng(0)
    queries, grades = rng.integers(12, size=700) ** 2 // 12, rng.integers(4, size=700) * 1.0
    scores = rng.standard_normal((1, 700))
    found = np.concatenate(core_derivatives("lambdarank", scores, Truth(grades, queries=queries)))
    for query in np.unique(queries):
        rows = np.flatnonzero(queries == query)
        rows = rows[np.argsort(-scores[0, rows])]
        gains = 2 ** grades[rows] - 1
        best = np.sort(gains)[::-1][:30] @ (1 / np.log2(np.arange(len(rows))[:30] + 2))
        *expected, pull = losses.ranked_pairs(scores[0, rows], gains / best, 30)
        close(found[:, rows], np.array(expected) * np.log2(1 + pull) / pull, rtol=1e-3, atol=1e-6)


@pytest.mark.parametrize("name", [name for name in ONE_OUTPUT if name != "huber"])
@pytest.mark.parametrize("with_offset", [False, True])
def test_boosting_starts_from_the_best_constant(name, with_offset):
    rng, (_, reference, parameter) = np.random.default_rng(1), LOSSES[name]
    target, options = for_loss(name, SIGNAL)
    weight, offset = rng.exponential(size=len(target)), rng.normal(1, 2, len(target)) * with_offset
    options["fit_with"] = {"offset": offset} if with_offset else {}
    model = fit(FEATURES, target, weight=weight, **options, n_estimators=1)

    def total(score):
        return weight @ losses.values(reference, (score + offset)[None], target, parameter)

    best = minimize_scalar(total, bounds=(-20, 20), options={"xatol": 1e-10})
    assert total(model.base_score_[0]) <= best.fun + 1e-9 * abs(best.fun)


@pytest.mark.parametrize("name", ["absolute_error", "quantile", "huber"])
@pytest.mark.parametrize("weighted", [False, True])
def test_leaves_take_the_location_of_their_residuals(name, weighted):
    features, target = numeric(rows=20_000)
    target, weight = target.round(1), np.random.default_rng(0).exponential(size=len(target))
    weight = weight if weighted else None
    model = fit(features, target, weight=weight, **for_loss(name, target)[1], n_estimators=2)
    before, leaves = model.predict(features, n_estimators=1), model.predict_leaf(features)[:, 1]
    steps = (model.predict(features) - before) / 0.3
    for rows in (leaves == leaf for leaf in np.unique(leaves)):
        residuals, own = (target - before)[rows], weight[rows] if weighted else None
        order, quantile = residuals.argsort(), 0.85 if name == "quantile" else 0.5
        expected = np.quantile(residuals, quantile, method="averaged_inverted_cdf")
        if weighted:
            expected = residuals[order][np.searchsorted(own[order].cumsum(), quantile * own.sum())]
        if name == "huber":
            expected += np.average((residuals - expected).clip(-0.7, 0.7), weights=own)
        close(steps[rows], expected, atol=1e-9)


@pytest.mark.parametrize("count", [1, 2, 3, 10, 64, 65, 3000])
def test_a_quantile_of_any_values(count):
    rng = np.random.default_rng(count)
    for values in (rng.random(count), rng.integers(3, size=count) * 1.0, np.arange(count) * 1.0):
        for quantile in (1e-9, 0.25, 0.5, 0.75, 1 - 1e-9):
            expected = np.quantile(values, quantile, method="averaged_inverted_cdf")
            close(_core.location(values, None, quantile), expected)
            close(_core.location(values, np.ones(count), quantile), expected)


@pytest.mark.parametrize(
    ("name", "metric", "expected"),
    [
        ("absolute_error", "mae", metrics.mean_absolute_error),
        ("quantile", "quantile", lambda *a, **k: metrics.mean_pinball_loss(*a, **k, alpha=0.85)),
        ("poisson", "poisson", metrics.mean_poisson_deviance),
        ("gamma", "gamma", metrics.mean_gamma_deviance),
        ("tweedie", "tweedie", lambda *a, **k: metrics.mean_tweedie_deviance(*a, **k, power=1.3)),
        (
            "huber",
            "huber",
            lambda y, p, sample_weight: np.average(
                losses.values("huber", p[None], y, 0.7), weights=sample_weight
            ),
        ),
    ],
)
def test_each_loss_reports_its_own_metric(name, metric, expected):
    (target, options), weight = for_loss(name, SIGNAL), np.abs(FEATURES[:, 4])
    model = fit(FEATURES, target, **options)
    value = expected(target, model.predict(FEATURES), sample_weight=weight)
    assert model.evaluate(FEATURES, target, weight=weight) == {metric: pytest.approx(value)}


def test_ndcg_shares_ranks_between_ties():
    target, options = for_loss("lambdarank", SIGNAL)
    query = options["fit_with"]["query"]
    model = fit(
        FEATURES, target, **options, n_estimators=1, num_leaves=4, metric=["ndcg@3", "ndcg"]
    )
    scores = model.predict(FEATURES)
    for name, cut in (("ndcg@3", 3), ("ndcg", None)):
        each = [
            metrics.ndcg_score([2.0 ** target[rows] - 1], [scores[rows]], k=cut)
            if target[rows].any()
            else 1
            for rows in (query == one for one in np.unique(query))
        ]
        assert model.evaluate(FEATURES, target, query=query)[name] == pytest.approx(np.mean(each))


@pytest.mark.parametrize("name", [*REGRESSION[1:], "lambdarank"])
def test_held_out_loss_is_near_lightgbms(name):
    features, signal = numeric(rows=12_000)
    target, options = for_loss(name, signal)
    train, test, query = slice(6000), slice(6000, None), np.arange(6000) // 20
    roles = options["fit_with"] = {"query": query} if name == "lambdarank" else {}
    settings = {"learning_rate": 0.1, "num_leaves": 8}
    model = fit(features[train], target[train], **options, **settings, n_estimators=100)
    theirs = {"objective": {"absolute_error": "l1"}.get(name, name), "alpha": LOSSES[name][2] or 1}
    theirs |= {"tweedie_variance_power": 1.3, "lambda_l2": 1, "verbose": -1, "num_threads": 1}
    data = lightgbm.Dataset(features[train], target[train], group=[20] * 300 if roles else None)
    predictions = lightgbm.train(theirs | settings, data, 100).predict(features[test])
    truth = Truth(target[test] * 1.0, queries=roles.get("query"))
    (metric,) = make_metrics(None, model._fitted.loss, truth)
    ours, peer = metric.score(model.predict(features[test])), metric.score(predictions)
    assert metric.sign * (ours - peer) < 0.03 * peer


@pytest.mark.parametrize("name", LOSSES)
def test_each_loss_is_reproducible_and_survives_saving(name, tmp_path, use_instruction_set):
    table, signal = mixed(rows=20_000)
    target, options = for_loss(name, signal)
    options |= {"weight": 1 + np.arange(len(target)) % 3, "n_estimators": 3, "sampling": "mvs"}
    model = fit(table, target, **options, n_jobs=3)
    model.save(tmp_path / "model")
    assert_same_model(model, bc.load(tmp_path / "model"), table)
    use_instruction_set("portable")
    assert_same_model(model, fit(table, target, **options, n_jobs=1), table)


@pytest.mark.parametrize("name", REGRESSION)
@pytest.mark.parametrize("scale", [1e-30, 1e30])
def test_a_rescaled_target_gives_the_rescaled_model(name, scale):
    target = for_loss(name, SIGNAL)[0]
    plain, scaled = (
        bc.Booster(objective=name, n_estimators=5).fit(FEATURES, target * k) for k in (1, scale)
    )
    assert np.median(np.abs(scaled.predict(FEATURES) / scale - plain.predict(FEATURES))) < 1e-3


def test_tweedie_on_raw_claims_is_as_good_as_a_float64_learner():
    rng, (features, signal) = np.random.default_rng(0), numeric(rows=40_000)
    claims = rng.poisson(0.05 * np.exp(signal / 3)) * rng.lognormal(7, 1.5, len(signal))
    claims[5] = 4e6
    settings = {"objective": "tweedie", "learning_rate": 0.1, "num_leaves": 4}
    model = fit(features[:20_000], claims[:20_000], **settings, n_estimators=30)
    data = lightgbm.Dataset(features[:20_000], claims[:20_000])
    peer = lightgbm.train(settings | {"verbose": -1, "num_threads": 1}, data, 30)
    ours, theirs = (
        metrics.mean_tweedie_deviance(claims[20_000:], own.predict(features[20_000:]), power=1.5)
        for own in (model, peer)
    )
    assert ours < 1.01 * theirs


@pytest.mark.parametrize(
    ("name", "bad", "message"),
    [
        ("poisson", -1, "negative in row 7"),
        ("tweedie", -1, "negative in row 7"),
        ("gamma", 0, "zero or negative in row 7"),
        ("lambdarank", 0.5, "relevance in row 7"),
        ("lambdarank", 32, "relevance in row 7"),
        ("binary", 1.5, "two classes, or probabilities"),
    ],
)
def test_a_target_outside_the_domain_is_an_error_with_its_row(name, bad, message):
    target, options = for_loss(name, SIGNAL)
    target, weight = target * 1.0, np.arange(len(target)) > 2
    target[7] = bad
    with pytest.raises(bc.DataError, match=message):
        fit(FEATURES, target, weight=weight, **options)


def test_quantiles_cover_their_shares_and_never_cross():
    model = fit(FEATURES, SIGNAL, quantiles=[0.9, 0.1, 0.5, 0.52], n_estimators=40)
    far = np.random.default_rng(0).standard_normal((5000, 5)) * 3
    assert (np.diff(model.predict_raw(far)[:, [1, 2, 3, 0]]) < 0).any()
    assert (np.diff(model.predict(far)[:, [1, 2, 3, 0]]) >= 0).all()
    close((SIGNAL[:, None] <= model.predict(FEATURES)).mean(0)[:2], [0.9, 0.1], atol=0.03)
    assert model.predict_table(far).column_names[:2] == ["prediction_0.9", "prediction_0.1"]
    assert fit(FEATURES, SIGNAL, quantiles=[0.3]).predict(far).shape == (5000, 1)
    assert fit(FEATURES, SIGNAL, quantiles=0.3).predict(far).shape == (5000,)


@pytest.mark.parametrize("name", ["squared_error", "absolute_error", "gamma"])
def test_several_targets_are_each_fitted_on_their_own_scale(name, tmp_path):
    first, second = np.exp(SIGNAL / 4), 1e9 * np.exp(FEATURES[:, 3])
    table = pa.table({f"x{i}": own for i, own in enumerate(FEATURES.T)} | {"a": first, "b": second})
    model = fit(table, ["a", "b"], objective=name, early_stopping_rounds=3, n_estimators=20)
    predictions = model.predict(table)
    assert metrics.r2_score(np.c_[first, second], predictions, multioutput="raw_values").min() > 0.6
    by_array = fit(
        FEATURES, np.c_[first, second], objective=name, early_stopping_rounds=3, n_estimators=20
    )
    np.testing.assert_array_equal(by_array.predict(FEATURES), predictions)
    model.save(tmp_path / "model")
    assert bc.load(tmp_path / "model").evaluate(table) == by_array.evaluate(
        FEATURES, np.c_[first, second]
    )
    assert model.predict_table(table).column_names == ["prediction_a", "prediction_b"]
    with pytest.raises(bc.DataError, match="1 targets, but training had 2"):
        model.evaluate(table, "a")


def test_probabilities_as_targets_are_learned():
    chances = 1 / (1 + np.exp(-FEATURES[:, 0]))
    model = bc.Booster(objective="binary", learning_rate=0.3).fit(FEATURES, chances)
    found = model.predict(FEATURES)
    assert np.abs(found - chances).mean() < 0.01
    entropy = -np.mean(chances * np.log(found) + (1 - chances) * np.log(1 - found))
    assert model.evaluate(FEATURES, chances) == {"log_loss": pytest.approx(entropy)}
    assert model.classes_.tolist() == [0, 1]


def test_an_offset_is_added_to_the_raw_score_and_is_needed_to_predict():
    rng = np.random.default_rng(0)
    offset = np.log(rng.uniform(0.1, 9, len(SIGNAL)))
    counts = rng.poisson(np.exp(offset + FEATURES[:, 0]))
    table = pa.table({"x": FEATURES[:, 0], "log years": offset, "claims": counts})
    model = bc.Booster(objective="poisson").fit(table, "claims", offset="log years", valid=table)
    rates = model.predict(table.select(["x"]), offset=0)
    assert np.median(np.abs(np.log(rates) - FEATURES[:, 0])) < 0.2
    close(model.predict(table), rates * np.exp(offset))
    close(model.predict(table.to_reader(100)), model.predict(table, offset=offset))
    close(model.predict_table(table.to_reader(100))["prediction"], model.predict(table))
    assert model.evaluate(table) == {"poisson": model.best_score_}
    with pytest.raises(bc.DataError, match=r"'log years'.*offset=0"):
        model.predict({"x": 1.0})
    by_array = fit(FEATURES, counts, objective="poisson", fit_with={"offset": offset})
    for call in (by_array.predict, lambda data: by_array.evaluate(data, counts)):
        with pytest.raises(bc.DataError, match="needs one"):
            call(FEATURES)
    with pytest.raises(bc.DataError, match="valid= have an offset"):
        bc.Booster(objective="poisson").fit(
            FEATURES, counts, offset=offset, valid=(FEATURES, counts)
        )


def test_ranking_holds_out_whole_queries_and_learns_nothing_from_row_order():
    rng, query = np.random.default_rng(0), np.arange(1500) // 15
    sorted_grades = np.tile(np.repeat([2, 1, 0], 5), 100)
    model = bc.Booster(metric="ndcg@5", refit=False).fit(
        rng.random((1500, 3)), sorted_grades, query=query
    )
    assert model.params_["objective"] == "lambdarank"
    assert model.best_score_ < 0.7
    assert model.trees()["rows"][0].as_py() == 1350


def squared(y, raw):
    return raw - y, np.ones_like(y)


def test_an_objective_of_ones_own_matches_the_built_in_one_and_saves_without_it(tmp_path):
    weight = np.abs(FEATURES[:, 4])
    target = SIGNAL - np.average(SIGNAL, weights=weight)
    options = {"weight": weight, "n_estimators": 2, "num_leaves": 4}
    model = fit(FEATURES, target, objective=lambda y, raw: squared(y, raw), **options)
    close(model.predict(FEATURES), fit(FEATURES, target, **options).predict(FEATURES), atol=1e-6)
    model.save(tmp_path / "model")
    for other in (bc.load(tmp_path / "model"), pickle.loads(pickle.dumps(model))):
        assert_same_model(other, model, FEATURES)
        with pytest.raises(bc.ParameterError, match="Pass it as objective="):
            other.fit(FEATURES, target)


def test_an_objective_of_ones_own_sees_only_training_rows_and_needs_a_metric():
    shapes = set()

    def objective(y, raw):
        shapes.add((y.shape, raw.shape))
        return squared(y, raw)

    bc.Booster(objective=objective, metric="rmse", refit=False).fit(
        FEATURES, np.c_[SIGNAL, -SIGNAL]
    )
    assert shapes == {((1350, 2), (1350, 2))}
    with pytest.raises(bc.ParameterError, match="Pass metric="):
        bc.Booster(objective=squared).fit(FEATURES, SIGNAL)


@pytest.mark.parametrize(
    ("objective", "message"),
    [
        (lambda y, raw: None, "must return"),
        (lambda y, raw: raw - y, "must return"),
        (lambda y, raw: ("a", "b"), "must return"),
        (lambda y, raw: (y[1:], y[1:]), "gradient has shape"),
        (lambda y, raw: (np.where(y == y[3], np.nan, y), y * y), "gradient is not finite in row 3"),
        (lambda y, raw: (y, -y * y), "hessian is negative"),
        (lambda y, raw: (y, 0 * y), "hessian is 0 in every row"),
    ],
)
def test_what_an_objective_returns_is_checked(objective, message):
    with pytest.raises(bc.ParameterError, match=message):
        fit(FEATURES, SIGNAL, objective=objective)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"objective": "huber", "quantiles": 0.3}, "quantiles is for"),
        ({"objective": "poisson", "tweedie_power": 1.2}, "tweedie_power is for"),
        ({"objective": "lambdarank"}, "needs query="),
        ({"objective": "huber", "fit_with": {"query": np.arange(1500)}}, "is for ranking"),
        ({"quantiles": [0.2, 0.2]}, "must all differ"),
        ({"metric": "ndcg@3"}, "does not suit"),
    ],
)
def test_a_parameter_of_another_loss_is_an_error(options, message):
    with pytest.raises(bc.ParameterError, match=message):
        fit(FEATURES, SIGNAL, **options)
