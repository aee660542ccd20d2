"""A fitted model's calls on a Dask collection."""

import contextlib
import copy
import uuid
from collections.abc import Callable
from functools import partial
from typing import Any

import cloudpickle
import dask.array
import numpy as np
from dask.delayed import Delayed
from dask.highlevelgraph import HighLevelGraph
from dask.task_spec import DataNode, Task, TaskRef

from boostcore._cluster.crew import Crew, current_client, despite_losses
from boostcore._cluster.member import Desk
from boostcore._cluster.partitions import (
    Collections,
    is_array,
    own_table,
    partition_count,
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


class _Parcel:
    """A function that is pickled once, and unpickled only where it is called."""

    def __init__(self, function: Callable[..., Any] | None, pickled: bytes = b"") -> None:
        self._function, self._pickled = function, pickled

    def __reduce__(self) -> tuple[Any, ...]:
        self._pickled = self._pickled or cloudpickle.dumps(self._function)
        return _Parcel, (None, self._pickled)

    def call(self, number: int, **partition: Any) -> Any:
        self._function = self._function or cloudpickle.loads(self._pickled)
        return self._function(number, **partition)


def _graph(keys: list[Any], parcel: _Parcel, collections: Collections) -> HighLevelGraph:
    """One task for each partition. On a small table, scheduling tasks takes most of the time."""
    name, parts = keys[0][0], {role: _delayed(own) for role, own in collections.items()}
    shared = DataNode(f"model-{name}", parcel)
    tasks: dict[Any, Any] = {shared.key: shared}
    for at, key in enumerate(keys):
        partition = {role: TaskRef(own[at].key) for role, own in parts.items()}
        tasks[key] = Task(key, _Parcel.call, shared.ref(), at, **partition)
    return HighLevelGraph.from_collections(name, tasks, [own[0] for own in parts.values()])


def lazily(estimator: Any, call: str, data: Any, options: dict[str, Any]) -> Any:
    """A Dask array, or for `predict_table` a DataFrame, with the collection's partitions."""
    collections, plain = partitioned_alike(data, options)
    data = collections["data"]
    estimator = copy.copy(estimator)
    estimator.n_jobs, estimator.verbose = estimator.n_jobs or 1, False  # Dask has the threads
    # No rows are enough to check the columns, and to tell what the answer looks like.
    no_rows = np.empty((0, data.shape[1])) if is_array(data) else data._meta
    empty = _answer(estimator, call, dict.fromkeys(options, 0) | plain, 0, data=no_rows)
    name, tail = f"{call}-{uuid.uuid4().hex}", (0,) * (empty.ndim - 1)
    keys = [(name, at, *tail) for at in range(partition_count(data))]
    graph = _graph(keys, _Parcel(partial(_answer, estimator, call, plain)), collections)
    if call == "predict_table":
        from dask import dataframe

        answers = [Delayed(key, graph, layer=name) for key in keys]
        divisions = None if is_array(data) or not data.known_divisions else data.divisions
        return dataframe.from_delayed(answers, empty, divisions, verify_meta=False)
    sizes = data.chunks[0] if is_array(data) else (np.nan,) * len(keys)
    chunks = sizes, *((width,) for width in empty.shape[1:])
    return dask.array.Array(graph, name, chunks, meta=empty)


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
