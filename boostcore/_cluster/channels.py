"""Swaps messages with one other member, over a connection that Dask has made and secured."""

import asyncio
import contextlib
import os
import queue
import select
import socket
import ssl
import threading
import time

from distributed.comm import Comm, CommClosedError
from distributed.comm.tcp import TCP
from distributed.protocol import to_serialize
from tornado.ioloop import IOLoop

HEADER_BYTES = 8
# So much goes before the other side is known to read. More could fill the socket for as long as
# that side works, and Dask's TCP timeout would end the connection.
EAGER_BYTES = 1 << 13
LARGEST_KEPT_BUFFER = 1 << 24
# Most waits are shorter than it takes to sleep and be woken.
SPIN_SECONDS, POLL_MILLISECONDS = 2e-4, 500
WOULD_BLOCK = (BlockingIOError, ssl.SSLWantReadError, ssl.SSLWantWriteError)


class SocketChannel:
    """Takes the socket off the event loop, whose wake-ups and framing cost more than a merge."""

    def __init__(self, comm: TCP) -> None:
        if comm.stream is None or comm.stream.closed():
            raise CommClosedError
        self._comm, self._socket = comm, comm.stream.socket
        comm.stream.io_loop.remove_handler(self._socket)
        self._buffer, self._in_use, self._closed = bytearray(), threading.Lock(), asyncio.Event()

    async def serve(self) -> None:
        await self._closed.wait()

    def _room_for(self, size: int) -> memoryview:
        """Reused, since each new block of a histogram's size costs page faults."""
        if size > LARGEST_KEPT_BUFFER:
            return memoryview(bytearray(size))
        if size > len(self._buffer):
            self._buffer = bytearray(size)
        return memoryview(self._buffer)[:size]

    def _send(self, data: memoryview) -> memoryview:
        """Gives what the socket has no room for yet."""
        try:
            return data[self._socket.send(data) :] if data else data
        except WOULD_BLOCK:
            return data

    def _fill(self, room: memoryview) -> memoryview:
        """Gives the part for which nothing has come yet."""
        try:
            while room:
                if not (count := self._socket.recv_into(room)):
                    raise ConnectionResetError
                room = room[count:]
        except WOULD_BLOCK:
            pass
        return room

    def _transfer(self, data: memoryview, room: memoryview) -> None:
        """Both ways at once, or two large messages would wait for each other."""
        spin_until = time.perf_counter() + SPIN_SECONDS
        while True:
            data, room = self._send(data), self._fill(room)
            if not (data or room):
                return
            if time.perf_counter() < spin_until:
                os.sched_yield()
                continue
            if self._comm.closed():
                raise ConnectionAbortedError
            waiting = select.poll()
            waiting.register(self._socket, select.POLLOUT * bool(data) | select.POLLIN * bool(room))
            waiting.poll(POLL_MILLISECONDS)

    def swap(self, message: memoryview) -> memoryview:
        """The other's message, which lasts until the next swap."""
        header, eager = bytearray(HEADER_BYTES), len(message) * (len(message) <= EAGER_BYTES)
        first = len(message).to_bytes(HEADER_BYTES) + message[:eager]
        with self._in_use:
            try:
                self._transfer(memoryview(first), memoryview(header))
                self._transfer(message[eager:], theirs := self._room_for(int.from_bytes(header)))
            except ValueError as error:  # a closing worker has closed the socket
                raise ConnectionAbortedError from error
        return theirs

    def close(self) -> None:
        # This ends any swap, which must be over before its descriptor can go to another file.
        with contextlib.suppress(OSError):
            socket.socket.shutdown(self._socket, socket.SHUT_RDWR)  # TLS's own drops the cipher
        with self._in_use:
            self._comm.abort()
        self._closed.set()


class LoopChannel:
    """For Dask's other protocols, such as that between workers in one process."""

    def __init__(self, comm: Comm) -> None:
        self._comm, self._loop = comm, IOLoop.current()
        self._inbox: queue.SimpleQueue[memoryview | None] = queue.SimpleQueue()

    async def serve(self) -> None:
        with contextlib.suppress(OSError):
            while True:
                self._inbox.put(memoryview((await self._comm.read())[0]))

    async def _send(self, message: bytes) -> None:
        try:
            await self._comm.write([to_serialize(message)])
        except (OSError, asyncio.CancelledError):
            self.close()

    def swap(self, message: memoryview) -> memoryview:
        self._loop.add_callback(self._send, bytes(message))
        if (theirs := self._inbox.get()) is None:
            raise ConnectionAbortedError
        return theirs

    def close(self) -> None:
        self._inbox.put(None)
        self._comm.abort()


Channel = SocketChannel | LoopChannel


def channel_on(comm: Comm) -> Channel:
    """Only a channel's `swap` is called from outside the worker's event loop."""
    return SocketChannel(comm) if isinstance(comm, TCP) else LoopChannel(comm)  # TLS is a TCP
