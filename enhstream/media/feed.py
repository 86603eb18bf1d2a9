"""What all inputs have in common."""

from collections.abc import Iterator
from fractions import Fraction
from pathlib import Path

from enhstream.media.picture import Picture
from enhstream.media.position import Position


class Feed:
    """An open input: facts about it, and its pictures, which all have the size of the first."""

    path: Path | None = None
    """The file or folder, if the input is one."""
    rate: Fraction | None = None
    start: Fraction = Fraction(0)
    """The first picture's time on the file's own clock."""
    frames: int | None = None
    """An estimate."""
    still: bool = False
    live: bool = False
    """True if pictures arrive at their own pace."""
    timed: bool = True
    """False if the input has no clock, so that its times are only counted from `rate`."""
    dpi: tuple[float, float] | None = None
    loops: int = 0
    """How often an animation plays. 0 is for ever."""
    sound: Path | None = None
    """A file that holds its sound, on the clock of `start`."""
    trouble: str | None = None
    """Why no pictures come just now."""
    failures: tuple[str, ...] = ()
    """Why pictures were left out so far, a line for each."""

    def __iter__(self) -> Iterator[Picture]:
        raise NotImplementedError

    def seek(self, position: Position) -> None:
        """Leave out pictures before `position`, if that is quicker than reading them."""

    def close(self) -> None:
        """Release the input."""
