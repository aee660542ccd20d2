"""The schema of a LightGBM model, and which of its features each list of levels belongs to.

`pandas_categorical` has a list for each category column of the training frame, but no names.
"""

import contextlib
import re
from collections.abc import Iterable, Sequence
from typing import Any

import numpy as np
import pyarrow as pa

from boostcore._data.buffers import text_array, to_arrow
from boostcore._data.columns import Kind, kind_of
from boostcore._data.schema import Feature, Schema
from boostcore._data.sources.base import position_names
from boostcore._exchange.lightgbm_nodes import Splits
from boostcore._exchange.lightgbm_text import ModelText
from boostcore._exchange.unsupported import Unsupported
from boostcore._model.checks import expect
from boostcore._types import Array, Floats, Mask
from boostcore._wording import some
from boostcore.errors import ParameterError

MOST_PAIRS_TO_MATCH = 1 << 25


def default_names(count: int) -> list[str]:
    return [f"Column_{position}" for position in range(count)]


def read_names(text: ModelText, given: Sequence[str] | None) -> list[str]:
    names = text.words("feature_names")
    expect(names and text.entry("max_feature_idx") == str(len(names) - 1), "wrong number of names")
    if given is None:
        expect(len(set(names)) == len(names), "two features have one name")
        return names
    own = list(map(str, given)) if isinstance(given, Iterable) else []
    if isinstance(given, str) or not len(own) == len(set(own)) == len(names):
        raise ParameterError(f"feature_names= needs a list of {len(names)} different names.")
    return own


def _as_levels(values: list[Any]) -> pa.Array:
    types = set(map(type, values))
    if types != {str} and not types <= {bool, int, float}:
        raise Unsupported(f"a category's levels are not all text or all numbers: {some(values)}")
    expect(len(set(values)) == len(values), "pandas_categorical repeats a level")
    if types == {str}:
        return text_array(values)
    try:
        numbers = np.array(values, np.float64 if float in types else np.int64)
    except OverflowError as error:
        raise Unsupported("a category has a level beyond 64 bits") from error
    expect(not np.isnan(numbers).any(), "pandas_categorical has a level that is NaN")
    return to_arrow(numbers + 0)  # adding zero turns -0.0 into 0.0


def _highest_code(info: str) -> float:
    """From a feature's range or its categories. Infinite if its values cannot have been codes."""
    if info == "none":
        return -1
    lowest = 0 if info.startswith("[") else -1  # a category lists -1 for its missing values
    with contextlib.suppress(ValueError):
        values = [float(word) for word in info.strip("[]").split(":")]
        if all(value >= lowest and value.is_integer() for value in values):
            return max(values)
    return np.inf


def _declared_categories(text: ModelText, infos: list[str], splits: Splits) -> Mask:
    declared = np.array([info != "none" and not info.startswith("[") for info in infos])
    declared[splits.features[splits.is_categorical]] = True
    # Only the parameter shows a category that was constant in training.
    listed = text.parameters.get("categorical_feature", "")
    positions = [int(word) for word in listed.split(",") if re.fullmatch("[0-9]{1,9}", word)]
    declared[[position for position in positions if position < len(infos)]] = True
    return declared


def _earliest_owners(fits: Mask, required: Mask) -> Array | None:
    """Gives the lists to features in order, each as early as it can. `fits` is features x lists."""
    # Whether the features from a row on can take just the lists from a column on.
    can_end = np.zeros((len(fits) + 1, fits.shape[1] + 1), bool)
    can_end[-1, -1] = True
    for row in reversed(range(len(fits))):
        can_end[row] = can_end[row + 1] & ~required[row]
        can_end[row, :-1] |= fits[row] & can_end[row + 1, 1:]
    owners: list[int] = []
    for row in range(len(fits)):
        done = len(owners)
        if done < fits.shape[1] and fits[row, done] and can_end[row + 1, done + 1]:
            owners.append(row)
    return np.array(owners, int) if can_end[0, 0] else None


