"""Put a subject before something else. Pictures are H×W×3 uint8, and alpha is H×W uint8."""

import cv2
import numpy as np

from enhstream.graph.jit import kernel
from enhstream.vision.resample import fitted, frozen, resized

_BLUR_SIZE = 160


def tinted(image: np.ndarray, alpha: np.ndarray, colour: tuple[int, int, int], strength: float) -> np.ndarray:
    """The picture with the subject washed in `colour`, and outlined where its edge is soft."""
    return _tint(frozen(image), frozen(alpha), np.array(colour, np.uint16), np.uint16(257 * strength))


def cut_out(image: np.ndarray, alpha: np.ndarray) -> np.ndarray:
    """RGBA. Fully transparent pixels are black, so the file does not hold the background."""
    result = np.zeros((*alpha.shape, 4), np.uint8)
    _paste(frozen(image), frozen(alpha), result)
    return result


def before(image: np.ndarray, alpha: np.ndarray, background: np.ndarray) -> np.ndarray:
    """The subject before `background`, which is written over."""
    _paste(frozen(image), frozen(alpha), background)
    return background


def blurred_background(image: np.ndarray, alpha: np.ndarray, radius: float) -> np.ndarray:
    """The picture out of focus by `radius` of its longest side, with no glow of the subject's colours."""
    shape = fitted(image.shape, _BLUR_SIZE)
    weight = np.float32(1.001) - resized(alpha, shape) * np.float32(1 / 255)
    weighted = cv2.merge([plane * weight for plane in cv2.split(resized(image, shape))] + [weight])
    spread = cv2.GaussianBlur(weighted, (0, 0), radius * max(shape))
    small = (spread[..., :3] / spread[..., 3:] + 0.5).astype(np.uint8)
    return resized(small, image.shape)


def opaque(picture: np.ndarray, behind: np.ndarray | None = None) -> np.ndarray:
    """A new RGB array of a grey, RGB or RGBA picture, by default on black."""
    if picture.shape[2:] != (4,):
        return picture.copy() if picture.ndim == 3 else cv2.cvtColor(picture, cv2.COLOR_GRAY2RGB)
    colours, cover = cv2.cvtColor(picture, cv2.COLOR_RGBA2RGB), picture[..., 3] * np.float32(1 / 255)
    return cv2.blendLinear(colours, np.zeros_like(colours) if behind is None else behind, cover, 1 - cover)


def covering(picture: np.ndarray, shape: tuple[int, ...]) -> np.ndarray:
    """The middle of `picture`, scaled to fill `shape` without stretching."""
    scale = min(picture.shape[0] / shape[0], picture.shape[1] / shape[1])
    rows, columns = max(1, round(shape[0] * scale)), max(1, round(shape[1] * scale))
    top, left = (picture.shape[0] - rows) // 2, (picture.shape[1] - columns) // 2
    return resized(picture[top : top + rows, left : left + columns], shape)


@kernel
def _extent(row: np.ndarray) -> tuple[int, int]:
    """The columns between which a row of alpha is not zero."""
    first, last = 0, len(row)
    while first < last and row[first] == 0:
        first += 1
    while first < last and row[last - 1] == 0:
        last -= 1
    return first, last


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


@kernel
def _paste(image: np.ndarray, alpha: np.ndarray, target: np.ndarray) -> None:
    """Blend the subject into an RGB target, or copy it with its alpha into an RGBA one."""
    height, width = alpha.shape
    transparent = target.shape[2] == 4
    for y in range(height):
        first, last = _extent(alpha[y])
        for x in range(max(first, 0), last):
            cover = np.int64(alpha[y, x])
            if cover == 0:
                continue
            red, green, blue = np.int64(image[y, x, 0]), np.int64(image[y, x, 1]), np.int64(image[y, x, 2])
            if cover < 255:
                # An edge pixel holds some of the old background: take the colour of firmer neighbours.
                total = cover**4
                red, green, blue = red * total, green * total, blue * total
                for v in range(max(y - 2, 0), min(y + 3, height), 2):
                    for u in range(max(x - 2, 0), min(x + 3, width), 2):
                        weight = np.int64(alpha[v, u]) ** 4 if alpha[v, u] > cover + 32 else 0
                        red, green = red + weight * image[v, u, 0], green + weight * image[v, u, 1]
                        blue, total = blue + weight * image[v, u, 2], total + weight
                red, green, blue = red // total, green // total, blue // total
                if not transparent:
                    red = (red * cover + target[y, x, 0] * (255 - cover)) // 255
                    green = (green * cover + target[y, x, 1] * (255 - cover)) // 255
                    blue = (blue * cover + target[y, x, 2] * (255 - cover)) // 255
            target[y, x, 0], target[y, x, 1], target[y, x, 2] = red, green, blue
            if transparent:
                target[y, x, 3] = cover
