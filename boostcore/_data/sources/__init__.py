"""Every kind of input, behind the one interface of `Source`."""

import os
from collections.abc import Collection, Mapping
from typing import Any

import pyarrow as pa

from boostcore._data.sources.base import Source, is_dask, is_instance, is_sparse
from boostcore._data.sources.memory import (
    from_array,
    from_mapping,
    from_pandas,
    from_polars,
    from_table,
)
from boostcore._data.sources.sparse import SparseSource
from boostcore._data.sources.spread import Partitions, spread_source
from boostcore._data.sources.streams import DatasetSource, StreamSource
from boostcore._progress import Verbosity
from boostcore._wording import first_line
from boostcore.errors import DataError

__all__ = ["Source", "open_source"]


def _is_path(data: object) -> bool:
    return isinstance(data, str | os.PathLike)


def open_source(data: Any, text: Collection[str] = (), verbose: Verbosity = False) -> Source:
    """`text` names the columns that stay text where the format has no types."""
    source = _open(data, text)
    source.verbose = verbose
    return source


def _open(data: Any, text: Collection[str]) -> Source:
    if isinstance(data, Partitions):
        return spread_source(data.team, {at: _open(own, text) for at, own in data.own.items()})
    if is_dask(data):
        raise DataError(
            "A Dask collection is for a Booster's fit, and for predicting and evaluating. "
            "Here, pass its compute(), or that of a sample."
        )
    if _is_path(data) or (isinstance(data, list | tuple) and data and all(map(_is_path, data))):
        from boostcore._data.sources.files import open_files

        return open_files([data] if _is_path(data) else data, text)
    if is_sparse(data):
        return SparseSource(data)
    if isinstance(data, Mapping):  # as a sparse matrix in DOK form also is
        return from_mapping(data)
    if isinstance(data, pa.Table):
        return from_table(data)
    if is_instance(data, "polars", "LazyFrame"):
        raise DataError("A polars LazyFrame is a query, not a table. Pass its collect().")
    if is_instance(data, "pandas", "Series"):
        raise DataError("A Series is not a table. Pass to_dict() for a row, or to_frame().")
    if is_instance(data, "pandas", "DataFrame"):
        return from_pandas(data)
    if is_instance(data, "polars", "DataFrame"):
        return from_polars(data)
    if is_instance(data, "pyarrow.dataset", "Dataset"):
        return DatasetSource(data)
    if not hasattr(data, "__arrow_c_stream__"):
        return from_array(data)
    try:
        reader = pa.RecordBatchReader.from_stream(data)
        is_in_memory = hasattr(data, "__len__")
        return from_table(reader.read_all()) if is_in_memory else StreamSource(reader)
    except (pa.ArrowInvalid, pa.ArrowNotImplementedError) as error:
        raise DataError(
            f"A {type(data).__name__} cannot be read as a table: {first_line(error)}"
        ) from error
