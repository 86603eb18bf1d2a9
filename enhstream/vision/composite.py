"""Put a subject before something else. Pictures are H×W×3 uint8, and alpha is H×W uint8."""

import cv2
import numpy as np

from enhstream.graph.jit import kernel
from enhstream.layers import read_only
from enhstream.vision.fringe import paint_rim
from enhstream.vision.resample import fitted, resized, squeezed

_BLUR_SIZE, _BLUR_PIXELS = 64, 2.56
"""A blur is worked out at the size, or a larger one, at which its radius is so many pixels."""


def tinted(image: np.ndarray, alpha: np.ndarray, colour: tuple[int, int, int], strength: float) -> np.ndarray:
    """The picture with the subject washed in `colour` by `strength` (0 to 1), and a line at its soft edge.

    >>> tinted(np.zeros((1, 2, 3), np.uint8), np.array([[0, 255]], np.uint8), (0, 200, 0), 0.5).tolist()
    [[[0, 0, 0], [0, 99, 0]]]
    """
    return _tint(read_only(image), read_only(alpha), np.array(colour, np.uint16), np.uint16(257 * strength))


def cut_out(image: np.ndarray, alpha: np.ndarray) -> np.ndarray:
    """H×W×4 RGBA. Fully transparent pixels are black, so the file does not hold the background.

    >>> cut_out(np.full((1, 2, 3), 90, np.uint8), np.array([[0, 255]], np.uint8)).tolist()
    [[[0, 0, 0, 0], [90, 90, 90, 255]]]
    """
    paint_rim(image, alpha, colours := image.copy())
    result = cv2.cvtColor(colours, cv2.COLOR_RGB2RGBA)
    cv2.insertChannel(alpha, result, 3)
    return cv2.copyTo(result, alpha)


def before(image: np.ndarray, alpha: np.ndarray, background: np.ndarray) -> np.ndarray:
    """The subject before a `background` of the same width. One with fewer rows is stretched.

    >>> image, alpha = np.full((1, 3, 3), 200, np.uint8), np.array([[0, 128, 255]], np.uint8)
    >>> before(image, alpha, np.zeros_like(image))[0, :, 0].tolist()
    [0, 100, 200]
    """
    result = _either(read_only(image), read_only(alpha), read_only(background))
    paint_rim(image, alpha, result, blends=True)
    return result


def blurred(
    image: np.ndarray, alpha: np.ndarray, radius: float, small: np.ndarray | None = None
) -> np.ndarray:
    """The subject before the rest, which is out of focus by `radius` of the longest side, and has no glow.

    A `small` copy of the image saves time.

    >>> alpha = np.pad(np.full((2, 2), 255, np.uint8), 9)
    >>> int(blurred(cv2.merge([alpha] * 3), alpha, radius=0.1)[alpha == 0].max())
    0
    """
    rows, columns = shape = fitted(image.shape, max(_BLUR_SIZE, round(_BLUR_PIXELS / radius)))
    colours = squeezed(image if small is None or len(small) < rows else small, shape)
    weighed = _weighed(read_only(colours), cv2.resize(alpha, (columns, rows)))
    spread = _means(cv2.GaussianBlur(weighed, (0, 0), radius * max(shape)))
    return before(image, alpha, cv2.resize(spread, (image.shape[1], rows)))


def with_shadow(cutout: np.ndarray, darkness: float) -> np.ndarray:
    """An RGBA `cutout` with a shadow that is darkest where it rests on the ground, and fades upwards.

    >>> cutout = np.pad(np.full((100, 100, 4), 255, np.uint8), ((10, 10), (10, 10), (0, 0)))
    >>> (with_shadow(cutout, 0.5)[[8, 111], 60, 3] > 0).tolist()
    [False, True]
    """
    alpha = cv2.extractChannel(cutout, 3)
    _, top, width, height = cv2.boundingRect((alpha > 127).view(np.uint8))
    nearness = np.linspace(0, len(alpha), len(alpha), dtype=np.float32)[:, None] - top
    source = alpha * (nearness / max(height, 1)).clip(0, 1) ** 3
    shade = np.zeros_like(source)
    for reach in (0.005, 0.016):  # as a share of the subject: a dark seam, and a wide haze
        drop = max(1, round(reach * max(width, height)))
        lowered = cv2.copyMakeBorder(source, drop, 0, 0, 0, cv2.BORDER_CONSTANT)[:-drop]
        shade += cv2.blur(cv2.blur(lowered, (2 * drop + 1,) * 2), (2 * drop + 1,) * 2)
    cover = alpha + (255 - alpha) * (shade * np.float32(darkness / 255 / 1.5)).clip(0, 1)
    colours = cutout[..., :3] * (alpha / np.maximum(cover, 1e-3))[..., None]
    return cv2.convertScaleAbs(np.dstack([colours, cover]))


