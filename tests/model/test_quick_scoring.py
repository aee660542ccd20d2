"""A row scores the same alone, in a dict, and in a batch of any size."""

import datetime
from concurrent.futures import ThreadPoolExecutor

import lightgbm
import numpy as np
import pandas as pd
import pyarrow as pa
import pytest

import boostcore as bc
from tests.tables import LOSSES, fit, for_loss, mixed, numeric, sparse

equal = np.testing.assert_array_equal


def general(model, data, call="predict"):
    """Naming the rounds takes the general path."""
    return getattr(model, call)(data, n_estimators=model.n_estimators_)


def assert_same_in_any_batch(model, features):
    for call in ("predict", "predict_raw"):
        expected = general(model, features, call)
        for size in (0, 1, 2, 47, 48, 111, 112, 257, len(features)):
            equal(getattr(model, call)(features[:size]), expected[:size], strict=True)
    assert model._fitted.quick.score(features[:1], model._pool, False) is not None


def awkward(rows=3000, columns=6):
    features, signal = numeric(rows=rows, columns=columns)
    rng = np.random.default_rng(1)
    features[:, 3] = rng.integers(-3, 90, size=rows)
    signal = signal + np.sin(features[:, 3]) + features[:, 4:].sum(axis=1) / 3
    for value in (np.nan, np.inf, -np.inf, 0.0, -0.0):
        features[rng.random(features.shape) < 0.02] = value
    return features, signal


@pytest.mark.parametrize("name", LOSSES)
def test_every_loss(name):
    features, signal = awkward()
    target, options = for_loss(name, signal)
    assert_same_in_any_batch(
        fit(features, target, **options, n_estimators=70, num_leaves=9), features
    )


@pytest.mark.parametrize("isa", bc.build_info()["supported_isas"])
@pytest.mark.parametrize(
    ("columns", "options"),
    [
        (6, {"num_leaves": 256, "min_child_samples": 1}),
        (6, {"num_leaves": 400, "min_child_samples": 1}),
        (6, {"max_bin": 3000, "n_estimators": 120}),
        (6, {"fit_with": {"categorical": [3], "ignore": [1]}}),
        (6, {"quantiles": [0.6, 0.4]}),
        (40, {}),
        (120, {"n_estimators": 30}),
        (1500, {"n_estimators": 90, "colsample_bynode": 0.01}),
    ],
)
def test_every_way_of_routing(columns, options, isa, use_instruction_set):
    use_instruction_set(isa)
    features, target = awkward(3000 if columns < 99 else 900, columns)
    model = fit(features, target, **options)
    features[::5, 3] += 0.5
    assert_same_in_any_batch(model, features)


@pytest.mark.parametrize(
    "estimator",
    [bc.Forest(n_estimators=3), bc.Forest(max_depth=4, n_estimators=70), bc.AdaBoost(max_depth=2)],
)
@pytest.mark.parametrize("objective", ["binary", "multiclass"])
def test_forests_and_adaboost(estimator, objective):
    features, signal = awkward()
    estimator.objective = objective
    assert_same_in_any_batch(
        estimator.fit(features, for_loss(objective, signal)[0], categorical=[3]), features
    )


@pytest.mark.parametrize(
    "options", [{"zero_as_missing": True}, {"objective": "binary", "sigmoid": 2}]
)
def test_imported_models(options):
    features, signal = awkward()
    data = lightgbm.Dataset(
        np.where(np.isinf(features), 1, np.abs(features)), signal > 0, categorical_feature=[3]
    )
    peer = lightgbm.train(options | {"verbose": -1, "num_threads": 1}, data, 10)
    features[::5, 3] += 0.5
    assert_same_in_any_batch(bc.from_lightgbm(peer), features)


def test_any_type_and_layout_of_array():
    features, target = numeric()
    model, whole = fit(features * 9, target), (features * 9).round()
    unaligned = np.frombuffer(b" " + whole.tobytes(), offset=1).reshape(whole.shape)
    typed = [whole.astype(own) for own in ("f2", "f4", ">f8", "i1", "i8", object)]
    for array in (
        *typed,
        unaligned,
        np.asfortranarray(whole),
        whole[::-1, ::-1].copy()[::-1, ::-1],
    ):
        equal(model.predict(array), general(model, whole))
        equal(model.predict(array[:3]), general(model, whole[:3]))


