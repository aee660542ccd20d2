"""Every level of a category, for target statistics. Its bins leave the rare ones out."""

from collections.abc import Iterable
from typing import NamedTuple

import numpy as np
import pyarrow as pa

from boostcore._data import levels
from boostcore._data.blocks import conform
from boostcore._data.buffers import to_numpy
from boostcore._data.columns import as_codes, keep_rows
from boostcore._data.schema import Schema
from boostcore._data.sources import Source
from boostcore._types import Array, Mask

# A model lists the levels that it has statistics for, so with more it keeps to the frequent ones.
MOST_RARE_LEVELS = 1 << 14


class Codes(NamedTuple):
    levels: pa.Array
    rows: Array  # each row's position among the levels plus one, or 0


def read_codes(
    source: Source,
    schema: Schema,
    features: Iterable[int],
    kept: Mask | None,
    known: dict[int, Codes] | None,
) -> dict[int, Codes]:
    """With the levels of `known`, if that is given."""
    found, names = {}, schema.locate(source)
    for feature in features:
        (column,) = source.read([names[feature]])
        codes = as_codes(
            keep_rows(conform(source, schema.features[feature], names[feature], column), kept)
        )
        own = (
            known[feature].levels
            if known
            else levels.frequent_levels(
                *levels.count_levels(codes, source.share.team), MOST_RARE_LEVELS
            )
        )
        wanted = levels.as_in_csv(own) if source.is_csv else own
        bins = np.pad(levels.code_bins(codes.dictionary, wanted), (0, 1))
        found[feature] = Codes(
            own, bins.astype(np.uint16)[to_numpy(codes.indices.cast(pa.int32()), -1)]
        )
    return found
