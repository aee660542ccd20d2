"""Monotone and interaction constraints, as the learner takes them."""

import warnings
from collections.abc import Mapping
from typing import Any

import numpy as np

from boostcore._data.dataset import Dataset
from boostcore._data.schema import Schema
from boostcore._model.model import Model
from boostcore._types import Array
from boostcore._wording import did_you_mean, some
from boostcore.errors import ParameterError


def _positions(schema: Schema, parameter: str, columns: list[Any]) -> list[int]:
    by_name = {name: position for position, name in enumerate(schema.names)}
    positions = []
    for column in columns:
        name = f"f{column}" if schema.array_width and isinstance(column, int) else str(column)
        if name in by_name:
            positions.append(by_name[name])
        elif isinstance(column, int) and not schema.array_width and column < len(by_name):
            positions.append(column)
        else:
            raise ParameterError(
                f"{parameter} names {column!r}, which is not a feature."
                f"{did_you_mean(name, by_name)}"
            )
    return positions


class Constraints:
    def __init__(self, params: dict[str, Any], train: Dataset) -> None:
        binning = train._binning
        self.directions = self._directions(params["monotone_constraints"], binning.schema)
        self.sets = self._sets(params["interaction_constraints"], binning.schema)
        # For each monotone category, the positions of its levels in their declared order.
        self.level_orders: dict[int, Array] = {}
        for position in () if self.directions is None else np.flatnonzero(self.directions).tolist():
            feature = binning.schema.features[position]
            if feature.categorical and feature.kind != "empty":
                self.level_orders[position] = train._level_order(position)

    @staticmethod
    def _directions(given: Any, schema: Schema) -> Array | None:
        if given is None:
            return None
        if not isinstance(given, Mapping):
            if len(given) != (width := schema.array_width or len(schema.features)):
                raise ParameterError(
                    f"monotone_constraints has {len(given)} entries for {width} features."
                )
            names = range(width) if schema.array_width else schema.names
            given = {name: sign for name, sign in zip(names, given, strict=True) if sign}
        directions = np.zeros(len(schema.features), np.int8)
        directions[_positions(schema, "monotone_constraints", list(given))] = list(given.values())
        return directions

    @staticmethod
    def _sets(given: Any, schema: Schema) -> Array | None:
        if given is None:
            return None
        members = np.zeros((len(schema.features), max(len(given), 1)), bool)
        for number, columns in enumerate(given):
            members[_positions(schema, "interaction_constraints", columns), number] = True
        return np.packbits(members, axis=1)


def warn_of_unconstrained_trees(params: dict[str, Any], earlier: Model) -> None:
    """No error, since an imported model may obey constraints that its parameters do not list."""
    now, before = (
        Constraints._directions(own["monotone_constraints"], earlier.schema)
        for own in (params, earlier.params)
    )
    if now is None:
        return
    is_new = (now != 0) & (now != (0 if before is None else before))
    used = np.union1d(earlier.trees.features(0), earlier.trees.features(-1))
    if names := [earlier.schema.names[i] for i in np.intersect1d(np.flatnonzero(is_new), used)]:
        warnings.warn(
            f"init_model splits on {some(names)} and does not list the same monotone_constraints. "
            "They bind only the new trees, so the whole model may not be monotone.",
            stacklevel=8,
        )
