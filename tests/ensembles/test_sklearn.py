import pickle

import numpy as np
import pandas as pd
import pyarrow as pa
import pytest
import sklearn
from sklearn.calibration import CalibratedClassifierCV
from sklearn.ensemble import (
    StackingClassifier,
    StackingRegressor,
    VotingClassifier,
    VotingRegressor,
)
from sklearn.exceptions import NotFittedError
from sklearn.model_selection import GridSearchCV, GroupKFold, cross_val_predict
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer, StandardScaler
from sklearn.utils.estimator_checks import parametrize_with_checks

import boostcore as bc
from boostcore import sklearn as ours
from tests.tables import mixed_columns, numeric

pytestmark = pytest.mark.filterwarnings("ignore:The model is a constant")

WEIGHT_IS_NO_COPY = "Weights are relative; bins, samples and limits on rows count a row once."
EXCUSED = {
    f"check_sample_weight_equivalence_on_{own}_data": WEIGHT_IS_NO_COPY
    for own in ("dense", "sparse")
}


@parametrize_with_checks(
    [getattr(ours, name)(n_jobs=1) for name in ours.__all__],
    expected_failed_checks=lambda _: EXCUSED,
)
def test_scikit_learns_checks(estimator, check):
    check(estimator)


def frame(objective):
    columns, target = mixed_columns(objective, rows=900)
    table = pd.DataFrame(
        {name: columns[name] for name in ("plain 0", "3 levels", "40 levels", "small 5")}
    )
    return table.astype({"3 levels": "category"}), target


@pytest.mark.parametrize(
    ("adapter", "model"),
    [
        (ours.BoostClassifier, bc.Booster),
        (ours.ForestClassifier, bc.Forest),
        (ours.AdaBoostClassifier, bc.AdaBoost),
    ],
)
def test_an_adapter_gives_the_native_model_and_keeps_categories(adapter, model):
    table, target = frame("multiclass")
    labels = np.array(["low", "mid", "top"])[target]
    options = {"n_estimators": 5, "class_weight": {"mid": 2}}
    fitted = adapter(**options, categorical=["small 5"]).fit(
        table, labels, eval_set=[(table, labels)]
    )
    native = model(**options).fit(table, labels, categorical=["small 5"], valid=(table, labels))
    fitted = pickle.loads(pickle.dumps(fitted))
    np.testing.assert_array_equal(fitted.predict_proba(table), native.predict(table))
    np.testing.assert_array_equal(fitted.predict(table), native.predict_class(table))
    assert list(fitted.model_.schema_.values()) == ["number", "category", "category", "category"]
    assert fitted.model_.history_ == native.history_
    assert (
        dict(zip(fitted.feature_names_in_, fitted.feature_importances_, strict=True))
        == native.feature_importance()
    )


def test_the_class_fixes_the_task():
    features, target = numeric("multiclass")
    assert (
        ours.BoostRegressor(n_estimators=2).fit(features, target).model_.params_["objective"]
        == "squared_error"
    )
    for wrong in (
        ours.BoostRegressor(objective="binary"),
        ours.BoostClassifier(objective="huber"),
        ours.BoostRanker(objective="huber"),
    ):
        with pytest.raises(bc.ParameterError, match="cannot have objective"):
            wrong.fit(features, target)


def test_pipelines_searches_and_calibration():
    table, target = frame("binary")
    pipeline = make_pipeline(FunctionTransformer(), ours.BoostClassifier())
    search = GridSearchCV(
        pipeline, {"boostclassifier__n_estimators": [1, 40]}, scoring="neg_log_loss", cv=2
    )
    assert search.fit(table, target).best_params_ == {"boostclassifier__n_estimators": 40}
    calibrated = CalibratedClassifierCV(ours.AdaBoostClassifier(), cv=2).fit(table, target)
    assert calibrated.predict_proba(table)[:, 1].mean() == pytest.approx(target.mean(), abs=0.02)


def test_metadata_is_routed_to_fit():
    features, target = numeric("multiclass", rows=900)
    weight, query, folds = 1 + target, np.arange(900) // 10, GroupKFold(3)
    with sklearn.config_context(enable_metadata_routing=True):
        ranker = ours.BoostRanker(n_estimators=3).set_fit_request(query=True, sample_weight=True)
        pipeline = make_pipeline(
            StandardScaler(with_mean=False, with_std=False).set_fit_request(sample_weight=False),
            ranker,
        )
        found = cross_val_predict(
            pipeline,
            features,
            target,
            cv=folds,
            params={"query": query, "groups": query, "sample_weight": weight},
        )
    train, test = next(folds.split(features, groups=query))
    native = bc.Booster(n_estimators=3).fit(
        features[train], target[train], query=query[train], weight=weight[train]
    )
    np.testing.assert_array_equal(found[test], native.predict(features[test]))


