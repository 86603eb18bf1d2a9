"""The outline of a small mask, and alpha as a locally linear function of a large picture's colours."""

import cv2
import numpy as np

from enhstream.graph.jit import kernel
from enhstream.layers import read_only
from enhstream.vision.resample import Window

_NEIGHBOURS = np.ones((3, 3), np.uint8)
_CROSS = cv2.getStructuringElement(cv2.MORPH_CROSS, (3, 3))
_CALL = 30
"""A tile costs as much as this many more blocks would."""


def coverage(scores: np.ndarray) -> np.ndarray:
    """H×W float32 scores as 0 or 1, but on the outline the share of each pixel that lies above 0.5.

    >>> coverage(np.array([[0.1, 0.25, 0.5, 0.75, 0.9]], np.float32)).tolist()
    [[0.0, 0.0, 0.5, 1.0, 1.0]]
    """
    inside = (scores > 0.5).view(np.uint8)
    return _coverage(read_only(scores), near_outline(inside, 1), inside.astype(np.float32))


@kernel
def _coverage(scores: np.ndarray, outline: np.ndarray, cover: np.ndarray) -> np.ndarray:
    for y in range(len(scores)):
        for x in range(scores.shape[1]):
            if outline[y, x]:
                low = high = scores[y, x]
                for v in range(max(y - 1, 0), min(y + 2, len(scores))):
                    for u in range(max(x - 1, 0), min(x + 2, scores.shape[1])):
                        low, high = min(low, scores[v, u]), max(high, scores[v, u])
                cover[y, x] = min(max(0.5 + 1.5 * (scores[y, x] - 0.5) / (high - low), 0), 1)
    return cover


def near_outline(inside: np.ndarray, reach: int) -> np.ndarray:
    """1 within `reach` pixels of the outline of an H×W uint8 mask of 0 and 1, and else 0.

    >>> near_outline(np.array([[0, 0, 0, 1, 1, 1]], np.uint8), 1).tolist()
    [[0, 0, 1, 1, 0, 0]]
    """
    return cv2.morphologyEx(inside, cv2.MORPH_GRADIENT, np.ones((2 * reach + 1,) * 2, np.uint8))


def adjusted(alpha: np.ndarray, choke: float = 0, feather: float = 0, invert: bool = False) -> np.ndarray:
    """H×W uint8 `alpha` drawn in by `choke` pixels, or out if that is negative; softened; and inverted.

    The softening reaches about `feather` pixels to either side.

    >>> adjusted(np.uint8([[0, 255, 255, 255, 255]]), choke=1.5, invert=True).tolist()
    [[255, 255, 127, 0, 0]]
    """
    if choke:
        pixels, part = divmod(abs(choke), 1)
        move, alpha = cv2.erode if choke > 0 else cv2.dilate, np.ascontiguousarray(alpha)
        # Squares and crosses add up to an octagon, in a fraction of a disc's time.
        squares = round(0.414 * pixels)
        alpha = move(move(alpha, _NEIGHBOURS, iterations=squares), _CROSS, iterations=int(pixels) - squares)
        alpha = cv2.addWeighted(alpha, 1 - part, move(alpha, _CROSS), part, 0) if part else alpha
    if feather:
        alpha = cv2.GaussianBlur(alpha, (0, 0), feather / 2)
    return cv2.bitwise_not(alpha) if invert else alpha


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
    spread, y = np.empty((10, width), np.float32), 0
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
            begin, count, start = np.uint64(start), np.uint64(starts[column] - start), -1
            for x in range(count):
                near, far, part = lefts[begin + x], rights[begin + x], parts[begin + x]
                for term in range(5):
                    above = terms[term, top, near] + part * (terms[term, top, far] - terms[term, top, near])
                    below = terms[term, bottom, near] + part * (
                        terms[term, bottom, far] - terms[term, bottom, near]
                    )
                    spread[term, x], spread[5 + term, x] = above, below - above
            for row in range(first, y):
                down = f(max((row + 0.5) / high - 0.5 - top, 0))
                _run(
                    spread,
                    down,
                    image[row].reshape(-1)[3 * np.int64(begin) :],
                    alpha[row, begin : begin + count],
                )


@kernel(fastmath=True, inline="always")
def _run(spread: np.ndarray, down: np.float32, colours: np.ndarray, covers: np.ndarray) -> None:
    """`spread` holds each pixel's five terms, and then how they change on the way to the cells below."""
    f = np.float32
    for x in range(len(covers)):
        red, green, blue, cover = (
            f(colours[3 * x]),
            f(colours[3 * x + 1]),
            f(colours[3 * x + 2]),
            f(covers[x]),
        )
        value = red * spread[0, x] + green * spread[1, x] + blue * spread[2, x] + cover * spread[3, x]
        change = red * spread[5, x] + green * spread[6, x] + blue * spread[7, x] + cover * spread[8, x]
        value += down * change + f(255) * (spread[4, x] + down * spread[9, x]) + f(0.5)
        covers[x] = np.uint8(np.int32(np.minimum(np.maximum(value, f(0)), f(255))))
