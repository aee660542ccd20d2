"""Exported models in ONNX Runtime."""

import json
import sys

import numpy as np
import onnx
import onnxruntime
import pandas as pd
import pytest

import boostcore as bc
from tests import tables
from tests.exchange import models, ours
from tests.exchange.models import assert_close


@pytest.fixture
def in_runtime(tmp_path):
    def run(model, **options):
        model.export(tmp_path / "model.onnx", format="onnx", **options)
        onnx.checker.check_model(tmp_path / "model.onnx", full_check=True)
        settings = onnxruntime.SessionOptions()
        settings.intra_op_num_threads = 1
        return onnxruntime.InferenceSession(tmp_path / "model.onnx", settings)

    return run


def assert_matches(session, model, data, inputs=None, **options):
    inputs = inputs or ours.onnx_inputs(session, data)
    predictions, raw = session.run(["prediction", "raw_score"], inputs)
    assert_close(raw, model.predict_raw(data, **options))
    assert_close(predictions, model.predict(data, **options))


def quantiles(wanted):
    data, signal, later = ours.frames()
    return tables.fit(data, signal, quantiles=wanted), later


CASES = ours.CASES | {
    "adaboost multiclass": lambda: ours.ensemble(bc.AdaBoost, "multiclass"),
    "adaboost median": lambda: ours.ensemble(bc.AdaBoost, "squared_error"),
    "quantiles": lambda: quantiles([0.52, 0.48, 0.5]),
    "a list of one quantile": lambda: quantiles([0.3]),
}


@pytest.mark.parametrize("case", CASES)
def test_scores_match(case, in_runtime):
    model, data = CASES[case]()
    session = in_runtime(model)
    for rows in (data, data[:1], data[:0]):
        assert_matches(session, model, rows)


def test_every_edge_against_every_threshold(in_runtime, import_text):
    trees = [models.stump(edge, own) for edge in models.EDGES[1:] for own in range(0, 12, 2)]
    lone_leaf = {"num_leaves": 1, "leaf_value": 0.25}
    model = import_text(models.written([lone_leaf, *trees, lone_leaf]))
    assert_matches(in_runtime(model), model, models.EDGES[:, None])

    model = import_text(models.written(trees, "[0:2]", '\npandas_categorical:[["b", "c", "a"]]\n'))
    assert_matches(in_runtime(model), model, pd.DataFrame({"Column_0": ["a", "b", "c", "d", None]}))

    empty = models.stump(0, 1, num_cat=1, cat_boundaries="0 1", cat_threshold=0)
    model = import_text(models.written([empty], "0:1"))
    assert_matches(in_runtime(model), model, models.EDGES[:, None])


def test_a_lone_leaf_before_sets_of_levels_among_several_outputs(in_runtime, import_text):
    lone_leaf = {"num_leaves": 1, "leaf_value": 0.25}
    # Two tests of one level each, with equal leaves, which ONNX Runtime merges.
    listing = models.stump("0 1", "1 1", num_cat=2, cat_boundaries="0 1 2", cat_threshold="1 2")
    listing |= {"num_leaves": 3, "split_feature": "0 0", "leaf_value": "5 5 7"}
    listing |= {"left_child": "-1 -2", "right_child": "1 -3"}
    text = models.written([lone_leaf, listing, listing], "0:1:2:3")
    model = import_text(text.replace("class=1", "class=3").replace("regression", "multiclass"))
    assert_matches(in_runtime(model), model, models.EDGES[:, None])


def test_tiny_numbers_negative_zero_and_huge_levels(in_runtime):
    rng = np.random.default_rng(0)
    tiny, ids, sign = rng.standard_normal(900), rng.integers(6, size=900), rng.integers(3, size=900)
    data = {"tiny": tiny * 1e-40, "id": ids + 2**60, "sign": -1.0 * sign}
    model = tables.fit(data, tiny + ids % 2 + (sign == 0), fit_with={"categorical": ["id", "sign"]})
    assert_matches(in_runtime(model), model, data, data)


def test_names_times_labels_and_the_offset(in_runtime):
    numbers, target = tables.numeric("binary")
    seconds = np.round(numbers[:, 0] * 1e6) + 1.7e9
    data = dict(zip(["prediction", "offset", "value_0", ""], numbers.T[1:], strict=True))
    data["at a time"], offsets = seconds.astype("M8[s]"), numbers[:, 1] / 3
    model = tables.fit(data, np.array(["no", "yes"])[target], fit_with={"offset": offsets})
    session = in_runtime(model)
    names = ["prediction_2", "offset_2", "value_0", "_2", "at a time", "offset"]
    assert [own.name for own in session.get_inputs()] == names
    inputs = dict(zip(names, [*numbers.T[1:], seconds, offsets], strict=True))
    assert_matches(session, model, data, inputs, offset=offsets)
    assert json.loads(session.get_modelmeta().custom_metadata_map["classes"]) == ["no", "yes"]
    assert len(in_runtime(model, offset=0).get_inputs()) == 5


def test_without_onnx_the_error_names_the_extra(monkeypatch, tmp_path):
    monkeypatch.setitem(sys.modules, "onnx", None)
    with pytest.raises(bc.BoostcoreError, match=r"boostcore\[onnx\]"):
        tables.fit(*tables.numeric()).export(tmp_path / "model.onnx", format="onnx")
