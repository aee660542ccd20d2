"""Predictions and metrics on Dask collections."""

import dask.array as da
import dask.dataframe as dd
import numpy as np
import pandas as pd
import pytest

import boostcore as bc
from tests.cluster.spreading import spread, table_for
from tests.tables import fit, numeric

CALLS = ["predict", "predict_raw", "predict_proba", "predict_class", "predict_leaf"]


@pytest.mark.parametrize("loss", ["binary", "multiclass"])
def test_predictions_of_a_frame(client, loss):
    frame = table_for(loss)[0]
    frame["target"] = frame["target"].map("class {}".format)
    model, data = fit(frame, "target"), spread(client, frame).persist()
    for call in CALLS:
        found = getattr(model, call)(data, n_estimators=5)
        assert isinstance(found, da.Array)
        expected = getattr(model, call)(frame, n_estimators=5)
        assert found.dtype == expected.dtype
        np.testing.assert_array_equal(found.compute(), expected)


@pytest.mark.parametrize("estimator", [bc.Booster, bc.Forest, bc.AdaBoost])
def test_predictions_of_an_array_keep_its_chunks(client, estimator):
    features, target = numeric()
    model = estimator(n_estimators=3).fit(features, target)
    found = model.predict(da.from_array(features, (300, 2)))
    assert found.chunks == ((300, 300, 300, 100),)
    np.testing.assert_array_equal(found.compute(), model.predict(features))


def test_predictions_are_lazy_but_columns_are_checked_at_once(client):
    frame = table_for()[0]
    model = fit(frame, "target")
    data = dd.from_map(lambda _: 1 / 0, [0], meta=frame[:0])
    lazy = model.predict(data)
    with pytest.raises(ZeroDivisionError):
        lazy.compute()
    with pytest.raises(bc.DataError, match="no column 'gaps'"):
        model.predict(data.drop(columns="gaps"))


def test_offsets_and_kept_columns(client):
    frame = table_for()[0]
    model, data = fit(frame, "target", fit_with={"offset": "offset"}), dd.from_pandas(frame, 3)
    expected = model.predict(frame)
    np.testing.assert_array_equal(data.assign(p=model.predict(data))["p"].compute(), expected)
    np.testing.assert_array_equal(model.predict(data, offset=data["offset"]).compute(), expected)
    table = model.predict_table(data, keep=["weight"]).compute()
    pd.testing.assert_frame_equal(table, model.predict_table(frame, keep=["weight"]).to_pandas())


@pytest.mark.parametrize(
    ("loss", "metric", "roles"),
    [
        ("binary", ["auc", "log_loss"], {"weight": "weight"}),
        ("lambdarank", None, {"fit_with": {"query": "query"}}),
    ],
)
def test_evaluate(client, loss, metric, roles):
    frame = table_for(loss)[0]
    model = fit(frame, "target", metric=metric, **roles)
    assert model.evaluate(spread(client, frame)) == model.evaluate(frame)


def test_other_calls_do_not_pull_a_collection_to_the_client(client):
    features, target = numeric()
    data, model = da.from_array(features), fit(features, target)
    for call in [
        lambda: bc.Forest().fit(data, target),
        lambda: bc.Dataset(data, target),
        lambda: bc.cross_validate(bc.Booster(), data, target),
        lambda: model.shap_values(data),
    ]:
        with pytest.raises(bc.DataError, match=r"A Dask collection is for .* compute\(\)"):
            call()
