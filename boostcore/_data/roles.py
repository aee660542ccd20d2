"""The columns that are not features: target, weight, offset, query, group and time."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from numbers import Real
from typing import Any

import numpy as np
import pyarrow as pa

from boostcore import _core
from boostcore._data import levels, misread, times
from boostcore._data.buffers import to_arrow, to_numpy
from boostcore._data.columns import Column, as_codes, as_numpy, as_objects, keep_rows, kind_of
from boostcore._data.share import Share
from boostcore._data.sources import Source
from boostcore._data.sources.base import is_instance
from boostcore._data.sources.memory import CONVERSION_ERRORS, to_column, type_of
from boostcore._data.target import LARGEST_TARGET, MAX_CLASSES, Origin, Target
from boostcore._data.team import ALONE, Team
from boostcore._data.truth import Truth
from boostcore._types import Array, Floats, Mask
from boostcore._wording import first_line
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
        return Roles(
            self.names,
            None,
            targets,
            weights,
            offsets,
            queries,
            groups,
            times,
            Share.whole(len(rows)),
        )


def scale_to_mean_one(weights: Floats, team: Team) -> Floats | None:
    """None if they are all equal."""
    smallest, largest = team.span(weights)
    if smallest == largest:
        return None
    shares: Floats = weights / largest
    return shares * (team.added(len(shares)) / team.sum(shares))


def _given_column(role: str, given: Any, source: Source, data: Any) -> Column:
    if not source.has_known_order:
        raise ParameterError(
            f"With a folder or glob, {role}= must name a column, since an array could not be "
            "lined up with the rows."
        )
    both_pandas = is_instance(data, "pandas", "DataFrame") and is_instance(
        given, "pandas", "Series"
    )
    if both_pandas and not given.index.equals(data.index):
        raise DataError(
            f"The {role} has a different index from the frame, so its rows may not line up. "
            "Reindex it, or pass its .to_numpy() to go by position."
        )
    shape = getattr(given, "shape", None) or (len(given) if hasattr(given, "__len__") else None,)
    if shape == (source.row_count, 1):
        given = np.asanyarray(given).reshape(-1)
    elif shape != (source.row_count,):
        found = repr(given) if shape == (None,) else f"shape {shape}"
        raise DataError(
            f"{role}= needs a column name or one value for each of the {source.row_count:,} rows, "
            f"but got {found}."
        )
    try:
        return to_column(given)
    except CONVERSION_ERRORS as error:
        raise DataError(f"The {role} holds mixed or unknown types: {first_line(error)}") from error


@dataclass(frozen=True)
class _Role:
    """One role's column, with what its errors need to say."""

    subject: str
    column: Column
    origin: Origin

    @property
    def team(self) -> Team:
        return self.origin.share.team

    def require_kind(self, *kinds: str) -> str:
        kind = kind_of(type_of(self.column))
        if kind not in (*kinds, "empty"):
            raise DataError(
                f"{self.subject} has type {type_of(self.column)}; it must be {' or '.join(kinds)}."
            )
        return str(kind)

    def refuse(self, bad: Mask, problem: str, remedy: str = "Fix or remove those rows.") -> None:
        self.origin.refuse(self.subject, bad, problem, remedy)

    def numbers(self) -> Array:
        values = as_numpy(self.column)
        if self.team.any(values.dtype.kind == "f" and not np.isfinite(values).all()):
            self.refuse(np.isnan(values), "missing (null or NaN)")
            self.refuse(np.isinf(values), "infinite")
        return values

    def numbered_levels(self, team: Team) -> tuple[pa.Array, Array]:
        codes = as_codes(self.column)
        found, _ = levels.count_levels(codes, team)
        bins = to_arrow(levels.code_bins(codes.dictionary, found)).take(codes.indices)
        numbers = to_numpy(bins, 0) - 1
        self.refuse(numbers < 0, "missing (null or NaN)")
        return found, numbers


def _read_weights(role: _Role) -> Floats:
    role.require_kind("number")
    weights = role.numbers().astype(np.float64)
    role.refuse(weights < 0, "negative")
    if not role.team.any(weights > 0):
        raise DataError(f"{role.subject} is zero in every row, so no row counts.")
    return weights


def _read_target(role: _Role, declared_type: pa.DataType) -> Target:
    kind = role.require_kind("number", "text")
    if kind == "text" or pa.types.is_dictionary(declared_type):
        found, numbers = role.numbered_levels(role.team)
        if not pa.types.is_dictionary(declared_type):
            misread.refuse_numbers_as_text(
                found, role.subject, "to a category type if they are classes"
            )
        labels = as_objects(found) if kind == "text" else to_numpy(found)
        if getattr(declared_type, "value_type", None) == pa.uint64():  # levels are signed
            labels, places = np.unique(labels.view(np.uint64), return_inverse=True)
            numbers = places[numbers]
        is_boolean = pa.types.is_boolean(getattr(declared_type, "value_type", declared_type))
        return Target(
            role.subject, role.origin, numbers, labels.astype(bool) if is_boolean else labels
        )
    values = role.numbers()
    # A copy, so that a Dataset does not change with the caller's array.
    return Target(
        role.subject,
        role.origin,
        values.astype(bool if declared_type == pa.bool_() else values.dtype),
    )


