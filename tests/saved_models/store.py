"""The committed models, the rows that they score, and what they answered when they were saved."""

import json
from pathlib import Path

import numpy as np
import pyarrow.parquet as pq

FOLDER = Path(__file__).with_name("files")
ROWS = FOLDER / "rows.parquet"
NAMES = sorted(path.stem for path in FOLDER.glob("*.bcm"))
# The columns of the models that were fitted on an array.
ARRAY_COLUMNS = ("size", "gaps", "zeros", "code")


def model_path(name):
    return FOLDER / f"{name}.bcm"


def answers_path(name):
    return FOLDER / f"{name}.json"


def as_array(table):
    return np.column_stack([table[name].to_numpy() for name in ARRAY_COLUMNS]).astype(float)


def rows_for(model):
    table = pq.read_table(ROWS)
    return as_array(table) if model.feature_names_[0] == "f0" else table


def answers(model):
    """As JSON gives them back, whose digits keep every bit of a double."""
    calls = ["predict", "predict_raw", *["predict_class"] * (model.classes_ is not None)]
    found = {call: getattr(model, call)(rows_for(model)) for call in calls}
    for name in ("schema_", "classes_", "n_estimators_", "best_score_", "history_", "params_"):
        found[name] = getattr(model, name)
    found |= {name: getattr(model, name, None) for name in ("alphas_", "errors_", "oob_score_")}
    found |= {"estimator": type(model).__name__, "nodes": model.trees().num_rows}
    return json.loads(json.dumps(found, default=_plain))


def _plain(value):
    return "custom" if callable(value) else value.tolist()
