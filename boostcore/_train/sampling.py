"""Which row sampler each round uses."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from boostcore import _core
from boostcore._loss.scoring import make_metrics
from boostcore._train.learner import GrownTree
from boostcore._train.task import Task
from boostcore._types import Floats

# On fewer rows, searching the histograms takes longer than filling them.
FEWEST_ROWS_TO_SAMPLE = 100_000
FEWEST_SAMPLED_ROWS = 40_000
# Below the first share no more time is saved, and above the second none is.
LOWEST_SHARE, HIGHEST_SHARE = 0.04, 0.6
# The gain that a sample may promise in vain, for each unit that all rows confirm.
TOLERANCE = 0.45
# The weight of the newest round in the running means.
NEWEST = 0.25
ROUNDS_BETWEEN_LOSSES, ROWS_FOR_LOSS = 4, 8192

State = dict[str, Any] | None
Setting = tuple[str, float, float]  # the kind, its share of rows, and GOSS's top share


@dataclass
class SamplerState:
    """All that the adaptive sampler carries from round to round."""

    share: float
    first_loss: float
    loss_left: float = 1.0  # as a share of the first
    gain: float = 0.0
    noise: float = 0.0  # the gain that would be promised in vain by half of the rows
    rounds: int = 0


class Sampler:
    """The same setting in every round."""

    def __init__(self, kind: str, share: float = 1.0, top_share: float = 0.0) -> None:
        self._setting = kind, share, top_share

    def setting(self) -> Setting:
        return self._setting

    def observe(self, trees: Sequence[GrownTree]) -> State:
        """Takes note of a round, and gives the state that a later fit can go on from."""
        return None


class AdaptiveSampler(Sampler):
    """Minimal-variance sampling, of as few rows as still find the splits that all rows would.

    A tree's gain on its sample exceeds its gain on all rows by the noise that it fitted, which
    grows as 1 / share - 1. The less of the loss is left, the more a poor split costs in proportion,
    so the less noise is allowed. Gains only shrink, so once all rows are needed they stay in use.
    """

    def __init__(self, row_count: int, current_loss: Callable[[], float], state: State) -> None:
        self._current_loss = current_loss
        self._lowest = min(max(LOWEST_SHARE, FEWEST_SAMPLED_ROWS / row_count), 0.5)
        self._state = (
            SamplerState(**state)
            if state
            else SamplerState(min(2 * self._lowest, 0.5), current_loss())
        )

    def setting(self) -> Setting:
        return "mvs", self._state.share, 0.0

    def observe(self, trees: Sequence[GrownTree]) -> State:
        if self._state.share < 1:
            self._adapt(trees)
        return dict(vars(self._state))

    def _adapt(self, trees: Sequence[GrownTree]) -> None:
        state = self._state
        nodes = np.frombuffer(b"".join(tree[0] for tree in trees), _core.NODE)
        confirmed = _core.exact_sum(np.ascontiguousarray(nodes["gain"]))
        promised = _core.exact_sum(np.array([tree[3] for tree in trees]))
        noise = (promised - confirmed) / (1 / state.share - 1)
        state.rounds += 1
        newest = max(NEWEST, 1 / state.rounds)
        state.gain += newest * (confirmed - state.gain)
        state.noise += newest * (noise - state.noise)
        if state.rounds % ROUNDS_BETWEEN_LOSSES == 0 and state.first_loss > 0:
            state.loss_left = min(self._current_loss() / state.first_loss, 1)
        allowed, noise = TOLERANCE * state.loss_left * state.gain, max(state.noise, 0)
        needed = noise / (noise + allowed) if allowed > 0 else 1
        # One unlucky tree must not end sampling for good, so the share moves by steps.
        share = min(max(needed, self._lowest, state.share / 1.25), state.share * 1.25)
        state.share = share if share <= HIGHEST_SHARE else 1


def _loss_on_a_few_rows(task: Task, scores: Floats, pool: _core.Pool) -> Callable[[], float]:
    """It follows `scores` as they change. It is always 0 where single rows have no loss."""
    name = task.loss.default_metric
    if name is None or task.truth.queries is not None:
        return lambda: 0.0
    rows = task.training.share.sample(0, ROWS_FOR_LOSS)
    rows = rows if task.training_rows is None else task.training_rows[rows]
    (metric,) = make_metrics("mse" if name == "rmse" else name, task.loss, task.truth.take(rows))
    return lambda: metric.score(task.loss.link(scores.take(rows, axis=1), pool))


def make_sampler(
    params: dict[str, Any], task: Task, scores: Floats, state: State, pool: _core.Pool
) -> Sampler:
    if params["sampling"] == "goss":
        return Sampler("goss", params["other_rate"], params["top_rate"])
    if params["sampling"] == "mvs" and params["subsample"] is None:
        return AdaptiveSampler(
            task.training.share.total, _loss_on_a_few_rows(task, scores, pool), state
        )
    return Sampler(params["sampling"], params["subsample"] or 1.0)
