"""Which frames of a run deserve a look, by its objects' shares."""

from collections.abc import Iterable
from typing import Literal

import cv2
import numpy as np

from enhstream.track.objects import Layer

type Trouble = Literal["lost", "doubt"]

_JUMP, _SLACK = 1.5, 20
"""By what factor an area may change from one frame to the next, with so many working pixels added to both."""
_HAZE = 0.1
"""The share of an object that may be neither in nor out, apart from its outline."""


class Troubles:
    """An object is lost where it has no pixel, and in doubt where its area jumps or much of it is unsure.

    >>> troubles, share = Troubles(), np.full((20, 20), 255, np.uint8)
    >>> for index, part in enumerate([share, share, share[:9], share[:9], share // 3]):
    ...     troubles.note(index, [Layer(1, "dog", None, part)])
    >>> troubles.of("dog")
    {2: 'doubt', 4: 'lost'}
    """

    def __init__(self) -> None:
        self._found: dict[str, dict[int, Trouble]] = {}
        self._areas: dict[str, int] = {}

    def note(self, index: int, layers: Iterable[Layer]) -> None:
        """Frames come in the order of the run."""
        for layer in layers:
            area = int(np.count_nonzero(layer.share > 127))
            low, high = sorted((area, self._areas.get(layer.name, area)))
            haze = cv2.countNonZero(cv2.erode(cv2.inRange(layer.share, 50, 205), np.ones((3, 3), np.uint8)))
            if not area or high + _SLACK > _JUMP * (low + _SLACK) or haze > _HAZE * area:
                self._found.setdefault(layer.name, {})[index] = "doubt" if area else "lost"
            self._areas[layer.name] = area

    def of(self, name: str) -> dict[int, Trouble]:
        return self._found.get(name, {}).copy()
