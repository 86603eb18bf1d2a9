"""Make a file's timestamps usable."""

from fractions import Fraction

import av
from av.container import InputContainer

from enhstream.media.container import has_flag

_NUDGE = Fraction(1, 1000)  # the finest step that Matroska keeps
_LONGEST_GAP = 10


def is_splice(container: InputContainer, step: float | Fraction) -> bool:
    """Broadcast formats may be joined end to end, each piece with a clock of its own."""
    return step < -1 or (not 0 <= step <= _LONGEST_GAP and has_flag(container, av.format.Flags.ts_discont))


class Clock:
    """Turns one track's timestamps, which may be missing, repeated or restarted, into times that rise."""

    def __init__(self, container: InputContainer, may_repeat: bool = False) -> None:
        """`may_repeat` is for sound that is decoded, whose packets may be shorter than a nudge."""
        self._nudge = 0 if may_repeat else _NUDGE
        self._container = container
        self._shift = Fraction(0)
        self._last: Fraction | None = None
        self._expected = Fraction(0)

    def time(self, stamp: Fraction | None, duration: Fraction) -> Fraction:
        time = self._expected if stamp is None else stamp + self._shift
        if self._last is not None:
            step = time - self._last
            if is_splice(self._container, step):
                self._shift += self._expected - time
                time = self._expected
            elif step <= 0:
                time = self._last + self._nudge
        self._last, self._expected = time, time + duration
        return time
