"""Take the old background's colour out of the subject's rim."""

import numpy as np

from enhstream.graph.jit import kernel
from enhstream.layers import read_only

_DIRECTIONS = np.array([(np.sin(turn), np.cos(turn)) for turn in np.arange(8) * np.pi / 4])
_AXES = np.array([(1, 1, 1), (1, 0, -1), (1, -2, 1)]) / np.sqrt([[3], [2], [6]])
_TELLING = (_AXES.T @ np.diag([0.12, 0.8, 6]) @ _AXES).astype(np.float32)
"""Weighs a difference of colour. Things vary most in brightness, then from orange to blue, and least from
green to pink. So a shaded edge does not pass for a mixture with a dark green screen."""
_ENOUGH = 1.5
"""The weight of samples from which a side's colour is known."""


def paint_rim(image: np.ndarray, alpha: np.ndarray, target: np.ndarray, blends: bool = False) -> None:
    """Paint the rim of the H×W×3 uint8 `image` on `target`, in only the subject's colours.

    A lens mixes the two sides over a few pixels, also where alpha is already full. A pixel of the rim is
    taken for such a mixture of the colours further in and further out, and the outer one's share is removed.
    With `blends`, `target` shows through as alpha says.

    >>> image = np.array([[(0, 0, 200)] * 9 + [(100, 0, 100)] + [(200, 0, 0)] * 9], np.uint8)
    >>> paint_rim(image, np.array([[255] * 10 + [0] * 9], np.uint8), target := image.copy())
    >>> target[0, 9].tolist()
    [0, 0, 200]
    """
    rim = min(max(3, round(max(alpha.shape) / 400)), 100)
    depth = _blurred(read_only(alpha), rim)
    offsets = np.rint(np.multiply.outer([rim + 1, 2 * rim, 4 * rim, 7 * rim], _DIRECTIONS)).astype(np.int64)
    _unmix(read_only(image), read_only(alpha), depth, offsets, 2 * rim + 1, target, blends)


@kernel
def _blurred(alpha: np.ndarray, reach: int) -> np.ndarray:
    """The mean of each square. Most of a matte is all in or all out, and is only copied."""
    (height, width), area = alpha.shape, (2 * reach + 1) ** 2
    depth, sums = np.empty_like(alpha), np.zeros(width, np.uint16)
    steps = np.zeros(8 * (width // 8 + 1), np.uint8)
    for y in range(-reach, reach + 1):
        sums += alpha[min(max(y, 0), height - 1)]
    for y in range(height):
        covers, depths, full = alpha[y], depth[y], np.uint16(255 * (2 * reach + 1))
        for x in range(np.uint64(width)):
            depths[x], steps[x] = covers[x], sums[x] != (full if covers[x] else np.uint16(0))
        for x in range(np.uint64(1), np.uint64(width)):
            steps[x] |= covers[x] != covers[x - np.uint64(1)]
        done = 0
        for word, eight in enumerate(steps.view(np.uint64)):
            if eight:
                start, done, total = max(8 * word - reach, done), min(8 * word + 8 + reach, width), 0
                for x in range(start - reach, start + reach):
                    total += sums[np.uint64(min(max(x, 0), width - 1))]
                for x in range(start, done):
                    total += sums[np.uint64(min(x + reach, width - 1))]
                    depths[np.uint64(x)] = np.uint8(total * np.float32(1 / area) + np.float32(0.5))
                    total -= sums[np.uint64(max(x - reach, 0))]
        coming, going = alpha[min(y + reach + 1, height - 1)], alpha[max(y - reach, 0)]
        for x in range(np.uint64(width)):
            sums[x] = np.uint16(sums[x] + coming[x] - going[x])
    return depth


@kernel(fastmath=True)
def _unmix(
    image: np.ndarray,
    alpha: np.ndarray,
    depth: np.ndarray,
    offsets: np.ndarray,
    cell: int,
    target: np.ndarray,
    blends: bool,
) -> None:
    """`depth` is alpha, blurred: it rises through the rim. Pixels in a square of `cell` share their sides."""
    f, (height, width) = np.float32, alpha.shape
    on_rim = np.zeros(-(-width // 8) * 8, np.uint8)
    sides, found_at = np.empty((width // cell + 1, 3, 3), np.float32), np.full(width // cell + 1, -1)
    for y in range(height):
        covers, depths, row = alpha[y], depth[y], y // cell
        for x in range(width):
            on_rim[x] = (covers[x] > 0) & ((depths[x] & covers[x]) < 255)
        for word, eight in enumerate(on_rim.view(np.uint64)):  # most of a row is passed over
            for x in range(np.uint64(8 * word), np.uint64(8 * word + 8) if eight else np.uint64(0)):
                if not on_rim[x]:
                    continue
                at = np.uint32(x) // np.uint32(cell)
                if found_at[at] != row:
                    found_at[at] = row
                    _find_sides(image, alpha, depth, offsets, y, np.int64(x), sides, at)
                along = f(0)
                for c in range(3):
                    along += (f(image[y, x, c]) - sides[at, 0, c]) * sides[at, 2, c]
                # Further in, less background can have reached a pixel, so the subject's pattern is spared.
                gap = f(255) - f(covers[x])
                most = np.minimum(np.maximum(f(510) - f(2) * f(depths[x]), gap), f(255)) * f(1 / 255)
                share = np.minimum(np.maximum(along, f(0)), most)
                rest = gap * f(blends / 255)
                for c in range(3):
                    own = f(image[y, x, c]) - share * sides[at, 1, c]
                    own = np.minimum(np.maximum(own, f(0)), f(255))
                    target[y, x, c] = np.uint8(own + rest * (f(target[y, x, c]) - own) + f(0.5))


@kernel(fastmath=True)
def _find_sides(
    image: np.ndarray,
    alpha: np.ndarray,
    depth: np.ndarray,
    offsets: np.ndarray,
    y: int,
    x: int,
    sides: np.ndarray,
    at: int,
) -> None:
    """Set the colour further in, the step from it to that further out, and the gains that measure that step.

    Each is sought in wider rings until it is found, as in loose hair. For thin things, the pixel's own counts
    a little.
    """
    f = np.float32
    for side in range(2):
        total = f(1e-4)
        red, green, blue = total * f(image[y, x, 0]), total * f(image[y, x, 1]), total * f(image[y, x, 2])
        for ring in range(len(offsets)):
            for way in range(offsets.shape[1]):
                v = np.uint64(min(max(y + offsets[ring, way, 0], 0), alpha.shape[0] - 1))
                u = np.uint64(min(max(x + offsets[ring, way, 1], 0), alpha.shape[1] - 1))
                deep, cover = f(depth[v, u]) * f(1 / 255), f(alpha[v, u]) * f(1 / 255)
                weight = ((f(1) - deep) * (f(1) - cover) if side else deep * cover) ** 4
                red, green = red + weight * f(image[v, u, 0]), green + weight * f(image[v, u, 1])
                blue, total = blue + weight * f(image[v, u, 2]), total + weight
            if total > _ENOUGH:
                break
        sides[at, side, 0], sides[at, side, 1], sides[at, side, 2] = red / total, green / total, blue / total
    for c in range(3):
        sides[at, 1, c] -= sides[at, 0, c]
    length = f(200)  # sides that are much alike say little
    for c in range(3):
        gain = f(0)
        for other in range(3):
            gain += _TELLING[c, other] * sides[at, 1, other]
        sides[at, 2, c], length = gain, length + gain * sides[at, 1, c]
    for c in range(3):
        sides[at, 2, c] /= length
