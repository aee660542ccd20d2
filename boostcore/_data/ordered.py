"""The order that a table declares for a category's levels."""

import operator
from collections.abc import Iterable

import pyarrow as pa

from boostcore._data.columns import as_codes
from boostcore._data.sources import Source


def declared_levels(source: Source, names: Iterable[str]) -> dict[str, pa.Array]:
    """For each ordered category whose chunks all declare the same levels."""
    found = {}
    for name in names:
        if not getattr(source.types[name], "ordered", False):
            continue
        (column,) = source.read([name])
        own = [as_codes(c).dictionary for c in getattr(column, "chunks", [column]) if len(c)]
        declared = source.share.team.merged(own[:1] + [o for o in own if o != own[0]], operator.add)
        if declared and all(other == declared[0] for other in declared):
            found[name] = declared[0]
    return found
