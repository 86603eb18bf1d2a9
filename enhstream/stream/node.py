"""Apply messages to stages. Both runners, threaded and in-thread, go through here."""

from collections.abc import Iterable
from contextlib import ExitStack
from time import perf_counter
from typing import Self

from enhstream.stream.config import Entry
from enhstream.stream.errors import blame
from enhstream.stream.frame import End, Frame, Stream
from enhstream.stream.stage import Sink, Stage
from enhstream.stream.wire import Message, Signal


class Node:
    """A stage in a running pipeline: it obeys commands, is timed, and is named when it fails."""

    def __init__(self, name: str, stage: Stage) -> None:
        self.name = name
        self.stage = stage
        self._open = False
        self._streaming = False
        self._takes_repeats = not isinstance(stage, Sink) or stage.steers

    def open(self) -> None:
        with blame(self.name):
            self.stage.open()
        self._open = True

    def close(self) -> None:
        """End any stream that is still open, as incomplete, and close the stage if it was opened."""
        if not self._open:
            return
        self._open = False
        with blame(self.name):
            try:
                self.handle(End(complete=False))
            finally:
                self.stage.close()

    def pass_on(self, message: Message) -> Message:
        """Act on any message, and return what goes downstream."""
        if isinstance(message, Frame):
            return self.process(message)
        if not isinstance(message, Signal):
            self.handle(message)
        elif message.what == "ready":
            self.open()
        return message

    def handle(self, message: Stream | End) -> None:
        """Begin or end a stream."""
        with blame(self.name):
            if isinstance(message, Stream):
                self.stage.reset()
                self.stage.begin(message)
                self._streaming = True
            elif self._streaming:
                self._streaming = False
                self.stage.end(message)

    def process(self, frame: Frame) -> Frame:
        """Run the stage on a frame, and add its time to `info["ms"]`."""
        if frame.info.get("again") and not self._takes_repeats:
            return frame
        started = perf_counter()
        with blame(self.name):
            for setting in frame.info.get("set", ()):
                if setting["stage"] == self.name:
                    setattr(self.stage, setting["parameter"], setting["value"])
            if frame.info.get("cut"):
                self.stage.reset()
            result = self.stage.process(frame)
            if result is None and isinstance(self.stage, Sink):
                result = frame
            if not isinstance(result, Frame):
                raise TypeError(f"process must return a Frame, not {type(result).__name__}")
        return result.with_info(ms={**frame.info.get("ms", {}), self.name: 1000 * (perf_counter() - started)})


class Chain:
    """A row of stages, run in the caller's thread.

    with Chain(config.trunk()) as chain:
        chain.handle(Stream())
        masks = [chain.process(frame).mask for frame in frames]
    """

    def __init__(self, entries: Iterable[Entry]) -> None:
        self.nodes = [Node(entry.name, entry.build()) for entry in entries]
        self._opened = ExitStack()

    def __enter__(self) -> Self:
        with ExitStack() as opened:
            for node in self.nodes:
                node.open()
                opened.callback(node.close)
            self._opened = opened.pop_all()
        return self

    def __exit__(self, *exception: object) -> None:
        self._opened.close()

    def handle(self, message: Stream | End) -> None:
        """Begin or end a stream."""
        for node in self.nodes:
            node.handle(message)

    def process(self, frame: Frame) -> Frame:
        for node in self.nodes:
            frame = node.process(frame)
        return frame
