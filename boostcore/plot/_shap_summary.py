"""The spread of each feature's SHAP values."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

import numpy as np

from boostcore._explain.feature_values import FeatureValues, read_features
from boostcore._explain.shap import explain
from boostcore._types import Floats
from boostcore.plot import _canvas as canvas
from boostcore.plot._arguments import chosen_outputs, estimator_of, limit, sampled_rows

if TYPE_CHECKING:
    from matplotlib.axes import Axes

STACKS, SWARM_HEIGHT, ROW_HEIGHT = 120, 0.8, 0.32


def _swarm(places: Floats, span: float) -> Floats:
    """Each dot's height: where dots crowd, they stack up and down in turn."""
    stacks = np.round(places / (span or 1) * STACKS)
    order = np.argsort(stacks, kind="stable")
    ranks = np.empty(len(places))
    ranks[order] = np.arange(len(places)) - np.searchsorted(stacks[order], stacks[order])
    heights: Floats = np.ceil(ranks / 2) * (1 - ranks % 2 * 2)
    return heights * SWARM_HEIGHT / max(ranks.max() + 1, 10)


def _shades(values: FeatureValues) -> Floats:
    """From 0 for low values to 1 for high, by rank; NaN where there is no number."""
    ascending = np.sort(values.numbers[~np.isnan(values.numbers)])
    if values.levels is not None or not len(ascending):
        return np.full(len(values.numbers), np.nan)
    ranks = sum(np.searchsorted(ascending, values.numbers, side) for side in ("left", "right"))
    ranks = np.where(np.isnan(values.numbers), np.nan, ranks)
    lowest, highest = np.nanmin(ranks), np.nanmax(ranks)
    return np.asarray(
        (ranks - lowest) / (highest - lowest) if lowest < highest else ranks * 0 + 0.5
    )


def _draw_swarms(ax: Axes, values: Floats, features: list[FeatureValues]) -> None:
    from matplotlib import colors

    shading = colors.LinearSegmentedColormap.from_list("", ["#1f77e4", "#9b4dca", "#f0304a"])
    style: dict[str, Any] = {"cmap": shading.with_extremes(bad=canvas.GREY), "vmin": 0, "vmax": 1}
    # Shuffled, so that the order of the table does not decide which dots lie on top.
    order, span = np.random.default_rng(0).permutation(len(values)), float(np.ptp(values))
    ax.axvline(0, color="0.75", linewidth=0.8, zorder=0)
    for row, (places, feature) in enumerate(zip(values[order].T, features, strict=True)):
        heights, shades = row + _swarm(places, span), _shades(feature)[order]
        dots = ax.scatter(
            places, heights, 9, shades, linewidths=0, plotnonfinite=True, rasterized=True, **style
        )
    height = min(1, 12 / len(features))
    room = ax.inset_axes((1.02, 1 - height, 0.02, height))
    key = ax.figure.colorbar(dots, room)
    key.set_ticks([0, 1], labels=["Low", "High"])
    key.set_label("Feature value\n(grey: level or missing)", labelpad=-14, fontsize="small")


def _draw_stacks(ax: Axes, sizes: Floats, names: list[str]) -> None:
    """`sizes` is features x outputs. Past the colours, the smaller outputs share a grey bar."""
    parts: list[tuple[Floats, str, str | None]] = [
        (own, name, None) for own, name in zip(sizes.T, names, strict=True)
    ]
    if len(parts) > canvas.COLOURS:
        parts.sort(key=lambda part: -part[0].sum())
        rest = np.array([part[0] for part in parts[canvas.COLOURS :]])
        parts[canvas.COLOURS :] = [(rest.sum(axis=0), f"{len(rest):,} more", "0.85")]
    entries, starts = [], np.zeros(len(sizes))
    for own, name, colour in parts:
        entries.append((ax.barh(range(len(own)), own, 0.7, starts, color=colour), name))
        starts = starts + own
    canvas.legend(ax, entries)


def shap_summary(
    model: Any,
    data: Any,
    *,
    output: Any = None,
    max_features: int | None = 20,
    max_rows: int | None = 2000,
    ax: Axes | None = None,
) -> Axes:
    """A dot for each row and feature at its SHAP value, coloured by the feature's own value.

    Several outputs get stacked bars of the values' mean size, unless `output` picks one class,
    quantile or target by its label. At most `max_rows` rows of `data` are explained.
    """
    estimator = estimator_of(model)
    fitted, pool = estimator._fitted, estimator._pool()
    outputs, names = chosen_outputs(fitted, output), fitted.schema.names
    count, source = limit("max_features", max_features, len(names)), estimator._open(data)
    rows, matrix = sampled_rows(fitted, source, max_rows, pool)
    matrix = fitted.predictor.paired(matrix, pool)
    values = np.atleast_3d(explain(fitted, [matrix], fitted.rounds, None, pool).values)
    sizes = np.zeros((len(names), len(outputs)))
    for feature in set(fitted.predictor.used):
        sizes[feature] = np.abs(values[:, feature, list(outputs)]).mean(axis=0)
    top = np.argsort(-sizes.sum(axis=1), kind="stable")[:count].tolist()
    labels, notes = canvas.feature_labels(fitted), [canvas.part_of(count, len(names), "features")]
    shown = [labels[names[own]] for own in top]
    if len(outputs) > 1:
        ax = canvas.named_rows(ax, shown, ROW_HEIGHT, list(outputs.values()))
        _draw_stacks(ax, sizes[top], list(outputs.values()))
        ax.set_xlabel("Mean absolute SHAP value")
    else:
        ((position, name),) = outputs.items()
        features = [own.at(rows) for own in read_features(fitted.schema, source, top)]
        ax = canvas.named_rows(ax, shown, ROW_HEIGHT, ["High"])
        _draw_swarms(ax, values[:, top, position], features)
        ax.set_xlabel("SHAP value, on the raw scale")
        notes.insert(0, name and f"Output {canvas.label(name)}")
    canvas.title(ax, notes)
    return ax
