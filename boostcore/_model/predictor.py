"""Scores tables: each batch is binned at the model's own thresholds, then routed as in training."""

from collections.abc import Iterator

import numpy as np
import pyarrow as pa

from boostcore import _core
from boostcore._data.binning import bin_again
from boostcore._data.bins import make_binner
from boostcore._data.blocks import DenseBlock, conform
from boostcore._data.schema import Feature, Schema
from boostcore._data.sources import Source
from boostcore._data.sources.sparse import SparseSource
from boostcore._model.trees import Trees, copy_nodes
from boostcore._progress import Progress
from boostcore._types import Array, Floats


class Predictor:
    """Read-only once made, so any number of threads can share it."""

    def __init__(
        self, schema: Schema, levels: dict[int, pa.Array], trees: Trees, starting_scores: Floats
    ) -> None:
        self._schema = schema
        self._starting_scores = starting_scores
        splits = trees.splits_by_feature()
        self._used = list(splits)
        self._bins = []
        nodes = copy_nodes(trees.nodes, _core.NODE)
        for column, (feature, positions) in enumerate(splits.items()):
            nodes["feature"][positions] = column
            if schema.features[feature].categorical:
                self._bins.append(levels[feature])
                continue
            thresholds = trees.nodes["threshold"][positions]
            edges = np.unique(thresholds[thresholds < np.inf])
            nodes["last_left"][positions] = np.searchsorted(edges, thresholds) + 1
            self._bins.append(edges)
        self._binner = make_binner(self._bins)
        self._router = _core.Router(nodes, trees.sizes, trees.levels + 1, self._binner)

    def needed(self, source: Source) -> tuple[list[Feature], list[str]]:
        """The features to read, those that trees use first, and the source's names for them."""
        names, used = self._schema.locate(source), set(self._used)
        # A feature that no tree uses is only read if its type is suspect, to check it.
        suspect = [
            index
            for index, (feature, name) in enumerate(zip(self._schema.features, names, strict=True))
            if index not in used and not feature.accepts(source.types[name])
        ]
        features = [self._schema.features[index] for index in self._used + suspect]
        return features, [names[index] for index in self._used + suspect]

    def _matrices(self, source: Source, pool: _core.Pool) -> Iterator[_core.Matrix]:
        (features, wanted), count = self.needed(source), len(self._used)
        if isinstance(source, SparseSource) and len(features) == count:
            yield bin_again(source, features, wanted, self._bins, None, pool, Progress())
            return
        for rows, columns in source.stream(wanted):
            columns = [
                conform(source, *part) for part in zip(features, wanted, columns, strict=True)
            ]
            matrix = _core.Matrix(rows, count)
            DenseBlock(source, features[:count], columns[:count], pool).append_to(
                matrix, self._bins, self._binner
            )
            yield matrix

    def scores(self, source: Source, rounds: int, pool: _core.Pool) -> Floats:
        """Outputs x rows."""
        outputs = len(self._starting_scores)
        parts = []
        for matrix in self._matrices(source, pool):
            parts.append(np.repeat(self._starting_scores[:, None], matrix.row_count, axis=1))
            self._router.add_scores(matrix, rounds * outputs, parts[-1], pool)
        return parts[0] if len(parts) == 1 else np.hstack([np.empty((outputs, 0)), *parts])

    def leaves(self, source: Source, rounds: int, pool: _core.Pool) -> Array:
        """Rows x trees."""
        trees = rounds * len(self._starting_scores)
        parts = [
            self._router.leaves(matrix, trees, pool) for matrix in self._matrices(source, pool)
        ]
        return parts[0] if len(parts) == 1 else np.vstack([np.empty((0, trees), np.int32), *parts])
