"""Partial dependence: rows are binned once, and each point of a grid only swaps in a bin."""

import numpy as np

from boostcore import _core
from boostcore._data.blocks import DenseBlock
from boostcore._data.readings import read_as
from boostcore._data.sources import Source
from boostcore._explain.feature_values import FeatureValues
from boostcore._model.model import Model
from boostcore._model.trees import Table
from boostcore._types import Array, Floats

# The share of the values at each end that a grid leaves out, so that outliers do not stretch it.
TAIL = 0.01


def choose_grid(values: FeatureValues, size: int) -> FeatureValues:
    """The commonest levels, or numbers that span the column. NaN follows if any is missing."""
    present = values.numbers[np.isfinite(values.numbers)]
    points, counts = np.unique(present, return_counts=True)
    if values.levels is not None:
        points = np.sort(points[np.argsort(-counts, kind="stable")[:size]])
    elif len(points) > size:
        # Quantiles resolve where the rows crowd, and even steps fill the gaps between them.
        shares = np.linspace(TAIL, 1 - TAIL, max(size // 2, 2))
        quantiles = np.quantile(present, shares, method="nearest")
        ends = quantiles[[0, -1]] if quantiles[0] < quantiles[-1] else points[[0, -1]]
        points = np.union1d(quantiles, np.linspace(ends[0], ends[1], size - len(shares)))
    missing = [np.nan] if np.isnan(values.numbers).any() else []
    return values._replace(numbers=np.concatenate([points, missing]))


def _bins_of(grid: FeatureValues, table: Table, source: Source, pool: _core.Pool) -> Array:
    matrix = _core.Matrix(len(grid.numbers), 1)
    column = read_as(table.reading, grid.column())
    DenseBlock(source, [grid.feature], [column], pool).append_to(matrix, [table.values])
    return matrix.bins(0)


def mean_predictions(
    model: Model,
    source: Source,
    matrix: _core.Matrix,
    offsets: Floats | None,
    grid: FeatureValues,
    raw: bool,
    pool: _core.Pool,
) -> Floats:
    """Points x outputs: the mean over the matrix's rows, with the feature at each point.

    `matrix` is from the predictor's `read_whole`.
    """
    predictor = model.predictor
    columns = predictor.columns_of(model.schema.features.index(grid.feature))
    bins = np.zeros((len(grid.numbers), len(columns)), np.uint16)
    for place, column in enumerate(columns):
        bins[:, place] = _bins_of(grid, predictor.read[column], source, pool)

    def mean_at(point: tuple[int, ...]) -> Floats:
        swapped = {
            column: np.full(matrix.row_count, own, np.uint16)
            for column, own in zip(columns, point, strict=True)
        }
        changed = predictor.paired_after_swap(matrix, swapped, pool)
        scores = predictor.score_matrix(changed, None, offsets, pool)
        by_row = model.loss.by_row(scores) if raw else model.loss.link(scores, pool)
        return np.atleast_1d(by_row.mean(axis=0))

    points = list(map(tuple, bins.tolist()))
    means = {point: mean_at(point) for point in set(points)}
    return np.array([means[point] for point in points])
