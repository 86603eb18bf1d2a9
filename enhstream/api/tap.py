"""A sink that hands frames to the caller's own loop."""

from collections.abc import Iterator
from queue import SimpleQueue

from pydantic import PrivateAttr

from enhstream.stream.frame import Frame
from enhstream.stream.stage import Sink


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
