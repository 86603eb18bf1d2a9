"""What the user, a detector or a plugin says of one object in one frame."""

import math
import re
from collections.abc import Iterable, Iterator
from itertools import count
from pathlib import Path
from typing import Annotated, Any

import numpy as np
from pydantic import (
    AfterValidator,
    BaseModel,
    BeforeValidator,
    ConfigDict,
    Field,
    NonNegativeInt,
    WithJsonSchema,
)

from enhstream.errors import UserError
from enhstream.media.indexed import read_objects
from enhstream.media.masks import read_mask
from enhstream.stream.commands import Request
from enhstream.stream.stage import Stage
from enhstream.track.strokes import Stroke

PROMPT, UNDO = "prompt", "undo"
"""The names of the requests that `segment` serves."""
PARAMETERS = ("box", "points", "not_points", "first_mask", "choices")
"""Those of `segment` that hold prompts."""
NO_PROMPTS = "only the 'guided' method, 'people' and 'sam' let you choose the subject"
SUBJECT = "subject"
"""The name of the object that is given none."""
MOST_OBJECTS, HIGHEST_ID = 100, 65_535

Point = tuple[float, float]
Box = tuple[float, float, float, float]


def _checked_name(name: str) -> str:
    """A name becomes part of a file's, on any system."""
    if not (name.isprintable() and re.fullmatch(r'(?![. ])[^/\\<>:"|?*=]{1,60}(?<![. ])', name)):
        raise ValueError(
            'a name has 1 to 60 letters, none of / \\ < > : " | ? * =, and no dot or space at an end'
        )
    return name


Name = Annotated[
    str, BeforeValidator(lambda v: str(v) if type(v) is int else v), AfterValidator(_checked_name)
]


class Prompt(BaseModel):
    """Points, a box, a mask or strokes, in input pixels.

    >>> Prompt(object="dog", frame=40, points=[(390, 75)]).written()
    {'frame': 40, 'object': 'dog', 'points': [[390.0, 75.0]]}
    """

    model_config = ConfigDict(extra="forbid", allow_inf_nan=False, frozen=True, arbitrary_types_allowed=True)

    frame: NonNegativeInt | None = None
    """As the file counts them. The default is the first that comes."""
    object: Name = SUBJECT
    points: tuple[Point, ...] = ()
    not_points: tuple[Point, ...] = ()
    box: Box | None = None
    """x, y, width, height."""
    mask: Annotated[np.ndarray, WithJsonSchema({"type": "array"})] | Path | None = None
    strokes: tuple[Stroke, ...] = ()
    """They are painted last, and kept exactly in this frame."""
    objects: Path | None = None
    """An indexed picture. It stands for a mask of each of its numbers."""
    afresh: bool | None = None
    """Whether to choose anew or to mend. By default points and strokes mend what has been chosen."""
    kind: Name | None = None
    """Its class, such as `person`."""
    id: int | None = Field(default=None, ge=1, le=HIGHEST_ID)
    """The default is its name, if that is a number; or else the lowest that is free."""

    @property
    def names_a_thing(self) -> bool:
        is_brushed = not all(stroke.erase for stroke in self.strokes)
        return bool(self.points or self.box or self.mask is not None or is_brushed)

    @property
    def corners(self) -> Box | None:
        """The box's left, top, right and bottom."""
        return self.box and (*self.box[:2], self.box[0] + self.box[2], self.box[1] + self.box[3])

    def is_fresh(self, is_chosen: bool) -> bool:
        """Whether it owes nothing to the mask before it, for an object that has or has not been chosen."""
        default = not is_chosen or bool(self.box) or self.mask is not None
        return self.names_a_thing and (default if self.afresh is None else self.afresh)

    def changed(self, **values: Any) -> Prompt:
        return self.model_copy(update=values)

    def then(self, later: Prompt) -> Prompt:
        """Two prompts for one object and frame, as one. Of two clicks on one spot, the later counts."""
        if later.is_fresh(is_chosen=True) or later.mask is not None:
            return later
        points, not_points = (
            (*(point for point in own if point not in (*later.points, *later.not_points)), *new)
            for own, new in ((self.points, later.points), (self.not_points, later.not_points))
        )
        strokes = self.strokes + later.strokes
        return self.changed(points=points, not_points=not_points, box=later.box or self.box, strokes=strokes)

    def loaded(self) -> list[Prompt]:
        """With its files read: one prompt for each object that it speaks of."""
        if self.objects:
            numbers = read_objects(self.objects)
            present = np.unique(numbers[numbers > 0]).tolist()
            if not 0 < len(present) <= MOST_OBJECTS:
                raise UserError(
                    f"{self.objects} numbers {len(present)} objects, where 1 to {MOST_OBJECTS} can be"
                )
            return [Prompt(frame=self.frame, object=str(one), mask=numbers == one) for one in present]
        if not (self.names_a_thing or self.not_points or self.strokes):
            return []
        return [self if self.mask is None else self.changed(mask=read_mask(self.mask))]

    def requests(self) -> list[Request]:
        """What asks a running pipeline for it; nothing, if it is empty."""
        return [Request(PROMPT, dict(one)) for one in self.loaded()]

    def written(self) -> dict[str, Any]:
        """As a config holds it."""
        return self.model_dump(mode="json", exclude_defaults=True)

    def check(self, width: int, height: int) -> None:
        """Raise UserError unless it fits a picture of this size."""
        size = f"{width}×{height}"
        for x, y in (*self.points, *self.not_points):
            if not (0 <= x < width and 0 <= y < height):
                raise UserError(f"the point {x:g},{y:g} is outside the {size} picture")
        for x, y in set(self.points) & set(self.not_points):
            raise UserError(f"the point {x:g},{y:g} is given both on the subject and off it")
        if self.box:
            x, y, wide, high = self.box
            if not (0 < wide < math.inf and 0 < high < math.inf and -wide < x < width and -high < y < height):
                raise UserError(f"the box {x:g},{y:g},{wide:g},{high:g} covers none of the {size} picture")
        if isinstance(self.mask, np.ndarray) and self.mask.shape != (height, width):
            which = f"mask of frame {self.frame}" if self.frame else "first mask"
            which += "" if self.object == SUBJECT else f" for object '{self.object}'"
            raise UserError(
                f"the {which} is {self.mask.shape[1]}×{self.mask.shape[0]}, but the picture is {size}"
            )


