"""Exact Shapley values of a model that is a sum of trees."""

from collections.abc import Iterable

import numpy as np

from boostcore import _core
from boostcore._explain.explanation import Explanation
from boostcore._model.combination import first_scores
from boostcore._model.model import Model
from boostcore._types import Floats
from boostcore.errors import ParameterError

# The core takes this many rows for each thread, or fewer if their values would be so many cells.
ROWS_AT_ONCE, CELLS_AT_ONCE, BLOCK_ROWS = 4096, 1 << 19, 64


def explain(
    model: Model,
    matrices: Iterable[_core.Matrix],
    rounds: int,
    offsets: Floats | None,
    pool: _core.Pool,
) -> Explanation:
    """`matrices` holds the rows in turn, as the model's predictor bins them."""
    combination, outputs = model.combination, len(model.starting_scores)
    if combination.kind == "median":
        raise ParameterError(
            "SHAP values need a sum of trees, but this AdaBoost takes their weighted median. "
            "Fit it with aggregate='mean'."
        )
    # Bins are small beside the values, which can then be made at their full size.
    matrices = list(matrices)
    row_count = sum(matrix.row_count for matrix in matrices)
    values = np.zeros((row_count, len(model.schema.features), outputs))
    # A pair of features plays as one, and they share its credit equally.
    ends = np.array([(table.feature, table.features[-1]) for table in model.trees.tables], np.int32)
    teams, players = np.unique(ends.reshape(-1, 2), return_inverse=True, axis=0)
    is_alone = teams[:, 0] == teams[:, 1]
    blocks = min(ROWS_AT_ONCE, CELLS_AT_ONCE // max(len(teams) * outputs, 1)) // BLOCK_ROWS
    step = max(blocks, 1) * BLOCK_ROWS * pool.threads
    divisor, means, done = combination.divisor(rounds), np.zeros(outputs), 0
    for matrix in matrices:
        for first in range(0, matrix.row_count, step):
            count = min(step, matrix.row_count - first)
            credits, means = _core.shap_values(
                model.predictor.router,
                rounds * combination.trees_per_round,
                outputs,
                players.reshape(-1).astype(np.int32),
                # A forest's hessians are its rows' weights, times how often each was drawn.
                model.estimator == "Forest",
                matrix,
                first,
                count,
                pool,
            )
            own, credits = values[done : done + count], np.divide(credits, divisor, out=credits).T
            own[:, teams[is_alone, 0]] = credits if is_alone.all() else credits[:, is_alone]
            for team in np.flatnonzero(~is_alone):
                own[:, teams[team]] += credits[:, [team]] / 2
            done += count
    bases = first_scores((model.starting_scores + means) / divisor, row_count, offsets)
    bases = model.loss.by_row(bases)  # a list of one quantile keeps its column
    return Explanation(
        values if bases.ndim == 2 else values[:, :, 0],
        bases,
        model.schema.names,
        model.output_labels if bases.ndim == 2 else None,
        model.schema,
    )
