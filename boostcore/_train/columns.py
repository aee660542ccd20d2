"""The columns that the booster learns from: its features, and statistics of their categories."""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from functools import partial
from typing import Any, NamedTuple

import numpy as np

from boostcore import _core
from boostcore._data.bins import make_binner, sample_rows
from boostcore._data.buffers import to_arrow
from boostcore._data.codes import Codes
from boostcore._data.dataset import Dataset
from boostcore._data.pairs import pair_keys, positions_among
from boostcore._data.share import Share
from boostcore._model.binned import Learned
from boostcore._model.combination import first_scores
from boostcore._model.trees import Table, Trees
from boostcore._train import statistics
from boostcore._train.constraints import Constraints
from boostcore._train.history import Round
from boostcore._train.ranked import column_tables, ranked_matrix
from boostcore._train.statistics import Residuals, Statistic
from boostcore._train.task import Task
from boostcore._types import Array, Floats

# A category with more levels gets statistics in place of its own splits, which would overfit.
FEW_LEVELS = 64
# With more outputs, a mean for each would swamp the other features.
MOST_OUTPUTS = 8
STATISTIC_BINS = 32
# `auto` uses pairs if one explains this share of what single categories leave. It must have a
# category of many levels, since trees find the other pairs themselves.
CLEAR_HELP = 0.02
BLOCK_STREAM = 3


@dataclass(frozen=True)
class _Encoded:
    """A statistic, as a numeric column for the learner and as ranked levels for the model."""

    table: Table
    codes_of: Callable[[Dataset], Array]
    level_bins: Array  # from 0; entry 0 is for missing and unseen levels
    row_bins: Array  # of the training rows
    positions: Array  # for each of the learner's bins, how many levels lie in or below it


class Legend(NamedTuple):
    """What the learner's columns and bins stand for."""

    tables: list[Table]
    statistics: dict[int, tuple[int, Array]]  # by column: the bin of missing levels, and positions

    def trees(self, rounds: Iterable[Round]) -> Trees:
        """A split on a statistic becomes one on ranked levels, and keeps its bin in `learned`."""
        trees = Trees.from_bytes(self.tables, [tree[:2] for one in rounds for tree in one.trees])
        nodes = trees.nodes
        for number, (missing_bin, positions) in self.statistics.items():
            own = np.flatnonzero(nodes["table"] == number)
            bins = nodes["learned"][own] = nodes["last_left"][own]
            nodes["missing_left"][own] = missing_bin < bins
            nodes["last_left"][own] = positions[bins]
        return trees


def _encode(
    table: Table, codes_of: Callable[[Dataset], Array], statistic: Statistic, share: Share
) -> _Encoded | None:
    by_row, by_level = statistic
    rows = sample_rows(share)
    sample = np.sort(share.gathered(rows, by_row[rows]))
    edges = _core.find_edges(sample, 0, True, STATISTIC_BINS)
    # A split on ranked levels must send one of them left.
    edges = edges[edges >= by_level[1:].min(initial=np.inf)]
    if not len(edges):
        return None
    level_bins = np.searchsorted(edges, by_level)
    order = np.argsort(level_bins[1:], kind="stable")
    positions = np.cumsum(np.bincount(level_bins[1:] + 1, minlength=len(edges) + 2))
    table = table._replace(values=table.values.take(to_arrow(order)), ranked=True)
    return _Encoded(
        table,
        codes_of,
        level_bins.astype(np.uint8),
        np.searchsorted(edges, by_row).astype(np.uint8),
        positions.astype(np.uint16),
    )


def _residuals(
    task: Task, train: Dataset, starting_scores: Floats, seed: int, pool: _core.Pool
) -> Residuals:
    scores = first_scores(starting_scores, len(train), task.truth.offsets)
    derivatives = np.zeros((2, *scores.shape), np.float32)
    task.derivatives(scores)(scores, derivatives[0], derivatives[1], pool)
    rows = slice(None) if task.training_rows is None else task.training_rows
    gradients, hessians = np.ascontiguousarray(derivatives[:, :MOST_OUTPUTS, rows], np.float64)
    blocks = statistics.order_blocks(train._roles, _core.derive_seed(seed, BLOCK_STREAM))
    return Residuals.of(
        gradients, hessians, blocks[rows], train._roles.times is not None, task.training.share
    )


def _single_rows(feature: int, dataset: Dataset) -> Array:
    return dataset._codes_of(feature).rows


def _pair_rows(first: int, second: int, known: Array, dataset: Dataset) -> Array:
    return positions_among(
        known, pair_keys(_single_rows(first, dataset), _single_rows(second, dataset))
    )


