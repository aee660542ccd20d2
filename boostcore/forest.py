"""Bagging, random forests and extra trees."""

from dataclasses import dataclass

from boostcore._estimator import Estimator, documented
from boostcore._train.ensemble_parameters import ForestParameters
from boostcore._train.forest import ForestFit
from boostcore._types import Floats
from boostcore.errors import NotFittedError


@documented
@dataclass(kw_only=True, eq=False, repr=False)
class Forest(ForestParameters, Estimator):
    """The mean of deep trees, each grown on its own draw of rows and features.

    The defaults give a random forest. `colsample_bynode=1` is plain bagging, `bootstrap=False` with
    `subsample` is pasting, and `colsample_bytree` gives random subspaces and patches.
    """

    _fit_type = ForestFit

    def _out_of_bag(self, name: str) -> Floats:
        if name not in self._fitted.results:
            raise NotFittedError(f"{name}_ needs a fit with oob_score=True.")
        return self._fitted.results[name].copy()

    @property
    def oob_score_(self) -> float:
        """Accuracy or R² of `oob_prediction_`, on the rows that have one."""
        return float(self._out_of_bag("oob_score")[0])

    @property
    def oob_prediction_(self) -> Floats:
        """What `predict` gives each training row from the trees that never drew it, or NaN."""
        return self._out_of_bag("oob_prediction")
