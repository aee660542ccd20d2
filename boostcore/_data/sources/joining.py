"""One column from pieces that may differ in type, as files and partitions do."""

from collections.abc import Callable, Mapping, Sequence
from typing import TypeVar

import pyarrow as pa

from boostcore._data.columns import is_all_missing, value_type
from boostcore._wording import first_line
from boostcore.errors import DataError

Holder = TypeVar("Holder")

INTEGER_DIGITS = 20


def _roomier(common: pa.DataType, types: list[pa.DataType]) -> pa.DataType:
    """Beside decimals, Arrow chooses types that are too narrow."""
    if pa.types.is_floating(common) and any(map(pa.types.is_decimal, types)):
        return pa.float64()
    if pa.types.is_decimal(common) and any(map(pa.types.is_integer, types)):
        digits = max(common.precision, INTEGER_DIGITS + common.scale)
        return (pa.decimal128 if digits <= 38 else pa.decimal256)(min(digits, 76), common.scale)
    return common


def _common_type(types: set[pa.DataType]) -> pa.DataType | None:
    types = types - {pa.null()}
    if len(types) <= 1:
        return next(iter(types), pa.null())
    plain = [pa.large_string() if t == pa.string_view() else t for t in map(value_type, types)]
    # Instants in different zones are still on one line.
    plain = [pa.timestamp(t.unit) if pa.types.is_timestamp(t) else t for t in plain]
    try:
        schemas = [pa.schema([("column", data_type)]) for data_type in sorted(plain, key=str)]
        common = pa.unify_schemas(schemas, promote_options="permissive").types[0]
    except (pa.ArrowInvalid, pa.ArrowTypeError):
        return None
    common = _roomier(common, plain)
    if not all(map(pa.types.is_dictionary, types)):
        return common
    return pa.dictionary(pa.int32(), common, all(data_type.ordered for data_type in types))


def agreed_type(
    types: Mapping[Holder, pa.DataType],
    has_values: Callable[[Holder], bool],
    describe: Callable[[Holder], str],
) -> pa.DataType | str:
    """The type that holds every piece, or else what is wrong."""
    if (common := _common_type(set(types.values()))) is None:
        types = {holder: own for holder, own in types.items() if has_values(holder)}
        common = _common_type(set(types.values()))
    if common is not None:
        return common
    examples = {str(own): describe(holder) for holder, own in types.items()}
    return "is " + " and ".join(f"{own} in {where}" for own, where in examples.items())


def as_type(piece: pa.ChunkedArray, data_type: pa.DataType, name: str) -> pa.ChunkedArray:
    if piece.type == data_type:
        return piece
    if is_all_missing(piece):
        return pa.chunked_array([pa.nulls(len(piece), data_type)])
    if pa.types.is_dictionary(piece.type) and piece.type.value_type == pa.string_view():
        # Arrow cannot decode these directly.
        piece = piece.cast(pa.dictionary(piece.type.index_type, pa.large_string()))
    try:
        # Rounding to a float is fine, but integers and timestamps would wrap around.
        return piece.cast(data_type, safe=not pa.types.is_floating(value_type(data_type)))
    except pa.ArrowInvalid as error:
        raise DataError(
            f"Column {name!r} is {piece.type} in one file or partition, and a value does not fit "
            f"the {data_type} that the others need: {first_line(error)}. Give it one type in all."
        ) from error


def chained(pieces: Sequence[pa.ChunkedArray], data_type: pa.DataType) -> pa.ChunkedArray:
    return pa.chunked_array([chunk for piece in pieces for chunk in piece.chunks], data_type)
