"""One role's column: finding it, checking it, and reading it as that role needs."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import pyarrow as pa

from boostcore._data import levels, misread, times
from boostcore._data.buffers import to_arrow, to_numpy
from boostcore._data.columns import Column, as_codes, as_numpy, as_objects, keep_rows, kind_of
from boostcore._data.sources import Source
from boostcore._data.sources.base import is_instance
from boostcore._data.sources.conversion import CONVERSION_ERRORS, to_column, type_of
from boostcore._data.target import LARGEST_TARGET, Origin, Target
from boostcore._data.team import ALONE, Team
from boostcore._types import Array, Floats, Mask
from boostcore._wording import first_line
from boostcore.errors import DataError, ParameterError


def _given_column(role: str, given: Any, source: Source, data: Any) -> Column:
    if not source.has_known_order:
        raise ParameterError(
            f"With a folder or glob, {role}= must name a column, since an array could not be "
            "lined up with the rows."
        )
    has_index = any(is_instance(given, "pandas", name) for name in ("Series", "DataFrame"))
    if (
        has_index
        and is_instance(data, "pandas", "DataFrame")
        and not given.index.equals(data.index)
    ):
        raise DataError(
            f"The {role} has a different index from the frame, so its rows may not line up. "
            "Reindex it, or pass its .to_numpy() to go by position."
        )
    shape = getattr(given, "shape", None)
    if shape is None:
        shape = (len(given),) if hasattr(given, "__len__") else ()
    if shape == (source.row_count, 1):
        given = np.asanyarray(given).reshape(-1)
    elif shape != (source.row_count,):
        found = f"shape {shape}" if shape else repr(given)
        raise DataError(
            f"{role}= needs a column name or one value for each of the {source.row_count:,} rows, "
            f"but got {found}."
        )
    try:
        return to_column(given)
    except CONVERSION_ERRORS as error:
        raise DataError(f"The {role} holds mixed or unknown types: {first_line(error)}") from error


@dataclass(frozen=True)
class RoleColumn:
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
        levels.refuse_inexact(self.column, self.subject)
        codes = as_codes(self.column)
        found, _ = levels.count_levels(codes, team)
        bins = to_arrow(levels.code_bins(codes.dictionary, found)).take(codes.indices)
        numbers = to_numpy(bins, 0) - 1
        self.refuse(numbers < 0, "missing (null or NaN)")
        return found, numbers


def as_weights(role: RoleColumn) -> Floats:
    role.require_kind("number")
    weights = role.numbers().astype(np.float64)
    role.refuse(weights < 0, "negative")
    if not role.team.any(weights > 0):
        raise DataError(f"{role.subject} is zero in every row, so no row counts.")
    return weights


def as_target(role: RoleColumn, declared_type: pa.DataType) -> Target:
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


def as_times(role: RoleColumn) -> Array:
    if role.require_kind("number", "datetime", "duration", "text") != "text":
        return role.numbers().copy()
    found, numbers = role.numbered_levels(ALONE)
    try:
        return as_numpy(times.parse_instants(found))[numbers]
    except pa.ArrowInvalid as error:
        raise DataError(
            f"{role.subject} needs dates or ISO 8601 text: {first_line(error)}"
        ) from error


def as_offsets(role: RoleColumn) -> Floats:
    role.require_kind("number")
    offsets = role.numbers().astype(np.float64)
    role.refuse(np.abs(offsets) > LARGEST_TARGET, f"beyond ±{LARGEST_TARGET:g}")
    return offsets


def as_ids(role: RoleColumn) -> Array:
    role.require_kind("number", "text", "datetime")
    return role.numbered_levels(role.team)[1]


def require_columns(source: Source, role: str, names: list[str]) -> None:
    source.require(names, f"which is the {role}")
    for name in names:
        if kind_of(source.types[name]) is None:
            raise DataError(f"The {role} column {name!r} {source.describe_type(name)}.")


def read_column(source: Source, data: Any, role: str, given: Any, kept: Mask | None) -> RoleColumn:
    if isinstance(given, str):
        require_columns(source, role, [given])
        subject, column = f"The {role} {given!r}", source.read([given])[0]
    else:
        subject, column = f"The {role}", _given_column(role, given, source, data)
    # Arrow cannot filter every type, and one of no kind is about to be refused.
    column = keep_rows(column, kept) if kind_of(type_of(column)) else column
    return RoleColumn(subject, column, Origin(source.share, kept))