@pytest.mark.parametrize("estimator", [bc.Booster, bc.Forest])
def test_a_dict_scores_as_its_row_of_a_table(objective, estimator):
    table, target = mixed(objective)
    start = datetime.datetime(1969, 5, 1, tzinfo=datetime.timezone(datetime.timedelta(hours=5)))
    moments = [
        start + datetime.timedelta(days=int(own * 99), microseconds=i)
        for i, own in enumerate(target + table["plain 0"].to_numpy())
    ]
    table = table.append_column("at", [moments]).append_column(
        "on", [[own.date() for own in moments]]
    )
    model = estimator(objective=objective, n_estimators=5).fit(table, target, categorical="small 5")
    rows = table[:150].to_pylist()
    rows[0] |= {
        "3 levels": "unseen",
        "plain 0": 1,
        "small 5": np.int8(3),
        "gaps": None,
        "more": [1],
    }
    rows[1] |= {"40 levels": np.nan, "at": None, "plain 1": np.float32(0.1), "small 5": 2.5}
    for row in rows:
        assert model._fitted.quick.score(row, model._pool, False) is not None
        equal(model.predict(row), general(model, row), strict=True)
    equal(np.concatenate([model.predict(row) for row in rows[2:]]), model.predict(table[2:150]))


@pytest.mark.parametrize(
    "change",
    [{"plain 0": "1.5"}, {"3 levels": 1}, {"rare 5": b"x"}, {"plain 0": datetime.date.min}],
)
def test_a_wrong_dict_is_still_an_error(change):
    table, target = mixed()
    model, row = fit(table, target, n_estimators=1, num_leaves=2), table[:1].to_pylist()[0]
    with pytest.raises(bc.DataError, match=next(iter(change))):
        model.predict(row | change)
    del row[next(iter(change))]
    with pytest.raises(bc.DataError, match="no column"):
        model.predict(row)


def test_many_threads_score_single_rows_on_one_model():
    features, target = numeric()
    model = fit(pa.table({f"x{i}": own for i, own in enumerate(features.T)}), target)
    with ThreadPoolExecutor(8) as executor:
        found = list(executor.map(model.predict, features[:, None]))
    equal(np.concatenate(found), general(model, features))


@pytest.mark.parametrize("options", [{}, {"min_split_gain": 1e99}])
@pytest.mark.filterwarnings("ignore:.*split")
def test_a_few_rows_of_a_frame(options):
    features, target = awkward()
    frame = pd.DataFrame(features).assign(flag=target > 0, whole=np.arange(len(target)) % 7)
    model = fit(frame, target, fit_with={"categorical": ["whole"]}, **options)
    other = frame[:300].iloc[:, ::-1].astype({1: "f4", "whole": "f8"}).assign(note="unused")
    assert model._fitted.quick.score(other, model._pool, False) is not None
    for rows in (other, other[:1], other[:0], other.astype({2: "Float64"})):
        equal(model.predict(rows), general(model, rows), strict=True)
    for wrong in (other.drop(columns=4), other.astype({4: str}), other.iloc[:, [0, *range(9)]]):
        with pytest.raises(bc.DataError):
            model.predict(wrong)


@pytest.mark.parametrize("form", ["csr", "csc", "coo"])
@pytest.mark.parametrize("dtype", ["f8", "f4", "i2", "?"])
def test_a_few_rows_of_a_sparse_matrix(form, dtype):
    matrix, target = sparse()
    model = fit(matrix * 9, target, fit_with={"ignore": [0, 5], "categorical": [7]})
    for size in (0, 1, 300):
        rows = (matrix[:size] * 9).astype(dtype).asformat(form)
        equal(model.predict(rows), general(model, rows.toarray()), strict=True)
    with pytest.raises(bc.DataError, match="119 columns"):
        model.predict(matrix[:1, 1:])
