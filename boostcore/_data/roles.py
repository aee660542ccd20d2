"""The columns that are not features: target, weight, offset, query, group and time."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from numbers import Real
from typing import Any

import numpy as np
import pyarrow as pa

from boostcore import _core
from boostcore._data.columns import keep_rows
from boostcore._data.role_columns import (
    RoleColumn,
    as_ids,
    as_offsets,
    as_target,
    as_times,
    as_weights,
    read_column,
    require_columns,
)
from boostcore._data.share import Share
from boostcore._data.sources import Source
from boostcore._data.sources.base import column_types, is_instance
from boostcore._data.sources.conversion import type_of
from boostcore._data.target import MAX_CLASSES, Origin, Target
from boostcore._data.team import ALONE, Team
from boostcore._data.truth import Truth
from boostcore._types import Array, Floats, Mask
from boostcore.errors import DataError, ParameterError

ROLES = ("target", "weight", "offset", "query", "group", "time")


@dataclass(frozen=True)
class Roles:
    """Their values, for the rows that count: those whose weight is not zero."""

    names: dict[str, Any]  # of the roles that were given as columns; a list for several targets
    kept: Mask | None  # which of the table's rows count; None for all
    targets: tuple[Target, ...]
    weights: Floats | None  # with a mean of 1; None when all are equal
    offsets: Floats | None
    queries: Array | None  # numbered in order of value, as groups are
    groups: Array | None
    times: Array | None
    share: Share  # of the rows that count

    @property
    def target(self) -> Target:
        return self.targets[0]

    def truth(self, classes: Array | None) -> Truth:
        columns = [target.encoded(classes) for target in self.targets]
        targets = columns[0] if len(columns) == 1 else np.array(columns).T
        return Truth(targets, self.weights, self.offsets, self.queries, self.share)

    def by_table_row(self, values: Floats, filler: float) -> Floats:
        """From an entry for each row that counts to one for each of the table's."""
        if self.kept is None:
            return values
        spread = np.full((len(self.kept), *values.shape[1:]), filler, np.float64)
        spread[self.kept] = values
        return spread

    def take(self, rows: Array) -> "Roles":
        weights, offsets, queries, groups, times = (
            None if values is None else values[rows]
            for values in (self.weights, self.offsets, self.queries, self.groups, self.times)
        )
        weights = None if weights is None else scale_to_mean_one(weights, ALONE)
        targets = tuple(target.take(rows) for target in self.targets)
        share = Share.whole(len(rows))
        return Roles(self.names, None, targets, weights, offsets, queries, groups, times, share)


def scale_to_mean_one(weights: Floats, team: Team) -> Floats | None:
    """None if they are all equal."""
    smallest, largest = team.span(weights)
    if smallest == largest:
        return None
    shares: Floats = weights / largest
    return shares * (team.added(len(shares)) / team.sum(shares))


def _are_names(target: Any, source: Source) -> bool:
    """A list of text is either the names of several targets, or one label for each row."""
    if not isinstance(target, list | tuple) or not all(isinstance(item, str) for item in target):
        return False
    if len(set(target)) == len(target) > 0 and all(name in source.types for name in target):
        return True
    return len(target) != source.row_count and any(name in source.types for name in target)


def role_names(source: Source, given: Mapping[str, Any]) -> dict[str, Any]:
    if given["target"] is None:
        raise ParameterError("A target is needed: pass target= as a column name or an array.")
    names: dict[str, Any] = {role: name for role, name in given.items() if isinstance(name, str)}
    if _are_names(target := given["target"], source):
        if len(set(target)) < len(target):
            raise ParameterError("target= names a column twice.")
        names["target"] = target[0] if len(target) == 1 else list(target)
    for role, own in names.items():
        require_columns(source, role, named_columns({role: own}))
    return names


