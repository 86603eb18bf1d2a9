"""Live use: a 720p camera at 30 fps, with a browser, with a slow viewer and with many viewers.

The camera replays frames of the demo that were drawn beforehand, so a real camera's decoding is not counted.
The viewers are threads of this process. Those that stand for other machines receive but do not decode.
"""

import asyncio
import threading
import time
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from fractions import Fraction
from functools import cache
from itertools import count
from typing import Any, NamedTuple

import aiohttp
import cv2
import numpy as np
import zmq
from threadpoolctl import threadpool_limits

from benchmarks.table import Row
from enhstream import Frame, Sink, Source, Stage, Stream
from enhstream.api.configs import load
from enhstream.media.demo import demo_frame
from enhstream.stream import wire
from enhstream.stream.config import Config
from enhstream.stream.runner import Runner

RATE = 30
WARM_UP_FRAMES = 30
SECONDS = 6
SLOW_VIEWER_SECONDS = 0.1
SEND = {"send": {"address": "tcp://127.0.0.1:*"}}
ASK = wire.encode(wire.Signal("ready"))

Viewer = Callable[[Any, threading.Event], Any]
"""Takes the open sink, and watches it until the event is set."""


@cache
def _pictures() -> list[np.ndarray]:
    forwards = [demo_frame(index / RATE)[0] for index in range(RATE)]
    return forwards + forwards[-2:0:-1]


class Camera(Source):
    def messages(self) -> Iterator[Stream | Frame]:
        pictures, began = _pictures(), time.monotonic()
        yield Stream(rate=Fraction(RATE), live=True)
        for index in count():
            if self.stopping.wait(began + index / RATE - time.monotonic()):
                return
            yield Frame(pictures[index % len(pictures)], index, Fraction(index, RATE))


class Arrival(NamedTuple):
    number: int
    latency: float
    clock: float
    cpu: float


class Probe(Sink):
    _arrivals: list[Arrival] = []

    def process(self, frame: Frame) -> Frame:
        now = time.time()
        self._arrivals.append(Arrival(frame.index, now - frame.info["captured"], now, time.process_time()))
        return frame


class Slow(Stage):
    def process(self, frame: Frame) -> Frame:
        time.sleep(0.1)
        return frame


class Plain(Sink):
    """The peer: JPEG frames through a PUB socket with default settings."""

    _socket: Any = None

    def open(self) -> None:
        self._socket = zmq.Context.instance().socket(zmq.PUB)
        self._socket.bind("tcp://127.0.0.1:*")

    @property
    def listening_at(self) -> str:
        return self._socket.last_endpoint.decode()

    def process(self, frame: Frame) -> Frame:
        self._socket.send_multipart(wire.encode(frame, {"image": "jpeg"}))
        return frame

    def close(self) -> None:
        self._socket.close(linger=0)


def _run(stages: list[Any], viewers: list[Viewer]) -> tuple[list[Arrival], list[Any]]:
    """The frames that passed the last of `stages` after the warm-up, and what each viewer returned."""
    config = Config.parse({"stages": [f"{__name__}:Camera", *stages, f"{__name__}:Probe"]})
    built, done = config.build(), threading.Event()
    *_, sink, probe = built.values()
    runner, arrivals = Runner(config, own=built), probe._arrivals
    watching = []

    def watch() -> None:
        if arrivals and not watching:
            watching.extend(pool.submit(viewer, sink, done) for viewer in viewers)
        if len(arrivals) > WARM_UP_FRAMES and time.time() > arrivals[WARM_UP_FRAMES].clock + SECONDS:
            done.set()
            runner.stop()

    with ThreadPoolExecutor(len(viewers) + 1) as pool:
        try:
            runner.run(watch)
        finally:
            done.set()
    return arrivals[WARM_UP_FRAMES:], [viewer.result() for viewer in watching]


def _period(arrivals: list[Arrival]) -> float:
    return (arrivals[-1].clock - arrivals[0].clock) / (len(arrivals) - 1)


def _browser(web: Any, done: threading.Event) -> None:
    async def watch() -> None:
        async with aiohttp.ClientSession() as session, session.ws_connect(web.address + "frames") as frames:
            while not (done.is_set() or frames.closed):
                await frames.send_str("next")
                await frames.receive()

    asyncio.run(watch())


@contextmanager
def _connected(sink: Any) -> Iterator[Callable[[], list[bytes] | None]]:
    """Gives a function that returns the sink's next message, or None after a second's silence."""
    asks = not isinstance(sink, Plain)
    with zmq.Context.instance().socket(zmq.DEALER if asks else zmq.SUB) as socket:
        socket.linger = 0
        socket.connect(sink.listening_at)
        if asks:
            socket.send_multipart(ASK)
            socket.recv_multipart(), socket.recv_multipart()  # the beginning, and a first frame
        else:
            socket.subscribe(b"")

        def fetch() -> list[bytes] | None:
            if asks:
                socket.send_multipart(ASK)
            return socket.recv_multipart() if socket.poll(1000) else None

        yield fetch


def _slow(sink: Any, done: threading.Event) -> float:
    """The 95th percentile of the frames' ages, once decoded."""
    ages = []
    with _connected(sink) as fetch:
        while not done.wait(SLOW_VIEWER_SECONDS) and (parts := fetch()):
            captured = wire.decode(parts).info["captured"]
            ages.append(time.time() - captured)
    return float(np.percentile(ages, 95))


def _quick(sink: Any, done: threading.Event) -> None:
    with _connected(sink) as fetch:
        while not done.is_set():
            fetch()


def _frozen(sink: Any, done: threading.Event) -> None:
    with _connected(sink):
        done.wait()


def rows() -> Iterator[Row]:
    method = load("webcam").without_sinks().to_document()["stages"][1:]
    threads = cv2.getNumThreads()
    cv2.setNumThreads(1)  # as the command line does
    try:
        with threadpool_limits(1):
            shown, _ = _run([*method, {"web": {"port": 0, "browser": False}}], [_browser])
            (age,), (peer_age,) = (_run([sink], [_slow])[1] for sink in (SEND, f"{__name__}:Plain"))
            slowed, _ = _run([f"{__name__}:Slow"], [])
            alone, _ = _run([*method, SEND], [])
            watched, _ = _run([*method, SEND], [_frozen] + [_quick] * 9)
    finally:
        cv2.setNumThreads(threads)
    first, last = shown[0], shown[-1]
    offered, work = last.number - first.number + 1, "Live 720p, one browser"
    latency = float(np.percentile([arrival.latency for arrival in shown], 95))
    yield Row(
        f"{work}: {offered - len(shown)} of {offered} dropped",
        "no drops",
        offered / len(shown) / RATE,
        1 / RATE,
        1,
    )
    yield Row(f"{work}: p95 latency", "33 ms", latency, 0.033, 1)
    cpu = (last.cpu - first.cpu) / (len(shown) - 1)
    yield Row(f"{work}: CPU time of {RATE} frames", "75% of a core", cpu * RATE, 0.75, 1)
    oldest = max(arrival.latency for arrival in slowed)
    yield Row("A 100 ms stage: the oldest frame at the sink", "150 ms", oldest, 0.15, 1)
    yield Row("A 100 ms viewer: p95 frame age", "50 ms", age, 0.05, 1)
    yield Row("A 100 ms viewer: p95 frame age", f"plain PUB/SUB over {SECONDS + 1} s", age, peer_age)
    yield Row("Ten viewers, one frozen: frame period", "no viewers", _period(watched), _period(alone), 0.9)
