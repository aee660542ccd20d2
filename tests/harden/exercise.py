"""Opens a doubtful file and, if it is accepted, puts its model through every call."""

import contextlib
import functools
import pickle
import warnings

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq

import boostcore as bc
from tests.saved_models import store


@functools.cache
def _tables():
    table = pq.read_table(store.ROWS)
    return table, table.to_pylist()[0], store.as_array(table)


def _calls(model, folder):
    table, row, array = _tables()
    # An edited name or type makes a sound model of some other table, but nulls suit any.
    nulls = dict.fromkeys(model.feature_names_, pa.nulls(len(table)))
    data = array if "f0" in nulls else table
    options = {"offset": 0} if isinstance(model, bc.Booster) else {}
    target = np.resize([1.0, 2.0] if model.classes_ is None else model.classes_, len(table))
    for rows in (data, row, nulls):
        yield functools.partial(model.predict, rows)
    for call in (model.predict_raw, model.predict_class, model.predict_table, model.shap_values):
        yield functools.partial(call, data, **options)
    yield functools.partial(model.predict, data, n_estimators=1)
    yield functools.partial(model.predict_leaf, data)
    yield functools.partial(model.evaluate, data, target)
    yield from (model.trees, model.feature_importance, model.__repr__)
    for format in ("lightgbm", "onnx"):
        yield functools.partial(model.export, folder / "exported", format, offset=0)
    for name in ("schema_", "params_", "history_", "alphas_", "errors_", "oob_score_"):
        if hasattr(type(model), name):
            yield functools.partial(getattr, model, name)
    if isinstance(model, bc.AdaBoost):
        yield functools.partial(model.sample_weights, data, target)
    if isinstance(model, bc.Booster):
        going_on = bc.Booster(n_estimators=1, n_jobs=1)
        yield functools.partial(going_on.fit, data, target, init_model=model)


def exercise(reader, path):
    """Any call may refuse with one of our errors. Any other error passes through."""
    with warnings.catch_warnings():
        # Edited numbers may well overflow, or leave nothing to learn.
        warnings.simplefilter("ignore", RuntimeWarning)
        warnings.filterwarnings("ignore", "The model is a constant")
        try:
            model = reader(path)
        except bc.ModelFileError:
            return "refused"
        for call in _calls(model, path.parent):
            with contextlib.suppress(bc.BoostcoreError):
                call()
        assert pickle.loads(pickle.dumps(model)).n_estimators_ == model.n_estimators_
    return "sound"
