"""Keeps what scikit-learn's checks would lose: masks, text beside numbers, and labels' types."""

import datetime
from typing import Any

import numpy as np
import pyarrow as pa
from sklearn.utils.validation import validate_data

from boostcore._data.schema import Schema
from boostcore._data.share import Share
from boostcore._data.sources.base import column_types, is_instance
from boostcore._data.target import Origin
from boostcore.errors import ParameterError

_NOT_NUMBERS = (str, datetime.date, datetime.time, datetime.timedelta)


def _needs_objects(X: Any) -> bool:
    """Whether it is an array of objects that our models read but NumPy cannot make floats of."""
    if not isinstance(X, np.ndarray) or X.dtype != object:
        return False
    types = set(map(type, X.flat))
    return any(issubclass(own, _NOT_NUMBERS) or own.__name__ == "NAType" for own in types)


def checked_features(estimator: Any, X: Any, schema: Schema | None) -> Any:
    """`schema` is that of training, or None while training. Tables stay as they are."""
    reset = schema is None
    if isinstance(X, pa.Table):
        X = X.select(list(column_types(X.schema)))
    if hasattr(X, "columns") and (schema is None or schema.array_width is None):
        return validate_data(estimator, X, reset=reset, skip_check_array=True)
    if isinstance(X, list | tuple):
        array = np.asarray(X)
        X = np.array(X, object) if array.dtype.kind == "U" else array
    has_levels = schema is not None and any(feature.categorical for feature in schema.features)
    is_kept = estimator.categorical is not None or has_levels or _needs_objects(X)
    checked = validate_data(
        estimator,
        X,
        reset=reset,
        accept_sparse=True,
        ensure_all_finite=False,
        ensure_min_samples=int(reset),
        dtype=None if is_kept else "numeric",
    )
    return np.ma.array(checked, mask=X.mask) if np.ma.isMaskedArray(X) else checked


def plain_target(y: Any) -> Any:
    """scikit-learn would drop a mask, and turn nullable integers and booleans into floats."""
    if np.ma.isMaskedArray(y):
        missing = np.asarray(np.ma.getmaskarray(y).reshape(len(y), -1).any(axis=1))
    elif is_instance(y, "pandas", "Series"):
        missing = y.isna().to_numpy()
    else:
        return y
    origin = Origin(Share.whole(len(y)), None)
    origin.refuse("The target", missing, "missing (null or NaN)", "Fix or remove those rows.")
    return np.asarray(y)


def validation_parts(eval_set: Any, count: int) -> tuple[Any, ...]:
    """`count` is 3 where training has queries, and otherwise 2."""
    if isinstance(eval_set, list) and len(eval_set) == 1:
        eval_set = eval_set[0]
    if not isinstance(eval_set, tuple) or len(eval_set) != count:
        raise ParameterError(
            "eval_set takes one (X, y) pair, or (X, y, query) where fit has a query."
        )
    return eval_set
