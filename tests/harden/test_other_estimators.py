"""The awkward numbers and processes that tests/train gives a Booster, given to the other three."""

import pickle
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest

import boostcore as bc
from tests.tables import assert_same_model, numeric

SHORT = {
    bc.Forest: {"n_estimators": 5},
    bc.AdaBoost: {"n_estimators": 8, "max_depth": 2},
    bc.GreedyForest: {"max_leaves": 40},
}
pytestmark = pytest.mark.parametrize("estimator", SHORT)


@pytest.fixture
def fit(estimator):
    def run(data, target, objective="squared_error", **arguments):
        return estimator(objective=objective, **SHORT[estimator]).fit(data, target, **arguments)

    return run


@pytest.mark.parametrize(
    "values",
    [
        np.arange(3) + 2**30,
        1 + np.arange(3) * 2.0**-52,
        [1e-40, 2e-40, 1e100],
        [-np.inf, 0, np.inf],
    ],
    ids=str,
)
def test_close_and_extreme_feature_values_are_separated(fit, values):
    codes = np.arange(300) % 3
    table = {"x": np.array(values)[codes]}
    model = pickle.loads(pickle.dumps(fit(table, codes, "multiclass")))
    np.testing.assert_array_equal(model.predict_class(table), codes)


@pytest.mark.parametrize("factor", [2.0**-100, 2.0**100])
def test_a_scaled_target_gives_the_scaled_model(fit, factor):
    features, target = numeric()
    plain, scaled = (fit(features, own).predict(features) for own in (target, target * factor))
    np.testing.assert_array_equal(scaled / factor, plain)


@pytest.mark.parametrize("is_whole", [False, True])
@pytest.mark.parametrize(("factor", "shift"), [(3, 0), (0.1, 0), (1e30, 0), (1e-30, 0), (1, 1e9)])
def test_rounding_the_target_does_not_change_the_model(fit, factor, shift, is_whole):
    features, target = numeric()
    target = np.rint(target * 2) if is_whole else target  # whole numbers give many ties
    plain, moved = (fit(features, y).predict(features) for y in (target, target * factor + shift))
    np.testing.assert_allclose((moved - shift) / factor, plain, atol=1e-4)


@pytest.mark.parametrize("factor", [1e-3, 1e-12])
def test_equal_weights_give_the_unweighted_model(fit, objective, factor):
    features, target = numeric(objective)
    weighted = fit(features, target, objective, weight=np.full(1000, factor))
    assert_same_model(weighted, fit(features, target, objective), features)


def test_a_weight_of_zero_is_the_same_as_removing_the_row(fit, objective):
    features, target = numeric(objective)
    weights = np.arange(1000) % 3
    kept = weights > 0
    zeroed = fit(features, np.where(kept, target, 99), objective, weight=weights)
    removed = fit(features[kept], target[kept], objective, weight=weights[kept])
    assert_same_model(zeroed, removed, features)


def test_one_huge_weight_hides_no_split(fit):
    steps, weights = np.arange(1000) // 5 * 1.0, np.where(np.arange(1000) == 3, 1e6, 1)
    model = fit(steps[:, None], steps >= 100, "binary", weight=weights)
    assert model.trees()["threshold"][0].as_py() == 99.5


@pytest.mark.parametrize(
    ("target", "weight", "cause"),
    [
        (np.nan, 1, r"missing .* in row 17\b"),
        (np.inf, 1, r"infinite in row 17\b"),
        (1, -1, r"weight is .* row 17\b"),
    ],
)
def test_an_unusable_target_or_weight_is_an_error_with_its_row(fit, target, weight, cause):
    (features, sound), is_bad = numeric(), np.arange(1000) == 17
    with pytest.raises(bc.DataError, match=cause):
        fit(features, np.where(is_bad, target, sound), weight=np.where(is_bad, weight, 1))


