"""Take the old background's colour out of the subject's rim."""

import cv2
import numpy as np

from enhstream.graph.jit import kernel
from enhstream.vision.resample import frozen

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
    return _unmix(frozen(image), frozen(alpha), depth, offsets)


@kernel(fastmath=True)
def _unmix(image: np.ndarray, alpha: np.ndarray, depth: np.ndarray, offsets: np.ndarray) -> np.ndarray:
    """`depth` is alpha, blurred: it rises through the rim, to 255 inside it."""
    height, width = alpha.shape
    result = image.copy()
    for y in range(height):
        covers, depths = alpha[y], depth[y]
        for start in range(0, width, 32):
            on_rim = False
            for x in range(np.uint64(start), np.uint64(min(start + 32, width))):  # most runs are passed over
                on_rim |= (covers[x] > 0) & (depths[x] < 255)
            for x in range(start, min(start + 32, width) if on_rim else start):
                if covers[x] > 0 and depths[x] < 255:
                    _unmix_pixel(image, alpha, depth, offsets, y, x, result)
    return result


@kernel(fastmath=True, inline="always")
def _unmix_pixel(
    image: np.ndarray,
    alpha: np.ndarray,
    depth: np.ndarray,
    offsets: np.ndarray,
    y: int,
    x: int,
    result: np.ndarray,
) -> None:
    red, green, blue = np.float32(image[y, x, 0]), np.float32(image[y, x, 1]), np.float32(image[y, x, 2])
    # Each side's mean colour, as a difference from this pixel's. Its own counts a little, for thin things.
    inside = outside = np.float32(1e-4)
    in_r = in_g = in_b = out_r = out_g = out_b = np.float32(0)
    for offset in range(len(offsets)):
        v = min(max(y + offsets[offset, 0], 0), alpha.shape[0] - 1)
        u = min(max(x + offsets[offset, 1], 0), alpha.shape[1] - 1)
        deep, cover = depth[v, u] * np.float32(1 / 255), alpha[v, u] * np.float32(1 / 255)
        inner, outer = (deep * cover) ** 4, ((np.float32(1) - deep) * (np.float32(1) - cover)) ** 4
        r, g, b = image[v, u, 0] - red, image[v, u, 1] - green, image[v, u, 2] - blue
        inside, in_r, in_g, in_b = inside + inner, in_r + inner * r, in_g + inner * g, in_b + inner * b
        outside, out_r, out_g, out_b = (
            outside + outer,
            out_r + outer * r,
            out_g + outer * g,
            out_b + outer * b,
        )
    in_r, in_g, in_b = in_r / inside, in_g / inside, in_b / inside
    r, g, b = out_r / outside - in_r, out_g / outside - in_g, out_b / outside - in_b
    share = -(in_r * r + in_g * g + in_b * b) / (r * r + g * g + b * b + np.float32(400))
    # Further in, less of the background can have reached a pixel, so the subject's own pattern is spared.
    most = max(np.float32(2 / 255) * (255 - depth[y, x]), np.float32(1 / 255) * (255 - alpha[y, x]))
    share = min(max(share, np.float32(0)), most, np.float32(1))
    result[y, x, 0] = min(max(red - share * r + 0.5, 0), 255)
    result[y, x, 1] = min(max(green - share * g + 0.5, 0), 255)
    result[y, x, 2] = min(max(blue - share * b + 0.5, 0), 255)
