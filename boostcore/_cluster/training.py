"""A Booster's fit, with its rounds counted on the client and its rows on the workers."""

import contextlib
import time
from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from functools import partial
from typing import Any

import dask
import numpy as np

from boostcore._cluster.crew import Crew, Result, current_client, despite_losses
from boostcore._cluster.member import Desk
from boostcore._cluster.partitions import Collections, own_table, partitioned_alike
from boostcore._data.dataset import Dataset
from boostcore._data.sources.base import is_dask
from boostcore._model.model import Model
from boostcore._model.trees import Trees, join_trees
from boostcore._train.boosting import Boosting
from boostcore._train.digest import data_digest
from boostcore._train.history import Round
from boostcore._train.inputs import Inputs, errors_in_valid, read_inputs, split_valid
from boostcore._train.sampling import State
from boostcore._train.trainer import Plan, RowTrainer
from boostcore.errors import DataError

# The client asks for as many rounds at a time as take about this long.
SECONDS_PER_REQUEST = 0.25


@dataclass
class _Kept:
    inputs: Inputs
    trainer: RowTrainer | None = None


def _on_worker(desk: Desk, given: dict[str, Any]) -> dict[str, Any]:
    return given | {"n_jobs": desk.threads_for(given["n_jobs"]), "verbose": False}


def _read(
    desk: Desk,
    columns: dict[str, Any],
    valid_columns: dict[str, Any] | None,
    earlier: Model | None,
    given: dict[str, Any],
) -> str:
    data, roles = own_table(desk.team, desk.holdings.pop("train", {}))
    valid = None
    if valid_columns is not None:
        with errors_in_valid():
            table, own = own_table(desk.team, desk.holdings.pop("valid", {}))
        valid = table, (valid_columns | own)["target"]
    desk.kept = _Kept(read_inputs(data, columns | roles, valid, earlier, _on_worker(desk, given)))
    return data_digest(desk.kept.inputs)


def _set_up(desk: Desk, given: dict[str, Any]) -> Plan | None:
    desk.kept.trainer = None  # before the next takes its memory
    desk.kept.trainer = trainer = RowTrainer(desk.kept.inputs, _on_worker(desk, given))
    return trainer.plan if desk.speaks else None


def _start(desk: Desk, resumed: Trees | None, sampler: State) -> dict[str, float] | None:
    return desk.kept.trainer.start(resumed, sampler)  # type: ignore[no-any-return]


def _run_rounds(desk: Desk, indexes: range) -> list[Round]:
    rounds = [desk.kept.trainer.run_round(index) for index in indexes]
    return rounds if desk.speaks else []


class _Table:
    """The binned rows on the workers, which are read again after a loss."""

    def __init__(
        self,
        data: Any,
        columns: dict[str, Any],
        valid: Any,
        earlier: Model | None,
        given: dict[str, Any],
    ) -> None:
        self.crew, self.digest, self._is_whole = Crew(current_client()), "", False
        self.first_round = earlier.rounds if earlier else 0
        parts, columns = partitioned_alike(data, columns)
        self._tables, valid_columns = {"train": parts}, None
        if valid is not None:
            with errors_in_valid():
                self._tables["valid"], valid_columns = self._valid_partitions(*split_valid(valid))
        # A copy leaves the model's compiled parts behind.
        self._arguments = columns, valid_columns, earlier and replace(earlier), given

    @staticmethod
    def _valid_partitions(data: Any, target: Any) -> tuple[Collections, dict[str, Any]]:
        if is_dask(data):
            return partitioned_alike(data, {"target": target})
        if isinstance(data, Dataset) or is_dask(target):
            raise DataError("On a cluster, it must be a Dask collection or a table in memory.")
        whole = partial(dask.delayed, traverse=False)
        if isinstance(target, str | None):
            return {"data": whole(data)}, {"target": target}
        target = target if hasattr(target, "iloc") else np.asanyarray(target)
        return {"data": whole(data), "target": whole(target)}, {}

    def _read(self) -> None:
        self.crew.gather(self._tables)
        digest = self.crew.call(_read, *self._arguments)[0]
        if self.digest and digest != self.digest:
            raise DataError(
                "A worker was lost, and the collection gave other rows or another order when it "
                "was computed again. Write it to Parquet, and fit on that."
            )
        self.digest = digest

    def run(self, action: Callable[[], Result], *earlier_steps: Callable[[], object]) -> Result:
        """A new team reads the rows and repeats the earlier steps before it acts."""

        def attempt() -> Result:
            was_whole, self._is_whole = self._is_whole, False
            if not was_whole:
                for step in (self._read, *earlier_steps):
                    step()
            result = action()
            self._is_whole = True
            return result

        return despite_losses(attempt)


class ClusterTrainer:
    """Stands for a RowTrainer on each worker. It keeps their rounds, to go on from after a loss."""

    def __init__(self, table: _Table, given: dict[str, Any]) -> None:
        self._table, self._given = table, given
        self.plan = table.run(self._set_up_workers)
        own = [name for name in given if name in ("n_jobs", "verbose") or callable(given[name])]
        self.plan.outline.params.update({name: given[name] for name in own})
        self._rounds: list[Round] = []
        self._handed_out, self._rounds_per_request = 0, 1

    def digest(self) -> str:
        return self._table.digest

    def _set_up_workers(self) -> Plan:
        plan = self._table.crew.call(_set_up, self._given)[0]
        assert plan
        return plan

    def _start_workers(self) -> dict[str, float] | None:
        trees, sampler = self._first_state
        if self._rounds:
            grown = self.plan.legend.trees(self._rounds)
            trees = join_trees(*([] if trees is None else [trees]), grown)
            sampler = self._rounds[-1].sampler
        return self._table.crew.call(_start, trees, sampler)[0]

    def start(self, resumed: Trees | None, sampler: State) -> dict[str, float] | None:
        self._first_state = resumed, sampler
        return self._table.run(self._start_workers, self._set_up_workers)

    def _fetch(self, first: int) -> None:
        end = self._table.first_round + self.plan.outline.params["n_estimators"]
        indexes, began = range(first, min(first + self._rounds_per_request, end)), time.monotonic()
        self._rounds += self._table.crew.call(_run_rounds, indexes)[0]
        fitting = int(len(indexes) * SECONDS_PER_REQUEST / (time.monotonic() - began))
        self._rounds_per_request = max(1, min(fitting, 2 * len(indexes)))

    def run_round(self, index: int) -> Round:
        if self._handed_out == len(self._rounds):
            self._table.run(partial(self._fetch, index), self._set_up_workers, self._start_workers)
        self._handed_out += 1
        return self._rounds[self._handed_out - 1]

    def finish(self) -> None:
        """The workers keep their rows for a refit, until their crew is closed."""


@contextlib.contextmanager
def cluster_fit(
    data: Any, columns: dict[str, Any], valid: Any, earlier: Model | None, given: dict[str, Any]
) -> Iterator[Boosting]:
    table = _Table(data, columns, valid, earlier, given)
    with contextlib.closing(table.crew):
        yield Boosting(given, partial(ClusterTrainer, table), earlier)
