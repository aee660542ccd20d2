"""The interface that all inputs share."""

import sys
from abc import ABC, abstractmethod
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence

import pyarrow as pa

from boostcore._data.columns import Column
from boostcore._wording import did_you_mean, some
from boostcore.errors import DataError

# Streaming reads about this many cells at a time.
BATCH_CELLS = 1 << 22


class Source(ABC):
    """A table that can be read by whole columns, or streamed in batches of rows."""

    types: dict[str, pa.DataType]
    named = True  # false where the names only stand for positions
    has_known_order = True  # false where the caller cannot line an array up with the rows

    @property
    @abstractmethod
    def row_count(self) -> int: ...

    @abstractmethod
    def read(self, names: Sequence[str]) -> list[Column]: ...

    @abstractmethod
    def batches(self, names: Sequence[str]) -> Iterator[tuple[int, list[Column]]]:
        """Each batch's row count and columns."""

    def describe_type(self, name: str) -> str:
        return f"has type {self.types[name]}"

    def require(self, names: Iterable[str], purpose: str) -> None:
        absent = [name for name in names if name not in self.types]
        if absent:
            hint = did_you_mean(absent[0], self.types) or f" It has {some(self.types, 8)}."
            raise DataError(f"The table has no column {some(absent)}, {purpose}.{hint}")


def is_instance(value: object, module: str, name: str) -> bool:
    """isinstance for an optional library, without importing it."""
    return isinstance(value, getattr(sys.modules.get(module), name, ()))


def batch_rows(column_count: int) -> int:
    return max(1024, BATCH_CELLS // max(column_count, 16))


def position_names(count: int) -> list[str]:
    return [f"f{position}" for position in range(count)]


def refuse_duplicates(names: Iterable[str]) -> None:
    repeated = [name for name, count in Counter(names).items() if count > 1]
    if repeated:
        raise DataError(f"More than one column is named {some(repeated)}. Rename or drop them.")


def column_types(schema: pa.Schema) -> dict[str, pa.DataType]:
    """The types by name, without any index that pandas stored."""
    refuse_duplicates(schema.names)
    index = (schema.pandas_metadata or {}).get("index_columns", [])
    return {field.name: field.type for field in schema if field.name not in index}
