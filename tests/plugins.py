"""Small stages for testing the runtime. Configs name them as `tests.plugins:Class`."""

import os
import threading
from fractions import Fraction

import numpy as np
from pydantic import Field

from enhstream import End, Frame, Sink, Source, Stage, Stream


def stage(name, /, **values):
    return {f"tests.plugins:{name}": values}


class Count(Source):
    """Frames whose pixels are their own number, as fast as they are taken."""

    frames: int = 10
    copies: int = 1
    live: bool = False
    fail_at: int = -1

    _made: int = 0

    def messages(self):
        for copy in range(self.copies):
            yield Stream(f"s{copy}", live=self.live)
            for index in range(self.frames):
                if index == self.fail_at:
                    raise OSError("unplugged")
                self._made += 1
                yield Frame(np.full((4, 6, 3), index % 256, np.uint8), index, Fraction(index, 30))
            yield End()


class Add(Stage):
    """Keeps a running total, so its output shows every frame and every reset."""

    gives = ("total",)

    step: int = Field(1, ge=0, le=100)
    cut_at: int = -1

    _total: int = 0

    def reset(self):
        self._total = 0

    def process(self, frame):
        self._total += self.step
        frame = frame.with_layers(total=np.array([self._total])).with_info(pid=os.getpid())
        return frame.with_info(cut=True) if frame.index == self.cut_at else frame


class Fail(Stage):
    hook: str = "process"
    at: int = 3

    def _maybe(self, hook):
        if hook == self.hook:
            raise ZeroDivisionError("oops")

    def open(self):
        self._maybe("open")

    def begin(self, stream):
        self._maybe("begin")

    def process(self, frame):
        if frame.index == self.at:
            self._maybe("process")
        return frame

    def end(self, end):
        self._maybe("end")

    def close(self):
        self._maybe("close")


class Keep(Sink):
    """Remembers everything that reaches it."""

    wants = ("*",)

    _seen: list = []

    def begin(self, stream):
        self._seen.append(stream)

    def process(self, frame):
        self._seen.append(frame)

    def end(self, end):
        self._seen.append(end)

    @property
    def frames(self):
        return [message for message in self._seen if isinstance(message, Frame)]


class Note(Stage):
    """Puts values of its own in `info`."""

    returns: bool = True

    def process(self, frame):
        return frame.with_info(levels=np.array([0.5, np.nan], np.float32), width=7) if self.returns else None


class Announce(Stage):
    """Prints its process id at its fourth frame, for a test that waits outside."""

    stuck: bool = False

    _seen: int = 0

    def process(self, frame):
        self._seen += 1
        if self._seen == 4:
            os.write(2, b"announce %d\n" % os.getpid())
            if self.stuck:
                threading.Event().wait()
        return frame


class RedPrior(Stage):
    """A plugin's prior: whatever is red."""

    needs = ("small",)
    gives = ("prior",)

    def process(self, frame):
        small = frame["small"].astype(int)
        return frame.with_layers(prior=(small[..., 0] - small[..., 2] > 80).astype(np.float64))


class Load(Source):
    """One frame, from a NumPy file."""

    path: str

    def messages(self):
        yield Frame(np.load(self.path))


class Broadcast(Sink):
    """Stands for an output that other people watch."""

    is_public = True

    path: str

    def process(self, frame):
        np.save(self.path, frame.picture)
