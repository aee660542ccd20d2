"""Merges values among a team's members, over connections between Dask workers."""

import asyncio
import pickle
from collections.abc import Callable, Iterator
from typing import Any, ClassVar, NamedTuple
from weakref import WeakValueDictionary

import numpy as np
from distributed import Worker
from distributed.comm import Comm, connect

from boostcore._cluster.channels import Channel, channel_on

HANDLER = "boostcore_link"


class Abandoned(Exception):
    """Another member failed or was lost, so the team cannot go on."""


class Step(NamedTuple):
    other: int
    sends: bool
    then: str  # with what the other sent: "combine" or "take" it, or "" if it sends nothing


def steps(rank: int, size: int) -> Iterator[Step]:
    """What a member does with whom in one merge, by recursive doubling.

    Members beyond the largest power of two hand their value in first, and get the result last.
    """
    doubling = 1 << size.bit_length() - 1
    if rank >= doubling:
        yield from [Step(rank - doubling, True, ""), Step(rank - doubling, False, "take")]
        return
    extra = [rank + doubling] * (rank + doubling < size)
    yield from (Step(other, False, "combine") for other in extra)
    yield from (Step(rank ^ 1 << bit, True, "combine") for bit in range(doubling.bit_length() - 1))
    yield from (Step(other, True, "") for other in extra)


class Links:
    """One member's connections. Only `merge` is called from outside the worker's event loop."""

    _by_name: ClassVar[WeakValueDictionary[tuple[str, int], "Links"]] = WeakValueDictionary()

    def __init__(self, worker: Worker, name: str, rank: int, size: int) -> None:
        self._worker, self._name, self._rank = worker, name, rank
        self._steps = list(steps(rank, size))
        self._channels: dict[int, Channel] = {}
        self._serving: set[asyncio.Task[None]] = set()
        self._is_closed = False
        self.merges = self.bytes_sent = 0
        self._by_name[name, rank] = self
        worker.handlers[HANDLER] = Links._accept

    async def open(self, addresses: list[str]) -> None:
        """Every member's Links must exist by now, and none may merge until all have opened."""
        for other in sorted({step.other for step in self._steps if step.other > self._rank}):
            comm = await connect(addresses[other], **self._worker.connection_args)
            greeting = {"name": self._name, "rank": other, "sender": self._rank}
            await comm.write({"op": HANDLER, "reply": False, **greeting})
            await comm.read()
            self._serving.add(task := asyncio.create_task(self._serve(self._add(other, comm))))
            task.add_done_callback(self._serving.discard)

    @staticmethod
    async def _accept(comm: Comm, name: str, rank: int, sender: int) -> None:
        if (links := Links._by_name.get((name, rank))) is None:
            comm.abort()
            return
        await comm.write("ready")
        await links._serve(links._add(sender, comm))

    def _add(self, other: int, comm: Comm) -> Channel:
        self._channels[other] = channel = channel_on(comm)
        if self._is_closed:
            channel.close()
        return channel

    @staticmethod
    async def _serve(channel: Channel) -> None:
        try:
            await channel.serve()
        finally:
            channel.close()

    def _swap(self, other: int, message: memoryview) -> memoryview:
        self.bytes_sent += len(message)
        try:
            return self._channels[other].swap(message)
        except OSError as error:
            raise Abandoned from error

    def merge(self, value: Any, combine: Callable[..., Any]) -> Any:
        """A ufunc takes contiguous vectors of one length and type, and overwrites `value`."""
        self.merges += 1
        if self._is_closed:
            raise Abandoned
        is_raw = isinstance(combine, np.ufunc)
        for other, sends, then in self._steps:
            own = b"" if not sends else value.view(np.uint8) if is_raw else pickle.dumps(value, 5)
            received = self._swap(other, memoryview(own))
            if not then:
                continue
            theirs = np.frombuffer(received, value.dtype) if is_raw else pickle.loads(received)
            # In order of rank, so that both sides get the very same result.
            pair = (value, theirs) if self._rank < other else (theirs, value)
            if then == "take":
                value = theirs.copy() if is_raw else theirs
            else:
                value = combine(*pair, out=value) if is_raw else combine(*pair)
        return value

    def close(self) -> None:
        """The neighbours' merges fail and they close too, so no member waits for ever."""
        self._is_closed = True
        for channel in self._channels.values():
            channel.close()
