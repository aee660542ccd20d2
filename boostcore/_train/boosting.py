"""The rounds of gradient boosting, and the model that they make. A Trainer has the rows."""

import contextlib
from collections.abc import Callable, Iterator
from dataclasses import replace
from typing import Any

import numpy as np

from boostcore import _core
from boostcore._model.model import Model
from boostcore._model.trees import Trees, join_trees
from boostcore._train import schedule
from boostcore._train.checkpoint import Checkpoint
from boostcore._train.constraints import warn_of_unconstrained_trees
from boostcore._train.history import Round
from boostcore._train.rounds import Rounds, RunRound
from boostcore._train.sampling import State
from boostcore._train.trainer import Trainer
from boostcore.errors import ParameterError


class Boosting(Rounds):
    def __init__(
        self,
        given: dict[str, Any],
        new_trainer: Callable[[dict[str, Any]], Trainer],
        earlier: Model | None,
    ) -> None:
        self._new_trainer, self._trainer, self._earlier = new_trainer, new_trainer(given), earlier
        self._plan = self._trainer.plan
        super().__init__(self._plan.outline)
        self._earlier_rounds = earlier.rounds if earlier else 0
        if earlier:
            warn_of_unconstrained_trees(self._params, earlier)
        self._resumed: Trees | None = None
        self._checkpoint = (
            Checkpoint(self._params, self._trainer.digest()) if self._params["checkpoint"] else None
        )

    @contextlib.contextmanager
    def _running(self, pool: _core.Pool) -> Iterator[RunRound]:
        if self._checkpoint and (saved := self._checkpoint.read()):
            self._resume(saved)
        resumed_rounds, trainer = len(self._history), self._trainer
        self._history.before = trainer.start(self._resumed, self._sampler_state(resumed_rounds))
        try:
            yield lambda index: trainer.run_round(self._earlier_rounds + index)
        finally:
            trainer.finish()
            if self._checkpoint and len(self._history) > resumed_rounds:
                self._checkpoint.write(self._all_rounds, only_if_due=False)

    def refitted(self, probe: Model) -> Model:
        rounds = probe.rounds - self._earlier_rounds
        if not (self._params["refit"] and rounds and self._plan.has_hold_out):
            return probe
        unwatched = dict.fromkeys(["early_stopping_rounds", "validation_fraction", "checkpoint"])
        given = self._params | unwatched | {"n_estimators": rounds, "refit": False}
        again = Boosting(given, self._new_trainer, self._earlier)
        again.run([], self._started)
        if len(again._history) < rounds:  # time ran out
            return probe
        return replace(again._model_of(rounds), history=probe.history, best_score=probe.best_score)

    def _after_round(self) -> None:
        if self._checkpoint:
            self._checkpoint.write(self._all_rounds, only_if_due=True)

    def _resume(self, saved: Model) -> None:
        # It may have more rounds than are wanted, as it does after an early stop.
        states = saved.progress["samplers"][: self._params["n_estimators"]]
        first, outputs = self._earlier_rounds, len(saved.starting_scores)
        self._resumed = join_trees(
            saved.trees.between(first * outputs, (first + len(states)) * outputs)
        )
        for index, state in enumerate(states):
            values = {name: curve[index] for name, curve in saved.history.items()}
            self._history.rounds.append(Round([], values, state))

    def _sampler_state(self, rounds: int) -> State:
        if rounds:
            return self._history.rounds[rounds - 1].sampler
        return self._earlier.progress.get("sampler") if self._earlier else None

    def _all_rounds(self) -> Model:
        model = self._model_of(len(self._history))
        states = [one.sampler for one in self._history.rounds]
        return replace(model, progress=model.progress | {"samplers": states})

    def _model_of(self, rounds: int) -> Model:
        plan, earlier, kept = self._plan, self._earlier, self._history.rounds[:rounds]
        added = plan.legend.trees(kept)
        if kept and not (np.abs(added.nodes["value"]) < max(r.largest_step for r in kept)).all():
            raise ParameterError(
                "Training diverged. Lower learning_rate, or limit the steps with max_delta_step."
            )
        parts = [earlier.trees] if earlier else []
        if self._resumed is not None:
            parts.append(self._resumed.between(0, rounds * len(plan.starting_scores)))
        described = self._described(rounds)
        if plan.has_hold_out:  # with refit=True, these parameters would give another model
            described["params"]["refit"] = False
        if callable(rate := self._params["learning_rate"]):
            indexes = range(self._earlier_rounds + rounds)
            described["params"]["learning_rate"] = [schedule.base_rate(rate, i) for i in indexes]
        return Model(
            **described,
            starting_scores=plan.starting_scores,
            trees=join_trees(*parts, added),
            progress={"sampler": self._sampler_state(rounds)},
        )
