"""One of our models as LightGBM's text model."""

import json
from collections.abc import Iterable, Sequence
from typing import Any

import numpy as np

from boostcore._data.bins import is_levels
from boostcore._exchange.lightgbm_layout import Layout
from boostcore._exchange.lightgbm_nodes import LARGEST_GAIN, STATISTICS
from boostcore._exchange.lightgbm_objectives import PARAMETERS, objective_line
from boostcore._exchange.lightgbm_text import (
    END_OF_TREES,
    FIRST_LINE,
    IS_CATEGORICAL,
    LEVELS_KEY,
    MISSING_LEFT,
    NAN_IS_MISSING,
    ZERO_IS_MISSING,
)
from boostcore._exchange.plain_trees import PlainTree, link_of, plain_trees, sorts_outputs
from boostcore._exchange.unsupported import Unsupported
from boostcore._model.model import Model
from boostcore._model.trees import Table
from boostcore._types import Array


def _lines(entries: dict[str, Any]) -> str:
    """Python writes the shortest digits that give back the same double."""
    return "".join(
        f"{key}={' '.join(map(str, np.ravel(values).tolist()))}\n"
        for key, values in entries.items()
    )


def _bit_set(codes: Array) -> Array:
    words = np.zeros(codes.max(initial=0) // 32 + 1, np.int64)
    np.bitwise_or.at(words, codes // 32, 1 << codes % 32)
    return words


class _TreeWriter:
    def __init__(self, tables: Sequence[Table], layout: Layout, factor: float) -> None:
        self._codes, self._factor = layout.codes, factor
        self._columns = np.array([layout.columns[table.feature] for table in tables], int)
        self._decisions = np.array(list(map(self._decision, tables)), int)

    @staticmethod
    def _decision(table: Table) -> int:
        missing = ZERO_IS_MISSING if table.reading == "zero is missing" else NAN_IS_MISSING
        return missing | IS_CATEGORICAL * is_levels(table.values)

    def _tests(self, tree: PlainTree) -> dict[str, Any]:
        tables, missing_left = tree.splits["table"], tree.splits["missing_left"] != 0
        is_set = self._decisions[tables] & IS_CATEGORICAL != 0
        thresholds, sets = tree.thresholds.astype(object), list[Array]()
        for split in np.flatnonzero(is_set).tolist():
            codes = self._codes[tables[split]]
            goes_left = np.arange(len(codes)) < tree.splits["last_left"][split]
            goes_left[tree.left_bins.get(split, np.empty(0, int)) - 1] = True
            thresholds[split] = len(sets)
            sets.append(_bit_set(codes[goes_left != missing_left[split]]))
        # LightGBM sends all that a set lacks to the right, so that must be the missing side.
        lefts, rights = np.where(is_set & missing_left, tree.children[::-1], tree.children)
        tests = {
            "num_cat": len(sets),
            "split_feature": self._columns[tables],
            "threshold": thresholds,
            "decision_type": self._decisions[tables] | MISSING_LEFT * (missing_left & ~is_set),
            "left_child": lefts,
            "right_child": rights,
        }
        if sets:
            tests["cat_boundaries"] = np.cumsum([0, *map(len, sets)])
            tests["cat_threshold"] = np.concatenate(sets)
        return tests

    def block(self, number: int, tree: PlainTree) -> str:
        entries = {"Tree": number, "num_leaves": len(tree.leaves), **self._tests(tree)}
        entries["split_gain"] = tree.splits["gain"].clip(-LARGEST_GAIN, LARGEST_GAIN)
        for field, (of_splits, of_leaves, _) in STATISTICS.items():
            factor = self._factor if field == "value" else 1
            entries[of_splits] = tree.splits[field] * factor
            entries[of_leaves] = tree.leaves[field] * factor
        return _lines(entries | {"is_linear": 0, "shrinkage": 1}) + "\n\n"


def _joined(items: Iterable[object], separator: str = " ") -> str:
    return separator.join(map(str, items))


def _ending(model: Model, layout: Layout) -> list[str]:
    parameters = [f"[categorical_feature: {_joined(layout.categories, ',')}]"]
    if model.objective in PARAMETERS:
        ours, theirs, _ = PARAMETERS[model.objective]
        parameters.append(f"[{theirs}: {np.ravel(model.params[ours])[0]}]")
    # Even an empty list makes LightGBM refuse category columns that it would code in its own way.
    levels = LEVELS_KEY + json.dumps(layout.level_lists)
    return [END_OF_TREES, "", "parameters:", *parameters, "", "end of parameters", "", levels, ""]


def to_lightgbm(model: Model) -> bytes:
    if model.has_offset:
        raise Unsupported(
            "it was fitted with an offset, for which that format has no place. "
            "Pass offset=0 to export it without, and add the offset to LightGBM's raw scores"
        )
    if model.combination.kind == "median":
        raise Unsupported("LightGBM adds trees and takes no median. Fit with aggregate='mean'")
    if sorts_outputs(model):
        raise Unsupported("LightGBM cannot keep quantiles from crossing. Fit a model for each")
    link, outputs, layout = link_of(model), model.loss.outputs, Layout(model)
    objective = objective_line(model.objective, link, outputs)
    # LightGBM's softmax takes no factor, so the leaves must.
    writer = _TreeWriter(
        model.trees.tables, layout, link.factor if link.function == "softmax" else 1
    )
    blocks = [writer.block(*numbered) for numbered in enumerate(plain_trees(model))]
    lines = [
        FIRST_LINE,
        "version=v4",
        f"num_class={outputs}",
        f"num_tree_per_iteration={outputs}",
        "label_index=0",
        f"max_feature_idx={len(layout.names) - 1}",
        *([f"objective={objective}"] if objective else []),
        *(["average_output"] if link.averages else []),
        f"feature_names={_joined(layout.names)}",
        f"feature_infos={_joined(layout.infos)}",
        f"tree_sizes={_joined(map(len, blocks))}",
        "",
    ]
    return "\n".join([*lines, "".join(blocks) + "\n".join(_ending(model, layout))]).encode()
