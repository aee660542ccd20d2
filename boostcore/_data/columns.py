"""One column of a table, as NumPy or Arrow holds it, turned into numbers or into codes."""

from typing import Any, Literal

import numpy as np
import pyarrow as pa

from boostcore import _core
from boostcore._data import compute as pc
from boostcore._data import times
from boostcore._data.buffers import stored_numbers, to_arrow, to_numpy
from boostcore._types import Array, Mask

# A 1-D NumPy array of numbers, a pyarrow Array or a pyarrow ChunkedArray.
Column = Any

Kind = Literal["number", "text", "datetime", "duration", "time of day", "empty"]

# A type's id ignores its unit, zone and precision, so one of each family stands for all.
_FAMILIES: dict[Kind, list[pa.DataType]] = {
    "number": [
        *map(pa.from_numpy_dtype, _core.READABLE_TYPES),
        pa.float16(),
        pa.bool_(),
        *(getattr(pa, f"decimal{bits}", pa.decimal128)(1) for bits in (32, 64, 128, 256)),
    ],
    "text": [pa.string(), pa.large_string(), pa.string_view()],
    "datetime": [pa.timestamp("s"), pa.date32(), pa.date64()],
    "duration": [pa.duration("s")],
    "time of day": [pa.time32("s"), pa.time64("us")],
    "empty": [pa.null()],
}
_KINDS = {data_type.id: kind for kind, family in _FAMILIES.items() for data_type in family}


def value_type(data_type: pa.DataType) -> pa.DataType:
    return data_type.value_type if isinstance(data_type, pa.DictionaryType) else data_type


def kind_of(data_type: pa.DataType) -> Kind | None:
    """What a type's values mean; None if they cannot be features."""
    return _KINDS.get(value_type(data_type).id)


def is_all_missing(column: Column) -> bool:
    if isinstance(column, np.ndarray):
        return not len(column) or (column.dtype.kind == "f" and bool(np.isnan(column).all()))
    if pa.types.is_dictionary(column.type) and kind_of(column.type):
        codes = as_codes(column)
        return codes.dictionary.take(codes.indices).null_count == len(codes)  # type: ignore[no-any-return]
    if pa.types.is_floating(column.type):
        return is_all_missing(as_numpy(column))
    return bool(column.null_count == len(column))


def keep_rows(column: Column, kept: Mask | None) -> Column:
    if kept is None:
        return column
    if isinstance(column, np.ndarray):
        return column[kept]
    return _filterable(column).filter(to_arrow(kept))


def _filterable(column: Column) -> Column:
    """Arrow has few kernels for string views."""
    return as_codes(column) if pa.types.is_string_view(value_type(column.type)) else column


def contiguous(column: Column) -> pa.Array:
    if not isinstance(column, pa.ChunkedArray):
        return column
    if column.num_chunks == 1:
        return column.chunk(0)
    return pa.concat_arrays(column.chunks) if column.num_chunks else pa.nulls(0, column.type)


def is_ready(column: Column) -> bool:
    """Whether `as_numbers` and `as_codes` are likely to find nothing to convert."""
    if isinstance(column, np.ndarray):
        return True
    is_one_piece = getattr(column, "num_chunks", 1) == 1
    return is_one_piece and (
        kind_of(column.type) == "number" or pa.types.is_dictionary(column.type)
    )


def as_numbers(column: Column) -> Column:
    """One array of a type that the core reads. Times become seconds."""
    if isinstance(column, np.ndarray):
        if column.dtype in _core.READABLE_TYPES:
            return column
        return column.view(np.uint8) if column.dtype == bool else column.astype(np.float64)
    if pa.types.is_dictionary(column.type):
        codes = as_codes(column)
        numbers = codes.dictionary.take(codes.indices)
        is_unsigned = column.type.value_type == pa.uint64()  # levels are signed
        return numbers.view(pa.uint64()) if is_unsigned else numbers
    column = contiguous(column)
    if pa.types.is_integer(column.type) or column.type in (pa.float32(), pa.float64()):
        return column
    if pa.types.is_temporal(column.type):
        return times.to_seconds(column)
    return column.cast(pa.uint8() if pa.types.is_boolean(column.type) else pa.float64())


def as_numpy(column: Column) -> Array:
    """The numbers, with NaN for nulls."""
    numbers = as_numbers(column)
    return numbers if isinstance(numbers, np.ndarray) else to_numpy(numbers)


def as_objects(text: pa.Array) -> Array:
    """Python strings, with None for nulls."""
    return np.array(text.cast(value_type(text.type)).to_pylist(), object)


def _as_levels(values: pa.Array) -> pa.Array:
    if kind_of(values.type) == "text":
        return values.cast(pa.large_string())
    numbers = as_numbers(values)
    if pa.types.is_integer(numbers.type):
        return numbers.cast(pa.int64(), safe=False)
    reals = to_numpy(numbers).astype(np.float64) + 0.0  # adding zero turns -0.0 into 0.0
    return to_arrow(reals, ~np.isnan(reals))


def as_codes(column: Column) -> pa.DictionaryArray:
    """One dictionary array over large strings, int64 or float64.

    Its dictionary may hold nulls, repeats and values that no row has.
    """
    if isinstance(column, np.ndarray):
        column = to_arrow(as_numbers(column))
    if not pa.types.is_dictionary(column.type):
        column = pc.dictionary_encode(
            column if kind_of(column.type) == "text" else as_numbers(column)
        )
    if getattr(column, "num_chunks", 1) > 1:
        indices, entries = _join_dictionaries(column.chunks)
    else:
        column = contiguous(column)
        indices, entries = column.indices, _as_levels(column.dictionary)
    return pa.DictionaryArray.from_arrays(indices, entries, safe=False)


def _join_dictionaries(chunks: list[pa.DictionaryArray]) -> tuple[pa.Array, pa.Array]:
    dictionaries: list[pa.Array] = []
    indices, offset = [], 0
    for chunk in chunks:
        if not dictionaries or not _is_same_dictionary(chunk.dictionary, dictionaries[-1]):
            offset += len(dictionaries[-1]) if dictionaries else 0
            dictionaries.append(chunk.dictionary)
        numbers = chunk.indices.cast(pa.int32())
        shift = to_arrow(np.array([offset], np.int32))[0]
        indices.append(pc.add(numbers, shift) if offset else numbers)
    return pa.concat_arrays(indices), pa.concat_arrays(list(map(_as_levels, dictionaries)))


def _is_same_dictionary(first: pa.Array, second: pa.Array) -> bool:
    def location(array: pa.Array) -> list[int]:
        return [array.offset, len(array), *(part.address for part in array.buffers() if part)]

    return location(first) == location(second) or bool(first.equals(second))


def view(numbers: Column, code_bins: Array | None = None) -> _core.Values:
    """Hands the core an array from `as_numbers`, or a dictionary's indices, without a copy."""
    if isinstance(numbers, np.ndarray):
        return _core.Values(numbers, None, 0, code_bins)
    bitmap = np.frombuffer(numbers.buffers()[0], np.uint8) if numbers.null_count else None
    return _core.Values(stored_numbers(numbers), bitmap, numbers.offset, code_bins)
