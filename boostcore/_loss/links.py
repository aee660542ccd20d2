"""Links as plain data, for imported models whose link is not their objective's own."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from boostcore import _core
from boostcore._loss.base import Loss, elementwise
from boostcore._types import Floats


def _sigmoid(scores: Floats, pool: _core.Pool) -> Floats:
    return _core.probabilities(scores.reshape(1, -1), pool).reshape(scores.shape)


# From outputs x rows to the same.
FUNCTIONS: dict[str, Callable[[Floats, _core.Pool], Floats]] = {
    "identity": lambda scores, _: scores,
    "exp": lambda scores, _: elementwise(_core.exponentials, scores),
    "sigmoid": _sigmoid,
    "softmax": lambda scores, pool: _core.probabilities(scores, pool).T,
    "signed square": lambda scores, _: scores * np.abs(scores),
    "softplus": lambda scores, _: np.logaddexp(0, scores),
}


class Link(NamedTuple):
    function: str
    factor: float = 1.0  # multiplies the scores first
    averages: bool = False  # the scores are also divided by the number of rounds

    def scale(self, rounds: int) -> float:
        return self.factor / max(rounds, 1) if self.averages else self.factor

    def impose_on(self, loss: Loss, outputs: int, rounds: int) -> None:
        """The loss keeps its class, which its metrics go by. It can no longer be trained on."""
        function, scale = FUNCTIONS[self.function], self.scale(rounds)

        def link(scores: Floats, pool: _core.Pool) -> Floats:
            return loss.by_row(function(scores * scale, pool))

        vars(loss).update(outputs=outputs, link=link)
