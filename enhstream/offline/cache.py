"""A worker's memory of the frames that every trial of a search starts from."""

import threading
from collections.abc import Hashable, Iterable, Iterator
from functools import lru_cache

from enhstream.offline.labelled import Labelled


class FrameCache:
    """Keeps the items that come first, up to a limit.

    Nothing is evicted: trials go round the items in turn, so the oldest is always the next one needed.
    """

    def __init__(self, megabytes: int) -> None:
        self._room = megabytes << 20
        self._kept: dict[Hashable, list[Labelled]] = {}
        self._lock = threading.Lock()

    def through(self, key: Hashable, frames: Iterable[Labelled]) -> Iterator[Labelled]:
        """Yield what is kept under `key`; or else `frames`, which are kept if they all fit."""
        if key in self._kept:
            yield from self._kept[key]
            return
        kept, size = [], 0
        for labelled in frames:
            _, (frame, *_), truth = labelled
            size += sum(
                array.nbytes for array in (truth, frame.image, *frame.layers.values()) if array is not None
            )
            kept.append(labelled)
            if size > self._room:
                kept.clear()
            yield labelled
        with self._lock:
            if size <= self._room and key not in self._kept:
                self._room -= size
                self._kept[key] = kept


@lru_cache(maxsize=1)
def cache_for(search: str, megabytes: int) -> FrameCache:
    """This process's cache for one run of a search. The next search's takes its place."""
    return FrameCache(megabytes)
