"""The order that a table declares for a category's levels."""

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
        chunks = [chunk for chunk in getattr(column, "chunks", [column]) if len(chunk)]
        if chunks and all(chunk.dictionary == chunks[0].dictionary for chunk in chunks[1:]):
            found[name] = as_codes(chunks[0]).dictionary
    return found
