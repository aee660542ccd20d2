"""Scores tables: each batch is binned at the model's own thresholds, then routed as in training."""

from collections.abc import Iterator

import numpy as np

from boostcore import _core
from boostcore._data.binning import bin_again
from boostcore._data.bins import bin_count, make_binner
from boostcore._data.blocks import DenseBlock, conform
from boostcore._data.derived import recoded, with_columns
from boostcore._data.roles import Roles
from boostcore._data.schema import Feature, Schema
from boostcore._data.sources import Source
from boostcore._data.sources.sparse import SparseSource
from boostcore._model.trees import Trees, copy_nodes
from boostcore._progress import Progress
from boostcore._types import Array, Floats, Mask


def first_scores(starting_scores: Floats, row_count: int, offsets: Floats | None) -> Floats:
    """Outputs x rows, before any tree."""
    if offsets is None:
        return np.repeat(starting_scores[:, None], row_count, axis=1)
    return starting_scores[:, None] + offsets


class Predictor:
    """Read-only once made, so any number of threads can share it."""

    def __init__(self, schema: Schema, trees: Trees, starting_scores: Floats) -> None:
        self._schema = schema
        self._starting_scores = starting_scores
        self._tree_count = len(trees)
        splits = trees.splits_by_column()
        self.used = [feature for feature, _ in splits]  # a category once for each of its tables
        self._bins = []
        nodes = copy_nodes(trees.nodes, _core.NODE)
        for column, ((_, table), positions) in enumerate(splits.items()):
            nodes["feature"][positions] = column
            if table >= 0:
                self._bins.append(trees.tables[table].levels)
                continue
            thresholds = trees.nodes["threshold"][positions]
            edges = np.unique(thresholds[thresholds < np.inf])
            nodes["last_left"][positions] = np.searchsorted(edges, thresholds) + 1
            self._bins.append(edges)
        self._binner = make_binner(self._bins)
        self._router = _core.Router(nodes, trees.sizes, trees.levels + 1, self._binner)

    def needed(self, source: Source) -> tuple[list[Feature], list[str]]:
        """The features to read, those that trees use first, and the source's names for them."""
        names, used = self._schema.locate(source), set(self.used)
        # A feature that no tree uses is only read if its type is suspect, to check it.
        suspect = [
            index
            for index, (feature, name) in enumerate(zip(self._schema.features, names, strict=True))
            if index not in used and not feature.accepts(source.types[name])
        ]
        features = [self._schema.features[index] for index in self.used + suspect]
        return features, [names[index] for index in self.used + suspect]

    def whole_matrix(self, source: Source, kept: Mask | None, pool: _core.Pool) -> _core.Matrix:
        (features, wanted), count = self.needed(source), len(self.used)
        for feature, name in zip(features[count:], wanted[count:], strict=True):
            conform(source, feature, name, source.read([name])[0])
        return bin_again(
            source, features[:count], wanted[:count], self._bins, kept, pool, Progress()
        )

    def shuffled(
        self, matrix: _core.Matrix, feature: int, order: Array, pool: _core.Pool
    ) -> _core.Matrix:
        columns = {
            column: recoded(matrix.bins(column)[order], np.arange(bin_count(self._bins[column])))
            for column, own in enumerate(self.used)
            if own == feature
        }
        return with_columns(matrix, len(self.used), columns, pool)

    def _matrices(self, source: Source, pool: _core.Pool) -> Iterator[_core.Matrix]:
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
            DenseBlock(source, features[:count], columns[:count], pool).append_to(
                matrix, self._bins, self._binner
            )
            yield matrix

    def add_scores(
        self, matrix: _core.Matrix, rounds: int, scores: Floats, pool: _core.Pool
    ) -> None:
        self._router.add_scores(matrix, rounds * len(self._starting_scores), scores, pool)

    def scores(
        self, source: Source, rounds: int, offsets: Floats | None, pool: _core.Pool
    ) -> Floats:
        """Outputs x rows."""
        parts, done = [], 0
        for matrix in self._matrices(source, pool):
            own = None if offsets is None else offsets[done : done + matrix.row_count]
            parts.append(first_scores(self._starting_scores, matrix.row_count, own))
            self.add_scores(matrix, rounds, parts[-1], pool)
            done += matrix.row_count
        return (
            parts[0]
            if len(parts) == 1
            else np.hstack([np.empty((len(self._starting_scores), 0)), *parts])
        )

    def scores_of_kept(self, source: Source, roles: Roles, pool: _core.Pool) -> Floats:
        """Those of the rows that count, from all trees."""
        rounds, offsets = self._tree_count // len(self._starting_scores), roles.offsets
        if roles.kept is None:
            return self.scores(source, rounds, offsets, pool)
        matrix = self.whole_matrix(source, roles.kept, pool)
        scores = first_scores(self._starting_scores, matrix.row_count, offsets)
        self.add_scores(matrix, rounds, scores, pool)
        return scores

    def leaves(self, source: Source, rounds: int, pool: _core.Pool) -> Array:
        """Rows x trees."""
        trees = rounds * len(self._starting_scores)
        parts = [
            self._router.leaves(matrix, trees, pool) for matrix in self._matrices(source, pool)
        ]
        return parts[0] if len(parts) == 1 else np.vstack([np.empty((0, trees), np.int32), *parts])
