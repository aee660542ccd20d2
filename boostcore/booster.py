"""Gradient boosting."""

import inspect
from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any, Self

from boostcore._fitted import Fitted
from boostcore._train.boosting import Boosting, Callback
from boostcore._train.inputs import listed_callbacks, training_data, validation_data
from boostcore._train.parameters import BoosterParameters


@dataclass(kw_only=True, eq=False, repr=False)
class Booster(BoosterParameters, Fitted):
    """Gradient-boosted trees for regression and classification.

    The same data, parameters and seed give the same model on any machine and number of threads.
    Defaults are tuned values that may improve between releases.
    """

    def fit(
        self,
        data: Any,
        target: Any = None,
        *,
        weight: Any = None,
        group: Any = None,
        time: Any = None,
        features: Any = None,
        ignore: Any = None,
        categorical: Any = None,
        valid: Any = None,
        callbacks: Callback | Iterable[Callback] | None = None,
    ) -> Self:
        """Trains the model and returns it. After Ctrl-C it holds the rounds so far.

        Parameters
        ----------
        data
            A path, glob, list of paths or folder; an Arrow, pandas or polars table; a 2-D array;
            or a `Dataset`.
        target, weight, group, time
            A column name, which then is no feature, or an array. Weights are relative, and rows
            of weight 0 are dropped. A hold-out keeps each `group` together, and with `time` it
            takes the latest rows.
        features, ignore
            The columns to use, or those to leave out.
        categorical
            More columns to treat as categories, beside text and dictionary columns.
        valid
            Rows to validate on, which are never trained on: a table with the same column names,
            a `(data, target)` pair, or a `Dataset` made with `reference=`.
        callbacks
            Each is called as `f(round, metrics)` after every round, counting from 0, and stops
            training by returning true.
        """
        given = self._checked()
        listed = listed_callbacks(callbacks)
        columns = {
            "target": target,
            "weight": weight,
            "group": group,
            "time": time,
            "features": features,
            "ignore": ignore,
            "categorical": categorical,
        }
        train = training_data(data, columns, given)
        self._train(Boosting(given, train, validation_data(valid, train, given)), listed)
        return self

    def _train(self, boosting: Boosting, callbacks: list[Callback]) -> None:
        try:
            boosting.run(callbacks)
        except KeyboardInterrupt:
            if boosting.has_rounds:
                self._model = boosting.model()
            raise
        self._model = boosting.model()


Booster.__doc__ = f"{inspect.getdoc(Booster)}\n\n{Booster._describe_parameters()}"
