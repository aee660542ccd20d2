"""Cross-validation on a table that is read and binned once."""

import dataclasses
from typing import Any

import numpy as np

from boostcore import _core
from boostcore._data.dataset import column_arguments
from boostcore._estimator import Estimator
from boostcore._loss.scoring import score
from boostcore._model import binned
from boostcore._model.evaluation import metrics_on
from boostcore._train.defaults import resolve_objective
from boostcore._train.folds import make_folds
from boostcore._train.inputs import Inputs, listed_callbacks, training_data
from boostcore._train.task import find_classes
from boostcore._types import Array, Floats
from boostcore.errors import ParameterError

FOLD_STREAM = 2


@dataclasses.dataclass(frozen=True, eq=False, repr=False)
class CrossValidation:
    scores: dict[str, list[float]]  # each metric on each fold's held-out rows
    predictions: Floats  # as from `predict`; NaN for a row that no fold held out
    models: list[Estimator]

    def __repr__(self) -> str:
        means = (
            f"{name} {np.mean(own):.5g} ± {np.std(own):.2g}" for name, own in self.scores.items()
        )
        return f"<CrossValidation of {len(self.models)} folds: {', '.join(means)}>"


def cross_validate(
    model: Estimator,
    data: Any,
    target: Any = None,
    folds: Any = 5,
    *,
    weight: Any = None,
    offset: Any = None,
    query: Any = None,
    group: Any = None,
    time: Any = None,
    features: Any = None,
    ignore: Any = None,
    categorical: Any = None,
    callbacks: Any = None,
) -> CrossValidation:
    """Fits a copy of `model` on each fold. The other arguments are those of `fit`.

    `folds` is a number, a scikit-learn splitter, or (training rows, held-out rows) pairs. A number
    gives folds that follow `time`, or else keep each `group` or `query` whole, or else are
    stratified by class. Early stopping holds rows out of a fold's training part, so no model sees
    the targets that it is scored on. A row that several folds hold out gets their mean prediction.
    """
    columns, listed = column_arguments(locals()), listed_callbacks(callbacks)
    if not isinstance(model, Estimator):
        raise ParameterError(
            f"cross_validate takes a boostcore model first, not a {type(model).__name__}."
        )
    params = model._checked()
    if params.get("checkpoint"):
        raise ParameterError("The folds cannot share one checkpoint. Set checkpoint=None.")
    dataset, _ = training_data(data, columns, params)
    roles, pool = dataset._roles, model._pool()
    objective = resolve_objective(params, roles)
    classes = find_classes(roles.target, objective)
    has_strata = classes is not None and not roles.target.is_probabilities()
    strata = roles.target.encoded(classes).astype(np.uint16) if has_strata else None
    seed = _core.derive_seed(params["random_state"], FOLD_STREAM)

    models, scores, held_out = [], [], []
    for rows, others in make_folds(folds, roles, strata, seed):
        train, test = dataset._split(rows, others, pool)
        models.append(type(model)(**params | {"objective": objective}))
        models[-1]._fit_inputs(Inputs(train, classes=classes), listed)
        fitted = models[-1]._fitted
        trees, matrix = binned.on_dataset(fitted.trees, test, {}, pool)
        raw = fitted.combination.scores(
            trees, trees.router(), matrix, fitted.rounds, test._roles.offsets, pool
        )
        held_out.append((others, fitted.loss.link(raw, pool)))
        scores.append(score(metrics_on(fitted, test._roles, params["metric"]), held_out[-1][1]))
    by_metric = {name: [fold[name] for fold in scores] for name in scores[0]}
    predictions = roles.by_table_row(_mean_by_row(held_out, len(dataset)), np.nan)
    return CrossValidation(by_metric, predictions, models)


def _mean_by_row(held_out: list[tuple[Array, Floats]], row_count: int) -> Floats:
    counts, totals = np.zeros(row_count), np.zeros((row_count, *held_out[0][1].shape[1:]))
    for rows, predictions in held_out:
        totals[rows] += predictions
        counts[rows] += 1
    np.divide(totals.T, np.where(counts, counts, np.nan), out=totals.T)
    return totals
