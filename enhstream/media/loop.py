"""Play a file again and again."""

from collections.abc import Callable, Iterator
from dataclasses import replace
from fractions import Fraction

from enhstream.media.feed import Feed
from enhstream.media.picture import Picture

_USUAL_RATE = Fraction(30)


class Loop(Feed):
    """An endless feed, whose numbers and times go on rising. Each new round begins with a cut."""

    def __init__(self, first: Feed, reopen: Callable[[], Feed]) -> None:
        self.path, self.rate, self.start = first.path, first.rate, first.start
        self._round, self._reopen = first, reopen

    def __iter__(self) -> Iterator[Picture]:
        began = end = Fraction(0)
        counted = index = 0
        while True:
            for picture in self._round:
                time, index = began + picture.time, counted + picture.index
                end = time + (picture.duration or 1 / (self.rate or _USUAL_RATE))
                yield replace(
                    picture, time=time, index=index, looped_at=began, cut=picture.cut or 0 < began == time
                )
            self._round.close()
            self._round, began, counted = self._reopen(), end, index + 1

    def close(self) -> None:
        self._round.close()
