"""Scores tables: each batch is binned at the model's own thresholds, then routed as in training."""

from collections.abc import Iterator, Mapping
from dataclasses import replace

import numpy as np

from boostcore import _core
from boostcore._data.binning import bin_again
from boostcore._data.bins import bin_count, make_binner
from boostcore._data.blocks import append_columns, conform
from boostcore._data.derived import recoded, with_columns
from boostcore._data.pairs import PairLookup
from boostcore._data.roles import Roles
from boostcore._data.schema import Feature, Schema
from boostcore._data.sources import Source
from boostcore._data.sources.sparse import SparseSource
from boostcore._model.combination import Combination
from boostcore._model.trees import Table, Trees
from boostcore._progress import Progress
from boostcore._types import Array, Floats, Mask


class Predictor:
    """Read-only once made, so any number of threads can share it."""

    def __init__(self, schema: Schema, trees: Trees, combination: Combination) -> None:
        self._schema, self._trees, self._combination = schema, trees, combination
        # A column is read for each table, and a further one for each pair's second feature.
        self._pairs = {
            number: PairLookup(table.values)
            for number, table in enumerate(trees.tables)
            if table.second is not None
        }
        read = list(trees.tables)
        for number, lookup in self._pairs.items():
            read[number], second = map(Table, read[number].features, lookup.sides)
            read.append(second)
        self.read = read
        self.used = [table.feature for table in read]  # a feature may have several
        self._bins = [table.values for table in read]
        self._features = [
            replace(schema.features[table.feature], reading=table.reading) for table in read
        ]
        self._binner = make_binner(self._bins)
        self.router = trees.router()

    def needed(self, source: Source) -> tuple[list[Feature], list[str]]:
        """The features to read, those that trees use first, and the source's names for them."""
        names = self._schema.locate(source)
        if isinstance(source, SparseSource) and self._schema.takes_only_numbers:
            return self._features, [names[index] for index in self.used]
        # A feature that no tree uses is only read if its type is suspect, to check it.
        used = set(self.used)
        suspect = [
            index
            for index, (feature, name) in enumerate(zip(self._schema.features, names, strict=True))
            if index not in used and not feature.accepts(source.types[name])
        ]
        features = self._features + [self._schema.features[index] for index in suspect]
        return features, [names[index] for index in self.used + suspect]

    def paired(self, read: _core.Matrix, pool: _core.Pool) -> _core.Matrix:
        """From a column for each entry of `used` to one for each table."""
        tables = self._trees.tables
        columns = {
            number: recoded(
                lookup.bins(read.bins(number), read.bins(second)),
                np.arange(bin_count(tables[number].values)),
            )
            for second, (number, lookup) in enumerate(self._pairs.items(), len(tables))
        }
        return with_columns(read, len(tables), columns, pool)

    def whole_matrix(self, source: Source, kept: Mask | None, pool: _core.Pool) -> _core.Matrix:
        return self.paired(self.read_whole(source, kept, pool), pool)

    def read_whole(self, source: Source, kept: Mask | None, pool: _core.Pool) -> _core.Matrix:
        (features, wanted), count = self.needed(source), len(self.used)
        for feature, name in zip(features[count:], wanted[count:], strict=True):
            conform(source, feature, name, source.read([name])[0])
        return bin_again(
            source, features[:count], wanted[:count], self._bins, kept, pool, Progress()
        )

    def columns_of(self, feature: int) -> list[int]:
        return [column for column, own in enumerate(self.used) if own == feature]

    def paired_after_swap(
        self, read: _core.Matrix, bins: Mapping[int, Array], pool: _core.Pool
    ) -> _core.Matrix:
        """As `paired`, with other bins in some of the columns."""
        columns = {
            column: recoded(own, np.arange(bin_count(self._bins[column])))
            for column, own in bins.items()
        }
        return self.paired(with_columns(read, len(self.used), columns, pool), pool)

    def matrices(self, source: Source, pool: _core.Pool) -> Iterator[_core.Matrix]:
        if isinstance(source, SparseSource):
            yield self.whole_matrix(source, None, pool)
            return
        (features, wanted), count = self.needed(source), len(self.used)
        distinct = list(dict.fromkeys(wanted))
        for rows, read in source.stream(distinct):
            by_name = dict(zip(distinct, read, strict=True))
            pairs = zip(features, wanted, strict=True)
            columns = [conform(source, feature, name, by_name[name]) for feature, name in pairs]
            matrix = _core.Matrix(rows, count)
            append_columns(matrix, columns[:count], self._bins, self._binner, source.is_csv, pool)
            yield self.paired(matrix, pool)

    def score_matrix(
        self, matrix: _core.Matrix, rounds: int | None, offsets: Floats | None, pool: _core.Pool
    ) -> Floats:
        """Outputs x rows. `rounds` is None for all."""
        rounds = len(self._combination.weights) if rounds is None else rounds
        return self._combination.scores(self._trees, self.router, matrix, rounds, offsets, pool)

    def scores(
        self, source: Source, rounds: int | None, offsets: Floats | None, pool: _core.Pool
    ) -> Floats:
        parts, done = [], 0
        for matrix in self.matrices(source, pool):
            own = None if offsets is None else offsets[done : done + matrix.row_count]
            parts.append(self.score_matrix(matrix, rounds, own, pool))
            done += matrix.row_count
        nothing = np.empty((len(self._combination.starting_scores), 0))
        return parts[0] if len(parts) == 1 else np.hstack([nothing, *parts])

    def scores_of_kept(self, source: Source, roles: Roles, pool: _core.Pool) -> Floats:
        """Those of the rows that count, from all trees."""
        if roles.kept is None:
            return self.scores(source, None, roles.offsets, pool)
        return self.score_matrix(
            self.whole_matrix(source, roles.kept, pool), None, roles.offsets, pool
        )

    def leaves(self, source: Source, rounds: int, pool: _core.Pool) -> Array:
        """Rows x trees."""
        trees = rounds * self._combination.trees_per_round
        parts = [
            self.router.leaves(matrix, 0, trees, pool) for matrix in self.matrices(source, pool)
        ]
        return parts[0] if len(parts) == 1 else np.vstack([np.empty((0, trees), np.int32), *parts])
