"""Gradient boosting."""

import os
from contextlib import AbstractContextManager
from dataclasses import dataclass
from functools import partial
from typing import Any

from boostcore._data.sources.base import is_dask
from boostcore._estimator import Estimator, documented
from boostcore._model import storage
from boostcore._model.model import Model
from boostcore._train.boosting import Boosting
from boostcore._train.inputs import Inputs
from boostcore._train.parameters import BoosterParameters
from boostcore._train.rounds import Rounds
from boostcore._train.trainer import RowTrainer
from boostcore._wording import with_article
from boostcore.errors import ParameterError


@documented
@dataclass(kw_only=True, eq=False, repr=False)
class Booster(BoosterParameters, Estimator):
    """Gradient-boosted trees for regression, classification and ranking.

    The same data, parameters and seed give the same model on any machine and number of threads.
    Defaults are tuned values that may improve between releases.
    """

    @classmethod
    def _saved_as(cls) -> str:
        return "Booster"

    def _prepared(
        self, data: Any, columns: dict[str, Any], valid: Any, earlier: Model | None
    ) -> AbstractContextManager[Rounds]:
        if not is_dask(data):
            return super()._prepared(data, columns, valid, earlier)
        from boostcore._cluster.training import cluster_fit

        return cluster_fit(data, columns, valid, earlier, self._checked())

    def _new_fit(self, inputs: Inputs) -> Rounds:
        return Boosting(self._checked(), partial(RowTrainer, inputs), inputs.earlier)

    def _earlier(self, init_model: Any) -> Model | None:
        if isinstance(init_model, str | os.PathLike):
            init_model = Booster._holding(storage.read(init_model), repr(os.fspath(init_model)))
        if init_model is not None and not isinstance(init_model, Booster):
            raise ParameterError(
                f"init_model= takes a fitted Booster or its path, "
                f"not {with_article(type(init_model).__name__)}."
            )
        if init_model is not None and (link := init_model._fitted.link):
            raise ParameterError(
                f"init_model was imported with a link that boostcore does not train: {link}."
            )
        return None if init_model is None else init_model._fitted
