"""A Dask collection and the columns given beside it, as partitions that line up."""

from collections.abc import Mapping
from typing import Any

import dask.array
import numpy as np
import pyarrow as pa

from boostcore._data.roles import ROLES
from boostcore._data.sources import open_source
from boostcore._data.sources.base import is_dask, is_instance
from boostcore._data.sources.spread import Partitions
from boostcore._data.team import Team
from boostcore.errors import DataError, ParameterError

# Both have "data", and each role that is no column of it.
Collections = dict[str, Any]
Partition = dict[str, Any]


def is_array(data: Any) -> bool:
    return is_instance(data, "dask.array", "Array")


def whole_rows(data: Any) -> Any:
    """The table, with all of a row's columns in one partition."""
    if is_array(data) and data.ndim == 2:
        return data.rechunk({1: -1}) if data.numblocks[1] > 1 else data
    if is_instance(data, "dask.dataframe", "DataFrame"):
        return data
    found = f"an array of shape {data.shape}" if is_array(data) else f"a {type(data).__name__}"
    raise DataError(f"Expected a Dask DataFrame or 2-D array, but got {found}.")


def partition_count(collection: Any) -> int:
    return int(collection.numblocks[0] if is_array(collection) else collection.npartitions)


def _has_known_rows(collection: Any) -> bool:
    return is_array(collection) and not np.isnan(collection.shape[0])


def _cut_to_fit(role: str, given: Any, data: Any) -> Any:
    if is_instance(given, "pandas", "Series") or is_instance(given, "pandas", "DataFrame"):
        raise ParameterError(
            f"A pandas index cannot be matched to a Dask collection. For {role}=, pass a "
            "column's name, a Dask collection, or its .to_numpy() to go by position."
        )
    if not is_array(data):
        sizes = tuple(data.map_partitions(len).compute())
    else:
        sizes = (data if _has_known_rows(data) else data.copy().compute_chunk_sizes()).chunks[0]
    given = given if is_dask(given) else np.asanyarray(given)
    if given.shape[:1] != (sum(sizes),):
        raise DataError(
            f"{role}= needs a column name or one value for each of the {sum(sizes):,} rows, "
            f"but got shape {given.shape}."
        )
    chunks = sizes, *given.shape[1:]
    return given.rechunk(chunks) if is_dask(given) else dask.array.from_array(given, chunks, False)


def _beside(role: str, given: Any, data: Any) -> Any:
    if not is_dask(given) or (_has_known_rows(given) and _has_known_rows(data)):
        return _cut_to_fit(role, given, data)
    given = whole_rows(given) if given.ndim > 1 else given
    if partition_count(given) != partition_count(data):
        raise DataError(
            f"The {role} has {partition_count(given)} partitions, but the table has "
            f"{partition_count(data)}. Partition them alike, or make it a column of the table."
        )
    return given


def require_lined_up(number: int, partition: Partition) -> None:
    data = partition["data"]
    for role, own in partition.items():
        if role != "data" and hasattr(data, "shape") and own.shape[0] != data.shape[0]:
            raise DataError(
                f"Partition {number} has {data.shape[0]:,} rows, but its {role} has "
                f"{own.shape[0]:,}. Partition them alike, or make it a column of the table."
            )
        if hasattr(own, "iloc") and hasattr(data, "iloc") and not own.index.equals(data.index):
            raise DataError(
                f"In partition {number}, the {role} has a different index from the frame, so its "
                "rows may not line up. Make it a column of the table."
            )


def _has_rows(given: Any, data: Any) -> bool:
    """Whether a role is given as values for the rows, and not by names or one number."""
    if is_dask(given):
        return True
    if isinstance(given, list | tuple) and not is_array(data):
        return not all(isinstance(item, str) and item in data.columns for item in given)
    return not isinstance(given, str) and hasattr(given, "__len__")


def partitioned_alike(data: Any, columns: Mapping[str, Any]) -> tuple[Collections, dict[str, Any]]:
    """Also gives the column arguments that are not among the collections."""
    data = whole_rows(data)
    given = {role: own for role in ROLES if _has_rows(own := columns.get(role), data)}
    roles = {role: _beside(role, own, data) for role, own in given.items()}
    return {"data": data} | roles, {name: own for name, own in columns.items() if name not in roles}


def _as_table(values: Any) -> Any:
    if is_instance(values, "pandas", "Series"):
        return values.to_frame()
    return values[:, None] if values.ndim == 1 else values


def _role_values(team: Team, own: dict[int, Any], role: str) -> Any:
    source = open_source(Partitions(team, {at: _as_table(part) for at, part in own.items()}))
    for problem in source.problems.values():
        raise DataError(f"The {role} {problem}.")
    columns = source.read(list(source.types))
    return columns[0] if len(columns) == 1 else pa.table(columns, names=list(source.types))


def own_table(team: Team, own: dict[int, Partition]) -> tuple[Partitions, dict[str, Any]]:
    """A member's part of the table, and its values of the roles that came beside it."""
    for number, partition in own.items():
        require_lined_up(number, partition)
    given = team.merged({name for partition in own.values() for name in partition}, set.union)
    roles = {
        role: _role_values(team, {at: part[role] for at, part in own.items()}, role)
        for role in ROLES
        if role in given
    }
    return Partitions(team, {at: part["data"] for at, part in own.items()}), roles
