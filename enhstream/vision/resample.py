"""Move pictures and planes between sizes and between frames."""

from functools import lru_cache

import cv2
import numpy as np

from enhstream.layers import read_only

Window = tuple[slice, slice]

_LARGE = 200_000
"""Pixels. Above this, a picture is shrunk by halves, which is several times quicker than any other factor."""


def fitted(shape: tuple[int, ...], size: int) -> tuple[int, int]:
    """The height and width whose longest side is `size`, but never larger than `shape`.

    >>> fitted((2160, 3840), 25), fitted((10, 20), 25)
    ((14, 25), (10, 20))
    """
    scale = min(1, size / max(shape[:2]))
    return max(1, round(shape[0] * scale)), max(1, round(shape[1] * scale))


def resized(picture: np.ndarray, shape: tuple[int, ...]) -> np.ndarray:
    """An H×W or H×W×C `picture` at the height and width of `shape`: averaged if smaller, else interpolated.

    >>> resized(np.array([[0, 100, 200, 200]], np.uint8), (1, 2)).tolist()
    [[50, 200]]
    """
    (rows, columns), (height, width) = picture.shape[:2], shape[:2]
    if (rows, columns) == (height, width):
        return picture
    if rows * columns > _LARGE and rows > 1.5 * height and columns > 1.5 * width:
        while picture.shape[0] > 5 * height and picture.shape[1] > 5 * width:
            picture = cv2.resize(picture, (picture.shape[1] // 2, picture.shape[0] // 2))
        if picture.shape[0] <= 6 * height and picture.shape[1] <= 6 * width:
            return squeezed(picture, shape)
    shrinks = height <= rows and width <= columns
    return cv2.resize(picture, (width, height), interpolation=cv2.INTER_AREA if shrinks else cv2.INTER_LINEAR)


def squeezed(picture: np.ndarray, shape: tuple[int, ...]) -> np.ndarray:
    """A quicker `resized`. Below a fifth of the size, it skips most pixels.

    >>> squeezed(np.zeros((720, 1280, 3), np.uint8), (160, 160)).shape
    (160, 160, 3)
    """
    if picture.shape[0] > 1.5 * shape[0] and picture.shape[1] > 1.5 * shape[1]:
        picture = cv2.resize(picture, (2 * shape[1], 2 * shape[0]))
    return cv2.resize(picture, (shape[1], shape[0]))


def nearest(labels: np.ndarray, shape: tuple[int, ...]) -> np.ndarray:
    """`labels` at the height and width of `shape`, with no values in between.

    >>> nearest(np.array([[1, 9]], np.uint8), (1, 4)).tolist()
    [[1, 1, 9, 9]]
    """
    return cv2.resize(labels, (shape[1], shape[0]), interpolation=cv2.INTER_NEAREST_EXACT)


def warped(previous: np.ndarray, flow: np.ndarray | None, labels: bool = False) -> np.ndarray:
    """A plane of the previous frame, moved to where things are now. `flow` holds each pixel's old (x, y).

    >>> warped(np.array([[1, 2, 3]], np.uint8), positions(1, 3) - np.float32([1, 0])).tolist()
    [[1, 1, 2]]
    """
    if flow is None or flow.shape[:2] != previous.shape[:2]:
        return previous
    interpolation = cv2.INTER_NEAREST if labels else cv2.INTER_LINEAR
    return cv2.remap(previous, flow, None, interpolation, borderMode=cv2.BORDER_REPLICATE)


@lru_cache(maxsize=8)
def positions(height: int, width: int) -> np.ndarray:
    """H×W×2 float32: each pixel's own (x, y), which is the flow of a picture at rest.

    >>> positions(1, 2).tolist()
    [[[0.0, 0.0], [1.0, 0.0]]]
    """
    return read_only(np.dstack(np.meshgrid(np.arange(width), np.arange(height))).astype(np.float32))


def around(mask: np.ndarray, margin: float) -> Window | None:
    """A window `margin` times the size of an H×W bool mask's marks, and less oblong; None without any.

    >>> around(np.pad(np.ones((20, 20), bool), 40), margin=1.25)
    (slice(35, 65, None), slice(35, 65, None))
    """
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
    """The part of `image` that `window` covers on a smaller plane of `shape`.

    >>> part_of(np.zeros((100, 100, 3)), np.s_[0:5, 2:4], shape=(10, 10)).shape
    (50, 20, 3)
    """
    scales = zip(window, np.divide(image.shape[:2], shape[:2]), strict=True)
    return image[tuple(slice(round(side.start * scale), round(side.stop * scale)) for side, scale in scales)]
