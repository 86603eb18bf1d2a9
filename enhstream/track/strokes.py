"""Strokes of a brush or an eraser."""

from collections.abc import Iterable
from typing import Annotated

import cv2
import numpy as np
from pydantic import BaseModel, ConfigDict, Field

BRUSHED, ERASED = 1, 2

_Pixel = Annotated[int, Field(ge=-100_000, le=100_000)]


class Stroke(BaseModel):
    """In input pixels. It may leave the picture."""

    model_config = ConfigDict(extra="forbid", frozen=True)

    path: tuple[tuple[_Pixel, _Pixel], ...] = Field(min_length=1)
    size: int = Field(ge=1, le=2000)
    """Its width."""
    erase: bool = False


def painted(strokes: Iterable[Stroke], shape: tuple[int, ...]) -> np.ndarray:
    """H×W uint8: BRUSHED or ERASED by the last stroke over each pixel, and 0 where there is none.

    >>> strokes = Stroke(path=[(0, 0), (3, 0)], size=1), Stroke(path=[(1, 0)], size=1, erase=True)
    >>> painted(strokes, (1, 5)).tolist()
    [[1, 2, 1, 1, 0]]
    """
    plane = np.zeros(shape[:2], np.uint8)
    for stroke in strokes:
        path = np.array([stroke.path[0], *stroke.path], np.int32)  # so that a single point is a dot
        cv2.polylines(plane, [path], False, ERASED if stroke.erase else BRUSHED, stroke.size)
    return plane