def opaque(picture: np.ndarray, behind: np.ndarray | None = None) -> np.ndarray:
    """A new RGB array of a grey, RGB or RGBA picture, by default on black.

    >>> opaque(np.array([[[200, 200, 200, 51]]], np.uint8)).tolist()
    [[[40, 40, 40]]]
    """
    if picture.shape[2:] != (4,):
        return picture.copy() if picture.ndim == 3 else cv2.cvtColor(picture, cv2.COLOR_GRAY2RGB)
    colours, cover = cv2.cvtColor(picture, cv2.COLOR_RGBA2RGB), picture[..., 3] * np.float32(1 / 255)
    return cv2.blendLinear(colours, np.zeros_like(colours) if behind is None else behind, cover, 1 - cover)


def covering(picture: np.ndarray, shape: tuple[int, ...]) -> np.ndarray:
    """The middle of `picture`, scaled to fill `shape` without stretching.

    >>> covering(np.array([[1, 2, 3]], np.uint8), (2, 2)).tolist()
    [[2, 2], [2, 2]]
    """
    scale = min(picture.shape[0] / shape[0], picture.shape[1] / shape[1])
    rows, columns = max(1, round(shape[0] * scale)), max(1, round(shape[1] * scale))
    top, left = (picture.shape[0] - rows) // 2, (picture.shape[1] - columns) // 2
    return resized(picture[top : top + rows, left : left + columns], shape)


@kernel
def _tint(image: np.ndarray, alpha: np.ndarray, colour: np.ndarray, strength: np.uint16) -> np.ndarray:
    result = np.empty_like(image)
    covers, before, after = alpha.reshape(-1), image.reshape(-1), result.reshape(-1)
    red, green, blue = colour[0], colour[1], colour[2]
    for i in range(len(covers)):  # one plain loop in 16 bits, so that it vectorises
        cover = np.uint16(covers[i])
        wash, outline = np.uint16(cover * strength) >> 8, np.uint16(cover * (255 - cover)) >> 6
        weight = np.uint16(np.minimum(wash + outline, 256))
        rest = np.uint16(256 - weight)
        after[3 * i] = np.uint16(before[3 * i] * rest + red * weight) >> 8
        after[3 * i + 1] = np.uint16(before[3 * i + 1] * rest + green * weight) >> 8
        after[3 * i + 2] = np.uint16(before[3 * i + 2] * rest + blue * weight) >> 8
    return result


@kernel(fastmath=True)
def _weighed(colours: np.ndarray, alpha: np.ndarray) -> np.ndarray:
    """H×W×4: the colours times their share of the background, and that share."""
    weighed = np.empty((*alpha.shape, 4), np.float32)
    for y in range(len(alpha)):
        for x in range(alpha.shape[1]):
            weighed[y, x, 3] = weight = np.float32(255.25) - np.float32(alpha[y, x])
            for c in range(3):
                weighed[y, x, c] = weight * np.float32(colours[y, x, c])
    return weighed


@kernel(fastmath=True)
def _means(weighed: np.ndarray) -> np.ndarray:
    means = np.empty((*weighed.shape[:2], 3), np.uint8)
    for y in range(len(means)):
        for x in range(means.shape[1]):
            each = np.float32(1) / weighed[y, x, 3]
            for c in range(3):
                means[y, x, c] = np.uint8(each * weighed[y, x, c] + np.float32(0.499))
    return means


@kernel
def _either(image: np.ndarray, alpha: np.ndarray, background: np.ndarray) -> np.ndarray:
    """The image where alpha is full, and else the background: a run of pixels at a time."""
    u, result, (height, width) = np.uint16, np.empty_like(image), alpha.shape
    turns = np.zeros(8 * (width // 8 + 1), np.uint8)
    for y in range(height):
        down = max((y + 0.5) * len(background) / height - 0.5, 0)
        above, below = (
            background[int(down)].ravel(),
            background[min(int(down) + 1, len(background) - 1)].ravel(),
        )
        lower, covers, colours, line = u(256 * (down % 1)), alpha[y], image[y].ravel(), result[y].ravel()
        for x in range(np.uint64(1), np.uint64(width)):
            turns[x] = (covers[x] == 255) != (covers[x - np.uint64(1)] == 255)
        turns[width], start = 1, np.uint64(0)
        for word, eight in enumerate(turns.view(np.uint64)):
            for end in range(np.uint64(8 * word), np.uint64(8 * word + 8) if eight else np.uint64(0)):
                if not turns[end]:
                    continue
                if covers[start] == 255:
                    for at in range(np.uint64(3) * start, np.uint64(3) * end):
                        line[at] = colours[at]
                else:
                    for at in range(np.uint64(3) * start, np.uint64(3) * end):
                        line[at] = u(u(above[at]) * u(256 - lower) + u(below[at]) * lower + u(128)) >> 8
                start = np.uint64(end)
    return result
