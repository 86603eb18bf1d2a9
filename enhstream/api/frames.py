"""Hand a pipeline's frames to the caller's own loop."""

import asyncio
from collections.abc import AsyncIterator, Callable, Iterator
from concurrent.futures import Future, wait
from queue import SimpleQueue
from typing import Self

from pydantic import PrivateAttr

from enhstream.errors import UserError
from enhstream.stream.frame import Frame
from enhstream.stream.stage import Sink
from enhstream.stream.stats import Stats


class Tap(Sink):
    """Keeps each frame's credit until the loop asks for the next, so a slow loop gets fresh frames."""

    wants = ("*",)
    waits_for_caller = True

    _frames: SimpleQueue[Frame | None] = PrivateAttr(default_factory=SimpleQueue)
    _asked: SimpleQueue[None] = PrivateAttr(default_factory=SimpleQueue)
    _released: bool = False

    def process(self, frame: Frame) -> Frame:
        if not self._released:
            self._frames.put(frame)
            self._asked.get()
        return frame

    def frames(self) -> Iterator[Frame]:
        while (frame := self._frames.get()) is not None:
            yield frame
            self._asked.put(None)

    def release(self) -> None:
        """End the loop, and let any further frames pass unseen."""
        self._released = True
        self._frames.put(None)
        self._asked.put(None)


class Frames:
    """For `for` or `async for`. The run lasts as long as the loop, or as a `with` block around it."""

    def __init__(self, start: Callable[[Tap], Future[Stats]], stop: Callable[[], None]) -> None:
        self._start, self._stop, self._tap = start, stop, Tap()
        self._outcome: Future[Stats] | None = None
        self._frames = self._tap.frames()
        self._is_in_block = False
        self._next: asyncio.Future[Frame | None] | None = None

    def __enter__(self) -> Self:
        self._is_in_block = True
        self._started()
        return self

    def __exit__(self, *exception: object) -> None:
        wait([self._stopped()])

    def __next__(self) -> Frame:
        if (frame := self._taken()) is None:
            raise StopIteration
        return frame

    def __iter__(self) -> Iterator[Frame]:
        try:
            yield from iter(self._taken, None)
        finally:
            if not self._is_in_block:
                self.__exit__()

    async def __aenter__(self) -> Self:
        return self.__enter__()

    async def __aexit__(self, *exception: object) -> None:
        await asyncio.to_thread(wait, [self._stopped()])

    async def __anext__(self) -> Frame:
        self._started()
        # A wait that is cancelled, as by a timeout, leaves its frame to the next.
        self._next = self._next or asyncio.ensure_future(asyncio.to_thread(self._taken))
        frame, self._next = await asyncio.shield(self._next), None
        if frame is None:
            raise StopAsyncIteration
        return frame

    async def __aiter__(self) -> AsyncIterator[Frame]:
        try:
            while frame := await anext(self, None):
                yield frame
        finally:
            if not self._is_in_block:
                await self.__aexit__()

    def _started(self) -> Future[Stats]:
        if not self._outcome:
            self._outcome = self._start(self._tap)
            self._outcome.add_done_callback(lambda _: self._tap.release())
        return self._outcome

    def _stopped(self) -> Future[Stats]:
        if not (outcome := self._started()).done():
            self._stop()
        self._tap.release()
        return outcome

    def _taken(self) -> Frame | None:
        """None at the end, unless the run has failed."""
        outcome = self._started()
        if (frame := next(self._frames, None)) is None and (failures := outcome.result().failures):
            raise UserError(failures[0])
        return frame
