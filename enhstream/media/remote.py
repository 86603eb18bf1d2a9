"""Read inputs that can stall: URLs and pipes."""

import logging
import threading
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace
from fractions import Fraction
from itertools import count
from pathlib import Path
from queue import Empty, Queue
from time import monotonic

from enhstream.errors import UserError
from enhstream.media.container import describe, is_url
from enhstream.media.feed import Feed
from enhstream.media.picture import Picture
from enhstream.media.reader import Reader
from enhstream.media.sound_spool import START, SoundSpool

log = logging.getLogger("enhstream")

FIRST_PAUSE = 0.25
LONGEST_PAUSE = 8.0
_POLL = 0.1


class Remote(Feed):
    """Reads in a thread, because nothing can interrupt FFmpeg while it waits. A live URL reconnects."""

    def __init__(
        self,
        source: Path | str,
        timeout: float,
        live: bool,
        stopping: threading.Event,
        spool: SoundSpool | None = None,
        deep: bool = False,
    ) -> None:
        self._spool = spool
        self._source, self._timeout, self._stopping = source, timeout, stopping
        self._deep = deep
        self._closed = threading.Event()
        self._queue: Queue[Reader | Picture | Exception | None] = Queue(maxsize=1)
        threading.Thread(target=self._pump, args=(live,), name="enhstream input", daemon=True).start()
        try:
            reader = self._take()
        except BaseException:
            self.close()
            raise
        if isinstance(reader, Reader):
            self.rate, self.frames = reader.rate, reader.frames
            self.sound, self.start = (self._spool.path if self._spool else None), START
            self.still, self.live = reader.still, reader.live and not reader.still

    def __iter__(self) -> Iterator[Picture]:
        while isinstance(picture := self._take(), Picture):
            yield picture

    def close(self) -> None:
        self._closed.set()
        with suppress(Empty):
            self._queue.get_nowait()  # frees the thread, if it waits to put

    def _take(self) -> Reader | Picture | None:
        while not self._stopping.is_set():
            try:
                item = self._queue.get(timeout=_POLL)
            except Empty:
                continue
            if isinstance(item, Exception):
                raise item
            return item
        return None

    def _put(self, item: Reader | Picture | Exception | None) -> bool:
        if not self._closed.is_set():
            self._queue.put(item)
        return not self._closed.is_set()

    def _pump(self, live: bool) -> None:
        try:
            with Reader(
                self._source, self._timeout, live and not is_url(self._source), self._spool, self._deep
            ) as reader:
                self._put(reader)
                if self._spool and not reader.live:
                    self._spool.place(-reader.start)
                for picture in self._joined(reader) if reader.live else reader:
                    if not self._put(picture):
                        break
            ending = None
        except Exception as error:
            ending = error
        if self._spool:
            self._spool.close()
        self._put(ending)

    def _joined(self, first: Reader) -> Iterator[Picture]:
        """The pictures of one connection after another, at one size and on one clock."""
        began, size, time = monotonic(), None, Fraction(0)
        numbers = count()
        for reader in self._connections(first):
            with reader:
                for index, picture in enumerate(reader):
                    if index == 0 or not reader.timed:
                        elapsed = Fraction(round((monotonic() - began) * 1000), 1000)
                        shift = (max(elapsed, time + Fraction(1, 1000)) if size else 0) - picture.time
                        if self._spool:
                            self._spool.place(shift - reader.start)
                    cut, size = index == 0 and reader is not first, size or picture.size
                    time = picture.time + shift
                    yield replace(
                        picture.resized(size), time=time, duration=None, cut=cut, index=next(numbers)
                    )

    def _connections(self, first: Reader) -> Iterator[Reader]:
        yield first
        while is_url(self._source) and not first.still:
            self.trouble = f"{describe(self._source)}: the stream was lost; reconnecting"
            log.warning("%s", self.trouble)
            if (reader := self._reconnect()) is None:
                return
            self.trouble = None
            log.warning("%s: reconnected", reader.name)
            yield reader

    def _reconnect(self) -> Reader | None:
        pause = FIRST_PAUSE
        while not self._closed.wait(pause):
            with suppress(UserError):
                return Reader(self._source, self._timeout, True, self._spool, self._deep)
            pause = min(2 * pause, LONGEST_PAUSE)
        return None
