"""Where offline work runs: on the standard library's executors, or on a Dask cluster's."""

import multiprocessing
import os
import signal
import threading
from collections import deque
from collections.abc import Callable, Collection, Iterable, Iterator, Sequence
from concurrent.futures import FIRST_COMPLETED, Future, ProcessPoolExecutor, ThreadPoolExecutor, wait
from concurrent.futures.process import BrokenProcessPool
from contextlib import ExitStack, closing, contextmanager, suppress
from functools import cache, partial
from multiprocessing.connection import Connection
from typing import Any

from enhstream.errors import WorkerDied
from enhstream.stream import watchdog
from enhstream.stream.threads import POOLS

Advance = Callable[[int, int | None, str], None]
"""Takes how much is done, the total, and a few words for a progress bar."""


class Pool:
    """Workers with a queue each, so that a search can send items to the worker that has them in memory."""

    def __init__(self, workers: Sequence[Callable[[Callable[[], Any]], Any]]) -> None:
        """Each of `workers` makes one call somewhere, and returns its result."""
        self.size = len(workers)
        self._lanes = [(ThreadPoolExecutor(1), worker) for worker in workers]

    def submit[Result](self, call: Callable[[], Result], key: int) -> Future[Result]:
        """Queue a call. Those with one key go to one worker."""
        queue, worker = self._lanes[key % self.size]
        return queue.submit(worker, call)

    def map[Task, Result](
        self, function: Callable[[Task], Result], tasks: Iterable[Task]
    ) -> Iterator[Result]:
        """The results in order. Each task is taken only when a worker is free for it."""
        ordered: deque[Future[Result]] = deque()
        running: dict[Future[Result], int] = {}
        for task in tasks:
            lane = min(set(range(self.size)) - set(running.values()))
            ordered.append(self.submit(partial(function, task), lane))
            running[ordered[-1]] = lane
            if len(running) == self.size:
                del running[first_done(running)]
            while ordered and ordered[0].done():
                yield ordered.popleft().result()
        yield from (first_done([future]).result() for future in ordered)

    def drain[Call: Callable[[], Any]](
        self, waiting: deque[Call], is_stopped: Callable[[], bool], waits: bool
    ) -> Iterator[tuple[Call, Future[Any]]]:
        """Make the calls, to which the caller may add, and yield each as it ends.

        Once it `is_stopped`, it begins no more, and either `waits` for those in hand or leaves them.
        """
        running: dict[Future[Any], tuple[Call, int]] = {}
        while (running and waits) if is_stopped() else (running or waiting):
            for lane in set(range(self.size)) - {lane for _, lane in running.values()}:
                if waiting and not is_stopped():
                    call = waiting.popleft()
                    running[self.submit(call, lane)] = call, lane
            for future in wait(running, 0.2, FIRST_COMPLETED).done:
                yield running.pop(future)[0], future

    def close(self) -> None:
        """Drop the calls that have not begun, and wait for none."""
        for queue, _ in self._lanes:
            queue.shutdown(wait=False, cancel_futures=True)


def first_done[Result](futures: Collection[Future[Result]]) -> Future[Result]:
    """Waits in short spells, since a wait without end can miss Ctrl-C."""
    while not (done := wait(futures, 0.5, FIRST_COMPLETED).done):
        continue
    return done.pop()


@contextmanager
def open_pool(
    jobs: int | None = None,
    scheduler: str | None = None,
    most: int | None = None,
    threads: bool = False,
    isolated: bool = False,
) -> Iterator[Pool]:
    """The scheduler's workers, or else `jobs` local ones: by default one a core, but no more than `most`.

    Several local workers are processes, unless `threads`. With `isolated`, any are.
    """
    count = jobs or cores()
    count = min(count, most or count)
    with ExitStack() as opened:
        if scheduler:
            from enhstream.offline.cluster import workers_of

            pool = Pool(opened.enter_context(workers_of(scheduler, on_one_thread)))
        elif isolated or (count > 1 and not threads):
            theirs, lifeline = multiprocessing.Pipe(duplex=False)
            pool = Pool([opened.enter_context(closing(_Process(theirs))) for _ in range(count)])
            opened.callback(lifeline.close)
        else:
            pool = Pool([lambda call: call()] * count)
        try:
            yield pool
        finally:
            pool.close()


class _Process:
    """An executor with one process, so that a crash fails only the call that caused it."""

    def __init__(self, lifeline: Connection) -> None:
        self._start = partial(
            ProcessPoolExecutor, 1, multiprocessing.get_context("spawn"), _serve, (lifeline,)
        )
        self._executor = self._start()

    def __call__[Result](self, call: Callable[[], Result]) -> Result:
        try:
            return self._executor.submit(on_one_thread, call).result()
        except BrokenProcessPool:
            self._executor = self._start()
            raise WorkerDied("a worker process died") from None

    def close(self) -> None:
        """Left to the interpreter's exit, this would race with the executor noticing its worker's end."""
        self._executor.shutdown()


def _serve(lifeline: Connection) -> None:
    """Live until the pool closes its end of the lifeline, or its process is killed."""

    def end_with_pool() -> None:
        with suppress(EOFError, OSError):
            lifeline.recv_bytes()
        os._exit(0)

    signal.signal(signal.SIGINT, signal.SIG_IGN)  # Ctrl-C is for the parent
    threading.Thread(target=end_with_pool, daemon=True).start()
    watchdog.watch()


def chunks[Task](things: Sequence[Task], count: int, longest: int) -> list[Sequence[Task]]:
    """`things` in about `count` runs, or in more if those would be longer than `longest`."""
    length = min(longest, max(1, -(-len(things) // count)))
    return [things[start : start + length] for start in range(0, len(things), length)]


def cores() -> int:
    """The cores that this process may use, also within a container's quota."""
    import cv2

    return cv2.getNumberOfCPUs()


def on_one_thread[Result](call: Callable[[], Result]) -> Result:
    """Make a worker's call. The workers fill the cores, so the libraries' own threads would only compete."""
    _limit_threads()
    return call()


@cache
def _limit_threads() -> None:
    import cv2
    from threadpoolctl import threadpool_limits

    os.environ.update(dict.fromkeys(POOLS, "1"))  # for later imports
    threadpool_limits(1)
    cv2.setNumThreads(1)
