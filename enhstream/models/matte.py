"""The matting network: from a rough mask to alpha, at any size.

It sees a reduced view of the picture, in cells of 2×2 pixels. For each cell it gives alpha as a linear
function of colour and of the rough mask, and `vision/matte.py` evaluates that at full size.
"""

import cv2
import numpy as np

from enhstream.graph.jit import kernel
from enhstream.layers import read_only
from enhstream.models import network
from enhstream.vision.matte import coverage, evaluate, near_outline, tiles
from enhstream.vision.resample import Window, fitted, resized

FEATURES = 16
REACH = 0.025
_MOST_ZOOM = 4
"""It has learnt from views of up to this many times the rough mask's size."""
_BLOCK = 8
"""The network halves its cells three times, so it takes them in squares of this side."""


def matte(
    image: np.ndarray, scores: np.ndarray, size: int, mirror_too: bool = False, reach: float = REACH
) -> np.ndarray:
    """The H×W uint8 alpha of an H×W×3 uint8 `image`, from float32 `scores` at the working size.

    The network sees the picture at that `size` or less: its longest side. It is best at two to four times
    the working size. It has a say within `reach` of the outline, as a share of that side.

    >>> image = np.dstack([200 * (np.indices((32, 64))[1] > 28).astype(np.uint8)] * 3)
    >>> (matte(image, np.float32(np.indices((8, 16))[1] > 6), size=64)[16, 27:31] > 127).tolist()
    [False, False, True, True]
    """
    cover = network.as_bytes(coverage(scores))
    alpha = resized(cover, image.shape)
    band = near_outline((scores > 0.5).view(np.uint8), 1 + round(reach * max(scores.shape)))
    if not band.any():
        return alpha
    rows, columns = shape = fitted(image.shape, min(size, _MOST_ZOOM * max(scores.shape)))
    band = _padded(cv2.resize(band, (columns, rows), interpolation=cv2.INTER_NEAREST))[::2, ::2].copy()
    seen = _padded(resized(image, shape)), _padded(resized(cover, shape)), band
    terms = _terms(*seen)
    if mirror_too:
        terms = (terms + _terms(*(cv2.flip(plane, 1) for plane in seen))[..., ::-1]) / 2
    evaluate(terms, band, (2 * image.shape[0] / rows, 2 * image.shape[1] / columns), image, alpha)
    return alpha


def _padded(picture: np.ndarray) -> np.ndarray:
    below, beside = (-side % (2 * _BLOCK) for side in picture.shape[:2])
    return cv2.copyMakeBorder(picture, 0, below, 0, beside, cv2.BORDER_REPLICATE)


def _terms(view: np.ndarray, rough: np.ndarray, band: np.ndarray) -> np.ndarray:
    """5×H×W, for the cells of `band`. The network sees only the tiles that those lie in."""
    terms, session = np.zeros((5, *band.shape), np.float32), network.ours("matte")
    blocks = cv2.dilate(band, np.ones((_BLOCK, _BLOCK), np.uint8), anchor=(0, 0))[::_BLOCK, ::_BLOCK].copy()
    x, y, width, height = cv2.boundingRect(blocks)
    whole = np.s_[y : y + height, x : x + width]
    shown = inputs(view[_cells_of(whole, 2)], rough[_cells_of(whole, 2)])
    for tile in tiles(blocks[whole]):
        wider = tuple(slice(max(side.start - 1, 0), side.stop + 1) for side in tile)
        own = tuple(slice(min(side.start, 1), side.stop - max(side.start - 1, 0)) for side in tile)
        (found,) = session.run(None, {name: planes[:, *_cells_of(wider)] for name, planes in shown.items()})
        terms[:, *_cells_of(whole)][:, *_cells_of(tile)] = found[:, *_cells_of(own)]
    return terms


def _cells_of(blocks: tuple[slice, ...], side: int = 1) -> Window:
    """The cells in a window of blocks; or their pixels, if they have that `side`."""
    rows, columns = (slice(span.start * _BLOCK * side, span.stop * _BLOCK * side) for span in blocks)
    return rows, columns


def inputs(view: np.ndarray, rough: np.ndarray) -> dict[str, np.ndarray]:
    """From a 2H×2W×3 picture and its 2H×2W mask, both uint8: the cells' 16×H×W features, and 4×H×W means.

    >>> inputs(np.zeros((32, 16, 3), np.uint8), np.zeros((32, 16), np.uint8))["features"].shape
    (16, 16, 8)
    """
    view = read_only(view)
    means, moments = _cells(view, read_only(rough))
    depth = cv2.blur(means[3], (9, 9))
    sums = _side_sums(means, depth)
    sums = cv2.GaussianBlur(sums, (7, 7), 1.2) + 0.03 * cv2.blur(sums, (11, 11))
    sides = (cv2.resize(side[..., :3] / side[..., 3:], depth.shape[::-1]) for side in np.dsplit(sums, 2))
    return {"features": _features(view, means, cv2.blur(moments, (7, 7)), depth, *sides), "means": means}


