"""Dask collections whose partitions lie on chosen workers."""

import time
from itertools import pairwise

import dask.array as da
import dask.dataframe as dd
import numpy as np
import pandas as pd

from tests.tables import for_loss, mixed_columns

ROWS = 4000
# Each partition's end, and its worker. One is empty, and no worker's rows are neighbours.
UNEVEN = {300: 1, 1900: 0, 1901: 2, 2500: 1, 2500.1: 0, 3700: 2, ROWS: 0}


def spread(client, table, places=UNEVEN):
    workers = sorted(client.nthreads())
    bounds = [0, *map(int, places)]
    is_frame = isinstance(table, pd.DataFrame | pd.Series)
    parts = [(table.iloc if is_frame else table)[a:b] for a, b in pairwise(bounds)]
    futures = [
        client.scatter([part], workers=workers[worker], hash=False)[0]
        for part, worker in zip(parts, places.values(), strict=True)
    ]
    if is_frame:
        return dd.from_delayed(futures, parts[0][:0], verify_meta=False)
    pairs = zip(futures, parts, strict=True)
    return da.concatenate([da.from_delayed(f, p.shape, meta=p[:0]) for f, p in pairs])


def table_for(loss="squared_error", seed=0):
    """A frame with its `target` and a column for each other role, and the loss's parameters."""
    columns, signal = mixed_columns(rows=ROWS, seed=seed)
    target, settings = for_loss(loss, signal)
    rng = np.random.default_rng(seed)
    del settings["fit_with"]
    frame = pd.DataFrame(columns).assign(
        target=target,
        weight=rng.pareto(1.5, ROWS) * (rng.random(ROWS) < 0.9),
        offset=rng.standard_normal(ROWS) / 3,
        group=[f"family {number}" for number in rng.integers(300, size=ROWS)],
        time=np.datetime64("2024-01-01") + rng.integers(500, size=ROWS).astype("m8[D]"),
        query=np.searchsorted(
            sorted({*map(int, UNEVEN), *range(0, ROWS, 17)}), range(ROWS), "right"
        ),
    )
    return frame, settings


def assert_same_file(first, second):
    assert first.trees().equals(second.trees())
    assert first.history_ == second.history_
    assert first._to_bytes() == second._to_bytes()


def eventually(condition, seconds=5):
    deadline = time.monotonic() + seconds
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.05)
