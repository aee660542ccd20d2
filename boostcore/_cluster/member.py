"""A worker's place in a team. It is a Dask actor, so it goes when its client does."""

import asyncio
import traceback
import weakref
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from functools import partial
from typing import Any

import cloudpickle
from distributed import get_worker

from boostcore import _core
from boostcore._cluster.exchange import Abandoned, Links
from boostcore._cluster.partitions import Partition
from boostcore._data.team import Team
from boostcore.errors import BoostcoreError

Place = tuple[str, int, str]  # a table, the number of a partition, and "data" or a role
Holdings = dict[str, dict[int, Partition]]


@dataclass
class Desk:
    """What a member's jobs share."""

    team: Team
    links: Links
    holdings: Holdings
    threads: int
    speaks: bool  # all members have the same results, so only one sends the large ones
    kept: Any = None  # by one job for the next

    def threads_for(self, n_jobs: int | None) -> int:
        return n_jobs or min(self.threads, _core.thread_count(None))


def _pickled_error(error: Exception) -> bytes:
    if not isinstance(error, BoostcoreError):
        error.add_note("On a worker:\n" + "".join(traceback.format_tb(error.__traceback__)))
    error.__cause__ = error.__context__ = None
    try:
        cloudpickle.loads(pickled := cloudpickle.dumps(error.with_traceback(None)))
    except Exception:
        pickled = cloudpickle.dumps(RuntimeError("".join(traceback.format_exception(error))))
    return bytes(pickled)


def _run(desk: Desk, job: bytes, give_up: Callable[[], object]) -> bytes:
    try:
        function, arguments = cloudpickle.loads(job)
        return bytes(cloudpickle.dumps(function(desk, *arguments)))
    except Exception as error:
        give_up()
        return _pickled_error(error)


class Member:
    def __init__(self, places: list[Place], *parts: Any) -> None:
        self._worker = get_worker()
        self._holdings: Holdings = {}
        for (table, number, argument), part in zip(places, parts, strict=True):
            self._holdings.setdefault(table, {}).setdefault(number, {})[argument] = part
        # Its own thread: one from Dask's pools could be held by a team that waits for this one.
        self._thread = ThreadPoolExecutor(1, "boostcore")
        self._desk: Desk | None = None

    async def join(self, name: str, rank: int, size: int) -> None:
        links = Links(self._worker, name, rank, size)
        weakref.finalize(self, self._worker.loop.add_callback, links.close).atexit = False
        self._desk = Desk(
            Team(links.merge), links, self._holdings, self._worker.state.nthreads, rank == 0
        )

    async def meet(self, addresses: list[str]) -> None:
        if self._desk:
            await self._desk.links.open(addresses)

    async def work(self, job: bytes) -> bytes:
        """The pickled result or error. Dask would log a raised one as its own."""
        if (desk := self._desk) is None:  # Dask made this actor again after its worker restarted
            return _pickled_error(Abandoned())
        give_up = partial(self._worker.loop.add_callback, desk.links.close)
        running = asyncio.wrap_future(self._thread.submit(_run, desk, job, give_up))
        while not running.done():
            await asyncio.wait([running], timeout=0.5)
            if self not in self._worker.state.actors.values():  # the client has let go
                give_up()
        return running.result()
