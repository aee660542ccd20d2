"""The client's hold on the workers that have a job's partitions."""

import contextlib
import time
import uuid
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import Any, TypeVar

import cloudpickle
import distributed

from boostcore._cluster.exchange import Abandoned
from boostcore._cluster.member import Member, Place
from boostcore._cluster.partitions import Collections
from boostcore.errors import ClusterError

Result = TypeVar("Result")

# In seconds: between looks for lost workers, and for the first worker to come.
PATIENCE, WAIT_FOR_WORKERS = 0.25, 300
# A fit that loses workers this often with no progress between is probably what kills them.
MOST_LOSSES = 4


def current_client() -> distributed.Client:
    try:
        return distributed.get_client()
    except ValueError as error:
        raise ClusterError(
            "A Dask collection needs a cluster here. Start one with distributed.Client(), "
            "or pass the collection's compute()."
        ) from error


def despite_losses(attempt: Callable[[], Result]) -> Result:
    """Calls it again whenever a worker is lost."""
    for _ in range(MOST_LOSSES):
        with contextlib.suppress(Abandoned):
            return attempt()
    raise ClusterError(
        f"Workers were lost or cut off {MOST_LOSSES} times in a row. "
        "See their logs: they may be out of memory, or unable to reach each other."
    )


class Crew:
    """Every method but `close` raises Abandoned if a worker is lost."""

    def __init__(self, client: distributed.Client) -> None:
        self._client = client
        self._partitions: dict[Place, Any] = {}  # futures, as the members are
        self._members: list[Any] = []
        self._actors: list[Any] = []
        self._addresses: list[str] = []

    def _wait_for_a_worker(self) -> None:
        deadline = time.monotonic() + WAIT_FOR_WORKERS
        while not self._client.nthreads():
            if time.monotonic() > deadline:
                raise ClusterError(f"The cluster has had no workers for {WAIT_FOR_WORKERS} s.")
            time.sleep(PATIENCE)

    def _require_members(self) -> None:
        if not self._addresses:
            self._wait_for_a_worker()
        elif not set(self._addresses) <= set(self._client.nthreads()):
            raise Abandoned

    def _wait_for(self, futures: Iterable[Any]) -> None:
        for future in futures:
            while not future.done():
                self._require_members()
                with contextlib.suppress(TimeoutError):
                    distributed.wait(future, PATIENCE)
            if future.status != "finished":
                self._require_members()
                future.result()

    def _compute(self, tables: dict[str, Collections]) -> None:
        """Persisted partitions stay where they are, and Dask places the others."""
        for table, collections in tables.items():
            # One at a time, since Dask can mix up the results of a list of several kinds.
            for argument, collection in collections.items():
                futures = distributed.futures_of(self._client.persist(collection))
                for at, future in enumerate(sorted(futures, key=lambda future: future.key)):
                    self._partitions[table, at, argument] = future

    def _seat_members(self) -> None:
        """Dask brings each partition's roles to its data, and frees both once they are read."""
        holders = self._client.who_has(list(self._partitions.values()))
        seats: dict[str, list[Place]] = defaultdict(list)
        for place in self._partitions:
            if not (own := holders.get(self._partitions[*place[:2], "data"].key)):
                raise Abandoned
            seats[min(own)].append(place)
        self._addresses = list(seats)
        for address, places in seats.items():
            options = {"actor": True, "workers": [address], "pure": False}
            own = [self._partitions[place] for place in places]
            self._members.append(self._client.submit(Member, places, *own, **options))

    def gather(self, tables: dict[str, Collections]) -> None:
        """Makes a team of the workers that hold the tables' partitions."""
        self.close()
        self._compute(tables)
        self._wait_for(self._partitions.values())
        self._seat_members()
        self._wait_for(self._members)
        self._release_partitions()
        name = uuid.uuid4().hex
        try:
            self._actors = [future.result(WAIT_FOR_WORKERS) for future in self._members]
        except TimeoutError as error:  # its worker was lost just now
            raise Abandoned from error
        self._ask("join", [(name, rank, len(self._actors)) for rank in range(len(self._actors))])
        self._ask("meet", [(self._addresses,)] * len(self._actors))

    def _replies(self, method: str, arguments: Sequence[tuple[Any, ...]]) -> Iterator[Any]:
        try:
            pairs = zip(self._actors, arguments, strict=True)
            waiting = [getattr(actor, method)(*own) for actor, own in pairs]
        except RuntimeError as error:  # how an actor says that its worker is gone
            raise Abandoned from error
        for reply in waiting:
            while not reply.done():
                with contextlib.suppress(OSError):  # which a timeout is too
                    reply.result(PATIENCE)
                if not reply.done():
                    self._require_members()
            yield reply

    def _ask(self, method: str, arguments: Sequence[tuple[Any, ...]]) -> list[Any]:
        try:
            return [reply.result() for reply in self._replies(method, arguments)]
        except (OSError, KeyError) as error:  # no such worker, or no such actor on it
            raise Abandoned from error

    def call(self, function: Callable[..., Result], *arguments: Any) -> list[Result]:
        """Every member's `function(desk, *arguments)`. After an error, the team is broken."""
        job = cloudpickle.dumps((function, arguments))
        replies = list(map(cloudpickle.loads, self._ask("work", [(job,)] * len(self._actors))))
        errors = [reply for reply in replies if isinstance(reply, Exception)]
        if errors:
            # One member's error makes the others give up, so it is the one to report.
            raise min(errors, key=lambda error: isinstance(error, Abandoned))
        return replies

    def _release_partitions(self) -> None:
        while self._partitions:
            self._partitions.popitem()[1].release()

    def close(self) -> None:
        members, self._members, self._actors, self._addresses = self._members, [], [], []
        if members and self._client.status == "running":
            self._client.cancel(members)
        self._release_partitions()
