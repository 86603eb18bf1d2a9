"""Begin an input part of the way through."""

from collections.abc import Iterator
from dataclasses import replace
from itertools import chain

from enhstream.errors import UserError
from enhstream.media.feed import Feed
from enhstream.media.picture import Picture
from enhstream.media.position import Position, is_before


class Excerpt(Feed):
    """The pictures from `position` on. They keep their numbers, and their times start at 0."""

    def __init__(self, whole: Feed, position: Position, name: str) -> None:
        self._whole = whole
        try:
            if whole.live:
                raise UserError(f"{name} is live, so it cannot be started at a frame or a time")
            whole.seek(position)
            self._rest = iter(whole)
            wanted = (one for one in self._rest if not is_before(one.index, one.time, whole.rate, position))
            if (first := next(wanted, None)) is None:
                place = f"frame {position}" if isinstance(position, int) else f"{float(position):g} s"
                raise UserError(f"{name} ends before {place}, so it cannot be started there")
        except BaseException:
            self.close()
            raise
        self._first = first
        self.path, self.rate, self.still, self.sound = whole.path, whole.rate, whole.still, whole.sound
        self.dpi, self.loops = whole.dpi, whole.loops
        self.start, self.frames = (
            whole.start + first.time,
            whole.frames and max(1, whole.frames - first.index),
        )

    def __iter__(self) -> Iterator[Picture]:
        for picture in chain([self._first], self._rest):
            yield replace(picture, time=picture.time - self._first.time)
        self.failures = self._whole.failures

    def close(self) -> None:
        self._whole.close()
