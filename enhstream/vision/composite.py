"""Put a subject before something else. Pictures are H×W×3 uint8, and alpha is H×W uint8."""

import cv2
import numpy as np

from enhstream.graph.jit import kernel
from enhstream.vision.fringe import own_colours
from enhstream.vision.resample import fitted, frozen, resized

_BLUR_SIZE = 160


def tinted(image: np.ndarray, alpha: np.ndarray, colour: tuple[int, int, int], strength: float) -> np.ndarray:
    """The picture with the subject washed in `colour`, and outlined where its edge is soft."""
    return _tint(frozen(image), frozen(alpha), np.array(colour, np.uint16), np.uint16(257 * strength))


def cut_out(image: np.ndarray, alpha: np.ndarray) -> np.ndarray:
    """RGBA. Fully transparent pixels are black, so the file does not hold the background."""
    result = cv2.cvtColor(own_colours(image, alpha), cv2.COLOR_RGB2RGBA)
    cv2.insertChannel(alpha, result, 3)
    return cv2.copyTo(result, alpha)


def before(image: np.ndarray, alpha: np.ndarray, background: np.ndarray) -> np.ndarray:
    """The subject before `background`, which is written over."""
    _blend(own_colours(image, alpha), frozen(alpha), background)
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
def _blend(colours: np.ndarray, alpha: np.ndarray, target: np.ndarray) -> None:
    covers, front, back = alpha.reshape(-1), colours.reshape(-1), target.reshape(-1)
    for i in range(len(covers)):
        cover = np.uint16(covers[i])
        cover, rest = np.uint16(cover + (cover >> 7)), np.uint16(256 - cover - (cover >> 7))
        back[3 * i] = np.uint16(front[3 * i] * cover + back[3 * i] * rest) >> 8
        back[3 * i + 1] = np.uint16(front[3 * i + 1] * cover + back[3 * i + 1] * rest) >> 8
        back[3 * i + 2] = np.uint16(front[3 * i + 2] * cover + back[3 * i + 2] * rest) >> 8
