"""One tree, from its root on the left, which leaves each box room for long names."""

from __future__ import annotations

import math
import textwrap
from dataclasses import replace
from typing import TYPE_CHECKING, Any

import numpy as np
import pyarrow as pa

from boostcore import _rules as rules
from boostcore._explain.feature_values import as_instants
from boostcore._model.model import Model
from boostcore._model.node_table import node_table
from boostcore.errors import ParameterError
from boostcore.plot import _canvas as canvas
from boostcore.plot._arguments import estimator_of

if TYPE_CHECKING:
    from matplotlib.axes import Axes

Node = dict[str, Any]

LINE_LETTERS, FONT_SIZE, MOST_BOXES, MOST_COLUMNS = 26, 8, 511, 25
COLUMN_WIDTH, ROW_HEIGHT = 2.8, 0.8  # inches
BOX_WIDTH = 0.68  # of a column


def _listed(levels: list[str]) -> list[str]:
    """As many as fit two lines."""
    shown = canvas.labels(levels[:12], LINE_LETTERS - 4)
    for count in range(len(shown), 0, -1):
        rest = [f"+{len(levels) - count:,}\N{NO-BREAK SPACE}more"] * (count < len(levels))
        whole = [level.replace(" ", "\N{NO-BREAK SPACE}") for level in shown[:count]]
        lines = textwrap.wrap(f"in {', '.join(whole + rest)}", LINE_LETTERS, break_on_hyphens=False)
        if len(lines) <= 2:
            return lines
    return ["is missing"]


def _condition(node: Node, kind: str) -> list[str]:
    if node["levels"] is not None:
        return _listed(node["levels"])
    threshold = node["threshold"]
    if math.isinf(threshold):
        return ["is not missing"]
    if kind == "datetime":
        instant = as_instants(np.array(threshold)).astype("datetime64[s]")
        return [f"≤ {np.datetime_as_string(instant, 'auto')}"]
    return [f"≤ {threshold:.6g}" + " s" * (kind in ("duration", "time of day"))]


def _answer(node: Node) -> list[str]:
    if not node.get("shares"):
        return [f"{node['value']:.4g}"]
    pairs = sorted(zip(node["shares"], node["classes"], strict=True), key=lambda own: -own[0])
    lines = [f"{canvas.label(name, LINE_LETTERS - 8)}: {share:.3g}" for share, name in pairs[:3]]
    return lines if len(pairs) <= 3 else [*lines[:2], f"+{len(pairs) - 2:,} more"]


def _visible(nodes: pa.Table, root: int, max_depth: int | None) -> list[Node]:
    """Depth first. Each has its `column` and `row`, and is `open` if its children show."""
    listed: list[Node] = []
    waiting, rows = [(root, 0)], 0
    while waiting:
        number, column = waiting.pop()
        if len(listed) == MOST_BOXES or column == MOST_COLUMNS:
            raise ParameterError(
                f"That is over {MOST_BOXES} boxes or {MOST_COLUMNS} levels, too many to read. "
                "Lower max_depth, and draw the parts below with node=."
            )
        (node,) = nodes.slice(number, 1).to_pylist()
        is_open = node["feature"] is not None and column != max_depth
        listed.append(node | {"column": column, "row": rows, "open": is_open})
        rows += not is_open
        waiting += [(node[side], column + 1) for side in ("right", "left") if is_open]
    places: dict[int, float] = {}
    for node in reversed(listed):
        if node["open"]:
            node["row"] = (places[node["left"]] + places[node["right"]]) / 2
        places[node["node"]] = node["row"]
    return listed


def _draw_branches(ax: Axes, node: Node, rows: dict[int, float], missing: str, size: float) -> None:
    start = node["column"] + BOX_WIDTH / 2
    bend, end = node["column"] + BOX_WIDTH + 0.04, node["column"] + 1
    for side, word in (("left", "yes"), ("right", "no")):
        row = rows[node[side]]
        ax.plot([start, bend, bend, end], [node["row"]] * 2 + [row] * 2, canvas.GREY, linewidth=0.8)
        text = f"{word} or\n{missing}" if node["missing_left"] == (side == "left") else word
        ax.text(bend + 0.02, row - 0.03, text, fontsize=size * 0.9, color="0.3", va="bottom")


