"""Which columns are features, what each holds, and how a later table is matched to them."""

import functools
from collections.abc import Collection, Iterable
from dataclasses import dataclass
from typing import Any

import numpy as np
import pyarrow as pa

from boostcore._data import misread, times
from boostcore._data.columns import Column, Kind, as_codes, is_all_missing, kind_of
from boostcore._data.levels import count_levels
from boostcore._data.readings import Reading
from boostcore._data.sources import Source
from boostcore._data.sources.base import MAX_COLUMNS, position_names
from boostcore._wording import first_line, some
from boostcore.errors import DataError, ParameterError

KIND_NAMES = {
    "number": "numbers",
    "text": "text",
    "datetime": "dates or timestamps",
    "duration": "durations",
    "time of day": "times of day",
}


@dataclass(frozen=True)
class Feature:
    name: str
    kind: Kind
    categorical: bool
    reading: Reading = "plain"  # a predictor sets it on its own copy, from the table to fill

    def accepts(self, data_type: pa.DataType) -> bool:
        """Whether any column of this type will do, with no look at its values."""
        return self.kind in ("empty", kind_of(data_type))

    def conform(self, column: Column, source: Source, name: str) -> Column:
        """A column of another kind, as one of this feature's; or an error."""
        found = kind_of(source.types[name])
        if name not in source.problems and is_all_missing(column):
            return pa.nulls(len(column), pa.large_string() if self.kind == "text" else pa.float64())
        if (self.kind, found) == ("datetime", "text"):
            codes = as_codes(column)
            try:
                return times.parse_instants(codes.dictionary).take(codes.indices)
            except pa.ArrowInvalid as error:
                raise DataError(
                    f"Column {self.name!r} needs dates or ISO 8601 text: {first_line(error)}"
                ) from error
        now = f"holds {KIND_NAMES[found]}" if found else source.describe_type(name)
        if found == "text":
            now += f", such as {misread.odd_one_out(count_levels(as_codes(column))[0])!r}"
        raise DataError(
            f"Column {self.name!r} held {KIND_NAMES[self.kind]} in training, but now {now}. "
            "Pass it as it was in training."
        )


@dataclass(frozen=True)
class Schema:
    features: tuple[Feature, ...]
    array_width: int | None  # of the training data, if its columns had no names
    coded: tuple[str, ...] = ()  # imported categories whose only levels are their codes

    @functools.cached_property
    def _names(self) -> tuple[str, ...]:
        return tuple(feature.name for feature in self.features)

    @property
    def names(self) -> list[str]:
        return list(self._names)

    @functools.cached_property
    def text_names(self) -> frozenset[str]:
        return frozenset(feature.name for feature in self.features if feature.kind == "text")

    @functools.cached_property
    def takes_only_numbers(self) -> bool:
        return all(feature.kind in ("number", "empty") for feature in self.features)

    @property
    def array_positions(self) -> list[int]:
        """Each feature's column in the training array, which may have had more."""
        return [int(name.removeprefix("f")) for name in self.names]

    def locate(self, source: Source) -> list[str]:
        """The source's name for each feature."""
        if source.named:
            source.require(self.names, "which the model was fitted on")
            return self.names
        width = self.array_width or len(self.features)
        if len(source.types) != width:
            raise DataError(
                f"The array has {len(source.types)} columns, but the model needs {width}."
            )
        if self.array_width:
            return self.names
        names = position_names(width)
        for feature, name in zip(self.features, names, strict=True):
            has_levels = feature.categorical and feature.name not in self.coded
            if has_levels and kind_of(source.types[name]) == "number":
                raise DataError(
                    f"Column {feature.name!r} is a category, and numbers in a bare array could be "
                    "codes for any of its levels. Pass a table with named columns."
                )
        return names


def listed_names(source: Source, argument: str, listed: Any) -> list[str]:
    """An argument's columns, given by name or by position."""
    if listed is None:
        return []
    items = [listed] if isinstance(listed, str) or not isinstance(listed, Iterable) else listed
    names, known = [], list(source.types)
    for item in items:
        if isinstance(item, int | np.integer) and not isinstance(item, bool):
            # Frames may label their columns with numbers, which then are names.
            if source.named and str(item) in source.types:
                item = str(item)
            elif 0 <= item < len(known):
                item = known[item]
        if not isinstance(item, str):
            raise ParameterError(
                f"{argument}= takes column names, or positions below {len(known)}, not {item!r}."
            )
        names.append(item)
    source.require(names, f"which {argument}= names")
    if isinstance(listed, set | frozenset):  # whose order differs from one process to the next
        wanted = set(names)
        return [name for name in known if name in wanted]
    return list(dict.fromkeys(names))


def choose_schema(
    source: Source, roles: Collection[str], features: Any, ignore: Any, categorical: Collection[str]
) -> Schema:
    if features is not None and ignore is not None:
        raise ParameterError("Pass features= or ignore=, not both.")
    if features is None:
        left_out = {*roles, *listed_names(source, "ignore", ignore)}
        names = [name for name in source.types if name not in left_out]
    else:
        names = listed_names(source, "features", features)
    if not 0 < len(names) <= MAX_COLUMNS:
        raise DataError(
            f"There are {len(names):,} feature columns; 1 to {MAX_COLUMNS:,} are needed."
        )
    if unused := set(categorical) - set(names):
        raise ParameterError(f"categorical= names {some(sorted(unused))}, which is not a feature.")
    chosen = []
    for name in names:
        kind = kind_of(source.types[name])
        if kind is None:
            raise DataError(
                f"Column {name!r} {source.describe_type(name)}, so it cannot be a feature. "
                f"Convert it, or leave it out with ignore=[{name!r}]."
            )
        is_category = (
            kind == "text" or name in categorical or pa.types.is_dictionary(source.types[name])
        )
        chosen.append(Feature(name, kind, is_category))
    return Schema(tuple(chosen), None if source.named else len(source.types))
