"""Take the old background's colour out of the subject's rim."""

import cv2
import numpy as np

from enhstream.graph.jit import kernel
from enhstream.layers import read_only

_DIRECTIONS = np.array([(np.sin(turn), np.cos(turn)) for turn in np.arange(8) * np.pi / 4])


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
    rim = max(3, round(max(alpha.shape) / 400))
    depth = cv2.blur(alpha, (2 * rim + 1,) * 2)
    offsets = np.rint(np.concatenate([_DIRECTIONS * (rim + 1), _DIRECTIONS * (2 * rim)])).astype(np.int64)
    _unmix(read_only(image), read_only(alpha), depth, offsets, rim + 2, target, blends)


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
    sides, found_at = np.empty((width // cell + 1, 2, 3), np.float32), np.full(width // cell + 1, -1)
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
                along, length = f(0), f(400)  # sides that are much alike say little
                for c in range(3):
                    outward = sides[at, 1, c] - sides[at, 0, c]
                    along += (f(image[y, x, c]) - sides[at, 0, c]) * outward
                    length += outward * outward
                # Further in, less background can have reached a pixel, so the subject's pattern is spared.
                gap = f(255) - f(covers[x])
                most = np.minimum(np.maximum(f(510) - f(2) * f(depths[x]), gap), f(255)) * f(1 / 255)
                share = np.minimum(np.maximum(along / length, f(0)), most)
                rest = gap * f(blends / 255)
                for c in range(3):
                    own = f(image[y, x, c]) - share * (sides[at, 1, c] - sides[at, 0, c])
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
    """The mean colours further in and further out. The pixel's own counts a little, for thin things."""
    red, green, blue = image[y, x, 0] * 1e-4, image[y, x, 1] * 1e-4, image[y, x, 2] * 1e-4
    inside, outside = (red, green, blue, 1e-4), (red, green, blue, 1e-4)
    for offset in range(len(offsets)):
        v = np.uint64(min(max(y + offsets[offset, 0], 0), alpha.shape[0] - 1))
        u = np.uint64(min(max(x + offsets[offset, 1], 0), alpha.shape[1] - 1))
        deep, cover = depth[v, u] * (1 / 255), alpha[v, u] * (1 / 255)
        inner, outer = (deep * cover) ** 4, ((1 - deep) * (1 - cover)) ** 4
        red, green, blue = float(image[v, u, 0]), float(image[v, u, 1]), float(image[v, u, 2])
        inside = (
            inside[0] + inner * red,
            inside[1] + inner * green,
            inside[2] + inner * blue,
            inside[3] + inner,
        )
        outside = (
            outside[0] + outer * red,
            outside[1] + outer * green,
            outside[2] + outer * blue,
            outside[3] + outer,
        )
    for c in range(3):
        sides[at, 0, c], sides[at, 1, c] = inside[c] / inside[3], outside[c] / outside[3]
