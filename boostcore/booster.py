"""Gradient boosting."""

import inspect
import os
from collections.abc import Iterable
from dataclasses import dataclass
from time import monotonic
from typing import Any, Self

from boostcore._data.dataset import column_arguments
from boostcore._fitted import Fitted
from boostcore._model import storage
from boostcore._model.model import Model
from boostcore._train.boosting import Boosting, Callback
from boostcore._train.inputs import Inputs, listed_callbacks, read_inputs
from boostcore._train.parameters import BoosterParameters
from boostcore.errors import ParameterError


@dataclass(kw_only=True, eq=False, repr=False)
class Booster(BoosterParameters, Fitted):
    """Gradient-boosted trees for regression, classification and ranking.

    The same data, parameters and seed give the same model on any machine and number of threads.
    Defaults are tuned values that may improve between releases.
    """

    _saved_as = "Booster"

    def fit(
        self,
        data: Any,
        target: Any = None,
        *,
        weight: Any = None,
        offset: Any = None,
        query: Any = None,
        group: Any = None,
        time: Any = None,
        features: Any = None,
        ignore: Any = None,
        categorical: Any = None,
        valid: Any = None,
        init_model: Any = None,
        callbacks: Callback | Iterable[Callback] | None = None,
    ) -> Self:
        """Trains the model and returns it. After Ctrl-C it holds the rounds so far.

        Parameters
        ----------
        data
            A path, glob, list of paths or folder; an Arrow, pandas or polars table; a 2-D array;
            or a `Dataset`.
        target, weight, offset, query, group, time
            A column name, which then is no feature, or an array. Several names or a 2-D array
            make several targets. Weights are relative, and rows of weight 0 are dropped. The
            `offset` is added to the raw score. Ranking needs a `query` id for each row. A hold-out
            keeps each `group` together, and with `time` it takes the latest rows.
        features, ignore
            The columns to use, or those to leave out.
        categorical
            More columns to treat as categories, beside text and dictionary columns.
        valid
            Rows to validate on, which are never trained on: a table with the same column names,
            a `(data, target)` pair, or a `Dataset` made with `reference=`.
        init_model
            A fitted Booster or its path. Its trees stay as they are, `n_estimators` counts added
            rounds, and `auto` values and column names are inherited from it.
        callbacks
            Each is called as `f(round, metrics)` after every round, counting from 0, and stops
            training by returning true.
        """
        started, listed = monotonic(), listed_callbacks(callbacks)
        columns = column_arguments(locals())
        inputs = read_inputs(data, columns, valid, _earlier(init_model), self._checked())
        self._fit_inputs(inputs, listed, started)
        return self

    def _fit_inputs(
        self, inputs: Inputs, callbacks: list[Callback], started: float | None = None
    ) -> None:
        boosting = Boosting(self._checked(), inputs)
        try:
            boosting.run(callbacks, started or monotonic())
        except KeyboardInterrupt:
            if boosting.has_rounds:
                self._model = boosting.model()
            raise
        self._model = boosting.model()


def _earlier(init_model: Any) -> Model | None:
    if init_model is None:
        return None
    if isinstance(init_model, str | os.PathLike):
        init_model = Booster._holding(*storage.read(init_model), repr(os.fspath(init_model)))
    if not isinstance(init_model, Booster):
        raise ParameterError(
            f"init_model= takes a fitted Booster or its path, not a {type(init_model).__name__}."
        )
    return init_model._fitted


Booster.__doc__ = f"{inspect.getdoc(Booster)}\n\n{Booster._describe_parameters()}"
