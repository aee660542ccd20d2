"""Fast, reproducible gradient boosting for Parquet and Arrow tables."""

import importlib
from typing import TYPE_CHECKING

from boostcore._core import build_info
from boostcore._data.dataset import Dataset
from boostcore.booster import Booster
from boostcore.errors import (
    BoostcoreError,
    ClusterError,
    DataError,
    ModelFileError,
    NotFittedError,
    ParameterError,
)

if TYPE_CHECKING:
    from boostcore import plot
    from boostcore._loading import from_lightgbm, load
    from boostcore.adaboost import AdaBoost
    from boostcore.cross_validation import cross_validate
    from boostcore.forest import Forest
    from boostcore.greedy_forest import GreedyForest
else:
    # These load on first use, so that a program starts sooner.
    _MODULES = {
        "AdaBoost": "adaboost",
        "Forest": "forest",
        "GreedyForest": "greedy_forest",
        "cross_validate": "cross_validation",
        "from_lightgbm": "_loading",
        "load": "_loading",
        "plot": "plot",
    }

    def __getattr__(name: str) -> object:
        if name not in _MODULES:
            raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
        module = importlib.import_module(f"{__name__}.{_MODULES[name]}")
        return module if name == "plot" else getattr(module, name)

    def __dir__() -> list[str]:
        return sorted({*globals(), *_MODULES})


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
