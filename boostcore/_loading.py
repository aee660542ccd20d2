"""Opens a saved model as the class that saved it."""

import os

from boostcore._estimator import Estimator
from boostcore._model import storage
from boostcore.adaboost import AdaBoost
from boostcore.booster import Booster
from boostcore.forest import Forest

ESTIMATORS: dict[str, type[Estimator]] = {own.__name__: own for own in (Booster, Forest, AdaBoost)}


def load(path: str | os.PathLike[str]) -> Estimator:
    """Opens a file that `save` wrote. It never runs code from the file."""
    model = storage.read(path)
    return ESTIMATORS.get(model.estimator, Booster)._holding(model, repr(os.fspath(path)))