def test_two_positives_in_a_tail_rank_on_top(estimator):
    features, _ = numeric(rows=20_000, columns=3)
    is_rare = features[:, 1] >= np.sort(features[:, 1])[-2]
    scores = estimator(**SHORT[estimator]).fit(features, is_rare).predict(features)
    # They share the last bin with about 80 rows.
    assert (scores >= scores[is_rare].min()).sum() < 200


@pytest.mark.parametrize("labels", [[1, 2], [0, 2], ["nein", "üblich"]], ids=str)
def test_binary_labels_are_encoded_once_and_returned_as_given(fit, labels):
    (features, target), (others, theirs) = numeric("binary"), numeric("binary", seed=1)
    plain, named = (
        fit(features, own[target], "binary", valid=(others, own[theirs]))
        for own in (np.arange(2), np.array(labels))
    )
    named = pickle.loads(pickle.dumps(named))
    assert named.history_ == plain.history_
    assert named.predict_class(others).tolist() == [labels[i] for i in plain.predict_class(others)]


def test_one_class_or_a_class_only_in_valid_is_an_error(fit):
    features, target = numeric("binary")
    with pytest.raises(bc.DataError, match="only one class"):
        fit(features, 0 * target, "binary")
    with pytest.raises(bc.DataError, match="class 7, which training did not have"):
        fit(features, target, "binary", valid=(features, 7 * target))


def test_defaults_adapt_to_thirty_rows(estimator):
    target = np.arange(30) % 2
    model = estimator().fit(target[:, None] * 10.0, target)
    assert model.predict_class([[0.0], [10.0]]).tolist() == [0, 1]


def test_no_split_warns_why_and_no_rows_are_an_error_only_in_a_fit(fit):
    features, target = numeric()
    with pytest.warns(UserWarning, match="every feature is constant"):
        model = fit(0 * features, target)
    assert model.predict(features[:0]).shape == (0,)
    with pytest.raises(bc.DataError, match="0 rows"):
        fit(features[:0], target[:0])


def test_another_librarys_spelling_suggests_ours(estimator):
    with pytest.raises(bc.ParameterError, match="called 'min_child_samples'"):
        estimator(min_samples_leaf=3)


def test_a_hundred_thousand_levels_leave_the_model_small(fit):
    codes = np.concatenate([np.arange(100_000), np.repeat([5, 6], 5000)])
    model = fit({"id": np.char.add("id", codes.astype(str))}, codes == 5, "binary")
    assert model.predict_class({"id": ["id5", "id6", "new"]}).tolist() == [True, False, False]
    assert len(pickle.dumps(model)) < 20_000


def test_many_threads_predict_with_one_model(fit):
    features, target = numeric("multiclass")
    expected, model = (fit(features, target, "multiclass") for _ in range(2))
    with ThreadPoolExecutor(8) as threads:
        found = list(threads.map(model.predict, np.split(features, 40)))
    np.testing.assert_array_equal(np.concatenate(found), expected.predict(features))


def test_ctrl_c_leaves_the_rounds_so_far(estimator):
    def interrupt(index, metrics):
        if index == 1:
            raise KeyboardInterrupt

    features, target = numeric()
    stopped = estimator().fit(features, target, callbacks=lambda index, _: index == 1)
    with pytest.raises(KeyboardInterrupt):
        (model := estimator()).fit(features, target, callbacks=interrupt)
    assert_same_model(model, stopped, features)


def test_a_forked_child_trains_and_predicts(estimator, run_python):
    code = f"""
        import os, signal
        import boostcore as bc
        from tests.tables import numeric

        def predictions():
            model = bc.{estimator.__name__}(n_jobs=2, **{SHORT[estimator]})
            return model.fit(features, target).predict(features)

        features, target = numeric(rows=20_000)
        expected = predictions()
        if not os.fork():
            signal.setitimer(signal.ITIMER_REAL, 280)
            os._exit(0 if (predictions() == expected).all() else 1)
        print(os.wait()[1])
    """
    assert run_python(code) == "0"
