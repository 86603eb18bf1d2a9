"""Where offline work runs: in this thread, in local workers, or on a Dask cluster."""

import os
from collections import deque
from collections.abc import Callable, Iterable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing, contextmanager
from dataclasses import dataclass
from functools import cache, partial
from typing import Any, Protocol, TypeVar

from enhstream.stream.errors import StageError

Task = TypeVar("Task")
Result = TypeVar("Result")

Advance = Callable[[int, int | None, str], None]
"""Takes how much is done, the total, and a few words for a progress bar."""


class PoolError(StageError):
    """The pool itself has failed, through no fault of the call."""


class Pending(Protocol):
    def result(self) -> Any:
        """Wait for the call, and return or raise what it did."""


class Pool(Protocol):
    size: int
    """How many calls run at once."""

    def submit(self, call: Callable[[], Any], key: int | None = None) -> Pending:
        """Queue a call. A key's calls go to the worker that may have their data, unless another is idle."""

    def close(self) -> None:
        """Drop the calls that are left."""


@contextmanager
def open_pool(
    jobs: int | None = None, scheduler: str | None = None, most: int | None = None, threads: bool = False
) -> Iterator[Pool]:
    """The scheduler's workers, or else `jobs` local ones: by default one a core, but no more than `most`.

    Local workers are processes, unless `threads`.
    """
    pool: Pool
    count = jobs or cores()
    count = min(count, most or count)
    if scheduler:
        from enhstream.offline.cluster import Cluster

        pool = Cluster(scheduler)
    elif count > 1 and threads:
        pool = _Threads(count)
    elif count > 1:
        from enhstream.offline.processes import Processes

        pool = Processes(count)
    else:
        pool = _ThisThread()
    with closing(pool):
        yield pool


def in_order(
    pool: Pool, function: Callable[[Task], Result], tasks: Iterable[Task], ahead: int = 16
) -> Iterator[Result]:
    """`map` on a pool, with at most `ahead` tasks for each worker begun and not yet yielded."""
    queued: deque[Pending] = deque()
    for task in tasks:
        queued.append(pool.submit(partial(function, task)))
        if len(queued) >= ahead * pool.size:
            yield queued.popleft().result()
    while queued:
        yield queued.popleft().result()


def chunks(things: Sequence[Task], count: int, longest: int) -> list[Sequence[Task]]:
    """`things` in about `count` runs, or in more if those would be longer than `longest`."""
    length = min(longest, max(1, -(-len(things) // count)))
    return [things[start : start + length] for start in range(0, len(things), length)]


def cores() -> int:
    """The cores that this process may use, also within a container's quota."""
    import cv2

    return cv2.getNumberOfCPUs()


def on_one_thread(call: Callable[[], Result]) -> Result:
    """Make a worker's call. The workers fill the cores, so the libraries' own threads would only compete."""
    _limit_threads()
    return call()


@cache
def _limit_threads() -> None:
    import cv2
    from threadpoolctl import threadpool_limits

    os.environ.update(OMP_NUM_THREADS="1", OPENBLAS_NUM_THREADS="1", MKL_NUM_THREADS="1")  # for later imports
    threadpool_limits(1)
    cv2.setNumThreads(1)


@dataclass
class _Later:
    call: Callable[[], Any]

    def result(self) -> Any:
        return self.call()


class _ThisThread:
    size = 1

    def submit(self, call: Callable[[], Any], key: int | None = None) -> Pending:
        return _Later(call)

    def close(self) -> None:
        pass


class _Threads:
    def __init__(self, size: int) -> None:
        self.size = size
        self._executor = ThreadPoolExecutor(size)

    def submit(self, call: Callable[[], Any], key: int | None = None) -> Pending:
        return self._executor.submit(call)

    def close(self) -> None:
        self._executor.shutdown(cancel_futures=True)
