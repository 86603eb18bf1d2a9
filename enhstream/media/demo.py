"""A drawn hand that waves before a wall: an input that needs no file, and whose true mask is known."""

from collections.abc import Iterator
from fractions import Fraction
from functools import lru_cache
from itertools import count

import cv2
import numpy as np

from enhstream.media.feed import Feed
from enhstream.media.picture import Picture, Size

SECONDS = 5
_PERIOD = 2.5

# Each bone is a cone with round ends: x, y and radius at both ends, in picture heights from the wrist.
_PALM = [
    (0.0, 0.62, 0.088, 0.0, 0.26, 0.079),
    (0.0, 0.26, 0.079, 0.0, 0.02, 0.058),
    (-0.012, -0.03, 0.058, -0.045, -0.185, 0.046),
    (0.0, -0.03, 0.06, 0.0, -0.19, 0.052),
    (0.018, -0.04, 0.058, 0.056, -0.165, 0.044),
    (-0.022, -0.045, 0.054, -0.095, -0.1, 0.036),
]
_FINGERS = [
    [(-0.095, -0.1, 0.033), (-0.15, -0.148, 0.026), (-0.195, -0.178, 0.021)],
    [(-0.062, -0.2, 0.027), (-0.088, -0.305, 0.023), (-0.104, -0.39, 0.0185)],
    [(-0.012, -0.21, 0.027), (-0.016, -0.33, 0.0235), (-0.016, -0.428, 0.019)],
    [(0.036, -0.2, 0.026), (0.056, -0.31, 0.022), (0.07, -0.398, 0.018)],
    [(0.077, -0.172, 0.023), (0.117, -0.252, 0.019), (0.143, -0.318, 0.016)],
]
_BONES = _PALM + [(*finger[i], *finger[i + 1]) for finger in _FINGERS for i in range(2)]
_LEFT, _TOP, _RIGHT, _BOTTOM = -0.28, -0.52, 0.26, 0.58
_LIGHT = np.array([-0.45, -0.4, 0.8], np.float32)


class Demo(Feed):
    def __init__(self, size: Size, rate: Fraction, endless: bool) -> None:
        self.rate, self.frames = rate, None if endless else max(1, round(SECONDS * rate))
        self._size, self._period = size, 1 / rate

    def __iter__(self) -> Iterator[Picture]:
        for index in range(self.frames) if self.frames else count():
            time = index * self._period
            yield Picture(demo_frame(float(time), *self._size)[0], time, index=index)


def demo_frame(time: float, width: int = 1280, height: int = 720) -> tuple[np.ndarray, np.ndarray]:
    """The scene at `time` seconds as H×W×3 uint8 RGB, and the hand's H×W bool mask."""
    phase = 2 * np.pi * time / _PERIOD
    scale = min(height, width)
    sprite = _sprite(scale)
    elbow = (-_LEFT * scale, (0.56 - _TOP) * scale)
    move = cv2.getRotationMatrix2D(elbow, -17 * np.sin(phase), 1)
    move[:, 2] += np.subtract((width / 2 + 0.05 * scale * np.sin(phase / 2), height + 0.16 * scale), elbow)

    # Only the box around the hand and its shadow is drawn.
    corners = np.array([(x, y, 1) for x in (0, sprite.shape[1]) for y in (0, sprite.shape[0])]) @ move.T
    left, top = np.clip(corners.min(axis=0), 0, (width - 1, height - 1)).astype(int)
    right, bottom = np.clip(corners.max(axis=0), (left + 1, top + 1), (width, height)).astype(int)
    move[:, 2] -= (left, top)
    box, size = np.s_[top:bottom, left:right], (right - left, bottom - top)
    hand = cv2.warpAffine(sprite, move, size)
    cover = cv2.warpAffine(_cover(scale), move, size)

    image, mask = _wall(width, height).copy(), np.zeros((height, width), bool)
    light = cv2.cvtColor(cv2.bitwise_not(cv2.extractChannel(hand, 3)), cv2.COLOR_GRAY2RGB)
    image[box] = cv2.add(
        cv2.multiply(image[box], light, scale=1 / 255), cv2.cvtColor(hand, cv2.COLOR_RGBA2RGB)
    )
    mask[box] = cover > 127
    return image, mask


