"""Move pictures and planes between sizes and between frames."""

from functools import lru_cache

import cv2
import numpy as np

Window = tuple[slice, slice]

_LARGE = 300_000
"""Pixels. Above this, halving first pays: it is several times quicker than any other factor."""


def fitted(shape: tuple[int, ...], size: int) -> tuple[int, int]:
    """The height and width whose longest side is `size`, but never larger than `shape`.

    >>> fitted((2160, 3840), 25), fitted((10, 20), 25)
    ((14, 25), (10, 20))
    """
    scale = min(1, size / max(shape[:2]))
    return max(1, round(shape[0] * scale)), max(1, round(shape[1] * scale))


def resized(picture: np.ndarray, shape: tuple[int, ...]) -> np.ndarray:
    """`picture` at the height and width of `shape`: averaged by area if smaller, else interpolated."""
    height, width = shape[:2]
    while picture.shape[:2] != (height, width):
        rows, columns = picture.shape[:2]
        halves = rows % 2 == columns % 2 == 0 and rows >= 3 * height and columns >= 3 * width
        size = (columns // 2, rows // 2) if halves and rows * columns > _LARGE else (width, height)
        shrinks = height <= rows and width <= columns
        picture = cv2.resize(picture, size, interpolation=cv2.INTER_AREA if shrinks else cv2.INTER_LINEAR)
    return picture


def nearest(labels: np.ndarray, shape: tuple[int, ...]) -> np.ndarray:
    """`labels` at the height and width of `shape`, with no values in between."""
    return cv2.resize(labels, (shape[1], shape[0]), interpolation=cv2.INTER_NEAREST_EXACT)


def warped(previous: np.ndarray, flow: np.ndarray | None, labels: bool = False) -> np.ndarray:
    """A plane of the previous frame, moved to where things are now. `flow` holds each pixel's old (x, y)."""
    if flow is None or flow.shape[:2] != previous.shape[:2]:
        return previous
    interpolation = cv2.INTER_NEAREST if labels else cv2.INTER_LINEAR
    return cv2.remap(previous, flow, None, interpolation, borderMode=cv2.BORDER_REPLICATE)


@lru_cache(maxsize=8)
def positions(height: int, width: int) -> np.ndarray:
    """H×W×2 float32: each pixel's own (x, y), which is the flow of a picture at rest."""
    grid = np.dstack(np.meshgrid(np.arange(width), np.arange(height))).astype(np.float32)
    grid.flags.writeable = False
    return grid


def frozen(array: np.ndarray) -> np.ndarray:
    """A contiguous read-only view, so that a kernel compiles once for a frame's arrays and for others."""
    view = np.ascontiguousarray(array).view()
    view.flags.writeable = False
    return view


def around(mask: np.ndarray, margin: float) -> Window | None:
    """A window `margin` times the size of what is marked, and less oblong; None if nothing is."""
    x, y, width, height = cv2.boundingRect(mask.view(np.uint8))
    if not width:
        return None

    def span(start: int, length: int, limit: int) -> slice:
        evened = np.sqrt(length * np.sqrt(width * height))
        size = min(limit, max(1, round(max(1.2 * margin * evened, margin * length, max(mask.shape) / 5))))
        first = min(max(round(start + (length - size) / 2), 0), limit - size)
        return slice(first, first + size)

    return span(y, height, mask.shape[0]), span(x, width, mask.shape[1])


def part_of(image: np.ndarray, window: Window, shape: tuple[int, ...]) -> np.ndarray:
    """The part of `image` that `window` covers on a smaller plane of `shape`."""
    scales = zip(window, np.divide(image.shape[:2], shape[:2]), strict=True)
    return image[tuple(slice(round(side.start * scale), round(side.stop * scale)) for side, scale in scales)]
