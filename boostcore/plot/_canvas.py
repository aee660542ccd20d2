"""Axes, and users' words on them."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterable, Sequence
from typing import TYPE_CHECKING, Any

from boostcore._model.model import Model
from boostcore.errors import ParameterError

if TYPE_CHECKING:
    from matplotlib.axes import Axes

# Neither matplotlib nor TeX may read a user's `$`, `_` or backslash as markup.
LITERAL: dict[str, Any] = {"parse_math": False, "usetex": False}
LONGEST_LABEL = 40
# In inches.
WIDTH, HEIGHT, ROW_HEIGHT, MARGINS, LETTER_WIDTH, TALLEST = 6.4, 4.2, 0.24, 1.2, 0.08, 300
COLOURS = 10  # in matplotlib's cycle
GREY = "0.55"


def axes(ax: Axes | None, width: float = WIDTH, height: float = HEIGHT) -> Axes:
    """The caller's, or those of a new figure of this size."""
    try:
        from matplotlib.axes import Axes
    except ModuleNotFoundError as error:
        raise ModuleNotFoundError(
            "Plots need matplotlib: pip install 'boostcore[plot]'", name=error.name
        ) from error
    if ax is None:
        from matplotlib import pyplot

        ax = pyplot.subplots(figsize=(width, min(height, TALLEST)), layout="constrained")[1]
        ax.spines[["top", "right"]].set_visible(False)
    elif not isinstance(ax, Axes):
        raise ParameterError(f"ax must be one matplotlib Axes, not {type(ax).__name__}.")
    return ax


def one_line(text: object) -> str:
    return "".join(letter if letter.isprintable() else " " for letter in str(text))


def label(text: object, longest: int = LONGEST_LABEL) -> str:
    """On one line, with the middle left out if it is too long."""
    line, half = one_line(text), longest // 2
    return line if len(line) <= longest else f"{line[:half]}…{line[half + 1 - longest :]}"


def _first_difference(lines: set[str]) -> int:
    lowest, highest = min(lines), max(lines)
    pairs = enumerate(zip(lowest, highest, strict=False))
    return next((place for place, (one, other) in pairs if one != other), len(lowest))


def labels(texts: Iterable[object], longest: int = LONGEST_LABEL) -> list[str]:
    """Those that shortening would make alike show the place where they differ."""
    lines, alike, quarter = list(map(one_line, texts)), defaultdict(set), longest // 4
    for line in lines:
        alike[label(line, longest)].add(line)
    shown = {}
    for short, group in alike.items():
        start, room = _first_difference(group) - quarter, longest - quarter - 1
        for line in group:
            telling = f"{line[:quarter]}…{label(line[start:], room)}"
            shown[line] = telling if len(group) > 1 else short
    return [shown[line] for line in lines]


def feature_labels(model: Model, longest: int = LONGEST_LABEL) -> dict[str, str]:
    """Each is told from all of the model's features, even those that are not drawn."""
    return dict(zip(model.schema.names, labels(model.schema.names, longest), strict=True))


def named_rows(
    ax: Axes | None,
    names: Sequence[object],
    row_height: float = ROW_HEIGHT,
    key: Sequence[str] = (),
) -> Axes:
    """Axes with a row for each name, from y = 0 down, and room for a legend of `key`."""
    shown = labels(names)
    width = WIDTH - 1 + LETTER_WIDTH * max(map(len, shown), default=0) + legend_width(key)
    key_height = ROW_HEIGHT * min(len(key), COLOURS + 1)
    ax = axes(ax, width, MARGINS + max(row_height * len(shown), key_height, 1.4))
    ax.set_yticks(range(len(shown)), shown, **LITERAL)
    ax.set_ylim(len(shown) - 0.4, -0.6)
    ax.tick_params(axis="y", length=0)
    ax.set_axisbelow(True)
    return ax


def legend_width(names: Iterable[object]) -> float:
    return max((0.7 + LETTER_WIDTH * len(label(name)) for name in names if name), default=0)


def legend(ax: Axes, entries: Sequence[tuple[Any, str]]) -> None:
    """Beside the Axes. The texts go in afterwards, as matplotlib may drop one that starts `_`."""
    if entries:
        handles, names = zip(*entries, strict=True)
        box = ax.legend(
            handles, ["-"] * len(names), loc="upper left", bbox_to_anchor=(1, 1), frameon=False
        )
        for text, name in zip(box.get_texts(), labels(names), strict=True):
            text.set(text=name, **LITERAL)


def title(ax: Axes, parts: Iterable[str]) -> None:
    notes = list(filter(None, parts))
    separator = "; " if sum(map(len, notes)) <= LONGEST_LABEL else "\n"
    ax.set_title(separator.join(notes), loc="left", fontsize="medium", **LITERAL)


def part_of(shown: int, count: int, things: str) -> str:
    """Says so if some were left out."""
    return f"{shown:,} of {count:,} {things}" if shown < count else ""
