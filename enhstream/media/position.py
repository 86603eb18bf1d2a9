"""A place in a video, as a frame's number or as a time."""

import re
from fractions import Fraction

Position = int | Fraction
"""An int is a frame's number, from 0. A Fraction is seconds since the first frame."""

_SECONDS = r"([0-9]+(?:[.,][0-9]+)?)"
_CLOCK = re.compile(rf"(?:([0-9]+):)?([0-9]+):(?=[0-5]?[0-9](?![0-9])){_SECONDS}")
_UNITS = re.compile(rf"(?=.)(?:{_SECONDS} ?h ?)?(?:{_SECONDS} ?m(?:in)? ?)?(?:{_SECONDS} ?s)?", re.I)


def parse_position(text: str) -> Position:
    """Raises ValueError, with advice.

    >>> parse_position("90"), parse_position("1:30"), parse_position("1.5s")
    (90, Fraction(90, 1), Fraction(3, 2))
    """
    if re.fullmatch("[0-9]+", text := text.strip()):
        return int(text)
    if not (found := _CLOCK.fullmatch(text) or _UNITS.fullmatch(text)):
        raise ValueError("write a frame, such as 120, or a time, such as 4.5s, 1:30 or 1:02:30.5")
    hours, minutes, seconds = (Fraction(part.replace(",", ".")) for part in found.groups("0"))
    return 3600 * hours + 60 * minutes + seconds


def is_before(index: int, time: Fraction, rate: Fraction | None, position: Position) -> bool:
    """Whether a frame comes before `position`. People round times, so a little early is on time."""
    if isinstance(position, int):
        return index < position
    return time < position - Fraction(1, 2) / max(rate or 0, 100)