def _find_owners(lengths: Array, highest: Floats, declared: Mask) -> tuple[Array, Mask]:
    """Each list's feature, and the features that might have had another list, or none.

    By default the declared categories are the frame's unordered ones, so that is tried first.
    """
    nothing = np.zeros_like(declared)
    if declared.sum() == len(lengths) and (highest[declared] < lengths).all():
        return np.flatnonzero(declared), nothing
    if len(lengths) * len(highest) > MOST_PAIRS_TO_MATCH:
        return np.empty(0, int), ~nothing
    fits = highest[:, None] < lengths
    for allowed, required in (
        (fits, declared),
        (fits & declared[:, None], nothing),
        (fits, nothing),
    ):
        earliest = _earliest_owners(allowed, required)
        backwards = _earliest_owners(allowed[::-1, ::-1], required[::-1])
        if earliest is None or backwards is None:
            continue
        doubtful, latest = nothing.copy(), len(fits) - 1 - backwards[::-1]
        for number in np.flatnonzero(earliest != latest):
            between = slice(earliest[number], latest[number] + 1)
            doubtful[between] |= allowed[between, number]
        return earliest, doubtful
    raise ValueError("pandas_categorical does not fit the features")


def _given_owners(given: Sequence[str | int], names: list[str], count: int) -> list[int]:
    positions: dict[Any, int] = {key: i for i, name in enumerate(names) for key in (name, i)}
    items = [given] if isinstance(given, str) or not isinstance(given, Iterable) else list(given)
    if unknown := [item for item in items if item not in positions]:
        raise ParameterError(
            f"category_columns= names {some(unknown)}, but the features are {some(names)}."
        )
    owners = sorted({positions[item] for item in items})
    if len(owners) != count:
        raise ParameterError(
            f"category_columns= names {len(owners)} columns, but the model has levels for {count}."
        )
    return owners


def read_schema(
    text: ModelText, names: list[str], splits: Splits, category_columns: Sequence[str | int] | None
) -> tuple[Schema, dict[int, pa.Array]]:
    """The schema, and the levels of each feature that had pandas' `category` type."""
    infos, lists = text.words("feature_infos"), text.level_lists
    expect(len(infos) == len(names), "wrong number of feature_infos")
    declared, used = _declared_categories(text, infos, splits), np.zeros(len(names), bool)
    used[splits.features] = True
    # Nothing is known of these features' types, so any column will do for them.
    is_unknown = np.array([info == "none" for info in infos])
    owners: list[int] = []
    if category_columns is not None:
        owners = _given_owners(category_columns, names, len(lists))
    elif lists:
        highest = np.array(list(map(_highest_code, infos)))
        found, doubtful = _find_owners(np.array(list(map(len, lists))), highest, declared)
        if (doubtful & used).any():
            raise Unsupported(
                "it holds levels for the category columns of its training frame, but does not show "
                f"whether those include {some(names[i] for i in np.flatnonzero(doubtful & used))}. "
                f"Name all {len(lists)} with category_columns="
            )
        owners, is_unknown = found.tolist(), is_unknown | doubtful
    levels = {owner: _as_levels(values) for owner, values in zip(owners, lists, strict=False)}

    is_array = names == default_names(len(names)) and not lists
    names = position_names(len(names)) if is_array else names
    is_coded = declared & ~used
    is_coded[splits.features[splits.is_categorical]] = True
    is_coded[owners] = False
    features = []
    for index, name in enumerate(names):
        kind: Kind = (index in levels and kind_of(levels[index].type)) or "number"
        kind = "empty" if is_unknown[index] and not used[index] else kind
        features.append(Feature(name, kind, index in levels or bool(is_coded[index])))
    coded = tuple(names[index] for index in np.flatnonzero(is_coded))
    return Schema(tuple(features), len(names) if is_array else None, coded), levels
