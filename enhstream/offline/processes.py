"""A pool of spawned processes.

Unlike the standard library's, it sends a key's calls to one process, and outlives a process that crashes.
"""

import multiprocessing
import os
import signal
import threading
from collections.abc import Callable
from concurrent.futures import Future
from contextlib import suppress
from multiprocessing.connection import Connection
from typing import Any, NamedTuple

from enhstream.offline.pool import on_one_thread
from enhstream.stream.errors import StageError


class _Call(NamedTuple):
    call: Callable[[], Any]
    key: int | None
    future: Future[Any]


class Processes:
    def __init__(self, size: int) -> None:
        self.size = size
        self._waiting: list[_Call] = []
        self._homes: dict[int | None, int] = {}
        self._changed = threading.Condition()
        self._closed = False
        self._workers = [_Worker() for _ in range(size)]
        self._threads = [threading.Thread(target=self._feed, args=(n,), daemon=True) for n in range(size)]
        for thread in self._threads:
            thread.start()

    def submit(self, call: Callable[[], Any], key: int | None = None) -> Future[Any]:
        future: Future[Any] = Future()
        with self._changed:
            self._waiting.append(_Call(call, key, future))
            self._changed.notify_all()
        return future

    def close(self) -> None:
        with self._changed:
            self._closed = True
            self._changed.notify_all()
        for worker in self._workers:
            worker.process.kill()
        for worker, thread in zip(self._workers, self._threads, strict=True):
            thread.join()
            worker.process.join()

    def _feed(self, number: int) -> None:
        while taken := self._take(number):
            try:
                taken.future.set_result(self._workers[number].run(taken.call))
            except Exception as error:
                taken.future.set_exception(error)

    def _take(self, number: int) -> _Call | None:
        """The oldest call that is at home in this worker or in none; failing that, the oldest."""
        with self._changed:
            self._changed.wait_for(lambda: self._closed or self._waiting)
            if self._closed:
                return None
            if not self._workers[number].process.is_alive():
                self._workers[number] = _Worker()
            own = (at for at, call in enumerate(self._waiting) if self._homes.get(call.key, number) == number)
            taken = self._waiting.pop(next(own, 0))
            if taken.key is not None:
                self._homes[taken.key] = number
            return taken


class _Worker:
    def __init__(self) -> None:
        context = multiprocessing.get_context("spawn")
        self._pipe, theirs = context.Pipe()
        self.process = context.Process(target=_serve, args=(theirs,), daemon=True)
        self.process.start()
        theirs.close()

    def run(self, call: Callable[[], Any]) -> Any:
        try:
            self._pipe.send(call)
            result, error = self._pipe.recv()
        except (EOFError, OSError):
            self.process.join()
            raise StageError(f"a worker process died, with status {self.process.exitcode}") from None
        if error:
            raise error
        return result


def _serve(pipe: Connection) -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # Ctrl-C is for the parent
    threading.Thread(target=_end_with_parent, daemon=True).start()
    with suppress(EOFError, OSError):
        while True:
            call = pipe.recv()
            reply: tuple[Any, Exception | None]
            try:
                reply = on_one_thread(call), None
            except Exception as error:
                reply = None, error
            pipe.send(reply)


def _end_with_parent() -> None:
    parent = multiprocessing.parent_process()
    assert parent
    parent.join()
    os._exit(1)
