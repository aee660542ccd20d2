"""What every fitted model promises. A check takes the draw, its model and a folder."""

import warnings

import lightgbm as lgb
import numpy as np
import onnxruntime
import pandas as pd
import pyarrow as pa
from numpy.testing import assert_allclose, assert_array_equal

import boostcore as bc
from tests.exchange.ours import onnx_inputs
from tests.harden import awkward
from tests.harden.draws import NAMELESS, make_draw

PROBED_ROWS = 40


def _probe(draw):
    return draw.formed(draw.table[:PROBED_ROWS])


def _no_offset(draw):
    return {"offset": 0} if "offset" in draw.arguments else {}


def _assert_same(draw, first, second):
    assert first.trees().equals(second.trees())
    assert_array_equal(*(own.predict(_probe(draw), **_no_offset(draw)) for own in (first, second)))


def _assert_near(found, expected, model):
    """To the rounding of a sum of the model's own terms."""
    largest = max(np.abs(model.trees()["value"]).max(initial=0), np.abs(model.base_score_).max())
    assert_allclose(found, expected, rtol=1e-9, atol=1e-9 * (largest or 1))


def predictions_are_in_range(draw, model, folder):
    data = draw.formed(draw.table)
    predictions = model.predict(data, **_no_offset(draw))
    assert len(predictions) == len(draw.table) and np.isfinite(predictions).all()
    if model.classes_ is not None:
        chances = model.predict_proba(data, **_no_offset(draw))
        assert chances.min() > -1e-12
        assert_allclose(chances.sum(axis=1), 1)
    if isinstance(quantiles := model.params_.get("quantiles"), list):
        assert (np.diff(predictions[:, np.argsort(quantiles)]) >= 0).all()
    shares = sum(model.feature_importance().values())
    assert shares == 0 or abs(shares - 1) < 1e-9


def it_survives_saving(draw, model, folder):
    model.save(folder / "model.bcm")
    loaded = bc.load(folder / "model.bcm")
    _assert_same(draw, model, loaded)
    for name in ("params_", "schema_", "history_", "best_score_", "classes_"):
        np.testing.assert_equal(getattr(loaded, name), getattr(model, name))


def threads_change_nothing(draw, model, folder):
    other = draw.fit(**draw.params, n_jobs=2)
    _assert_same(draw, model, other)
    np.testing.assert_equal(other.history_, model.history_)


def its_parameters_can_be_passed_back(draw, model, folder):
    _assert_same(draw, model, draw.fit(**model.params_))


def a_row_scores_the_same_alone(draw, model, folder):
    row = draw.formed(draw.table[1:2]) if draw.form in NAMELESS else draw.table[1:2].to_pylist()[0]
    alone, among = (model.predict(own, **_no_offset(draw)) for own in (row, _probe(draw)))
    assert_array_equal(alone, among[1:2])


def the_best_score_is_reproduced(draw, model, folder):
    if "valid" in draw.arguments and any(model.history_.values()):
        assert next(iter(model.evaluate(*draw.arguments["valid"]).values())) == model.best_score_


def _new_nodes(draw, model):
    nodes, earlier = model.trees().to_pandas(), draw.arguments.get("init_model")
    return nodes[nodes["round"] >= (earlier.n_estimators_ if earlier else 0)]


def trees_keep_their_limits(draw, model, folder):
    nodes, params = _new_nodes(draw, model), model.params_
    assert (nodes.depth <= (params["max_depth"] or np.inf)).all()
    assert (nodes.leaf.dropna() < (params.get("num_leaves") or np.inf)).all()
    if params.get("sampling") in (None, "none") and not params.get("max_conflict_rate"):
        assert (nodes.rows[nodes.depth > 0] >= params["min_child_samples"]).all()


