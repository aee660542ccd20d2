"""Each estimator: a task, the parameters of one of our models, and what is particular to it."""

from dataclasses import dataclass
from typing import Any, Self

import numpy as np

from boostcore._estimator import documented
from boostcore._spellings import hinting
from boostcore._train.ensemble_parameters import AdaBoostParameters, ForestParameters
from boostcore._train.parameters import BoosterParameters
from boostcore._types import Floats
from boostcore.adaboost import AdaBoost
from boostcore.booster import Booster
from boostcore.errors import ParameterError
from boostcore.forest import Forest
from boostcore.sklearn._adapter import Adapter, Classifier, Regressor
from boostcore.sklearn._inputs import validation_parts

ROUNDS_FOR_ONE_QUERY = 100


class _Margins(Classifier):
    def decision_function(self, X: Any) -> Floats:
        """Raw scores: that of the second of two classes, or a column for each of more."""
        raw: Floats = self._predict("predict_raw", X)
        if len(self.model_.classes_) == len(self.classes_):
            return raw
        return self._for_every_class(
            raw if raw.ndim == 2 else np.column_stack([-raw, raw]), -np.inf
        )


class _OutOfBag:
    model_: Any

    @property
    def oob_score_(self) -> float:
        return float(self.model_.oob_score_)


@documented
@dataclass(kw_only=True, eq=False, repr=False)
class BoostClassifier(_Margins, BoosterParameters):
    """`boostcore.Booster` for classes."""

    _wraps = Booster


@documented
@dataclass(kw_only=True, eq=False, repr=False)
class BoostRegressor(Regressor, BoosterParameters):
    """`boostcore.Booster` for one quantity or several."""

    _wraps = Booster

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.target_tags.multi_output = True
        tags.target_tags.positive_only = self.objective in ("poisson", "gamma", "tweedie")
        return tags


@documented
@dataclass(kw_only=True, eq=False, repr=False)
class BoostRanker(Adapter, BoosterParameters):
    """`boostcore.Booster` for ranking. `y` holds grades of relevance; high scores rank first."""

    _wraps = Booster

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.target_tags.positive_only = True
        return tags

    @hinting
    def fit(
        self,
        X: Any,
        y: Any,
        sample_weight: Any = None,
        eval_set: Any = None,
        callbacks: Any = None,
        query: Any = None,
    ) -> Self:
        """`query` has an id for each row; without it, all rows are one list to rank.

        `eval_set` is one (X, y, query) to validate on, or (X, y) where there is no `query`.
        """
        if self.objective not in ("auto", "lambdarank") and not callable(self.objective):
            raise ParameterError(f"A ranker cannot have objective={self.objective!r}.")
        changed = {}
        if query is None and y is not None:
            query = np.zeros(len(np.asarray(y)))
            if eval_set is not None:
                valid_X, valid_y = validation_parts(eval_set, 2)
                eval_set = valid_X, valid_y, np.zeros(len(valid_y))
            elif self.n_estimators == "auto":
                changed["n_estimators"] = ROUNDS_FOR_ONE_QUERY
        return self._fit(X, y, sample_weight, eval_set, callbacks, query, **changed)


@documented
@dataclass(kw_only=True, eq=False, repr=False)
class ForestClassifier(_OutOfBag, Classifier, ForestParameters):
    """`boostcore.Forest` for classes."""

    _wraps = Forest

    @property
    def oob_decision_function_(self) -> Floats:
        chances: Floats = self.model_.oob_prediction_
        learned = chances if chances.ndim == 2 else np.column_stack([1 - chances, chances])
        return self._for_every_class(learned, 0.0)


@documented
@dataclass(kw_only=True, eq=False, repr=False)
class ForestRegressor(_OutOfBag, Regressor, ForestParameters):
    """`boostcore.Forest` for a quantity."""

    _wraps = Forest

    @property
    def oob_prediction_(self) -> Floats:
        return np.asarray(self.model_.oob_prediction_)


@documented
@dataclass(kw_only=True, eq=False, repr=False)
class AdaBoostClassifier(_Margins, AdaBoostParameters):
    """`boostcore.AdaBoost` for classes."""

    _wraps = AdaBoost


@documented
@dataclass(kw_only=True, eq=False, repr=False)
class AdaBoostRegressor(Regressor, AdaBoostParameters):
    """`boostcore.AdaBoost` for a quantity."""

    _wraps = AdaBoost

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.regressor_tags.poor_score = self.max_depth == 1  # a median of stumps is coarse
        return tags
