"""Read inputs that can stall: URLs and pipes."""

import logging
import threading
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace
from fractions import Fraction
from pathlib import Path
from queue import Empty, Queue
from time import monotonic

from enhstream.errors import UserError
from enhstream.media.container import describe, is_url
from enhstream.media.feed import Feed
from enhstream.media.picture import Picture
from enhstream.media.reader import Reader

log = logging.getLogger("enhstream")

FIRST_PAUSE = 0.25
LONGEST_PAUSE = 8.0
_POLL = 0.1


class Remote(Feed):
    """Reads in a thread, because nothing can interrupt FFmpeg while it waits. A live URL reconnects."""

    def __init__(self, source: Path | str, timeout: float, live: bool, stopping: threading.Event) -> None:
        self._source, self._timeout, self._stopping = source, timeout, stopping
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
            with Reader(self._source, self._timeout, live and not is_url(self._source)) as reader:
                self._put(reader)
                for picture in self._joined(reader) if reader.live else reader:
                    if not self._put(picture):
                        break
            self._put(None)
        except Exception as error:
            self._put(error)

    def _joined(self, first: Reader) -> Iterator[Picture]:
        """The pictures of one connection after another, at one size and on one clock."""
        began, size, time = monotonic(), None, Fraction(0)
        for reader in self._connections(first):
            with reader:
                for index, picture in enumerate(reader):
                    if index == 0 or not reader.timed:
                        elapsed = Fraction(round((monotonic() - began) * 1000), 1000)
                        shift = (max(elapsed, time + Fraction(1, 1000)) if size else 0) - picture.time
                    cut, size = index == 0 and reader is not first, size or picture.size
                    time = picture.time + shift
                    yield replace(picture.resized(size), time=time, duration=None, cut=cut)

    def _connections(self, first: Reader) -> Iterator[Reader]:
        yield first
        while is_url(self._source) and not first.still:
            log.warning("%s: the stream was lost; reconnecting", describe(self._source))
            if (reader := self._reconnect()) is None:
                return
            log.warning("%s: reconnected", reader.name)
            yield reader

    def _reconnect(self) -> Reader | None:
        pause = FIRST_PAUSE
        while not self._closed.wait(pause):
            with suppress(UserError):
                return Reader(self._source, self._timeout, live=True)
            pause = min(2 * pause, LONGEST_PAUSE)
        return None
