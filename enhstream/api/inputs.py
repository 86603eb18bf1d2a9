"""Turn what Python callers hand over into prompts."""

import os
from collections.abc import Iterable, Mapping, Sequence
from typing import Any

import numpy as np
from pydantic import ValidationError

from enhstream.errors import UserError
from enhstream.track.prompt import Prompt

Points = Iterable[Sequence[float]]
MaskLike = np.ndarray | str | os.PathLike[str]


def as_prompts(objects: Mapping[str, Mapping[str, Any]] | Iterable[Prompt]) -> list[Prompt]:
    """From each object's name with its `points`, `not_points`, `box`, `mask` or `kind`."""
    given = [*objects.values()] if isinstance(objects, Mapping) else [*objects]
    if not all(isinstance(one, Mapping if isinstance(objects, Mapping) else Prompt) for one in given):
        raise UserError('objects are written as {"dog": {"points": [(x, y)]}}, or as a list of Prompts')
    if not isinstance(objects, Mapping):
        return given
    blank: dict[str, Any] = {"points": (), "not_points": (), "box": None}
    return [as_prompt(**{**blank, **marks, "object": name}) for name, marks in objects.items()]


def as_prompt(points: Points, not_points: Points, box: Sequence[float] | None, **more: Any) -> Prompt:
    try:
        on, off = (tuple((float(x), float(y)) for x, y in group) for group in (points, not_points))
        x, y, width, height = map(float, (0, 0, 0, 0) if box is None else box)
    except TypeError, ValueError:
        raise UserError("points are a list of (x, y), and a box is (x, y, width, height)") from None
    try:
        return Prompt(points=on, not_points=off, box=None if box is None else (x, y, width, height), **more)
    except ValidationError as invalid:
        error = invalid.errors()[-1]
        hint = (
            "frames count from 0"
            if error["loc"][0] == "frame"
            else error["msg"].removeprefix("Value error, ")
        )
        raise UserError(f"{error['loc'][0]} cannot be {error['input']!r:.80}: {hint}") from None