@pytest.mark.parametrize(
    ("kind", "objective", "voting", "stacking"),
    [
        ("Classifier", "binary", VotingClassifier, StackingClassifier),
        ("Regressor", "squared_error", VotingRegressor, StackingRegressor),
    ],
)
def test_voting_and_stacking_combine_our_models(kind, objective, voting, stacking):
    table, target = frame(objective)
    train, test = (table[:600], target[:600]), (table[600:], target[600:])
    members = [
        (name, getattr(ours, name + kind)(n_estimators=30))
        for name in ("Boost", "Forest", "AdaBoost")
    ]
    alone = [member.fit(*train).score(*test) for _, member in members]
    assert voting(members).fit(*train).score(*test) > min(alone)
    assert stacking(members, cv=3).fit(*train).score(*test) > np.mean(alone) - 0.02


def test_random_state_may_be_none_or_a_generator():
    features, target = numeric()
    states = None, np.random.RandomState(1), np.random.RandomState(1)
    fresh, first, second = (
        ours.ForestRegressor(n_estimators=1, random_state=own)
        .fit(features, target)
        .predict(features)
        for own in states
    )
    np.testing.assert_array_equal(first, second)
    assert not np.array_equal(fresh, first)


def test_masks_are_kept():
    features, target = numeric()
    masked = np.ma.masked_greater(features, 1)
    fitted = ours.BoostRegressor(n_estimators=3).fit(masked, target)
    native = bc.Booster(n_estimators=3).fit(masked, target)
    np.testing.assert_array_equal(fitted.predict(masked), native.predict(masked))
    holed = np.ma.array(np.ones(len(target)), mask=np.arange(len(target)) == 7)
    for arguments in ((holed,), (target, holed)):
        with pytest.raises(bc.DataError, match=r"missing .* in row 7"):
            fitted.fit(features, *arguments)


@pytest.mark.parametrize("categorical", [None, [1]])
@pytest.mark.parametrize("wrap", [list, lambda rows: np.array(rows, object)])
def test_numbers_beside_text_stay_numbers(wrap, categorical):
    rows = [[i % 7, "abc"[i % 3]] for i in range(210)]
    target = [number + (text == "b") / 2 for number, text in rows]
    fitted = ours.BoostRegressor(n_estimators=3, categorical=categorical).fit(wrap(rows), target)
    assert fitted.model_.schema_ == {"f0": "number", "f1": "category"}
    np.testing.assert_array_equal(fitted.predict(wrap(rows)), fitted.model_.predict(rows))


@pytest.mark.parametrize("dtype", ["Int64", "boolean", "string", "category"])
def test_labels_of_pandas_types_come_back_as_given(dtype):
    features, target = numeric("binary")
    labels = pd.Series(target.astype(int)).astype(dtype)
    found = ours.BoostClassifier(n_estimators=2).fit(features, labels).predict(features).tolist()
    assert set(map(repr, found)) == set(map(repr, labels.tolist()))
    with pytest.raises(bc.DataError, match=r"missing .* in row 7"):
        ours.BoostClassifier().fit(features, labels.mask(labels.index == 7))


def test_a_class_of_no_weight_keeps_its_column():
    features, target = numeric("multiclass")
    forest = ours.ForestClassifier(n_estimators=30, oob_score=True)
    forest.fit(features, target, sample_weight=target != 1)
    for chances in (forest.predict_proba(features), forest.oob_decision_function_[target != 1]):
        assert chances.any(axis=0).tolist() == [True, False, True]


def test_a_failed_fit_leaves_no_model_and_an_interrupted_one_its_rounds():
    def interrupt(number, metrics):
        if number == 2:
            raise KeyboardInterrupt

    features, target = numeric("binary")
    classifier = ours.BoostClassifier(n_estimators=9)
    with pytest.raises(KeyboardInterrupt):
        classifier.fit(features, target, callbacks=interrupt)
    assert classifier.apply(features).shape[1] == 3
    with pytest.raises(bc.DataError):
        classifier.fit(features, target + 1, sample_weight=-target)
    with pytest.raises(NotFittedError):
        classifier.predict(features)


def test_an_eval_set_is_read_as_the_training_rows_are():
    features, target = numeric("multiclass", rows=200)
    for adapter in (ours.BoostRegressor(n_estimators=2), ours.BoostRanker(n_estimators=2)):
        adapter.fit(features, target, eval_set=(pd.DataFrame(features), target))
        assert adapter.model_.history_
        assert adapter.predict(features[:0]).shape == (0,)
        with pytest.raises(bc.ParameterError, match="eval_set takes"):
            adapter.fit(features, target, eval_set=(features, target, np.ones(200)))


def test_a_stored_index_is_not_counted_as_a_feature():
    table, target = frame("binary")
    stored = pa.Table.from_pandas(table, preserve_index=True)
    fitted = ours.BoostClassifier(n_estimators=2).fit(stored, target)
    assert fitted.n_features_in_ == len(fitted.feature_importances_) == table.shape[1]


@pytest.mark.parametrize(
    ("name", "hint"),
    [("cat_features", r"BoostRanker\(\), as categorical="), ("weight", "called 'sample_weight'")],
)
def test_an_unknown_argument_to_fit_suggests_ours(name, hint):
    with pytest.raises(bc.ParameterError, match=hint):
        ours.BoostRanker().fit(*numeric(), **{name: 1})