class Columns:
    """Settles `target_statistics` in `params`."""

    def __init__(
        self, params: dict[str, Any], train: Dataset, task: Task, starting_scores: Floats
    ) -> None:
        self._params, self._train, self._constraints = params, train, Constraints(params, train)
        self._rows = slice(None) if task.training_rows is None else task.training_rows
        self._pool = _core.pool_for(params["n_jobs"])
        self._encoded: list[_Encoded] = []
        own = column_tables(train, self._constraints.level_orders)
        free = (
            [table.feature for table in own if table.lists_levels]
            if params["target_statistics"] != "none"
            else []
        )
        codes = {feature: train._codes_of(feature) for feature in free}
        many = [feature for feature in free if len(codes[feature].levels) > FEW_LEVELS]
        dropped: set[int] = set()
        if many or (len(free) > 1 and params["target_statistics"] == "pairs"):
            residuals = _residuals(task, train, starting_scores, params["random_state"], self._pool)
            found = [*self._singles(codes, many, residuals), *self._pairs(codes, many, residuals)]
            self._encoded = [column for column in found if column]
            if task.loss.outputs <= MOST_OUTPUTS:
                dropped = set(many)
        if params["target_statistics"] == "auto":
            has_pairs = any(column.table.second is not None for column in self._encoded)
            params["target_statistics"] = "pairs" if has_pairs else "single" if many else "none"
        self._kept = [table for table in own if table.feature not in dropped] or own
        self.tables = self._kept + [column.table for column in self._encoded]
        numbered = enumerate(self._encoded, len(self._kept))
        self.legend = Legend(
            self.tables, {at: (own.level_bins[0], own.positions) for at, own in numbered}
        )

    def _statistics(
        self, table: Table, codes_of: Callable[[Dataset], Array], rows: Array, residuals: Residuals
    ) -> Iterator[_Encoded | None]:
        rows, level_count = rows[self._rows], len(table.values)
        for output in range(len(residuals.pulls)):
            yield _encode(
                table._replace(statistic=f"mean {output}"),
                codes_of,
                residuals.mean(rows, level_count, output),
                residuals.share,
            )
        yield _encode(
            table._replace(statistic="count"),
            codes_of,
            residuals.count(rows, level_count),
            residuals.share,
        )

    def _singles(
        self, codes: dict[int, Codes], many: list[int], residuals: Residuals
    ) -> Iterator[_Encoded | None]:
        for feature in many:
            table = Table(feature, codes[feature].levels)
            yield from self._statistics(
                table, partial(_single_rows, feature), codes[feature].rows, residuals
            )

    def _pairs(
        self, codes: dict[int, Codes], many: list[int], residuals: Residuals
    ) -> Iterator[_Encoded | None]:
        wanted, sets = self._params["target_statistics"], self._constraints.sets
        if wanted == "single":
            return
        training = {f: own._replace(rows=own.rows[self._rows]) for f, own in codes.items()}
        ranked = sorted(statistics.rank_pairs(training, residuals), reverse=True)
        ranked = [pair for pair in ranked if sets is None or (sets[pair[1]] & sets[pair[2]]).any()]
        helps = any(share >= CLEAR_HELP and {*pair} & {*many} for share, *pair in ranked)
        if wanted == "auto" and not helps:
            return
        for _, first, second in ranked[: statistics.MOST_PAIRS]:
            (cells, rows), known = statistics.pair_codes(
                codes[first], codes[second], self._rows, residuals.share.team
            )
            yield from self._statistics(
                Table(first, cells, second=second),
                partial(_pair_rows, first, second, known),
                rows,
                residuals,
            )

    @property
    def directions(self) -> Array | None:
        given = self._constraints.directions
        return None if given is None else given[[table.feature for table in self.tables]]

    @property
    def sets(self) -> Array | None:
        if (given := self._constraints.sets) is None:
            return None
        return np.array(
            [np.bitwise_and.reduce(given[list(table.features)]) for table in self.tables]
        )

    def matrix(self, dataset: Dataset, *, is_training: bool) -> _core.Matrix:
        """Training rows get the statistics of earlier rows, and all others those of all."""
        features = ranked_matrix(dataset, self._constraints.level_orders, self._pool)
        if not self._encoded and len(self._kept) == dataset.shape[1]:
            return features
        matrix = _core.Matrix(len(dataset), len(self.tables))
        for table in self._kept:
            matrix.borrow(features, table.feature, table.feature + 1)
        for column in self._encoded:
            bins = column.level_bins[column.codes_of(dataset)]
            if is_training:
                bins[self._rows] = column.row_bins
            edges = np.arange(len(column.positions) - 2) + 0.5
            matrix.append(make_binner([edges]), [_core.Values(bins)], self._pool)
        return matrix

    def as_learned(self, trees: Trees, matrix: _core.Matrix) -> Learned:
        """For each table that these very rows gave, the matrix, its column and its bin count.

        A statistic of all rows holds each row's own target, so such trees must be replayed on
        the statistics that they were grown on.
        """
        found = {}
        for index, column in enumerate(self._encoded, len(self._kept)):
            for number, table in enumerate(trees.tables):
                if table.statistic and table == column.table:
                    found[number] = matrix, index, len(column.positions)
        return found