@lru_cache(maxsize=2)
def _wall(width: int, height: int) -> np.ndarray:
    y, x = np.mgrid[0:1:36j, 0:1:64j]
    glow = np.exp(-((x - 0.3) ** 2 + 0.5 * (y - 0.2) ** 2) / 0.55)[..., None]
    paint = (np.array([112, 146, 170]) + glow * np.array([78, 66, 52])).astype(np.float32)
    plaster = cv2.GaussianBlur(
        np.random.default_rng(0).standard_normal((height, width), np.float32), (5, 5), 1
    )
    wall = cv2.resize(paint, (width, height), interpolation=cv2.INTER_CUBIC) + 3 * plaster[..., None]
    return wall.round().astype(np.uint8)


@lru_cache(maxsize=2)
def _shape(scale: int) -> tuple[np.ndarray, np.ndarray]:
    """How far inside the outline each pixel is, and how high the skin stands there, in picture heights."""
    y, x = np.ogrid[_TOP : _BOTTOM : 1 / scale, _LEFT : _RIGHT : 1 / scale]
    y, x = y.astype(np.float32), x.astype(np.float32)
    inside = np.full((y.size, x.size), -1, np.float32)
    height = np.zeros_like(inside)
    for x0, y0, r0, x1, y1, r1 in _BONES:
        along = (((x - x0) * (x1 - x0) + (y - y0) * (y1 - y0)) / ((x1 - x0) ** 2 + (y1 - y0) ** 2)).clip(0, 1)
        radius = r0 + along * (r1 - r0)
        squared = (x - x0 - along * (x1 - x0)) ** 2 + (y - y0 - along * (y1 - y0)) ** 2
        inside = np.maximum(inside, radius - np.sqrt(squared))
        height = np.maximum(height, np.sqrt((radius**2 - squared).clip(0)))
    return _blur(inside, 0.004 * scale), height


@lru_cache(maxsize=2)
def _cover(scale: int) -> np.ndarray:
    return (255 * (_shape(scale)[0] * scale + 0.5).clip(0, 1)).astype(np.uint8)


@lru_cache(maxsize=2)
def _sprite(scale: int) -> np.ndarray:
    """The shaded hand, premultiplied, and as a fourth channel how much of the wall it and its shadow hide."""
    inside, height = _shape(scale)
    flat = (inside / 0.03).clip(0, 1)  # the bones melt together away from the outline
    relief = (1 - flat) * _blur(height, 0.004 * scale) + flat * _blur(height, 0.016 * scale)
    relief = 0.7 * _blur(relief, 0.003 * scale) * scale
    normal = np.dstack(
        [-cv2.Sobel(relief, -1, 1, 0) / 8, -cv2.Sobel(relief, -1, 0, 1) / 8, np.ones_like(flat)]
    )
    lit = (normal @ _LIGHT / np.linalg.norm(normal, axis=2)).clip(0, 1)[..., None]
    skin = np.array([158, 88, 68]) + lit * np.array([70, 78, 66]) + lit**12 * np.array([12, 18, 22])
    cover = _cover(scale) / np.float32(255)
    offset = np.array([[1, 0, 0.035 * scale], [0, 1, 0.025 * scale]])
    shadow = 0.2 * _blur(cv2.warpAffine(cover, offset, cover.shape[::-1]), 0.018 * scale)
    return np.dstack([skin * cover[..., None], 255 * (cover + shadow * (1 - cover))]).round().astype(np.uint8)


def _blur(layer: np.ndarray, sigma: float) -> np.ndarray:
    return cv2.GaussianBlur(layer, (0, 0), sigma)
