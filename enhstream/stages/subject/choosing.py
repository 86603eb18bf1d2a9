"""What the methods that let the user choose have in common."""

from pathlib import Path

import numpy as np
from pydantic import Field

from enhstream.media.masks import read_mask
from enhstream.stages.subject.choice import SELECT, Select
from enhstream.stages.subject.cut import PriorCut
from enhstream.stream.commands import Request
from enhstream.stream.frame import Stream


class Choosing(PriorCut):
    """Collects the choices for the next frame: those of its parameters, and those that are asked of it."""

    serves = (SELECT,)

    box: tuple[float, float, float, float] | None = Field(
        None, description="[x, y, width, height] around the subject."
    )
    points: list[tuple[float, float]] = Field([], description="[x, y] points on the subject.")
    not_points: list[tuple[float, float]] = Field([], description="[x, y] points off the subject.")
    first_mask: Path | None = Field(None, description="A picture of the subject's mask.")

    _choices: list[Select] = []
    _first_mask: np.ndarray | None = None

    def open(self) -> None:
        self._first_mask = read_mask(self.first_mask) if self.first_mask else None
        super().open()

    def begin(self, stream: Stream) -> None:
        first = Select(tuple(self.points), tuple(self.not_points), self.box, self._first_mask)
        for request in first.requests():
            self.obey(request)

    def obey(self, request: Request) -> None:
        if request.name == SELECT:
            self._choices.append(Select(**request.arguments))

    def reset(self) -> None:
        self._choices = []

    def _take_choices(self) -> list[Select]:
        choices, self._choices = self._choices, []
        return choices
