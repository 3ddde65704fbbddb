"""The processes of an mpi4py communicator, as the engine's ranks."""

import time
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import numpy as np

PATIENCE_SECONDS = 10
PARTNERS_AT_ONCE = 32  # more would compete for each link


class Ranks:
    """One call's own copy of a communicator. All its methods are collective; the engine calls those after `share`."""

    def __init__(self, comm: Any) -> None:
        from mpi4py import MPI  # only whoever gives a communicator needs it

        if not isinstance(comm, MPI.Intracomm):
            raise ValueError(f"comm: {comm!r} is not a communicator of mpi4py")
        self.mpi = MPI
        self.comm, self.spare = comm.Dup(), comm.Dup()
        self.rank, self.size = comm.rank, comm.size
        self.failed = False  # once it has, there is nothing more to tell the others
        self.abandoned = False

    def share(self, value: Any, error: BaseException | None = None) -> list[Any]:
        """Every rank's value. It raises if another rank has come with an error in its place."""
        kinds = [kind for kind in (ValueError, MemoryError) if isinstance(error, kind)] + [RuntimeError]
        values, faults = zip(*self.comm.allgather((value, error and (kinds[0], str(error)))), strict=True)
        self.failed = any(faults)
        if self.failed and error is None:
            rank, (kind, message) = next((rank, fault) for rank, fault in enumerate(faults) if fault)
            raise kind(f"on rank {rank}: {message}")
        return list(values)

    def all_reduce(self, values: memoryview, least: bool) -> None:
        numbers = np.frombuffer(values, np.int64 if least else np.uint64)
        self.comm.Allreduce(self.mpi.IN_PLACE, numbers, self.mpi.MIN if least else self.mpi.SUM)

    def broadcast(self, data: memoryview, root: int) -> None:
        self.comm.Bcast(data, root)

    def all_gather(self, data: memoryview, cuts: memoryview) -> None:
        places = np.frombuffer(cuts, np.int64)
        self.comm.Allgatherv(self.mpi.IN_PLACE, [data, (np.diff(places).tolist(), places[:-1].tolist())])

    def all_to_all(self, sent: memoryview, received: memoryview) -> None:
        self.comm.Alltoall(sent, received)

    def transfer(self, outgoing: list[memoryview], incoming: list[memoryview], round_bytes: int) -> None:
        for nearest in range(1, self.size, PARTNERS_AT_ONCE):
            requests = []
            for step in range(nearest, min(nearest + PARTNERS_AT_ONCE, self.size)):
                source, target = (self.rank - step) % self.size, (self.rank + step) % self.size
                for first in range(0, len(incoming[source]), round_bytes):
                    requests.append(self.comm.Irecv(incoming[source][first : first + round_bytes], source))
                for first in range(0, len(outgoing[target]), round_bytes):
                    requests.append(self.comm.Isend(outgoing[target][first : first + round_bytes], target))
            self.mpi.Request.Waitall(requests)

    def ranks_on_node(self) -> int:
        node = self.comm.Split_type(self.mpi.COMM_TYPE_SHARED)
        size = int(node.size)
        node.Free()
        return size

    def all_have_failed(self) -> bool:
        self.failed = self.abandoned = True
        request, deadline = self.spare.Ibarrier(), time.monotonic() + PATIENCE_SECONDS
        while self.abandoned and time.monotonic() < deadline:
            self.abandoned = not request.Test()
        return not self.abandoned


@contextmanager
def together(comm: Any) -> Iterator[Ranks | None]:
    """What one rank raises in the block, the others raise at their next `share`, or at its end."""
    if comm is None:
        yield None
        return
    ranks = Ranks(comm)
    try:
        yield ranks
        ranks.share(None)
    except Exception as error:
        if not ranks.failed:
            ranks.share(None, error)
        raise
    finally:
        if not ranks.abandoned:
            ranks.comm.Free()
            ranks.spare.Free()


def share(ranks: Ranks | None, value: Any) -> list[Any]:
    return [value] if ranks is None else ranks.share(value)


def numbers_of_rows(ranks: Ranks | None, count: int) -> range:
    """Of this rank's `count` rows, among those of all."""
    first = sum(share(ranks, count)[: ranks.rank]) if ranks else 0
    return range(first, first + count)
