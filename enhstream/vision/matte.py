"""The outline of a small mask, and alpha as a locally linear function of a large picture's colours."""

import cv2
import numpy as np

from enhstream.graph.jit import kernel
from enhstream.layers import read_only
from enhstream.vision.resample import Window

_NEIGHBOURS = np.ones((3, 3), np.uint8)
_CALL = 30
"""A tile costs as much as this many more blocks would."""


def coverage(scores: np.ndarray) -> np.ndarray:
    """H×W float32 scores as 0 or 1, but on the outline as the share of each pixel that lies above 0.5.

    >>> coverage(np.array([[0.1, 0.25, 0.5, 0.75, 0.9]], np.float32)).tolist()
    [[0.0, 0.0, 0.5, 1.0, 1.0]]
    """
    inside = (scores > 0.5).view(np.uint8)
    outline = np.flatnonzero(near_outline(inside, 1).view(bool))
    rise = cv2.morphologyEx(scores, cv2.MORPH_GRADIENT, _NEIGHBOURS).take(outline)
    share = inside.astype(np.float32)
    share.put(outline, np.clip(0.5 + 1.5 * (scores.take(outline) - 0.5) / rise, 0, 1))
    return share


def near_outline(inside: np.ndarray, reach: int) -> np.ndarray:
    """1 within `reach` pixels of the outline of an H×W uint8 mask of 0 and 1, and else 0.

    >>> near_outline(np.array([[0, 0, 0, 1, 1, 1]], np.uint8), 1).tolist()
    [[0, 0, 1, 1, 0, 0]]
    """
    return cv2.morphologyEx(inside, cv2.MORPH_GRADIENT, np.ones((2 * reach + 1,) * 2, np.uint8))


def tiles(blocks: np.ndarray, top: int = 0, left: int = 0) -> list[Window]:
    """Rectangles that cover the marks of an H×W uint8 plane cheaply, if each needs a margin of one.

    >>> [(rows.start, rows.stop) for rows, _ in tiles(np.diag(np.uint8([1, 1] + [0] * 20 + [1])))]
    [(0, 2), (22, 23)]
    """
    x, y, width, height = cv2.boundingRect(blocks)
    blocks, top, left = blocks[y : y + height, x : x + width], top + y, left + x
    whole = [np.s_[top : top + height, left : left + width]] if width else []
    if blocks.size < 4 * _CALL or cv2.countNonZero(blocks) > 0.75 * blocks.size:
        return whole
    if height > width:
        halves = tiles(blocks[: height // 2], top, left) + tiles(
            blocks[height // 2 :], top + height // 2, left
        )
    else:
        halves = tiles(blocks[:, : width // 2], top, left) + tiles(
            blocks[:, width // 2 :], top, left + width // 2
        )
    return min(whole, halves, key=_cost)


def _cost(windows: list[Window]) -> int:
    return sum((y.stop - y.start + 2) * (x.stop - x.start + 2) + _CALL for y, x in windows)


def evaluate(
    terms: np.ndarray, band: np.ndarray, cell: tuple[float, float], image: np.ndarray, alpha: np.ndarray
) -> None:
    """Turn the rough uint8 `alpha` of `image` into its matte, between the middles of the cells of `band`.

    `terms` are 5×H×W, for cells of that height and width in pixels: the gains of red, green, blue and the
    rough alpha, and an offset as a share of 255.

    >>> terms, alpha = np.float32([2, 0, 0, 0, -0.2]).reshape(5, 1, 1), np.zeros((1, 3), np.uint8)
    >>> evaluate(terms, np.ones((1, 1), np.uint8), (1, 3), np.uint8([[[0] * 3, [99] * 3, [200] * 3]]), alpha)
    >>> alpha.tolist()
    [[0, 147, 255]]
    """
    _evaluate(read_only(terms), read_only(band), float(cell[0]), float(cell[1]), read_only(image), alpha)


@kernel(fastmath=True)
def _evaluate(
    terms: np.ndarray, band: np.ndarray, high: float, wide: float, image: np.ndarray, alpha: np.ndarray
) -> None:
    f, (rows, columns), (height, width) = np.float32, band.shape, alpha.shape
    across = np.minimum(np.maximum((np.arange(width) + 0.5) / wide - 0.5, 0), columns - 1)
    lefts = across.astype(np.uint32)
    rights, parts = np.minimum(lefts + 1, columns - 1).astype(np.uint32), (across - lefts).astype(f)
    starts = np.searchsorted(lefts, np.arange(columns + 1))
    spread, y = np.empty((2, 5, width), np.float32), 0
    for top in range(rows):
        bottom, first = min(top + 1, rows - 1), y
        while y < height and (top == rows - 1 or (y + 0.5) / high - 0.5 < top + 1):
            y += 1
        start = -1
        for column in range(columns + 1):
            here, right = min(column, columns - 1), min(column + 1, columns - 1)
            is_open = band[top, here] & band[top, right] & band[bottom, here] & band[bottom, right]
            if is_open and column < columns:
                start = starts[column] if start < 0 else start
                continue
            if start < 0:
                continue
            # A run of open cells has ended. Its terms are spread over its pixels once for all its rows.
            run, start = range(np.uint64(start), np.uint64(starts[column])), -1
            for term in range(5):
                upper, lower = terms[term, top], terms[term, bottom]
                for x in run:
                    above = upper[lefts[x]] + parts[x] * (upper[rights[x]] - upper[lefts[x]])
                    below = lower[lefts[x]] + parts[x] * (lower[rights[x]] - lower[lefts[x]])
                    spread[0, term, x], spread[1, term, x] = above, below - above
            for row in range(first, y):
                down, colours, covers = f(max((row + 0.5) / high - 0.5 - top, 0)), image[row], alpha[row]
                for x in run:
                    value = f(0.5) + f(255) * (spread[0, 4, x] + down * spread[1, 4, x])
                    value += f(covers[x]) * (spread[0, 3, x] + down * spread[1, 3, x])
                    for c in range(3):
                        value += f(colours[x, c]) * (spread[0, c, x] + down * spread[1, c, x])
                    covers[x] = np.uint8(min(max(value, f(0)), f(255)))
