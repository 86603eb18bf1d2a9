"""Real pipelines in a background thread, fed and read by the test one message at a time."""

import queue
import socket
import threading
from contextlib import contextmanager, suppress
from fractions import Fraction

import numpy as np
from pydantic import PrivateAttr

from enhstream.stream.config import Config
from enhstream.stream.frame import Frame
from enhstream.stream.runner import Runner
from enhstream.stream.stage import Sink, Source

PATIENCE = 60
FED, SEEN = f"{__name__}:Fed", f"{__name__}:Seen"


class Fed(Source):
    """Yields what the test puts in, until it puts None."""

    on_demand = True
    gives = ("picture", "mask", "scores", "ids")
    _inbox: queue.Queue = PrivateAttr(default_factory=queue.Queue)

    def messages(self):
        while not self.stopping.is_set():
            with suppress(queue.Empty):
                if (message := self._inbox.get(timeout=0.02)) is None:
                    return
                yield message


class Seen(Sink):
    """Hands each message to the test. A frame is not finished until the test takes the next message."""

    wants = ("*",)
    _outbox: queue.Queue = PrivateAttr(default_factory=queue.Queue)
    _go_on: threading.Semaphore = PrivateAttr(default_factory=lambda: threading.Semaphore(0))

    def begin(self, stream):
        self._outbox.put(stream)

    def process(self, frame):
        self._outbox.put(frame)
        self._go_on.acquire()

    def end(self, end):
        self._outbox.put(end)


class Run:
    def __init__(self, config):
        self.stages = config.build()
        self.runner = Runner(config, own=self.stages)
        self.outcome = self.runner.start()
        self._holding = False

    def put(self, *messages):
        for message in messages:
            self.stages["fed"]._inbox.put(message)

    def take(self):
        seen = self.stages["seen"]
        if self._holding:
            seen._go_on.release()
        message = seen._outbox.get(timeout=PATIENCE)
        self._holding = isinstance(message, Frame)
        return message

    def result(self):
        """Wait until the run ends by itself."""
        if "seen" in self.stages:
            self.stages["seen"]._go_on.release(1000)
        return self.outcome.result(PATIENCE)

    def stop(self):
        self.runner.stop()
        return self.result()


@contextmanager
def running(*stages):
    run = Run(Config.parse({"stages": list(stages)}))
    assert run.runner.started.wait(PATIENCE)
    try:
        yield run
    finally:
        if not run.outcome.done():
            run.stop()


@contextmanager
def feeding(run, frame):
    """As a camera would, until the block ends."""
    over = threading.Event()

    def feed():
        while not over.wait(0.05):
            run.put(frame)

    threading.Thread(target=feed).start()
    try:
        yield
    finally:
        over.set()


def numbered(index, size=(48, 64), **info):
    """A frame with a noisy image and mask that depend on its index, and a plain orange picture."""
    random = np.random.default_rng(index)
    layers = {"picture": np.full((*size, 3), (240, 120, 20), np.uint8), "mask": random.random(size) > 0.5}
    return Frame(random.integers(0, 256, (*size, 3), np.uint8), index, Fraction(index, 30), info, layers)


def free_address():
    with socket.create_server(("127.0.0.1", 0)) as listener:
        return f"tcp://127.0.0.1:{listener.getsockname()[1]}"
