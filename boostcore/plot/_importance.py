"""A bar for each feature's importance."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

from boostcore.plot import _canvas as canvas
from boostcore.plot._arguments import estimator_of, limit

if TYPE_CHECKING:
    from matplotlib.axes import Axes

MEASURES = {"gain": "the gain", "split": "the splits", "cover": "the cover"}


def importance(
    model: Any, kind: str = "gain", *, max_features: int | None = 20, ax: Axes | None = None
) -> Axes:
    """The largest shares of `feature_importance(kind)`. `max_features=None` draws them all."""
    estimator = estimator_of(model)
    shares = estimator.feature_importance(kind)
    names = list(shares)[: limit("max_features", max_features, len(shares))]
    widths = [shares[name] for name in names]
    labels = canvas.feature_labels(estimator._fitted)
    ax = canvas.named_rows(ax, [labels[name] for name in names])
    bars = ax.barh(range(len(names)), widths, 0.7)
    ax.bar_label(bars, [f"{own:.1%}" for own in widths], padding=3, fontsize="small", usetex=False)
    ax.set_xlim(0, 1.12 * widths[0] or 1)
    ax.set_xlabel(f"Share of {MEASURES[kind]}")
    canvas.title(ax, [canvas.part_of(len(names), len(shares), "features")])
    return ax
