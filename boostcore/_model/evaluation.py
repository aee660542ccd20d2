"""A model's metrics on a table, and how much each feature matters to them."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from boostcore import _core
from boostcore._data.roles import Roles, read_roles, scoring_roles
from boostcore._data.sources import Source
from boostcore._loss.losses import checked_truth, require_target_order
from boostcore._loss.scoring import Metric, make_metrics, score
from boostcore._model.model import Model
from boostcore._wording import with_article
from boostcore.errors import DataError, ParameterError

NEEDS_OFFSET = (
    "The model was fitted with an offset, so it needs one: pass offset=, or offset=0 for none."
)


def refuse_unused_offset(model: Model, offset: Any) -> None:
    if offset is not None and model.estimator != "Booster":
        raise ParameterError(f"offset= is for a Booster, not {with_article(model.estimator)}.")


def judged_rows(model: Model, source: Source, data: Any, given: Mapping[str, Any]) -> Roles:
    refuse_unused_offset(model, given.get("offset"))
    roles = read_roles(source, data, scoring_roles(given, model.role_names))
    if model.has_offset and roles.offsets is None:
        raise DataError(NEEDS_OFFSET)
    return roles


def metrics_on(model: Model, roles: Roles, choice: Any) -> list[Metric]:
    require_target_order(roles, model.role_names)
    truth = checked_truth(roles, model.loss, model.classes, model.target_count)
    if made := make_metrics(choice, model.loss, truth):
        return made
    raise ParameterError("An objective of your own has no metric. Set the model's `metric`.")


def evaluate(
    model: Model, source: Source, roles: Roles, choice: Any, pool: _core.Pool
) -> dict[str, float]:
    made = metrics_on(model, roles, choice)
    return score(made, model.loss.link(model.predictor.scores_of_kept(source, roles, pool), pool))


def permutation_rises(
    model: Model, source: Source, roles: Roles, choice: Any, seeds: list[int], pool: _core.Pool
) -> list[float]:
    """How much worse the first metric gets with each feature shuffled, averaged over seeds."""
    metric, predictor = metrics_on(model, roles, choice)[0], model.predictor
    matrix = predictor.read_whole(source, roles.kept, pool)

    def loss_on(binned: _core.Matrix) -> float:
        scores = predictor.score_matrix(binned, None, roles.offsets, pool)
        return metric.sign * metric.score(model.loss.link(scores, pool))

    before, rises = loss_on(predictor.paired(matrix, pool)), [0.0] * len(model.schema.features)
    for seed in seeds:
        order = np.argsort(_core.random_keys(seed, matrix.row_count))
        for feature in set(predictor.used):
            bins = {column: matrix.bins(column)[order] for column in predictor.columns_of(feature)}
            shuffled = predictor.paired_after_swap(matrix, bins, pool)
            rises[feature] += (loss_on(shuffled) - before) / len(seeds)
    return rises