def takes_prompts(stages: Iterable[Stage]) -> bool:
    return any(PROMPT in stage.serves for stage in stages)


def merged(prompts: Iterable[Prompt]) -> list[Prompt]:
    """The prompts of one frame, as one for each object."""
    each: dict[str, Prompt] = {}
    for prompt in prompts:
        each[prompt.object] = each[prompt.object].then(prompt) if prompt.object in each else prompt
    return [*each.values()]


def numbered(prompts: Iterable[Prompt], known: dict[str, int] | None = None) -> list[Prompt]:
    """The prompts, each with its object's id. They count from 1 in the order of first mention.

    >>> [one.id for one in numbered([Prompt(object=name) for name in ("dog", "1", "cat", "dog")])]
    [2, 1, 3, 2]
    """
    prompts, ids = [*prompts], dict(known or {})
    for prompt in prompts:
        wish = prompt.id or (int(prompt.object) if prompt.object.isdecimal() else 0)
        if prompt.object not in ids and 0 < wish <= HIGHEST_ID and wish not in ids.values():
            ids[prompt.object] = wish
    free: Iterator[int] = (number for number in count(1) if number not in ids.values())
    for name in (prompt.object for prompt in prompts if prompt.object not in ids):
        ids[name] = next(free)
    return [prompt.changed(id=ids[prompt.object]) for prompt in prompts]


def check_names(prompts: Iterable[Prompt]) -> None:
    """Raise UserError if some object is only ever clicked away, as when its name is mistyped."""
    prompts = [*prompts]
    chosen = {prompt.object for prompt in prompts if prompt.names_a_thing}
    if len(chosen) > MOST_OBJECTS:
        raise UserError(f"there are {len(chosen)} objects; the limit is {MOST_OBJECTS}")
    for prompt in prompts:
        if prompt.object not in chosen and (chosen or prompt.object != SUBJECT):
            names = f"The objects are {', '.join(sorted(chosen))}" if chosen else "No object is chosen"
            which = (
                "names no object"
                if prompt.object == SUBJECT
                else f"names '{prompt.object}', which nothing chooses"
            )
            raise UserError(f"a point off the subject {which}. {names}")
