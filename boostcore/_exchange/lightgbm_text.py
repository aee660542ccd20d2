"""Divides LightGBM's text model into its parts. Faults raise ValueError."""

import json
import re
from dataclasses import dataclass
from itertools import chain
from typing import Any

import numpy as np

from boostcore._model.checks import expect
from boostcore._types import Array

FIRST_LINE = "tree"
END_OF_TREES = "end of trees"
LEVELS_KEY = "pandas_categorical:"

# A split's `decision_type`: two flags, then what counts as missing.
IS_CATEGORICAL, MISSING_LEFT = 1, 2
MISSING_TYPE = 12
ZERO_IS_MISSING, NAN_IS_MISSING = 4, 8


@dataclass(frozen=True)
class ModelText:
    header: dict[str, str]
    trees: list[dict[str, str]]
    parameters: dict[str, str]
    level_lists: list[list[Any]]  # of the training frame's category columns, in their order

    def entry(self, key: str) -> str:
        expect(key in self.header, f"it has no {key}")
        return self.header[key]

    def words(self, key: str) -> list[str]:
        """Only a plain space divides them: a name may hold any other kind."""
        return [word for word in self.entry(key).split(" ") if word]

    def numbers(self, key: str, dtype: type, counts: Array, *, optional: bool = False) -> Array:
        """One list from every tree, joined. An optional one that is left out is all zeros."""
        lists = []
        for number, (tree, count) in enumerate(zip(self.trees, counts.tolist(), strict=True)):
            words = tree.get(key, "").split() or ["0"] * (count * optional)
            expect(len(words) == count, f"tree {number} has {len(words)} of {key}, not {count}")
            lists.append(words)
        try:
            return np.fromiter(map(dtype, chain.from_iterable(lists)), dtype)
        except (OverflowError, ValueError) as error:
            raise ValueError(f"a tree's {key} is not a number of the right kind") from error

    def one_each(self, key: str, *, optional: bool = False) -> Array:
        return self.numbers(key, int, np.ones(len(self.trees), int), optional=optional)


def _entries(block: str) -> dict[str, str]:
    return {key: value for key, _, value in (line.partition("=") for line in block.split("\n"))}


def _level_lists(ending: str) -> list[list[Any]]:
    last_line = ending.rstrip().rpartition("\n")[2]
    if not last_line.startswith(LEVELS_KEY):
        expect(not (last_line and LEVELS_KEY.startswith(last_line)), "it is cut short")
        expect(f"\n{LEVELS_KEY}" not in ending, "pandas_categorical is not its last line")
        return []
    try:
        lists = json.loads(last_line.removeprefix(LEVELS_KEY))
    except (RecursionError, ValueError) as error:
        raise ValueError("pandas_categorical is not JSON") from error
    lists = [] if lists is None else lists
    expect(
        isinstance(lists, list) and all(isinstance(levels, list) for levels in lists),
        "pandas_categorical is not a list of lists",
    )
    return list(lists)


def divide(text: str) -> ModelText:
    body, end, ending = text.replace("\r\n", "\n").partition(f"\n{END_OF_TREES}\n")
    expect(end, "it is cut short")
    _, start, parameters = ending.partition("\nparameters:\n")
    expect(not start or "end of parameters" in parameters, "it is cut short")
    header, *trees = map(_entries, body.split("\nTree="))
    listed = len(header["tree_sizes"].split()) if "tree_sizes" in header else len(trees)
    expect(listed == len(trees), f"it has {len(trees)} trees, but tree_sizes lists {listed}")
    pairs = re.findall(r"^\[(\w+): (.*)\]$", parameters, re.MULTILINE)
    return ModelText(header, trees, dict(pairs), _level_lists(ending))
