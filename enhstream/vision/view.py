"""A rectangle of a picture, and planes that show one."""

from collections.abc import Iterable
from typing import NamedTuple

import cv2
import numpy as np

from enhstream.vision.resample import resized, squeezed

_MOST_SQUEEZE = 1.8
"""A network sees a view as a square, so no view is much more oblong than a whole picture."""
_LEAST = 0.1
"""The shortest side of a view, as a share of the picture's longer one."""


class View(NamedTuple):
    """In shares of the picture's width and height, so it suits the picture at any size."""

    left: float = 0
    top: float = 0
    right: float = 1
    bottom: float = 1

    @classmethod
    def at(cls, corners: tuple[float, float, float, float], shape: tuple[int, ...]) -> View:
        """From its sides in the pixels of a picture of that shape."""
        return cls(*np.divide(corners, shape[1::-1] * 2).clip(0, 1).tolist())

    @property
    def size(self) -> np.ndarray:
        return np.array([self.right - self.left, self.bottom - self.top])

    def shifted(self, by: np.ndarray) -> View:
        x, y = by.tolist()
        return View(self.left + x, self.top + y, self.right + x, self.bottom + y)

    def meets(self, other: View) -> bool:
        return self.overlap(other) > 0

    def overlap(self, other: View) -> float:
        """Their intersection over their union."""
        across = max(0, min(self.right, other.right) - max(self.left, other.left))
        shared = across * max(0, min(self.bottom, other.bottom) - max(self.top, other.top))
        return shared and float(shared / (self.size.prod() + other.size.prod() - shared))

    def pixels(self, shape: tuple[int, ...]) -> tuple[slice, slice]:
        """Its rows and columns in a picture of that shape; at least one of each.

        >>> View(0.5, 0, 1, 0.25).pixels((8, 8))
        (slice(0, 2, None), slice(4, 8, None))
        """

        def span(start: float, stop: float, length: int) -> slice:
            first = min(max(round(start * length), 0), length - 1)
            return slice(first, min(max(round(stop * length), first + 1), length))

        return span(self.top, self.bottom, shape[0]), span(self.left, self.right, shape[1])

    def of(self, image: np.ndarray, shape: tuple[int, ...]) -> np.ndarray:
        """This part of an H×W or H×W×C image, at the height and width of `shape`."""
        return squeezed(image[self.pixels(image.shape)], shape)

    def taken(
        self, plane: np.ndarray, source: View, shape: tuple[int, ...], border: int = cv2.BORDER_CONSTANT
    ) -> np.ndarray:
        """What this view sees of a `plane` that shows `source`, at the height and width of `shape`.

        >>> View().taken(np.ones((1, 2), np.float32), View(0.5, 0, 1, 1), (1, 4)).tolist()
        [[0.0, 0.0, 1.0, 1.0]]
        """
        covered = source.size / self.size * shape[1::-1]
        if (plane.shape[1::-1] > 2 * covered).any():  # or most of its pixels would be skipped
            plane = resized(plane, tuple(np.minimum(np.ceil(covered[::-1]), plane.shape[:2]).astype(int)))
        scale = plane.shape[1::-1] / covered
        corner = np.subtract(self[:2], source[:2]) / source.size * plane.shape[1::-1] + (scale - 1) / 2
        matrix = np.array([[scale[0], 0, corner[0]], [0, scale[1], corner[1]]])
        flags = cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP
        return cv2.warpAffine(plane, matrix, (shape[1], shape[0]), flags=flags, borderMode=border)

    def box(self, mask: np.ndarray) -> View | None:
        """Around what is marked in an H×W bool mask that shows this view.

        >>> View(0, 0, 0.5, 1).box(np.array([[False, True]]))
        View(left=0.25, top=0.0, right=0.5, bottom=1.0)
        """
        x, y, width, height = cv2.boundingRect(mask.view(np.uint8))
        across, down = (self.size / mask.shape[::-1]).tolist()
        left, top = self.left + x * across, self.top + y * down
        return View(left, top, left + width * across, top + height * down) if width else None


WHOLE = View()


def around(boxes: Iterable[View], shape: tuple[int, ...], margin: float) -> View:
    """Whole pixels of a picture of `shape` that hold the boxes, each with `margin` times its size around it.

    >>> around([View(0.4, 0.4, 0.6, 0.6)], (100, 100), margin=0.5)
    View(left=0.3, top=0.3, right=0.7, bottom=0.7)
    """
    limit = np.array(shape[1::-1])
    corners = np.reshape([*boxes], (-1, 2, 2)) * limit
    reach = margin * np.sqrt((corners[:, 1] - corners[:, 0]).prod(1, keepdims=True))
    low, high = (corners[:, 0] - reach).min(0).clip(0, limit), (corners[:, 1] + reach).max(0).clip(0, limit)
    least = max((high - low).max() / _MOST_SQUEEZE, _LEAST * limit.max(), 1)
    size = np.minimum(np.maximum(high - low, least).round(), limit)
    low = ((low + high - size) / 2).round().clip(0, limit - size)
    return View(*(low / limit).tolist(), *((low + size) / limit).tolist())
