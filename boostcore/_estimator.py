"""`fit`, as every estimator has it."""

import inspect
from collections.abc import Iterable
from contextlib import AbstractContextManager, nullcontext
from time import monotonic
from typing import Any, ClassVar, Self, TypeVar

from boostcore._data.dataset import column_arguments
from boostcore._fitted import Fitted
from boostcore._model.model import Model
from boostcore._parameters import Parameters
from boostcore._spellings import hinting
from boostcore._train.inputs import Inputs, listed_callbacks, read_inputs
from boostcore._train.rounds import Callback, Fit, Rounds
from boostcore._wording import with_article
from boostcore.errors import ParameterError


class Estimator(Fitted):
    _fit_type: ClassVar[type[Fit]]

    @classmethod
    def _saved_as(cls) -> str:
        return cls._fit_type.estimator

    @hinting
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
            a `Dataset`; or, for a Booster, a Dask DataFrame or array.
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
            For a Booster: a fitted one or its path. Its trees stay as they are, `n_estimators`
            counts added rounds, and `auto` values and column names are inherited from it.
        callbacks
            Each is called as `f(round, metrics)` after every round, counting from 0, and stops
            training by returning true.
        """
        started, listed = monotonic(), listed_callbacks(callbacks)
        columns = column_arguments(locals())
        with self._prepared(data, columns, valid, self._earlier(init_model)) as fit:
            self._run(fit, listed, started)
        return self

    def _prepared(
        self, data: Any, columns: dict[str, Any], valid: Any, earlier: Model | None
    ) -> AbstractContextManager[Rounds]:
        inputs = read_inputs(data, columns, valid, earlier, self._checked())
        return nullcontext(self._new_fit(inputs))

    def _new_fit(self, inputs: Inputs) -> Rounds:
        return self._fit_type(self._checked(), inputs)

    def _fit_inputs(self, inputs: Inputs, callbacks: list[Callback]) -> None:
        self._run(self._new_fit(inputs), callbacks, monotonic())

    def _run(self, fit: Rounds, callbacks: list[Callback], started: float) -> None:
        try:
            is_whole = fit.run(callbacks, started)
        except KeyboardInterrupt:
            if fit.has_rounds:
                self._model = fit.model()
            raise
        self._model = fit.model()  # which is kept if the refit is interrupted
        if is_whole:
            self._model = fit.refitted(self._model)

    def _earlier(self, init_model: Any) -> Model | None:
        if init_model is not None:
            raise ParameterError(
                f"init_model= is for a Booster, not {with_article(self._saved_as())}."
            )
        return None


Documented = TypeVar("Documented", bound=type[Parameters])


def documented(estimator: Documented) -> Documented:
    estimator.__doc__ = f"{inspect.getdoc(estimator)}\n\n{estimator._describe_parameters()}"
    return estimator
