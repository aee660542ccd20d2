"""The interface that all inputs share."""

import functools
import re
import sys
from abc import ABC, abstractmethod
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping, Sequence

import pyarrow as pa

from boostcore._data.columns import Column
from boostcore._data.share import Share
from boostcore._progress import Verbosity, progress_bar
from boostcore._wording import did_you_mean, some
from boostcore.errors import DataError

# A row count, and the columns that were asked for.
Batch = tuple[int, list[Column]]

# Streaming reads about this many cells at a time.
BATCH_CELLS = 1 << 22
MAX_COLUMNS = 1 << 24

# Other tools copy this column and drop the metadata that marks it as an index.
is_index = re.compile(r"__index_level_\d+__").fullmatch


class Source(ABC):
    """A table that can be read by whole columns, or streamed in batches of rows."""

    types: dict[str, pa.DataType]
    problems: Mapping[str, str] = {}  # of columns that have no one type; they matter only if used
    named = True  # false where the names only stand for positions
    has_known_order = True  # false where the caller cannot line an array up with the rows
    is_in_memory = False
    is_csv = False  # then types were inferred, and text is trimmed and composed
    verbose: Verbosity = False

    @property
    @abstractmethod
    def row_count(self) -> int: ...

    @functools.cached_property
    def share(self) -> Share:
        """Where its rows lie among those of other processes."""
        return Share.whole(self.row_count)

    @abstractmethod
    def read(self, names: Sequence[str]) -> list[Column]: ...

    @abstractmethod
    def batches(self, names: Sequence[str]) -> Iterator[Batch]: ...

    @property
    def expected_rows(self) -> int | None:
        """The row count, where finding it out costs little."""
        return None

    def stream(self, names: Sequence[str]) -> Iterator[Batch]:
        """`batches`, with progress shown."""
        if self.is_in_memory:
            yield from self.batches(names)
            return
        with progress_bar(self.verbose, "Reading", self.expected_rows, " rows") as progress:
            for rows, columns in self.batches(names):
                yield rows, columns
                progress.update(rows)

    def parts(self, names: Sequence[str]) -> Iterator["Source"]:
        """The rows in turn, as tables in memory in which only these columns can be read."""
        for rows, columns in self.stream(names):
            yield Part(self, rows, dict(zip(names, columns, strict=True)))

    def describe_type(self, name: str) -> str:
        return self.problems.get(name) or f"has type {self.types[name]}"

    def require_readable(self, names: Iterable[str]) -> None:
        """Refuses columns that stand in for values which no one Arrow type can hold."""
        for name in names:
            if name in self.problems:
                raise DataError(f"Column {name!r} {self.problems[name]}, so it cannot be kept.")

    def require(self, names: Iterable[str], purpose: str) -> None:
        absent = [name for name in names if name not in self.types]
        if absent:
            alike = [name for name in self.types if name.casefold() == absent[0].casefold()]
            hint = f" Letter case matters: it has {alike[0]!r}." if alike else ""
            hint = (
                hint
                or did_you_mean(absent[0], self.types)
                or f" It has {some(self.types, 8) or 'none'}."
            )
            if self.is_csv and len(self.types) == 1:
                hint += " A CSV file's first line must name the columns."
            raise DataError(f"The table has no column {some(absent)}, {purpose}.{hint}")


class Part(Source):
    """One batch of another source."""

    is_in_memory = True

    def __init__(self, whole: Source, row_count: int, columns: dict[str, Column]) -> None:
        self.types, self.named, self.is_csv = whole.types, whole.named, whole.is_csv
        self.problems, self._row_count, self._columns = whole.problems, row_count, columns

    @property
    def row_count(self) -> int:
        return self._row_count

    def read(self, names: Sequence[str]) -> list[Column]:
        return [self._columns[name] for name in names]

    def batches(self, names: Sequence[str]) -> Iterator[Batch]:
        yield self._row_count, self.read(names)


def is_instance(value: object, module: str, name: str) -> bool:
    """isinstance for an optional library, without importing it."""
    return isinstance(value, getattr(sys.modules.get(module), name, ()))


def is_sparse(value: object) -> bool:
    return any(is_instance(value, "scipy.sparse", name) for name in ("sparray", "spmatrix"))


def is_dask(value: object) -> bool:
    return hasattr(type(value), "__dask_graph__")


def batch_rows(column_count: int) -> int:
    return max(1024, BATCH_CELLS // max(column_count, 16))


def refuse_too_wide(column_count: int) -> None:
    if column_count > MAX_COLUMNS:
        raise DataError(
            f"The table has {column_count:,} columns, over the limit of {MAX_COLUMNS:,}. "
            "Rows go along the first axis."
        )


def position_names(count: int) -> list[str]:
    refuse_too_wide(count)
    return [f"f{position}" for position in range(count)]


def refuse_duplicates(names: Iterable[str], where: str = "") -> None:
    repeated = [name for name, count in Counter(names).items() if count > 1]
    if repeated:
        raise DataError(
            f"More than one column{where} is named {some(repeated)}. Rename or drop them."
        )


def column_types(schema: pa.Schema) -> dict[str, pa.DataType]:
    """The types by name, without any index that pandas stored."""
    refuse_duplicates(schema.names)
    index = (schema.pandas_metadata or {}).get("index_columns", [])
    return {
        name: data_type
        for name, data_type in zip(schema.names, schema.types, strict=True)
        if name not in index and not is_index(name)
    }