def _read_times(role: _Role) -> Array:
    if role.require_kind("number", "datetime", "duration", "text") != "text":
        return role.numbers().copy()
    found, numbers = role.numbered_levels(ALONE)
    try:
        return as_numpy(times.parse_instants(found))[numbers]
    except pa.ArrowInvalid as error:
        raise DataError(
            f"{role.subject} needs dates or ISO 8601 text: {first_line(error)}"
        ) from error


def _offsets(role: _Role) -> Floats:
    role.require_kind("number")
    offsets = role.numbers().astype(np.float64)
    role.refuse(np.abs(offsets) > LARGEST_TARGET, f"beyond ±{LARGEST_TARGET:g}")
    return offsets


def _numbered(role: _Role) -> Array:
    role.require_kind("number", "text", "datetime")
    return role.numbered_levels(role.team)[1]


def _are_names(target: Any, source: Source) -> bool:
    """A list of text is either the names of several targets, or one label for each row."""
    if not isinstance(target, list | tuple) or not all(isinstance(item, str) for item in target):
        return False
    if len(set(target)) == len(target) > 0 and all(name in source.types for name in target):
        return True
    return len(target) != source.row_count and any(name in source.types for name in target)


def _require_columns(source: Source, role: str, names: list[str]) -> None:
    source.require(names, f"which is the {role}")
    for name in names:
        if kind_of(source.types[name]) is None:
            raise DataError(f"The {role} column {name!r} {source.describe_type(name)}.")


def role_names(source: Source, given: Mapping[str, Any]) -> dict[str, Any]:
    if given["target"] is None:
        raise ParameterError("A target is needed: pass target= as a column name or an array.")
    names: dict[str, Any] = {role: name for role, name in given.items() if isinstance(name, str)}
    if _are_names(target := given["target"], source):
        if len(set(target)) < len(target):
            raise ParameterError("target= names a column twice.")
        names["target"] = target[0] if len(target) == 1 else list(target)
    for role, own in names.items():
        _require_columns(source, role, named_columns({role: own}))
    return names


def scoring_roles(given: Mapping[str, Any], trained_with: Mapping[str, Any]) -> dict[str, Any]:
    """The roles of rows that a model is judged on, which default to the training columns."""
    inherited = {role: trained_with.get(role) for role in ("target", "weight", "offset", "query")}
    return inherited | {role: given[role] for role in ROLES if given.get(role) is not None}


def named_columns(names: Mapping[str, Any]) -> list[str]:
    return [name for own in names.values() for name in ([own] if isinstance(own, str) else own)]


def _read(source: Source, data: Any, role: str, given: Any, kept: Mask | None) -> _Role:
    origin = Origin(source.share, kept)
    if not isinstance(given, str):
        return _Role(
            f"The {role}", keep_rows(_given_column(role, given, source, data), kept), origin
        )
    _require_columns(source, role, [given])
    return _Role(f"The {role} {given!r}", keep_rows(source.read([given])[0], kept), origin)


def _target_parts(target: Any) -> list[Any]:
    """The columns of a two-dimensional target, or else the target itself."""
    if is_instance(target, "pandas", "DataFrame"):
        return [column for _, column in target.items()]
    if isinstance(target, pa.Table) or is_instance(target, "polars", "DataFrame"):
        return list(pa.table(target).columns)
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
        role = _read(source, data, label, part, kept)
        declared = source.types[part] if isinstance(part, str) else type_of(role.column)
        targets.append(_read_target(role, declared))
    return tuple(targets)


def read_offsets(source: Source, data: Any, given: Any, kept: Mask | None = None) -> Floats:
    """`given` is a name, an array, or one number for all rows."""
    if isinstance(given, Real):
        count = source.row_count if kept is None else int(kept.sum())
        return _offsets(
            _Role("The offset", np.full(count, float(given)), Origin(source.share, kept))
        )
    return _offsets(_read(source, data, "offset", given, kept))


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

    def read(role: str, kept: Mask | None, convert: Callable[[_Role], Array]) -> Array | None:
        own = given.get(role)
        return None if own is None else convert(_read(source, data, role, own, kept))

    kept = None
    if (weights := read("weight", None, _read_weights)) is not None:
        kept = None if team.all(weights > 0) else weights > 0
        share = share if kept is None else share.take(np.flatnonzero(kept))
        weights = scale_to_mean_one(keep_rows(weights, kept), team)
    offset, queries = given.get("offset"), read("query", kept, _numbered)
    if queries is not None and not team.is_alone:
        _refuse_divided_queries(queries, share)
    return Roles(
        names,
        kept,
        _read_targets(source, data, given["target"], names.get("target"), kept),
        weights,
        None if offset is None else read_offsets(source, data, offset, kept),
        queries,
        read("group", kept, _numbered),
        read("time", kept, _read_times),
        share,
    )
