"""The mean prediction as one feature varies."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

import numpy as np

from boostcore import _rules as rules
from boostcore._explain.dependence import choose_grid, mean_predictions
from boostcore._explain.feature_values import FeatureValues, as_instants, read_features
from boostcore._model.model import Model
from boostcore._types import Array, Floats
from boostcore._wording import did_you_mean
from boostcore.errors import DataError, ParameterError
from boostcore.plot import _canvas as canvas
from boostcore.plot._arguments import chosen_outputs, estimator_of, sampled_rows

if TYPE_CHECKING:
    from matplotlib.axes import Axes

FEW_POINTS = 12


def _position(model: Model, feature: Any) -> int:
    names = model.schema.names
    if np.ndim(feature) == 0 and str(feature) in names:
        return names.index(str(feature))
    if rules.whole(0, len(names) - 1).test(feature):
        return int(feature)
    raise ParameterError(
        f"feature must be a feature's name, or a position below {len(names)}, not {feature!r}."
        + did_you_mean(feature, names)
    )


def _measure(model: Model, raw: bool) -> str:
    if raw or model.classes is None:
        return "Mean raw score" if raw else "Mean prediction"
    which = f" of {canvas.label(model.classes[1], 24)}" if model.class_count == 2 else ""
    return f"Mean probability{which}"


def _draw_levels(
    ax: Axes | None, grid: FeatureValues, means: Floats, names: list[str], measure: str
) -> Axes:
    order = np.argsort(-means[:, 0], kind="stable")
    ax = canvas.named_rows(ax, grid.shown()[order].tolist(), key=names)
    dots = [ax.plot(own, range(len(order)), "o")[0] for own in means[order].T]
    ax.grid(axis="y", color="0.9")
    ax.set_xlabel(measure, **canvas.LITERAL)
    canvas.legend(ax, [entry for entry in zip(dots, names, strict=True) if entry[1]])
    return ax


def _draw_numbers(
    ax: Axes | None, values: FeatureValues, grid: Floats, means: Floats, names: list[str]
) -> Axes:
    def places(numbers: Floats) -> Array:
        return as_instants(numbers) if values.feature.kind == "datetime" else numbers

    is_number = ~np.isnan(grid)
    key = names if is_number.all() else [*names, "if missing"]
    ax = canvas.axes(ax, canvas.WIDTH + canvas.legend_width(key))
    entries = []
    for own, name in zip(means.T, names, strict=True):
        marker = "o" if is_number.sum() <= FEW_POINTS else ""
        (line,) = ax.plot(places(grid[is_number]), own[is_number], marker=marker)
        entries += [(line, name)] if name else []
        if not is_number.all():
            ax.axhline(own[-1], color=line.get_color(), linestyle=":")
    if not is_number.all():
        entries.append((ax.plot([], [], ":", color=canvas.GREY)[0], key[-1]))
    canvas.legend(ax, entries)
    if is_number.any():
        present = values.numbers[np.isfinite(values.numbers)]
        deciles = places(np.quantile(present, np.arange(1, 10) / 10, method="nearest"))
        ax.vlines(deciles, 0, 0.025, canvas.GREY, transform=ax.get_xaxis_transform())
    if values.feature.kind == "datetime":
        from matplotlib import dates

        formatter: Any = dates.ConciseDateFormatter
        ax.xaxis.set_major_formatter(formatter(ax.xaxis.get_major_locator()))
    return ax


def partial_dependence(
    model: Any,
    data: Any,
    feature: str | int,
    *,
    output: Any = None,
    raw: bool = False,
    offset: Any = None,
    max_points: int | None = None,
    max_rows: int | None = 2000,
    ax: Axes | None = None,
) -> Axes:
    """The mean of `predict`, or of `predict_raw`, when every row has `feature` at one value.

    `output` picks classes, quantiles or targets by their labels. `max_points` defaults to 100
    numbers, or the 20 commonest levels. The mean is over at most `max_rows` rows of `data`.
    """
    estimator = estimator_of(model)
    fitted, pool, raw = estimator._fitted, estimator._pool(), rules.FLAG.checked("raw", raw)
    position, outputs = _position(fitted, feature), chosen_outputs(fitted, output)
    size = rules.whole(2).or_(None).checked("max_points", max_points)
    source = estimator._open(data)
    rows, matrix = sampled_rows(fitted, source, max_rows, pool)
    offsets = estimator._offsets(source, data, offset)
    (values,) = read_features(fitted.schema, source, [position])
    grid = choose_grid(values, size or (100 if values.levels is None else 20))
    if not len(grid.numbers):
        raise DataError(f"Column {values.feature.name!r} has no finite value to draw.")
    offsets = None if offsets is None else offsets[rows]
    means = mean_predictions(fitted, source, matrix, offsets, grid, raw, pool)

    # Of more outputs than there are colours, those that the feature moves most.
    moved = sorted(outputs, key=lambda own: -np.ptp(means[:, own]))[: canvas.COLOURS]
    drawn = [own for own in outputs if own in moved]
    names, measure = [outputs[own] for own in drawn], _measure(fitted, raw)
    notes = [canvas.part_of(len(drawn), len(outputs), "outputs")]
    name = canvas.feature_labels(fitted)[values.feature.name]
    if values.levels is None:
        ax = _draw_numbers(ax, values, grid.numbers, means[:, drawn], names)
        unit = ", in seconds" if values.feature.kind in ("duration", "time of day") else ""
        ax.set_xlabel(name + unit, **canvas.LITERAL)
        ax.set_ylabel(measure, **canvas.LITERAL)
    else:
        ax = _draw_levels(ax, grid, means[:, drawn], names, measure)
        levels = canvas.part_of(int(np.isfinite(grid.numbers).sum()), len(values.levels), "levels")
        notes = [name, levels, *notes]
    canvas.title(ax, notes)
    return ax
