"""Read numbered pictures as the frames of one video."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from fractions import Fraction
from pathlib import Path

from enhstream.errors import UserError
from enhstream.media.feed import Feed
from enhstream.media.picture import Picture
from enhstream.media.position import Position, is_before
from enhstream.media.reader import Reader


class PictureSequence(Feed):
    """A picture that cannot be read is left out, and the others keep their numbers and times."""

    def __init__(self, folder: Path, files: Sequence[Path], rate: Fraction, deep: bool = False) -> None:
        self.path, self.rate, self.frames = folder, rate, len(files)
        self._files, self._deep = files, deep
        self._period = 1 / rate
        self._from: Position = 0

    def seek(self, position: Position) -> None:
        self._from = position

    def __iter__(self) -> Iterator[Picture]:
        size, first = None, 0
        for index, file in enumerate(self._files):
            if size and is_before(index, (index - first) * self._period, self.rate, self._from):
                continue
            try:
                with Reader(file, deep=self._deep) as reader:
                    picture = next(iter(reader))
            except UserError as error:
                self.failures += (str(error),)
                continue
            if size is None:
                size, first = picture.size, index
            yield replace(
                picture.resized(size), time=(index - first) * self._period, duration=None, index=index
            )
        if size is None:
            raise UserError(f"{self.path}: none of its pictures can be read")