def scoring_roles(given: Mapping[str, Any], trained_with: Mapping[str, Any]) -> dict[str, Any]:
    """The roles of rows that a model is judged on, which default to the training columns."""
    inherited = {role: trained_with.get(role) for role in ("target", "weight", "offset", "query")}
    return inherited | {role: given[role] for role in ROLES if given.get(role) is not None}


def named_columns(names: Mapping[str, Any]) -> list[str]:
    return [name for own in names.values() for name in ([own] if isinstance(own, str) else own)]


def _target_parts(target: Any) -> list[Any]:
    """The columns of a two-dimensional target, or else the target itself."""
    if is_instance(target, "pandas", "DataFrame"):
        return [column for _, column in target.items()]
    if is_instance(target, "polars", "DataFrame"):
        return list(target.get_columns())
    if isinstance(target, pa.Table):
        return [target[name] for name in column_types(target.schema)]
    if isinstance(target, list | tuple) and target and isinstance(target[0], list | tuple):
        target = np.array(target, object)
    return list(target.T) if isinstance(target, np.ndarray) and target.ndim == 2 else [target]


def _read_targets(
    source: Source, data: Any, given: Any, name: Any, kept: Mask | None
) -> tuple[Target, ...]:
    parts = named_columns({"target": name}) if name is not None else _target_parts(given)
    if not 0 < len(parts) <= MAX_CLASSES:
        raise DataError(f"There are {len(parts):,} targets; 1 to {MAX_CLASSES:,} are needed.")
    targets = []
    for number, part in enumerate(parts):
        label = f"target's column {number}" if len(parts) > 1 and name is None else "target"
        role = read_column(source, data, label, part, kept)
        declared = source.types[part] if isinstance(part, str) else type_of(role.column)
        targets.append(as_target(role, declared))
    return tuple(targets)


def read_offsets(source: Source, data: Any, given: Any, kept: Mask | None = None) -> Floats:
    """`given` is a name, an array, or one number for all rows."""
    if isinstance(given, Real):
        count = source.row_count if kept is None else int(kept.sum())
        return as_offsets(
            RoleColumn("The offset", np.full(count, float(given)), Origin(source.share, kept))
        )
    return as_offsets(read_column(source, data, "offset", given, kept))


def _refuse_divided_queries(queries: Array, share: Share) -> None:
    held = [np.unique(queries[run.start : run.stop]) for run in share.runs]
    holders = share.team.counts(np.concatenate([queries[:0], *held]))
    if holders.max() > 1:
        row, _ = share.team.span(share.numbers()[holders[queries] > 1])
        raise DataError(
            f"The query of row {row} has rows in several partitions. "
            "Bring each query's rows together first, as shuffle(on=) does."
        )


def read_roles(source: Source, data: Any, given: Mapping[str, Any]) -> Roles:
    """`given` has a name, an array or None for each role. `data` is what `source` was made from."""
    names = role_names(source, given)
    share, team = source.share, source.share.team
    if not 0 < share.total <= _core.MAX_ROWS:
        raise DataError(f"The table has {share.total:,} rows; 1 to {_core.MAX_ROWS:,} are needed.")

    def read(role: str, kept: Mask | None, convert: Callable[[RoleColumn], Array]) -> Array | None:
        own = given.get(role)
        return None if own is None else convert(read_column(source, data, role, own, kept))

    kept = None
    if (weights := read("weight", None, as_weights)) is not None:
        kept = None if team.all(weights > 0) else weights > 0
        share = share if kept is None else share.take(np.flatnonzero(kept))
        weights = scale_to_mean_one(keep_rows(weights, kept), team)
    offset, queries = given.get("offset"), read("query", kept, as_ids)
    if queries is not None and not team.is_alone:
        _refuse_divided_queries(queries, share)
    return Roles(
        names,
        kept,
        _read_targets(source, data, given["target"], names.get("target"), kept),
        weights,
        None if offset is None else read_offsets(source, data, offset, kept),
        queries,
        read("group", kept, as_ids),
        read("time", kept, as_times),
        share,
    )
