"""A list, or another library's array or series, as a NumPy or Arrow column."""

import contextlib
import datetime
from collections.abc import Mapping, Set
from numbers import Real
from typing import Any

import numpy as np
import pyarrow as pa

from boostcore._data.columns import Column, kind_of
from boostcore._data.sources.base import is_instance

CONVERSION_ERRORS = (
    pa.ArrowInvalid,
    pa.ArrowNotImplementedError,
    TypeError,
    OverflowError,
    UnicodeError,
)
NUMPY_TIMES = (np.datetime64, np.timedelta64)


def type_of(column: Column) -> pa.DataType:
    if not isinstance(column, np.ndarray):
        return column.type
    return pa.float64() if column.dtype.itemsize > 8 else pa.from_numpy_dtype(column.dtype)


def _arrow_dtype(dtype: np.dtype[Any]) -> np.dtype[Any]:
    """The nearest type that pyarrow converts."""
    if dtype.kind == "T":
        return np.dtype(object)
    if dtype.kind in "Mm":
        unit = np.datetime_data(dtype)[0]
        return np.dtype(f"{dtype.kind}8[{unit if unit in ('ms', 'us', 'ns') else 's'}]")
    return dtype.newbyteorder("=")


def _from_polars(series: Any) -> Column:
    import polars as pl

    if series.dtype == pl.Object:  # Arrow would get their addresses
        raise TypeError("they are Python objects")
    if not series.dtype.is_integer() or not str(series.dtype).endswith("128"):
        return pa.chunked_array(series)
    # Arrow has no integers of 128 bits.
    for narrower in (pl.Int64, pl.UInt64, pl.Decimal(38, 0)):
        with contextlib.suppress(pl.exceptions.InvalidOperationError, pl.exceptions.ComputeError):
            return pa.chunked_array(series.cast(narrower))
    raise OverflowError("integers of over 38 digits must be cast to Float64 or String")


def _holds_objects(values: Any) -> bool:
    dtype = getattr(values, "dtype", None)
    return dtype is None or (isinstance(dtype, np.dtype) and dtype.kind == "O")


def _refuse_mixed_times(objects: Any, data_type: pa.DataType) -> None:
    """pyarrow goes by the first time: it takes numbers for ticks, and cuts timestamps to dates."""
    for own in set(map(type, objects)):
        if issubclass(own, Real) and not issubclass(own, np.timedelta64):
            odd = "numbers"
        elif issubclass(own, datetime.datetime) and pa.types.is_date(data_type):
            odd = "timestamps"
        else:
            continue
        # NaN and NaT, which are only missing, differ from themselves.
        if any(type(value) is own and value == value for value in objects):
            raise TypeError(f"there are {odd} among values of type {data_type}")


def _inferred(values: Any) -> Column:
    try:
        column = pa.array(values, from_pandas=True)
    except OverflowError:  # pyarrow tries only int64
        with contextlib.suppress(OverflowError, pa.ArrowInvalid):
            return pa.array(values, pa.uint64(), from_pandas=True)
        return pa.array(values, pa.decimal128(38), from_pandas=True)
    data_type = column.type
    if isinstance(data_type, pa.DictionaryType) and kind_of(data_type) is None:
        categories = getattr(values, "cat", values)
        if hasattr(categories, "rename_categories"):  # such as the intervals of pandas.cut
            return pa.array(categories.rename_categories(str))
    elif pa.types.is_temporal(data_type) and _holds_objects(values):
        _refuse_mixed_times(values, data_type)
    return column


def to_column(values: Any) -> Column:
    """Raises one of CONVERSION_ERRORS."""
    if isinstance(values, pa.Array | pa.ChunkedArray):
        return values
    if getattr(values, "ndim", 1) != 1:
        raise TypeError(f"a column has one dimension, not {values.ndim}")
    dtype = getattr(values, "dtype", None)
    if isinstance(dtype, np.dtype) and dtype.kind in "fiub" and not np.ma.isMaskedArray(values):
        # NumPy would ask a Series for protocols that it is slow to deny.
        return np.asarray(values.values if is_instance(values, "pandas", "Series") else values)
    if isinstance(values, list):
        if values and all(isinstance(value, NUMPY_TIMES) for value in values):
            return to_column(np.array(values))
    elif isinstance(values, np.ndarray):
        values = values.astype(_arrow_dtype(values.dtype), copy=False)
    elif dtype is None and isinstance(values, Mapping | Set):
        # pyarrow would read the keys.
        raise TypeError(f"a column is a list or an array, not a {type(values).__name__}")
    elif is_instance(dtype, "pandas", "SparseDtype"):
        return to_column(np.asarray(values))
    elif hasattr(values, "__arrow_c_stream__") and not hasattr(values, "index"):
        is_polars = is_instance(values, "polars", "Series")
        return _from_polars(values) if is_polars else pa.chunked_array(values)
    return _inferred(values)
