"""Holds a forest's trees in the arrays that its model will have, so that no second copy is made."""

from collections.abc import Sequence

import numpy as np

from boostcore._model.trees import ARRAYS, NODE, Table, Trees
from boostcore._types import Array

SPARE_ROOM = 1.1
# Room is only touched as it is used, but some systems refuse to promise much more than they have.
MOST_BYTES_AHEAD = 1 << 30


class TreeStore:
    def __init__(self, expected_trees: int) -> None:
        self._expected = expected_trees
        self._buffers = [np.empty(0, np.uint8) for _ in range(len(ARRAYS) - 1)]
        self._ends = [[0] * len(self._buffers)]

    def append(self, tree: Sequence[bytes]) -> None:
        starts = self._ends[-1]
        ends = [start + len(part) for start, part in zip(starts, tree, strict=True)]
        for index, (start, end) in enumerate(zip(starts, ends, strict=True)):
            if end > len(old := self._buffers[index]):
                likely = int(end * max(self._expected / len(self._ends), 1) * SPARE_ROOM)
                self._buffers[index] = np.empty(
                    min(likely, max(2 * end, MOST_BYTES_AHEAD)), np.uint8
                )
                self._buffers[index][:start] = old[:start]
            self._buffers[index][start:end] = np.frombuffer(tree[index], np.uint8)
        self._ends.append(ends)

    def trees(self, tables: Sequence[Table], count: int) -> Trees:
        """The first so many, as views."""
        sizes = np.diff([ends[0] for ends in self._ends[: count + 1]]) // NODE.itemsize
        parts = zip(self._buffers, self._ends[count], list(ARRAYS.values())[1:], strict=True)
        arrays: list[Array] = [buffer[:end].view(dtype) for buffer, end, dtype in parts]
        return Trees(tables, sizes.astype(np.int64), *arrays)
