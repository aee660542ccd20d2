"""Walks rows down a table of nodes, as the documentation of `trees()` describes."""

import numpy as np


def _goes_left(node, column):
    if node["levels"] is None:
        return np.where(np.isnan(column), node["missing_left"], column <= node["threshold"])
    listed = set(node["levels"])
    return np.array(
        [node["missing_left"] if level is None else level in listed for level in column], bool
    )


def visits(nodes, table):
    """Each node, given as a dict, with the rows that reach it. Parents precede their children."""
    all_rows = np.arange(len(next(iter(table.values()))))
    waiting = {}
    for node in nodes:
        rows = waiting.pop(node["node"]) if node["node"] else all_rows
        yield node, rows
        if node["feature"] is not None:
            left = _goes_left(node, table[node["feature"]][rows])
            waiting[node["left"]], waiting[node["right"]] = rows[left], rows[~left]
