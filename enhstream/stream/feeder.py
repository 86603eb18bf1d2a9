"""The source's end of the credit loop: which frame enters the pipeline, and when."""

import threading
from collections import deque
from collections.abc import Callable, Iterable
from contextlib import closing
from dataclasses import replace
from math import inf
from time import perf_counter, time

from enhstream.errors import StageError, UserError, blame
from enhstream.stream.commands import Command
from enhstream.stream.contract import check_info, checked
from enhstream.stream.frame import End, Frame, Stream
from enhstream.stream.node import Message
from enhstream.stream.packet import Packet
from enhstream.stream.sides import Sides
from enhstream.stream.stage import Source
from enhstream.stream.stats import Stats
from enhstream.stream.wire import Signal

FILE_WINDOW = 6
FILE_WINDOW_PIXELS = 7_000_000
"""A file's window is narrower when its frames are so large that it would hold more than this."""
UNWATCHED_SECONDS = 0.5
"""The time between the frames of a live stream that nobody needs."""


class Feeder:
    """Reads a source in its own thread and sends one frame for each credit.

    A file waits for credit. A live source keeps being read, and each credit goes to its newest frame.
    """

    def __init__(
        self,
        name: str,
        source: Source,
        sides: Sides,
        send: Callable[[Message], None],
        stats: Stats,
        limit: int | None,
        is_unwatched: Callable[[], bool],
    ) -> None:
        self.name, self.source, self.stats = name, source, stats
        self.stream: Stream | None = None
        """The stream that began last."""
        self.error: Exception | None = None
        self.holds = False
        """Whether to wait for commands once a file has ended."""
        self.holding = self.is_steered = False
        self.thread = threading.Thread(target=self._run, name=name, daemon=True)
        self._sides, self._send, self._is_unwatched = sides, send, is_unwatched
        self._left = limit
        self._changed = threading.Condition()
        self._in_flight: deque[tuple[float, bool]] = deque()  # capture times, and whether sent again
        self._window = 1
        self._newest: tuple[Packet, float] | None = None
        self._last: Packet | None = None
        self._sent, self._sent_at, self._skips = 0, -inf, False
        self._commands: list[Command] = []
        self._streaming = False
        self._stopped = False

    @property
    def is_live(self) -> bool:
        return self.stream is not None and self.stream.live

    @property
    def _can_hold(self) -> bool:
        return self.holds and self.stream is not None and bool(self.stream.path or not self.stream.live)

    def command(self, command: Command) -> None:
        with self._changed:
            self._commands.append(command)
            self._changed.notify_all()

    def credit(self, receipts: Iterable[Packet]) -> None:
        """Every branch has finished the oldest frame in flight."""
        with self._changed:
            captured, again = self._in_flight.popleft()
            self.stats.add(captured, receipts, frames=int(not again))
            self._spend()
            self._changed.notify_all()

    def stop(self, failed: bool = False) -> None:
        """End the run after the frames in flight, even if the source is stuck in a read."""
        with self._changed:
            if not self._stopped:
                self.stats.interrupted = not (self.is_live or self.holding or failed)
            self._finish(complete=self.is_live and not failed)

    def _finish(self, complete: bool) -> None:
        if self._stopped:
            return
        if self._streaming:
            self._end(End(complete))
        self._stopped = True
        self.source.stopping.set()
        self._send(Signal("stop"))
        self._changed.notify_all()

    def _run(self) -> None:
        try:
            with blame(self.name):
                try:
                    self._feed()
                finally:
                    self.source.close()
            self._hold()
        except (UserError, StageError) as error:
            self.error = None if self._stopped else error
        with self._changed:
            self._finish(complete=self.error is None)

    def _feed(self) -> None:
        with closing(message for message in self.source.messages()) as messages:
            started = perf_counter()
            for message in messages:
                if isinstance(message, Frame):
                    self._offer(message, started)
                else:
                    self._mark(message)
                if self._stopped:
                    return
                started = perf_counter()
        if self._streaming:
            self._mark(End())

    def _offer(self, frame: Frame, started: float) -> None:
        now = perf_counter()
        if not self._streaming:
            self._mark(Stream(self.name))
        assert self.stream is not None
        check_info(frame.info)
        frame = frame.with_layers(**checked(frame.image, frame.layers))
        # Waiting for a camera is not work.
        age = frame.info.get("sent_after", 0)
        frame = frame.with_info(
            captured=time() - age, ms={self.name: 0 if self.is_live else 1000 * (now - started)}
        )
        sides = self._sides.at(frame.time, hurried=self.is_live)
        packet = Packet(frame, sides=sides, may_repeat=self._can_hold, may_refuse=self.is_steered)
        fitting = max(2, FILE_WINDOW_PIXELS // (frame.image.size // 3))
        with self._changed:
            self._window = self.source.window or (1 if self.stream.live else min(FILE_WINDOW, fitting))
            if self._newest:
                self.stats.unwatched += self._skips
                self.stats.dropped += not self._skips
                self._commands[:0] = self._newest[0].commands()
            self._newest = packet, now - age
            is_early = (
                self.stream.live and not self.source.on_demand and now < self._sent_at + UNWATCHED_SECONDS
            )
            self._skips = is_early and not (self._left or self._commands) and self._is_unwatched()
            self._spend()
            if self.source.on_demand or not self.stream.live:
                self._changed.wait_for(lambda: self._stopped or len(self._in_flight) < self._window)

    def _mark(self, message: Stream | End) -> None:
        with self._changed:
            self._skips = False  # the last frame stays on the page
            self._spend()
            self._changed.wait_for(lambda: self._stopped or not self._newest)
            if self._stopped:
                return
            if self._streaming:
                self._end(message if isinstance(message, End) else End())
            if isinstance(message, Stream):
                if self._left is not None and not message.still:
                    message = replace(message, frames=min(self._left, message.frames or self._left))
                self.stream, self._streaming, self._sent_at = message, True, -inf
                self.stats.streams += 1
                self._send(message)

    def _end(self, end: End) -> None:
        if end.error:
            self.stats.failures.append(end.error)
        self._streaming = False
        self._send(end)

    def _spend(self) -> None:
        if self._stopped or self._skips or not self._newest or len(self._in_flight) >= self._window:
            return
        (packet, captured), self._newest = self._newest, None
        self._dispatch(packet, captured)
        if self._left is not None:
            self._left -= 1
            if self._left == 0:
                self._finish(complete=True)

    def _dispatch(self, packet: Packet, captured: float) -> None:
        self._sent, self._sent_at = self._sent + 1, perf_counter()
        self._last = packet = packet.commanded(self._commands)._replace(number=self._sent)
        self._commands.clear()
        self._in_flight.append((captured, packet.again))
        self._send(packet)

    def _hold(self) -> None:
        with self._changed:
            if self._stopped or not (self._can_hold and self._last):
                return
            if self.source.on_demand:
                return  # its sender has ended, and a viewer ends with it
            if self._streaming:
                self._end(End())
            self._changed.wait_for(lambda: self._stopped or not self._in_flight)
            self.holding = True
            while True:
                self._changed.wait_for(lambda: self._stopped or (self._commands and not self._in_flight))
                if self._stopped:
                    return
                # The stages go back to before this frame, so its requests are made again; not its settings.
                self._dispatch(self._last._replace(again=True, settings=()), perf_counter())
