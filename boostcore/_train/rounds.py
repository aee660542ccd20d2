"""What all fits share: the loop over rounds, with its reasons to stop."""

import time
import warnings
from abc import ABC, abstractmethod
from collections.abc import Callable, Sequence
from contextlib import AbstractContextManager
from typing import Any

from boostcore import _core
from boostcore._loss.own_functions import CALLBACK, called
from boostcore._model.model import Model
from boostcore._progress import progress_bar
from boostcore._train.defaults import MOST_AUTO_ROUNDS
from boostcore._train.history import History, Round
from boostcore._train.inputs import Inputs
from boostcore._train.setup import Outline, Setup

Callback = Callable[[int, dict[str, float]], object]
# Takes the round's number, and gives None if the method itself has finished.
RunRound = Callable[[int], Round | None]


class Rounds(ABC):
    """One fit. `model` gives the rounds so far, however `run` ended."""

    def __init__(self, outline: Outline) -> None:
        self._outline, self._params = outline, outline.params
        self._history = History(outline.metric_signs)

    @abstractmethod
    def _running(self, pool: _core.Pool) -> AbstractContextManager[RunRound]: ...

    @abstractmethod
    def _model_of(self, rounds: int) -> Model: ...

    def _after_round(self) -> None:  # noqa: B027
        pass

    def refitted(self, probe: Model) -> Model:
        """The model to keep, after a run that no callback or limit cut short."""
        return probe

    @property
    def has_rounds(self) -> bool:
        return bool(self._history)

    def run(self, callbacks: Sequence[Callback], started: float) -> bool:
        """`started` is when the fit began, by the monotonic clock. False if it was cut short."""
        params, history, self._started = self._params, self._history, started
        patience, most_rounds = params.get("early_stopping_rounds"), params["n_estimators"]
        with self._running(_core.pool_for(params["n_jobs"])) as run_round:
            is_open_ended = patience and most_rounds == MOST_AUTO_ROUNDS
            total = None if is_open_ended else most_rounds - len(history)
            with progress_bar(params["verbose"], "Training", total, " rounds") as bar:
                for index in range(len(history), most_rounds):
                    if patience and index - history.best_rounds() >= patience:
                        break
                    if (made := run_round(index)) is None:
                        break
                    history.rounds.append(made)
                    self._after_round()
                    bar.update(note=", ".join(f"{k} {v:.5g}" for k, v in made.values.items()))
                    # A list, so that every callback sees every round.
                    if any([called(own, CALLBACK, index, dict(made.values)) for own in callbacks]):
                        return False
                    if params["time_limit"] and time.monotonic() - started >= params["time_limit"]:
                        return False
        return True

    def model(self) -> Model:
        stops_early = self._params.get("early_stopping_rounds")
        model = self._model_of(self._history.best_rounds() if stops_early else len(self._history))
        if len(model.trees.nodes) == len(model.trees):
            warnings.warn(f"The model is a constant: {self._outline.why_no_split}.", stacklevel=5)
        return model

    def _described(self, rounds: int) -> dict[str, Any]:
        """The fields of a Model that do not depend on the method."""
        return self._outline.model_fields | {
            "params": self._params | {"n_estimators": max(rounds, 1)},
            "history": self._history.curves(),
            "best_score": self._history.value_after(rounds),
        }


class Fit(Rounds):
    """One whose rows are all in this process."""

    estimator: str

    def __init__(self, params: dict[str, Any], inputs: Inputs) -> None:
        setup = Setup(params, inputs, self.estimator)
        super().__init__(setup.outline)
        self._inputs, self._seed = inputs, setup.seed
        self._task, self._validation = setup.task, setup.validation
