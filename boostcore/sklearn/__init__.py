"""boostcore's models as scikit-learn estimators. This needs the `sklearn` extra."""

from boostcore.sklearn._estimators import (
    AdaBoostClassifier,
    AdaBoostRegressor,
    BoostClassifier,
    BoostRanker,
    BoostRegressor,
    ForestClassifier,
    ForestRegressor,
)

__all__ = [
    "AdaBoostClassifier",
    "AdaBoostRegressor",
    "BoostClassifier",
    "BoostRanker",
    "BoostRegressor",
    "ForestClassifier",
    "ForestRegressor",
]
