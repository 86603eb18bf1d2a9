"""Turn what Python callers hand over into commands."""

import os
from collections.abc import Iterable, Sequence
from numbers import Integral

import numpy as np

from enhstream.errors import UserError
from enhstream.media.masks import read_mask
from enhstream.stages.subject.choice import Select

Points = Iterable[Sequence[float]]
MaskLike = np.ndarray | str | os.PathLike[str]


def as_selection(
    points: Points,
    not_points: Points,
    box: Sequence[float] | None,
    mask: MaskLike | None,
    correct: bool = False,
    frame: int | None = None,
) -> Select:
    try:
        pairs = [tuple((float(x), float(y)) for x, y in group) for group in (points, not_points)]
        x, y, width, height = map(float, (0, 0, 0, 0) if box is None else box)
    except TypeError, ValueError:
        raise UserError("points are a list of (x, y), and a box is (x, y, width, height)") from None
    if frame is not None and not (isinstance(frame, Integral) and frame >= 0):
        raise UserError(f"frame cannot be {frame!r}: frames count from 0")
    chosen = None if mask is None else read_mask(mask)
    return Select(
        pairs[0],
        pairs[1],
        None if box is None else (x, y, width, height),
        chosen,
        correct,
        frame and int(frame),
    )
