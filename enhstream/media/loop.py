"""Play a file again and again."""

from collections.abc import Callable, Iterator
from dataclasses import replace
from fractions import Fraction

from enhstream.media.feed import Feed
from enhstream.media.picture import Picture

_USUAL_RATE = Fraction(30)


class Loop(Feed):
    """An endless feed, whose times go on rising. Each new round begins with a cut."""

    def __init__(self, first: Feed, reopen: Callable[[], Feed]) -> None:
        self.path, self.rate, self.start = first.path, first.rate, first.start
        self._round, self._reopen = first, reopen

    def __iter__(self) -> Iterator[Picture]:
        began = end = Fraction(0)
        while True:
            for picture in self._round:
                time = began + picture.time
                end = time + (picture.duration or 1 / (self.rate or _USUAL_RATE))
                yield replace(picture, time=time, cut=picture.cut or 0 < began == time)
            self._round.close()
            self._round, began = self._reopen(), end

    def close(self) -> None:
        self._round.close()
