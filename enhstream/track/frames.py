"""A file's frames in any order, exactly as reading it through gives them."""

import threading
from collections import OrderedDict
from collections.abc import Callable, Generator

from enhstream.stream.frame import Frame

_BYTES = 128 << 20
_READERS = 3
_READ_ON = 60
"""A frame this far ahead of a reader is quicker to read on to than to seek."""


class FrameCache:
    """It keeps the last frames that were read, and a few readers. Threads may share it."""

    def __init__(
        self, frames_from: Callable[[int], Generator[Frame]], first: int = 0, every: int = 1
    ) -> None:
        """The stream that it serves holds `every` n-th frame from the `first` on."""
        self.first, self.every = first, every
        self.count: int | None = None
        """Known once the end has been met."""
        self._frames_from = frames_from
        self._kept: OrderedDict[int, Frame] = OrderedDict()
        self._room = 2
        self._readers: OrderedDict[int, Generator[Frame]] = OrderedDict()  # by the index that comes next
        self._lock = threading.Lock()

    def beside(self, index: int, step: int) -> int:
        """The stream's next index after any frame's, or with a `step` of -1 the one before it."""
        return index + step * (self.every - (step * (index - self.first)) % self.every)

    def get(self, index: int, step: int = 1) -> Frame | None:
        """None if the file has no such frame. With a `step` of -1, those before it will be wanted next."""
        with self._lock:
            if index not in self._kept and (self.count is None or index < self.count):
                self._read(max(0, index - self.every * (self._room - 2) * (step < 0)), index)
            return self._kept.get(index)

    def find_end(self, near: int) -> int:
        """How many frames there are. A header's count may be wrong, so `near` is only where to look first."""
        low, high, probe = 0, None, max(near - 1, 0)
        while self.count is None:
            if self.get(probe):
                low = probe
            else:
                high = probe
            if high is not None and high - low <= 1:
                self.count = self.count or high
            probe = (
                low + 1 + max(low - near, 0) if high is None else max((low + high) // 2, 2 * high - near - 8)
            )
            probe = probe if high is None else min(probe, high - 1)
        return self.count

    def close(self) -> None:
        with self._lock:
            while self._readers:
                self._readers.popitem()[1].close()

    def _read(self, start: int, last: int) -> None:
        place = max((one for one in self._readers if start - _READ_ON <= one <= start), default=None)
        reader = self._frames_from(start) if place is None else self._readers.pop(place)
        reached = place
        for frame in reader:
            reached, self._room = frame.index + 1, min(max(4, _BYTES // frame.image.nbytes), 120)
            if frame.index >= last or (frame.index >= start and (frame.index - self.first) % self.every == 0):
                self._kept[frame.index] = frame
                self._kept.move_to_end(frame.index)
            while len(self._kept) > self._room:
                self._kept.popitem(last=False)
            if reached > last:
                if other := self._readers.pop(reached, None):
                    other.close()
                self._readers[reached] = reader
                if len(self._readers) > _READERS:
                    self._readers.popitem(last=False)[1].close()
                return
        if reached is not None or start == 0:
            self.count = reached or 0
