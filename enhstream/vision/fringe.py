"""Take the old background's colour out of the subject's rim."""

import cv2
import numpy as np

from enhstream.graph.jit import kernel
from enhstream.layers import read_only

_DIRECTIONS = np.array([(np.sin(turn), np.cos(turn)) for turn in np.arange(8) * np.pi / 4])


def own_colours(image: np.ndarray, alpha: np.ndarray) -> np.ndarray:
    """A copy of the H×W×3 uint8 `image` in which the rim has only the subject's colours.

    A lens mixes the two sides over a few pixels, also where alpha is already full. A pixel of the rim is
    taken for such a mixture of the colours further in and further out, and the outer one's share is removed.

    >>> image = np.array([[(0, 0, 200)] * 9 + [(100, 0, 100)] + [(200, 0, 0)] * 9], np.uint8)
    >>> own_colours(image, np.array([[255] * 10 + [0] * 9], np.uint8))[0, 9].tolist()
    [7, 0, 193]
    """
    rim = max(3, round(max(alpha.shape) / 400))
    depth = cv2.blur(alpha, (2 * rim + 1,) * 2)
    offsets = np.rint(np.concatenate([_DIRECTIONS * (rim + 1), _DIRECTIONS * (2 * rim)])).astype(np.int64)
    return _unmix(read_only(image), read_only(alpha), depth, offsets, rim)


@kernel(fastmath=True)
def _unmix(
    image: np.ndarray, alpha: np.ndarray, depth: np.ndarray, offsets: np.ndarray, cell: int
) -> np.ndarray:
    """`depth` is alpha, blurred: it rises through the rim. Pixels in a square of `cell` share their sides."""
    height, width = alpha.shape
    result = image.copy()
    sides, found_at = np.empty((width // cell + 1, 2, 3), np.float32), np.full(width // cell + 1, -1)
    for y in range(height):
        covers, depths, row = alpha[y], depth[y], y // cell
        for start in range(0, width, 32):
            on_rim = False
            for x in range(np.uint64(start), np.uint64(min(start + 32, width))):  # most runs are passed over
                on_rim |= (covers[x] > 0) & (depths[x] < 255)
            for x in range(start, min(start + 32, width) if on_rim else start):
                if covers[x] == 0 or depths[x] == 255:
                    continue
                at = np.uint32(x) // np.uint32(cell)
                if found_at[at] != row:
                    found_at[at] = row
                    _find_sides(image, alpha, depth, offsets, y, x, sides[at])
                along, length = 0.0, 400.0  # sides that are much alike say little
                for c in range(3):
                    outward = sides[at, 1, c] - sides[at, 0, c]
                    along, length = along + (image[y, x, c] - sides[at, 0, c]) * outward, length + outward**2
                # Further in, less background can have reached a pixel, so the subject's pattern is spared.
                most = max(2.0 * (255 - depths[x]), 255.0 - covers[x]) / 255
                share = min(max(along / length, 0), most, 1)
                for c in range(3):
                    own = image[y, x, c] - share * (sides[at, 1, c] - sides[at, 0, c])
                    result[y, x, c] = min(max(own + 0.5, 0), 255)
    return result


@kernel(fastmath=True)
def _find_sides(
    image: np.ndarray,
    alpha: np.ndarray,
    depth: np.ndarray,
    offsets: np.ndarray,
    y: int,
    x: int,
    sides: np.ndarray,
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
        sides[0, c], sides[1, c] = inside[c] / inside[3], outside[c] / outside[3]
