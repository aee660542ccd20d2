"""Fast, reproducible gradient boosting for Parquet and Arrow tables."""

from boostcore import plot
from boostcore._core import build_info
from boostcore._data.dataset import Dataset
from boostcore._loading import from_lightgbm, load
from boostcore.adaboost import AdaBoost
from boostcore.booster import Booster
from boostcore.cross_validation import cross_validate
from boostcore.errors import (
    BoostcoreError,
    ClusterError,
    DataError,
    ModelFileError,
    NotFittedError,
    ParameterError,
)
from boostcore.forest import Forest
from boostcore.greedy_forest import GreedyForest

__version__ = "0.1.0"

__all__ = [
    "AdaBoost",
    "BoostcoreError",
    "Booster",
    "ClusterError",
    "DataError",
    "Dataset",
    "Forest",
    "GreedyForest",
    "ModelFileError",
    "NotFittedError",
    "ParameterError",
    "build_info",
    "cross_validate",
    "from_lightgbm",
    "load",
    "plot",
]
