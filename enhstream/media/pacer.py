"""Keep a live broadcast going at a steady rate, whatever the pipeline and the server do."""

import logging
import threading
from collections.abc import Callable
from fractions import Fraction
from time import monotonic
from typing import NamedTuple

import av
import numpy as np

from enhstream.errors import UserError
from enhstream.media.broadcast import Broadcast
from enhstream.media.cadence import Cadence
from enhstream.media.errors import cause
from enhstream.media.picture import Size, card, size_of

log = logging.getLogger("enhstream")

FIRST_PAUSE, LONGEST_PAUSE = 0.25, 4.0
_SLACK = 1.5
"""Periods by which a frame may be late before the last one is repeated in its place."""
_LONGEST_DEBT = 1
"""Seconds of repeats that are made up for at once."""


class _Arrival(NamedTuple):
    pixels: np.ndarray
    time: Fraction
    at: float


class Pacer:
    """Encodes and sends in a thread of its own, which takes only the newest picture. Nothing waits for it."""

    def __init__(
        self, name: str, connect: Callable[[Size], Broadcast], rate: Fraction, patience: float, retries: bool
    ) -> None:
        """After `patience` seconds without a picture, it shows the card."""
        self.trouble: str | None = None
        """Why nothing is sent just now."""
        self.has_sent = False
        self._name, self._connect, self._retries = name, connect, retries
        self._rate, self._patience = rate, patience
        self._changed = threading.Condition()
        self._newest: _Arrival | None = None
        self._is_ending = False
        self._thread = threading.Thread(target=self._run, name="broadcast", daemon=True)
        self._thread.start()

    @property
    def has_pictures(self) -> bool:
        return self._newest is not None

    def show(self, pixels: np.ndarray, time: Fraction) -> None:
        with self._changed:
            self._newest = _Arrival(pixels, time, monotonic())
            self._changed.notify()

    def finish(self, seconds: float | None) -> None:
        """Wait at most so long for the last picture to go."""
        with self._changed:
            self._is_ending = True
            self._changed.notify()
        self._thread.join(seconds)

    def _run(self) -> None:
        if not (first := self._after(None, None)):
            return
        self._card, pause = card(size_of(first.pixels)), FIRST_PAUSE
        while True:
            began = monotonic()
            try:
                return self._serve(self._connect(size_of(first.pixels)))
            except (av.FFmpegError, OSError, ValueError) as error:
                trouble = str(error) if isinstance(error, UserError) else cause(error)
            if self._retries and not (self.trouble or self._is_ending):
                log.warning("%s: %s; trying again until it takes the stream", self._name, trouble)
            self.trouble = trouble
            pause = FIRST_PAUSE if monotonic() - began > LONGEST_PAUSE else min(2 * pause, LONGEST_PAUSE)
            with self._changed:
                if not self._retries or self._changed.wait_for(lambda: self._is_ending, pause):
                    return

    def _serve(self, broadcast: Broadcast) -> None:
        if self.trouble:
            log.warning("%s: connected", self._name)
        self.trouble = None
        try:
            self._pace(broadcast)
            broadcast.finish()
        except BaseException:
            broadcast.abandon()
            raise

    def _pace(self, broadcast: Broadcast) -> None:
        cadence, period, cost = Cadence(self._rate), float(1 / self._rate), 0.0
        last: _Arrival | None = None
        shown, due = self._card, None
        while (newest := self._after(last, due)) and (newest is not last or not self._is_ending):
            age = monotonic() - newest.at
            time = newest.time + Fraction(max(0, age - _SLACK * period) if newest is last else 0)
            if cadence.place(time) - cadence.filled < -_LONGEST_DEBT * self._rate:
                cadence.resume(time)  # the input's clock stood still while it was away
            last, pixels = newest, self._card if age > self._patience else newest.pixels
            slots = range(cadence.filled, cadence.filled + cadence.advance(time))
            # An encoder or a network that cannot keep up is spared the repeats.
            for slot in slots if cost < period and len(slots) <= _LONGEST_DEBT * self._rate else slots[-1:]:
                began = monotonic()
                broadcast.write(pixels if slot == slots[-1] else shown, slot / self._rate, cadence.origin)
                cost, self.has_sent = cost + (monotonic() - began - cost) / 16, True
            shown = pixels
            due = newest.at + (float(cadence.filled - cadence.place(newest.time)) + _SLACK) * period

    def _after(self, last: _Arrival | None, due: float | None) -> _Arrival | None:
        """The newest picture, once it is another than `last`, or the time is `due`, or the stream ends."""
        with self._changed:
            seconds = None if due is None else due - monotonic()
            self._changed.wait_for(lambda: self._is_ending or self._newest is not last, seconds)
            return self._newest