@kernel(fastmath=True)
def _cells(view: np.ndarray, rough: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Each cell's mean colour and mask, from 0 to 1; and H×W×4, its colour with the square of that."""
    rows, columns, unit = len(rough) // 2, rough.shape[1] // 2, np.float32(1 / 1020)
    means, moments = np.empty((4, rows, columns), np.float32), np.empty((rows, columns, 4), np.float32)
    for y in range(rows):
        upper, lower = view[2 * y].reshape(-1), view[2 * y + 1].reshape(-1)
        for x in range(columns):
            square = np.float32(0)
            for c in range(3):
                at = 6 * x + c
                level = unit * np.float32(np.int32(upper[at]) + upper[at + 3] + lower[at] + lower[at + 3])
                means[c, y, x] = moments[y, x, c] = level
                square += level * level
            moments[y, x, 3] = square
        upper, lower = rough[2 * y], rough[2 * y + 1]
        for x in range(columns):
            total = np.int32(upper[2 * x]) + upper[2 * x + 1] + lower[2 * x] + lower[2 * x + 1]
            means[3, y, x] = unit * np.float32(total)
    return means, moments


@kernel(fastmath=True)
def _side_sums(means: np.ndarray, depth: np.ndarray) -> np.ndarray:
    """For each square of 4×4 cells, the weighted colour and the weight of each side, away from its edge."""
    f, (rows, columns) = np.float32, depth.shape
    sums = np.zeros((rows // 4, columns // 4, 8), np.float32)
    for y in range(rows):
        for x in range(columns):
            inner = means[3, y, x] * depth[y, x] ** 4 + f(1e-6)
            outer = (f(1) - means[3, y, x]) * (f(1) - depth[y, x]) ** 4 + f(1e-6)
            for c in range(4):
                level = means[c, y, x] if c < 3 else f(1)
                sums[y >> 2, x >> 2, c] += inner * level
                sums[y >> 2, x >> 2, 4 + c] += outer * level
    return sums


@kernel(fastmath=True)
def _features(
    view: np.ndarray,
    means: np.ndarray,
    nearby: np.ndarray,
    depth: np.ndarray,
    inner: np.ndarray,
    outer: np.ndarray,
) -> np.ndarray:
    """Colours count by how they differ, from their neighbours and from the two sides, however faintly."""
    f, (rows, columns) = np.float32, depth.shape
    planes = np.empty((FEATURES, rows, columns), np.float32)
    for y in range(rows):
        upper, lower = view[2 * y].reshape(-1), view[2 * y + 1].reshape(-1)
        for x in range(columns):
            variance, gap, along, far = nearby[y, x, 3], f(1e-3), f(0), f(0)
            for c in range(3):
                variance -= nearby[y, x, c] * nearby[y, x, c]
                apart = inner[y, x, c] - outer[y, x, c]
                off = means[c, y, x] - f(0.5) * (inner[y, x, c] + outer[y, x, c])
                gap, along, far = gap + apart * apart, along + apart * off, far + off * off
            by_spread, by_gap = f(1) / np.sqrt(variance + f(3e-4)), f(1) / np.sqrt(gap)
            for c in range(3):
                planes[c, y, x] = (means[c, y, x] - nearby[y, x, c]) * by_spread
                planes[3 + c, y, x] = (inner[y, x, c] - outer[y, x, c]) * by_gap
            along *= by_gap
            aside = np.sqrt(max(far - along * along, f(0)))
            planes[6, y, x] = min(max(f(2) * along * by_gap, f(-3)), f(3))
            planes[7, y, x] = min(f(2) * aside * by_gap, f(3))
            planes[8, y, x], planes[9, y, x] = f(0.05) * by_spread, f(0.1) * by_gap
            planes[10, y, x], planes[11, y, x] = f(2) * means[3, y, x] - f(1), f(2) * depth[y, x] - f(1)
            planes[12, y, x] = means[0, y, x] + means[1, y, x] + means[2, y, x] - f(1.5)
            # The texture within the cell, in green.
            p, q, r, s = f(upper[6 * x + 1]), f(upper[6 * x + 4]), f(lower[6 * x + 1]), f(lower[6 * x + 4])
            scale = by_spread * f(1 / 255)
            planes[13, y, x], planes[14, y, x] = (p + q - r - s) * scale, (p - q + r - s) * scale
            planes[15, y, x] = (p - q - r + s) * scale
    return planes
