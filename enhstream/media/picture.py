"""What every input yields, and the limits on its size."""

from dataclasses import dataclass, replace
from fractions import Fraction

import cv2
import numpy as np

from enhstream.errors import UserError
from enhstream.media.depth import Deep

MAX_STILL_PIXELS = 250_000_000
MAX_VIDEO_PIXELS = 70_000_000
CARD = (40, 44, 52)

Size = tuple[int, int]
"""Width and height."""


@dataclass(frozen=True, eq=False)
class Picture:
    image: np.ndarray
    """H×W×3 uint8 RGB, upright, with square pixels. What transparency hides is painted over."""
    time: Fraction = Fraction(0)
    """Seconds since the first picture."""
    opacity: np.ndarray | None = None
    """H×W uint8, or None if nothing is transparent."""
    duration: Fraction | None = None
    """How long it is shown, where the file says."""
    cut: bool = False
    """True if it does not follow on from the picture before."""
    index: int = 0
    """Its number in the input, from 0."""
    looped_at: Fraction = Fraction(0)
    """When a file that plays again and again last began."""
    deep: Deep | None = None
    """Its own pixels, if it has more than eight bits and they were asked for."""

    @property
    def size(self) -> Size:
        return size_of(self.image)

    def resized(self, size: Size) -> Picture:
        opacity = None if self.opacity is None else resize(self.opacity, size)
        deep = self.deep and self.deep._replace(pixels=resize(self.deep.pixels, size))
        return replace(self, image=resize(self.image, size), opacity=opacity, deep=deep)


def card(size: Size) -> np.ndarray:
    """What other people see while there is no picture."""
    return np.full((size[1], size[0], 3), CARD, np.uint8)


def size_of(pixels: np.ndarray) -> Size:
    return pixels.shape[1], pixels.shape[0]


def resize(pixels: np.ndarray, size: Size) -> np.ndarray:
    """`pixels` at this size: the same array if it has it already."""
    if size_of(pixels) == size:
        return pixels
    shrinks = size[0] * size[1] < pixels.shape[0] * pixels.shape[1]
    return cv2.resize(pixels, size, interpolation=cv2.INTER_AREA if shrinks else cv2.INTER_LINEAR)


def check_size(name: str, size: Size, limit: int) -> None:
    if size[0] * size[1] > limit:
        raise UserError(
            f"{name}: {size[0]}×{size[1]} is over the limit of {limit // 10**6} megapixels; scale it down"
        )
