"""The user's choice of subject."""

import math
from collections.abc import Iterable
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from pydantic import BaseModel, ConfigDict, NonNegativeInt

from enhstream.errors import UserError
from enhstream.media.masks import read_mask
from enhstream.stream.commands import Request
from enhstream.stream.stage import Stage

SELECT, UNDO = "select", "undo"
NO_CHOICE = "only the 'guided' method, 'people' and 'sam' let you choose the subject"

Point = tuple[float, float]
Box = tuple[float, float, float, float]


class Select(NamedTuple):
    """Choose the subject, in input pixels."""

    points: tuple[Point, ...] = ()
    not_points: tuple[Point, ...] = ()
    box: Box | None = None
    """x, y, width, height."""
    mask: np.ndarray | None = None
    correct: bool = False
    """Mend the current mask at the points, where the default is to choose afresh."""
    frame: int | None = None
    """The default is the next."""

    @property
    def names_a_thing(self) -> bool:
        return bool(self.points or self.box or self.mask is not None)

    @property
    def is_fresh(self) -> bool:
        """Whether it owes nothing to the mask before it."""
        return self.names_a_thing and not self.correct

    def requests(self) -> list[Request]:
        """What asks a pipeline for this choice; nothing, if it is empty."""
        return [Request(SELECT, self._asdict())] if self.names_a_thing or self.not_points else []

    def then(self, later: Select) -> Select:
        """Two choices in one frame, as one. Of two clicks on one spot, the later counts."""
        if later.is_fresh or later.mask is not None:
            return later
        points, not_points = (
            (*(point for point in own if point not in (*later.points, *later.not_points)), *new)
            for own, new in ((self.points, later.points), (self.not_points, later.not_points))
        )
        return self._replace(points=points, not_points=not_points, box=later.box or self.box)

    def check(self, width: int, height: int) -> None:
        """Raise UserError unless it fits a picture of this size."""
        size = f"{width}×{height}"
        for x, y in (*self.points, *self.not_points):
            if not (0 <= x < width and 0 <= y < height):
                raise UserError(f"the point {x:g},{y:g} is outside the {size} picture")
        for x, y in set(map(tuple, self.points)) & set(map(tuple, self.not_points)):
            raise UserError(f"the point {x:g},{y:g} is given both on the subject and off it")
        if self.box:
            x, y, wide, high = self.box
            if not (0 < wide < math.inf and 0 < high < math.inf and -wide < x < width and -high < y < height):
                raise UserError(f"the box {x:g},{y:g},{wide:g},{high:g} covers none of the {size} picture")
        if self.mask is not None and self.mask.shape != (height, width):
            which = f"mask of frame {self.frame}" if self.frame else "first mask"
            raise UserError(
                f"the {which} is {self.mask.shape[1]}×{self.mask.shape[0]}, but the picture is {size}"
            )

    def scaled(self, across: float, down: float) -> Select:
        """The choice in a picture of another size. Its mask is left as it is."""
        points, not_points = (
            tuple((x * across, y * down) for x, y in group) for group in (self.points, self.not_points)
        )
        box = self.box and (
            self.box[0] * across,
            self.box[1] * down,
            self.box[2] * across,
            self.box[3] * down,
        )
        return self._replace(points=points, not_points=not_points, box=box)


class Choice(BaseModel):
    """A choice in one frame, as a config holds it."""

    model_config = ConfigDict(extra="forbid", allow_inf_nan=False, frozen=True)

    frame: NonNegativeInt = 0
    points: tuple[Point, ...] = ()
    not_points: tuple[Point, ...] = ()
    box: Box | None = None
    mask: Path | None = None
    afresh: bool | None = None
    """Whether points choose anew, or mend the mask that is there. The default is anew for the first only."""

    @classmethod
    def of(cls, choice: Select) -> Choice:
        marks = choice.points, choice.not_points, choice.box
        return cls(
            frame=choice.frame or 0,
            points=marks[0],
            not_points=marks[1],
            box=marks[2],
            afresh=not choice.correct,
        )

    def selected(self, is_first: bool = True) -> Select:
        afresh = bool(is_first or self.box or self.mask) if self.afresh is None else self.afresh
        return Select(
            self.points,
            self.not_points,
            self.box,
            read_mask(self.mask) if self.mask else None,
            not afresh,
            self.frame,
        )

    def written(self) -> dict[str, Any]:
        return {"frame": self.frame} | self.model_dump(mode="json", exclude_defaults=True)


def takes_selection(stages: Iterable[Stage]) -> bool:
    return any(SELECT in stage.serves for stage in stages)