def scores_are_monotone(draw, model, folder):
    rows = draw.table[:5]
    for name, sign in draw.params.get("monotone_constraints", {}).items():
        position = list(map(draw.name, range(rows.num_columns))).index(name)
        if name == "grade":
            steps = pa.array(awkward.GRADES)
        else:
            values = draw.table[position].to_numpy()
            steps = pa.array(np.unique([-np.inf, *values[~np.isnan(values)], np.inf]))
        grid = rows.take(np.repeat(np.arange(len(rows)), len(steps)))
        grid = grid.set_column(position, rows.column_names[position], [steps] * len(rows))
        scores = model.predict_raw(draw.formed(grid), **_no_offset(draw))
        # A level that training did not see is missing, and so has no place in the order.
        if name != "grade" or len(draw.table) > 200:
            assert (sign * np.diff(scores.reshape(len(rows), len(steps), -1), axis=1) >= 0).all()


def paths_keep_to_one_set(draw, model, folder):
    if not (allowed := draw.params.get("interaction_constraints")):
        return
    above = {}
    for node in model.trees().to_pylist():
        used = above.get((node["tree"], node["node"]), set())
        used = (used | {node["feature"], node["paired_with"]}) - {None}
        above[node["tree"], node["left"]] = above[node["tree"], node["right"]] = used
        assert len(used) < 2 or any(used <= set(own) for own in allowed), used


def shap_values_add_up(draw, model, folder):
    if model.params_.get("aggregate") != "median":
        found = model.shap_values(_probe(draw), **_no_offset(draw))
        expected = model.predict_raw(_probe(draw), **_no_offset(draw))
        _assert_near(found.values.sum(axis=1) + found.base_values, expected, model)


def _exported(draw, model, path, format):
    """The rows as other libraries want them, or None if the format is refused."""
    try:
        model.export(path, format, **_no_offset(draw))
    except bc.ParameterError as error:
        assert "cannot be exported" in str(error)
        return None
    if draw.form in NAMELESS:
        return _probe(draw).toarray() if draw.form == "sparse" else _probe(draw)
    columns = {}
    for name, use in model.schema_.items():
        column = draw.table[name][:PROBED_ROWS]
        if use == "datetime":
            column = column.cast(pa.timestamp("s")).cast(pa.int64())
        values = pd.Series(column.to_pylist())
        is_category = use == "category" or name in draw.arguments.get("categorical", ())
        columns[name] = values.astype("category" if is_category else float)
    return pd.DataFrame(columns)


def lightgbm_agrees(draw, model, folder):
    if (rows := _exported(draw, model, folder / "model.txt", "lightgbm")) is not None:
        found = lgb.Booster(model_file=folder / "model.txt").predict(rows, num_threads=1)
        _assert_near(found, model.predict(_probe(draw), **_no_offset(draw)), model)


def onnx_agrees(draw, model, folder):
    if (rows := _exported(draw, model, folder / "model.onnx", "onnx")) is None:
        return
    settings = onnxruntime.SessionOptions()
    settings.intra_op_num_threads = 1
    session = onnxruntime.InferenceSession(folder / "model.onnx", settings)
    (found,) = session.run(["prediction"], onnx_inputs(session, rows))
    _assert_near(found, model.predict(_probe(draw), **_no_offset(draw)), model)


GUARANTEES = [
    predictions_are_in_range,
    it_survives_saving,
    threads_change_nothing,
    its_parameters_can_be_passed_back,
    a_row_scores_the_same_alone,
    the_best_score_is_reproduced,
    trees_keep_their_limits,
    scores_are_monotone,
    paths_keep_to_one_set,
    shap_values_add_up,
    lightgbm_agrees,
    onnx_agrees,
]


def try_draw(number, folder):
    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", "The model is a constant")
        try:
            draw = make_draw(number)
            model = draw.fit(**draw.params, n_jobs=1)
        except (bc.DataError, bc.ParameterError):
            return "refused"
        try:
            for guarantee in GUARANTEES:
                guarantee(draw, model, folder)
        except Exception as error:
            error.add_note(f"Draw {number}: {draw}")
            raise
    return "sound"
