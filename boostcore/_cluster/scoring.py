"""A fitted model's calls on a Dask collection."""

import contextlib
import copy
from typing import Any

import dask
import dask.array
import numpy as np

from boostcore._cluster.crew import Crew, current_client, despite_losses
from boostcore._cluster.member import Desk
from boostcore._cluster.partitions import (
    is_array,
    own_table,
    partitioned_alike,
    require_lined_up,
)


def _answer(
    estimator: Any, call: str, options: dict[str, Any], number: int, **partition: Any
) -> Any:
    require_lined_up(number, partition)
    answer = getattr(estimator, call)(**options | partition)
    if call != "predict_table":
        return answer
    frame = answer.to_pandas()
    return frame.set_axis(partition["data"].index) if hasattr(partition["data"], "iloc") else frame


def _delayed(collection: Any) -> list[Any]:
    parts = collection.to_delayed()
    return list(parts.ravel() if is_array(collection) else parts)


def lazily(estimator: Any, call: str, data: Any, options: dict[str, Any]) -> Any:
    """A Dask array, or for `predict_table` a DataFrame, with the collection's partitions."""
    collections, plain = partitioned_alike(data, options)
    data = collections["data"]
    estimator = copy.copy(estimator)
    estimator.n_jobs, estimator.verbose = estimator.n_jobs or 1, False  # Dask has the threads
    # No rows are enough to check the columns, and to tell what the answer looks like.
    no_rows = np.empty((0, data.shape[1])) if is_array(data) else data._meta
    empty = _answer(estimator, call, dict.fromkeys(options, 0) | plain, 0, data=no_rows)
    shared = dask.delayed(estimator, traverse=False)
    parts = zip(*map(_delayed, collections.values()), strict=True)
    answers = [
        dask.delayed(_answer)(shared, call, plain, at, **dict(zip(collections, own, strict=True)))
        for at, own in enumerate(parts)
    ]
    if call == "predict_table":
        from dask import dataframe

        divisions = None if is_array(data) or not data.known_divisions else data.divisions
        return dataframe.from_delayed(answers, empty, divisions, verify_meta=False)
    sizes = data.chunks[0] if is_array(data) else [np.nan] * len(answers)
    blocks = [
        dask.array.from_delayed(answer, (size, *empty.shape[1:]), meta=empty)
        for answer, size in zip(answers, sizes, strict=True)
    ]
    return dask.array.concatenate(blocks, allow_unknown_chunksizes=True)


def _evaluate(desk: Desk, estimator: Any, columns: dict[str, Any]) -> dict[str, float]:
    data, roles = own_table(desk.team, desk.holdings.pop("judged", {}))
    estimator.n_jobs, estimator.verbose = desk.threads_for(estimator.n_jobs), False
    return dict(estimator.evaluate(data, **columns | roles))


def evaluate(estimator: Any, data: Any, columns: dict[str, Any]) -> dict[str, float]:
    parts, columns = partitioned_alike(data, columns)

    def attempt() -> dict[str, float]:
        crew.gather({"judged": parts})
        return crew.call(_evaluate, estimator, columns)[0]

    with contextlib.closing(Crew(current_client())) as crew:
        return despite_losses(attempt)
