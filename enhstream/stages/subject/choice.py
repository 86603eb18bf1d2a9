"""The user's choice of subject."""

from collections.abc import Iterable
from typing import NamedTuple

import numpy as np

from enhstream.stream.commands import Request
from enhstream.stream.stage import Stage

SELECT = "select"
NO_CHOICE = "only the 'guided' method and the 'people' method let you choose the subject"


class Select(NamedTuple):
    """Choose the subject, in input pixels."""

    points: tuple[tuple[float, float], ...] = ()
    not_points: tuple[tuple[float, float], ...] = ()
    box: tuple[float, float, float, float] | None = None
    """x, y, width, height."""
    mask: np.ndarray | None = None
    correct: bool = False
    """Mend the current mask at the points, where the default is to choose afresh."""

    def requests(self) -> list[Request]:
        """What asks a pipeline for this choice; nothing, if it is empty."""
        chosen = self.points or self.not_points or self.box or self.mask is not None
        return [Request(SELECT, self._asdict())] if chosen else []


def takes_selection(stages: Iterable[Stage]) -> bool:
    return any(SELECT in stage.serves for stage in stages)
