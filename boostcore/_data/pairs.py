"""Pairs of categories. A pair's levels are a struct array with the fields `first` and `second`."""

import numpy as np
import pyarrow as pa

from boostcore._data import compute as pc
from boostcore._data.levels import code_bins
from boostcore._types import Array


def pair_levels(first: pa.Array, second: pa.Array) -> pa.StructArray:
    return pa.StructArray.from_arrays([first, second], ["first", "second"])


def pair_keys(first: Array, second: Array) -> Array:
    """One number for each two bins; 0 where either is missing."""
    keys: Array = (first.astype(np.uint32) << 16 | second) * ((first > 0) & (second > 0))
    return keys


def positions_among(known: Array, keys: Array) -> Array:
    """Each key's position in `known`, which ascends, plus one; or 0."""
    places = np.searchsorted(known, keys)
    return np.where(np.append(known, known.dtype.type(0))[places] == keys, places + 1, 0).astype(
        np.uint16
    ) * (keys > 0)


class PairLookup:
    """From the bins of a pair's two features, by the levels in `sides`, to the pair's own."""

    def __init__(self, cells: pa.StructArray) -> None:
        self.sides = [pc.unique(cells.field(side)) for side in (0, 1)]
        keys = pair_keys(
            *(code_bins(cells.field(i), self.sides[i]).astype(np.uint16) for i in (0, 1))
        )
        order = np.argsort(keys, kind="stable")
        self._known, self._bins = keys[order], np.pad(order + 1, (1, 0)).astype(np.uint16)

    def bins(self, first: Array, second: Array) -> Array:
        return self._bins.take(positions_among(self._known, pair_keys(first, second)))
