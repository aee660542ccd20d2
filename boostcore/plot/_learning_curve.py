"""The validation metric, round by round."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

import numpy as np

from boostcore import _rules as rules
from boostcore._model.model import Model
from boostcore.errors import ParameterError
from boostcore.plot import _canvas as canvas
from boostcore.plot._arguments import estimator_of

if TYPE_CHECKING:
    from matplotlib.axes import Axes


def _rounds_kept(model: Model) -> tuple[int, int]:
    """Those of any earlier model, which have no history; and this fit's own."""
    curve, best = next(iter(model.history.values())), model.best_score
    if model.estimator == "GreedyForest":  # its rounds have several trees each
        return 0, curve.index(best) + 1 if best in curve else 0
    own = model.params["n_estimators"]
    own = own if curve[own - 1 : own] == [best] else 0  # the earlier model alone was best
    return model.rounds - own, own


def learning_curve(model: Any, metric: str | None = None, *, ax: Axes | None = None) -> Axes:
    """One metric of `history_`, by default the first, with the last kept round marked."""
    fitted = estimator_of(model)._fitted
    history = fitted.history
    if not any(history.values()):
        raise ParameterError(
            "This model has no learning curve, because no rows validated it. "
            "Fit it with valid=, or let it stop early."
        )
    name = rules.one_of(*history).or_(None).checked("metric", metric) or next(iter(history))
    values, (earlier, own) = history[name], _rounds_kept(fitted)
    ax = canvas.axes(ax)
    (curve,) = ax.plot(np.arange(1, len(values) + 1) + earlier, values)
    if own:
        kept, last = earlier + own, values[own - 1]
        ax.plot(kept, last, "o", color=curve.get_color())
        canvas.title(ax, [f"{last:.5g} at round {kept:,}, the last one kept"])
    ax.locator_params(axis="x", integer=True)
    ax.set_xlabel("Round")
    ax.set_ylabel(f"Validation {canvas.label(name)}", **canvas.LITERAL)
    return ax
