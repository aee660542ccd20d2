"""One team member's partitions of a table, read as all members agree to read them."""

import operator
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa

from boostcore._data.columns import Column, is_all_missing
from boostcore._data.share import Share
from boostcore._data.sources.base import Batch, Source
from boostcore._data.sources.conversion import type_of
from boostcore._data.sources.joining import agreed_type, as_type, chained
from boostcore._data.sources.sparse import SparseSource
from boostcore._data.team import Team
from boostcore._types import Array
from boostcore.errors import DataError

# So many rows of a wide array stay in the cache while several of its columns are copied.
ROWS_AT_ONCE = 4096


@dataclass(frozen=True)
class Partitions:
    """This member's partitions, by their numbers in the table."""

    team: Team
    own: Mapping[int, Any]


class _Outline(NamedTuple):
    rows: int
    types: dict[str, pa.DataType]
    problems: Mapping[str, str]
    named: bool
    is_csv: bool
    is_sparse: bool


def _as_chunks(piece: Column) -> pa.ChunkedArray:
    if isinstance(piece, np.ndarray):
        piece = pa.array(piece.astype(piece.dtype.newbyteorder("="), copy=False))
    return piece if isinstance(piece, pa.ChunkedArray) else pa.chunked_array([piece])


def _concatenated(parts: Sequence[Sequence[Array]]) -> list[Array]:
    """Each column of the parts in one piece, with one pass over their rows."""
    joined = [
        np.empty(sum(map(len, own)), np.result_type(*own)) for own in zip(*parts, strict=True)
    ]
    done = 0
    for part in parts:
        rows = len(part[0])
        for first in range(0, rows, ROWS_AT_ONCE):
            stop = min(first + ROWS_AT_ONCE, rows)
            for whole, piece in zip(joined, part, strict=True):
                whole[done + first : done + stop] = piece[first:stop]
        done += rows
    return joined


class SpreadSource(Source):
    is_in_memory = True

    def __init__(self, share: Share, own: dict[int, Source], outlines: list[_Outline]) -> None:
        self.share, self._own, self._outlines = share, own, outlines
        self.named, self.is_csv = outlines[0].named, outlines[0].is_csv
        self.problems: dict[str, str] = {}
        self.types = {name: self._agree_on(name) for name in outlines[0].types}

    def _agree_on(self, name: str) -> pa.DataType:
        def has_values(number: int) -> bool:
            own = self._own.get(number)
            return self.share.team.any(own is not None and not is_all_missing(*own.read([name])))

        # An empty partition's types are only guesses.
        filled = {at: own for at, own in enumerate(self._outlines) if own.rows}
        problems = (own.problems[name] for own in filled.values() if name in own.problems)
        types = {at: own.types[name] for at, own in filled.items()}
        found = next(problems, None) or agreed_type(types, has_values, "partition {}".format)
        if not isinstance(found, str):
            return found
        self.problems[name] = found
        return pa.binary()

    @property
    def row_count(self) -> int:
        return sum(source.row_count for source in self._own.values())

    def _is_plain(self, name: str, piece: Column) -> bool:
        return isinstance(piece, np.ndarray) and type_of(piece) == self.types[name]

    def _joined(self, name: str, pieces: Sequence[Column]) -> Column:
        wanted = self.types[name]
        if pieces and all(self._is_plain(name, piece) for piece in pieces):
            return pieces[0] if len(pieces) == 1 else np.concatenate(pieces)
        return chained([as_type(_as_chunks(piece), wanted, name) for piece in pieces], wanted)

    def read(self, names: Sequence[str]) -> list[Column]:
        parts = [source.read(names) for source in self._own.values() if source.row_count]
        is_plain = all(all(map(self._is_plain, names, part)) for part in parts)
        if is_plain and len(parts) > 1 and len(names) > 1:
            return _concatenated(parts)
        return [self._joined(name, [part[i] for part in parts]) for i, name in enumerate(names)]

    def batches(self, names: Sequence[str]) -> Iterator[Batch]:
        for source in self._own.values():
            for rows, columns in source.batches(names):
                yield rows, [self._joined(n, [c]) for n, c in zip(names, columns, strict=True)]


def _stacked_sparse(own: dict[int, Source], width: int) -> SparseSource:
    from scipy import sparse

    parts = [s.read_compressed(list(s.types)) for s in own.values() if isinstance(s, SparseSource)]
    return SparseSource(sparse.vstack(parts) if parts else sparse.csc_array((0, width)))


def spread_source(team: Team, own: dict[int, Source]) -> Source:
    own = dict(sorted(own.items()))
    found = {
        at: _Outline(s.row_count, s.types, s.problems, s.named, s.is_csv, type(s) is SparseSource)
        for at, s in own.items()
    }
    outlines = [outline for _, outline in sorted(team.merged(found, operator.or_).items())]
    for number, outline in enumerate(outlines):
        if odd := outline.types.keys() ^ outlines[0].types.keys():
            raise DataError(
                f"Only one of the partitions 0 and {number} has a column {min(odd)!r}. "
                "Give all partitions the same columns."
            )
    share = Share(team, [outline.rows for outline in outlines], list(own))
    if not all(outline.is_sparse for outline in outlines):
        return SpreadSource(share, own, outlines)
    source = _stacked_sparse(own, len(outlines[0].types))
    source.share = share
    return source
