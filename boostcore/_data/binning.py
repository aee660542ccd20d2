"""Reads a table's features a few whole columns at a time, and keeps only their bins."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

import pyarrow as pa

from boostcore import _core
from boostcore._data import bins as binning
from boostcore._data import levels
from boostcore._data.bins import Bins
from boostcore._data.columns import Column, is_all_missing, keep_rows
from boostcore._data.roles import Roles
from boostcore._data.schema import Feature, Schema
from boostcore._data.sources import Source
from boostcore._progress import Verbosity, progress_bar
from boostcore._types import Mask
from boostcore.errors import DataError

MOST_COLUMNS_AT_ONCE = 32
MOST_CELLS_AT_ONCE = 1 << 24


@dataclass(frozen=True, eq=False)
class Binning:
    """How features become bins. A validation table must use its training table's."""

    schema: Schema
    bins: list[Bins]
    max_bin: int


def conformed(
    source: Source, features: Sequence[Feature], names: Sequence[str], columns: Sequence[Column]
) -> list[Column]:
    """The columns, checked against the kinds that the features had in training."""
    return [
        pa.nulls(len(column), pa.float64())
        if feature.kind == "empty"
        else column
        if feature.accepts(source.types[name])
        else feature.conform(column, source, name)
        for feature, name, column in zip(features, names, columns, strict=True)
    ]


def _prepared_groups(
    source: Source, schema: Schema, kept: Mask | None, pool: _core.Pool, verbose: Verbosity
) -> Iterator[tuple[slice, list[Column]]]:
    names = schema.locate(source)
    # Two columns at least, so that reading has work for two threads.
    size = max(2, min(MOST_COLUMNS_AT_ONCE, MOST_CELLS_AT_ONCE // source.row_count))
    with progress_bar(verbose, "Reading", len(names), " columns") as bar:
        for start in range(0, len(names), size):
            group = slice(start, start + size)
            features = schema.features[group]
            columns = conformed(source, features, names[group], source.read(names[group]))
            columns = [keep_rows(column, kept) for column in columns]
            columns = binning.prepare(columns, [feature.categorical for feature in features], pool)
            yield group, columns
            columns.clear()  # before the next group is read, not after
            bar.update(len(features))


def _find_levels(feature: Feature, codes: pa.DictionaryArray, is_declared: bool) -> Bins:
    found, rows = levels.count_levels(codes)
    if feature.kind == "text" and not is_declared:
        remedy = f"pass categorical=[{feature.name!r}] if they are labels"
        levels.refuse_numbers_as_text(found, f"Column {feature.name!r}", remedy)
    return levels.frequent_levels(found, rows)


def _find_bins(
    features: Sequence[Feature],
    columns: list[Column],
    declared: set[str],
    max_bin: int,
    pool: _core.Pool,
) -> list[Bins]:
    numeric = [
        column for feature, column in zip(features, columns, strict=True) if not feature.categorical
    ]
    edges = iter(binning.find_edges(numeric, len(columns[0]), max_bin, pool))
    return [
        _find_levels(feature, column, feature.name in declared)
        if feature.categorical
        else next(edges)
        for feature, column in zip(features, columns, strict=True)
    ]


def refuse_copy_of_target(name: str) -> DataError:
    return DataError(
        f"Column {name!r} equals the target in every row, so a model would learn nothing else. "
        f"Leave it out with ignore=[{name!r}]."
    )


def bin_for_training(
    source: Source,
    schema: Schema,
    roles: Roles,
    categorical: Sequence[str],
    max_bin: int,
    pool: _core.Pool,
    verbose: Verbosity,
) -> tuple[Binning, _core.Matrix]:
    declared = {
        *categorical,
        *(name for name, t in source.types.items() if pa.types.is_dictionary(t)),
    }
    matrix = _core.Matrix(len(roles.target.values), len(schema.features))
    features: list[Feature] = []
    bins: list[Bins] = []
    for group, columns in _prepared_groups(source, schema, roles.kept, pool, verbose):
        found = _find_bins(schema.features[group], columns, declared, max_bin, pool)
        matrix.append(binning.make_binner(found), binning.views(columns, found), pool)
        for index, feature in enumerate(schema.features[group]):
            if roles.target.is_copied_by(columns[index]):
                raise refuse_copy_of_target(feature.name)
            # With no values there is no type to hold a later table to.
            is_empty = not len(found[index]) and is_all_missing(columns[index])
            features.append(replace(feature, kind="empty") if is_empty else feature)
        bins += found
    return Binning(replace(schema, features=tuple(features)), bins, max_bin), matrix


def bin_like(
    source: Source, reference: Binning, roles: Roles, pool: _core.Pool, verbose: Verbosity
) -> _core.Matrix:
    matrix = _core.Matrix(len(roles.target.values), len(reference.bins))
    for group, columns in _prepared_groups(source, reference.schema, roles.kept, pool, verbose):
        bins = reference.bins[group]
        matrix.append(binning.make_binner(bins), binning.views(columns, bins), pool)
    return matrix
