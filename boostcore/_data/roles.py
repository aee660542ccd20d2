"""The columns that are not features: target, weight, group and time."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np
import pyarrow as pa

from boostcore import _core
from boostcore._data import levels, misread, times
from boostcore._data.buffers import to_arrow, to_numpy
from boostcore._data.columns import Column, as_codes, as_numpy, as_objects, keep_rows, kind_of
from boostcore._data.sources import Source
from boostcore._data.sources.base import is_instance
from boostcore._data.sources.memory import CONVERSION_ERRORS, to_column, type_of
from boostcore._data.target import Target
from boostcore._types import Array, Floats, Mask
from boostcore._wording import first_line
from boostcore.errors import DataError, ParameterError


@dataclass(frozen=True)
class Roles:
    """Their values, for the rows that count: those whose weight is not zero."""

    names: dict[str, str]  # of the roles that were given as columns
    kept: Mask | None  # which of the table's rows count; None for all
    target: Target
    weights: Floats | None  # with a mean of 1; None when all are equal
    groups: Array | None  # numbered in order of value
    times: Array | None


def scale_to_mean_one(weights: Floats) -> Floats | None:
    """None if they are all equal."""
    largest = weights.max()
    if weights.min() == largest:
        return None
    shares: Floats = weights / largest
    return shares * (len(shares) / _core.exact_sum(shares))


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
    kept: Mask | None

    def require_kind(self, *kinds: str) -> str:
        kind = kind_of(type_of(self.column))
        if kind not in (*kinds, "empty"):
            raise DataError(
                f"{self.subject} has type {type_of(self.column)}; it must be {' or '.join(kinds)}."
            )
        return str(kind)

    def refuse(self, bad: Mask, problem: str, remedy: str = "Fix or remove those rows.") -> None:
        if bad.any():
            rows = np.flatnonzero(bad) if self.kept is None else np.flatnonzero(self.kept)[bad]
            others = f" and {len(rows) - 1:,} more" if len(rows) > 1 else ""
            raise DataError(f"{self.subject} is {problem} in row {rows[0]}{others}. {remedy}")

    def numbers(self) -> Array:
        values = as_numpy(self.column)
        if values.dtype.kind == "f" and not np.isfinite(values).all():
            self.refuse(np.isnan(values), "missing (null or NaN)")
            self.refuse(np.isinf(values), "infinite")
        return values

    def numbered_levels(self) -> tuple[pa.Array, Array]:
        codes = as_codes(self.column)
        found, _ = levels.count_levels(codes)
        bins = to_arrow(levels.code_bins(codes.dictionary, found)).take(codes.indices)
        numbers = to_numpy(bins, 0) - 1
        self.refuse(numbers < 0, "missing (null or NaN)")
        return found, numbers


def _read_weights(role: _Role) -> Floats:
    role.require_kind("number")
    weights = role.numbers().astype(np.float64)
    role.refuse(weights < 0, "negative")
    if not weights.any():
        raise DataError(f"{role.subject} is zero in every row, so no row counts.")
    return weights


def _read_target(role: _Role, declared_type: pa.DataType) -> Target:
    kind = role.require_kind("number", "text")
    if kind == "text" or pa.types.is_dictionary(declared_type):
        found, numbers = role.numbered_levels()
        if not pa.types.is_dictionary(declared_type):
            misread.refuse_numbers_as_text(
                found, role.subject, "to a category type if they are classes"
            )
        labels = as_objects(found) if kind == "text" else to_numpy(found)
        is_boolean = pa.types.is_boolean(getattr(declared_type, "value_type", declared_type))
        return Target(role.subject, numbers, labels.astype(bool) if is_boolean else labels)
    values = role.numbers()
    # A copy, so that a Dataset does not change with the caller's array.
    return Target(
        role.subject, values.astype(bool if declared_type == pa.bool_() else values.dtype)
    )


def _read_times(role: _Role) -> Array:
    if role.require_kind("number", "datetime", "duration", "text") != "text":
        return role.numbers().copy()
    found, numbers = role.numbered_levels()
    try:
        return as_numpy(times.parse_instants(found))[numbers]
    except pa.ArrowInvalid as error:
        raise DataError(
            f"{role.subject} needs dates or ISO 8601 text: {first_line(error)}"
        ) from error


def role_names(source: Source, given: Mapping[str, Any]) -> dict[str, str]:
    if given["target"] is None:
        raise ParameterError("A target is needed: pass target= as a column name or an array.")
    names = {role: name for role, name in given.items() if isinstance(name, str)}
    for role, name in names.items():
        source.require([name], f"which is the {role}")
        if kind_of(source.types[name]) is None:
            raise DataError(f"The {role} column {name!r} {source.describe_type(name)}.")
    return names


def read_roles(source: Source, data: Any, given: Mapping[str, Any]) -> Roles:
    """`given` has a name, an array or None for each role. `data` is what `source` was made from."""
    names = role_names(source, given)
    if not 0 < source.row_count <= _core.MAX_ROWS:
        raise DataError(
            f"The table has {source.row_count:,} rows; 1 to {_core.MAX_ROWS:,} are needed."
        )

    def read(role: str, kept: Mask | None) -> _Role | None:
        if role in names:
            column = source.read([names[role]])[0]
            return _Role(f"The {role} {names[role]!r}", keep_rows(column, kept), kept)
        if given.get(role) is None:
            return None
        return _Role(
            f"The {role}", keep_rows(_given_column(role, given[role], source, data), kept), kept
        )

    kept = weights = None
    if weight := read("weight", None):
        raw = _read_weights(weight)
        kept = None if raw.all() else raw > 0
        weights = scale_to_mean_one(keep_rows(raw, kept))
    target, group, time = (read(role, kept) for role in ("target", "group", "time"))
    assert target
    if group:
        group.require_kind("number", "text", "datetime")
    return Roles(
        names,
        kept,
        _read_target(
            target, source.types[names["target"]] if "target" in names else type_of(target.column)
        ),
        weights,
        group.numbered_levels()[1] if group else None,
        _read_times(time) if time else None,
    )
