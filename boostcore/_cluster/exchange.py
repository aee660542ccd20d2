"""Merges values among a team's members, over connections between Dask workers."""

import asyncio
import pickle
import queue
from collections.abc import Callable, Iterator
from typing import Any, ClassVar
from weakref import WeakValueDictionary

from distributed import Worker
from distributed.comm import Comm, connect
from distributed.protocol import to_serialize

HANDLER = "boostcore_link"
LARGE_MESSAGE = 1 << 15


class Abandoned(Exception):
    """Another member failed or was lost, so the team cannot go on."""


def steps(rank: int, size: int) -> Iterator[tuple[str, int]]:
    """What a member does with whom in one merge, by recursive doubling.

    Members beyond the largest power of two hand their value in first, and get the result last.
    """
    doubling = 1 << size.bit_length() - 1
    if rank >= doubling:
        yield from [("send", rank - doubling), ("take", rank - doubling)]
        return
    extra = [rank + doubling] * (rank + doubling < size)
    yield from (("combine", other) for other in extra)
    for bit in range(doubling.bit_length() - 1):
        yield from [("send", rank ^ 1 << bit), ("combine", rank ^ 1 << bit)]
    yield from (("send", other) for other in extra)


class Links:
    """One member's connections. Only `merge` is called from outside the worker's event loop."""

    _by_name: ClassVar[WeakValueDictionary[tuple[str, int], "Links"]] = WeakValueDictionary()

    def __init__(self, worker: Worker, name: str, rank: int, size: int) -> None:
        self._worker, self._name, self._rank = worker, name, rank
        self._loop, self._steps = worker.loop, list(steps(rank, size))
        self._inboxes: dict[int, queue.SimpleQueue[bytes | None]] = {
            other: queue.SimpleQueue() for _, other in self._steps
        }
        self._outgoing: dict[int, Comm] = {}
        self._is_closed = False
        self.merges = self.bytes_sent = 0
        self._by_name[name, rank] = self
        worker.handlers[HANDLER] = Links._listen

    async def open(self, addresses: list[str]) -> None:
        """Every member's Links must exist by now."""
        for other in self._inboxes:
            comm = await connect(addresses[other], **self._worker.connection_args)
            self._outgoing[other] = comm
            greeting = {"name": self._name, "rank": other, "sender": self._rank}
            await comm.write({"op": HANDLER, "reply": False, **greeting})
        if self._is_closed:
            self.close()

    @staticmethod
    async def _listen(comm: Comm, name: str, rank: int, sender: int) -> None:
        # Only the inbox is held, so that a connection cannot keep a member alive.
        inbox = getattr(Links._by_name.get((name, rank)), "_inboxes", {}).get(sender)
        try:
            while inbox is not None:
                inbox.put((await comm.read())[0])
        except OSError:
            pass
        finally:
            comm.abort()
            if inbox is not None:
                inbox.put(None)

    async def _send(self, other: int, message: bytes) -> None:
        try:
            # A large one goes as a frame of its own, which saves copies.
            is_large = len(message) > LARGE_MESSAGE
            await self._outgoing[other].write(
                [to_serialize(memoryview(message)) if is_large else message]
            )
        except (OSError, asyncio.CancelledError):
            self.close()

    def merge(self, value: Any, combine: Callable[[Any, Any], Any]) -> Any:
        self.merges += 1
        if self._is_closed:
            raise Abandoned
        for action, other in self._steps:
            if action == "send":
                message = pickle.dumps(value, pickle.HIGHEST_PROTOCOL)
                self.bytes_sent += len(message)
                self._loop.add_callback(self._send, other, message)
                continue
            if (received := self._inboxes[other].get()) is None:
                raise Abandoned
            theirs = pickle.loads(received)
            # In order of rank, so that both sides get the very same result.
            pair = (value, theirs) if self._rank < other else (theirs, value)
            value = theirs if action == "take" else combine(*pair)
        return value

    def close(self) -> None:
        """The neighbours' merges fail and they close too, so no member waits for ever."""
        self._is_closed = True
        for inbox in self._inboxes.values():
            inbox.put(None)
        for comm in self._outgoing.values():
            comm.abort()
