"""Opens a saved model as the class that saved it, and LightGBM's as a Booster."""

import os
from collections.abc import Sequence
from typing import Any

from boostcore._estimator import Estimator
from boostcore._model import storage
from boostcore.adaboost import AdaBoost
from boostcore.booster import Booster
from boostcore.forest import Forest
from boostcore.greedy_forest import GreedyForest

ESTIMATORS: dict[str, type[Estimator]] = {
    own.__name__: own for own in (Booster, Forest, AdaBoost, GreedyForest)
}


def load(path: str | os.PathLike[str]) -> Estimator:
    """Opens a file that `save` wrote. It never runs code from the file."""
    model = storage.read(path)
    return ESTIMATORS.get(model.estimator, Booster)._holding(model, repr(os.fspath(path)))


def from_lightgbm(
    path_or_booster: Any,
    *,
    feature_names: Sequence[str] | None = None,
    category_columns: Sequence[str | int] | None = None,
) -> Booster:
    """A Booster that scores as a LightGBM model does. What it cannot match exactly is refused.

    Parameters
    ----------
    path_or_booster
        LightGBM's text model file; or its `Booster` or a fitted scikit-learn estimator, whose
        best iteration is taken if it stopped early.
    feature_names
        Names in place of the model's, in which LightGBM has turned spaces into underscores.
    category_columns
        The names or positions of the columns that had pandas' `category` type in training.
        LightGBM stores their levels but not which they are, so this is needed where the rest
        of the model leaves that open.
    """
    from boostcore._exchange.lightgbm_import import import_model

    model = import_model(path_or_booster, feature_names, category_columns)
    return Booster._holding(model, "The LightGBM model")
