"""The validation metric, round by round."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

import numpy as np

from boostcore import _rules as rules
from boostcore.errors import ParameterError
from boostcore.plot import _canvas as canvas
from boostcore.plot._arguments import estimator_of

if TYPE_CHECKING:
    from matplotlib.axes import Axes


def learning_curve(model: Any, metric: str | None = None, *, ax: Axes | None = None) -> Axes:
    """One metric of `history_`, by default the first, with the last kept round marked."""
    estimator = estimator_of(model)
    history, kept = estimator.history_, estimator.n_estimators_
    if not any(history.values()):
        raise ParameterError(
            "This model has no learning curve, because no rows validated it. "
            "Fit it with valid=, or let it stop early."
        )
    name = rules.one_of(*history).or_(None).checked("metric", metric) or next(iter(history))
    values = history[name]
    # A model that went on from another may have a history of its later rounds only.
    rounds = np.arange(1, len(values) + 1) + max(kept - len(values), 0)
    ax = canvas.axes(ax)
    (curve,) = ax.plot(rounds, values)
    if kept in rounds:
        last = values[kept - rounds[0]]
        ax.plot(kept, last, "o", color=curve.get_color())
        canvas.title(ax, [f"{last:.5g} at round {kept:,}, the last one kept"])
    ax.locator_params(axis="x", integer=True)
    ax.set_xlabel("Round")
    ax.set_ylabel(f"Validation {canvas.label(name)}", **canvas.LITERAL)
    return ax