def _draw_boxes(ax: Axes, model: Model, visible: list[Node], size: float) -> None:
    from matplotlib.patches import Rectangle

    kinds = {feature.name: feature.kind for feature in model.schema.features}
    names = canvas.feature_labels(model, 2 * LINE_LETTERS)
    rows = {node["node"]: node["row"] for node in visible}
    for node in visible:
        feature, count = node["feature"], f"{node['rows']:,} row" + "s" * (node["rows"] != 1)
        if feature is None:
            lines, colour = [*_answer(node), f"leaf {node['leaf']}: {count}"], "#e6f4e1"
        else:
            name, lines = names[feature], _condition(node, kinds[feature])
            if node["paired_with"]:
                name = canvas.label(f"{name} & {names[node['paired_with']]}", 2 * LINE_LETTERS)
            wrapped = filter(None, [name[:LINE_LETTERS], name[LINE_LETTERS:]])
            lines = [*wrapped, *lines, f"node {node['node']}: {count}"]
            colour = "#e3eefa" if node["open"] else "#f2f2f2"
        column, row, height = node["column"], node["row"], 0.1 + 0.17 * len(lines)
        style = "--" if feature is not None and not node["open"] else "-"
        box = Rectangle((column, row - height / 2), BOX_WIDTH, height, zorder=2.5)
        box.set(facecolor=colour, edgecolor=canvas.GREY, linestyle=style, linewidth=0.8)
        ax.add_patch(box)
        place: dict[str, Any] = {"ha": "center", "va": "center", "fontsize": size, "color": "black"}
        ax.text(column + BOX_WIDTH / 2, row, "\n".join(lines), **place | canvas.LITERAL)
        if node["open"]:
            table = model.trees.tables[model.trees.nodes["table"][node["node"]]]
            missing = "missing, 0" if table.reading == "zero is missing" else "missing"
            _draw_branches(ax, node, rows, missing, size)


def tree(
    model: Any, index: int = 0, *, node: int = 0, max_depth: int | None = 3, ax: Axes | None = None
) -> Axes:
    """`max_depth` levels of a tree from `node` down, both numbered as in `trees()`.

    A dashed box is a split whose branches are left out. Pass its number as `node` to see them.
    """
    whole = estimator_of(model)._fitted
    if not len(whole.trees):
        raise ParameterError("This model has no trees.")
    index = rules.whole(0, len(whole.trees) - 1).checked("index", index)
    alone = replace(whole, trees=whole.trees.between(index, index + 1))
    node = rules.whole(0, len(alone.trees.nodes) - 1).checked("node", node)
    max_depth = rules.whole(0).or_(None).checked("max_depth", max_depth)
    visible = _visible(node_table(alone), node, max_depth)
    columns = max(own["column"] for own in visible) + BOX_WIDTH + 0.02
    rows = sum(not own["open"] for own in visible) + 0.1
    is_given = ax is not None
    ax = canvas.axes(ax, columns * COLUMN_WIDTH + 0.1, rows * ROW_HEIGHT + 0.4)
    width, height = ax.bbox.width / ax.figure.dpi, ax.bbox.height / ax.figure.dpi
    scale = min(width / columns / COLUMN_WIDTH, height / rows / ROW_HEIGHT, 1.5) if is_given else 1
    _draw_boxes(ax, alone, visible, FONT_SIZE * scale)
    ax.set(xlim=(-0.01, columns - 0.01), ylim=(rows - 0.6, -0.6))
    ax.set_axis_off()
    outputs = whole.combination.trees_per_round
    output = f"output {canvas.label(whole.output_labels[index % outputs])}" if outputs > 1 else ""
    canvas.title(ax, [f"Tree {index}", output])
    return ax
