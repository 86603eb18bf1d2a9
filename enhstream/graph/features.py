"""What the methods compare pixels by. Each function takes H×W×3 uint8 RGB and gives C×H×W float32 planes."""

from collections.abc import Callable
from typing import Literal

import cv2
import numpy as np

FeatureName = Literal["color", "lab", "intensity", "texture", "color-texture"]

_TEXTURE_GAIN = np.float32(3)
"""Averaging spreads a change of texture over some pixels; this lets it cut at the same sigma as colour."""


def color(image: np.ndarray) -> np.ndarray:
    """Red, green and blue, from 0 to 1.

    >>> color(np.array([[[255, 0, 0]]], np.uint8)).tolist()
    [[[1.0]], [[0.0]], [[0.0]]]
    """
    return np.multiply(image.transpose(2, 0, 1), np.float32(1 / 255), order="C")


def lab(image: np.ndarray) -> np.ndarray:
    """CIE L*a*b* over 100, in which distances are nearer to what the eye sees.

    >>> lab(np.full((1, 1, 3), 255, np.uint8)).ravel().round(2).tolist()
    [1.0, 0.0, 0.0]
    """
    converted = cv2.cvtColor(image * np.float32(1 / 255), cv2.COLOR_RGB2Lab)
    return np.multiply(converted.transpose(2, 0, 1), np.float32(0.01), order="C")


def intensity(image: np.ndarray) -> np.ndarray:
    """Luma, from 0 to 1.

    >>> round(intensity(np.array([[[0, 255, 0]]], np.uint8)).item(), 3)
    0.587
    """
    return np.tensordot(np.array([0.299, 0.587, 0.114], np.float32), color(image), 1)[None]


def texture(image: np.ndarray) -> np.ndarray:
    """The local strength of a filter bank's responses: edges in four directions, at two scales.

    >>> planes = texture(np.full((9, 9, 3), 80, np.uint8))
    >>> planes.shape, bool(planes.max() < 1e-5)
    ((8, 9, 9), True)
    """
    grey, planes = intensity(image)[0], []
    for smooth, step in ((grey, 1), (cv2.GaussianBlur(grey, (0, 0), 1), 2)):
        padded = np.pad(smooth, step, mode="reflect")
        for down, right in ((0, step), (step, step), (step, 0), (step, -step)):
            moved = padded[step + down :, step + right :][: grey.shape[0], : grey.shape[1]]
            planes.append(cv2.GaussianBlur(np.abs(moved - smooth), (0, 0), 2))
    return np.stack(planes) * _TEXTURE_GAIN


def color_and_texture(image: np.ndarray) -> np.ndarray:
    """The planes of `color`, and then those of `texture`.

    >>> color_and_texture(np.zeros((9, 9, 3), np.uint8)).shape
    (11, 9, 9)
    """
    return np.concatenate([color(image), texture(image)])


FEATURES: dict[FeatureName, Callable[[np.ndarray], np.ndarray]] = {
    "color": color,
    "lab": lab,
    "intensity": intensity,
    "texture": texture,
    "color-texture": color_and_texture,
}


def with_position(planes: np.ndarray, pixel: float) -> np.ndarray:
    """`planes` after two more, for row and column, in which a pixel is `pixel` long. The centre is zero.

    >>> with_position(np.zeros((1, 1, 3), np.float32), pixel=2)[1].tolist()
    [[-2.0, 0.0, 2.0]]
    """
    _, height, width = planes.shape
    joined = np.empty((2 + len(planes), height, width), np.float32)
    joined[0] = (np.arange(height)[:, None] - (height - 1) / 2) * pixel
    joined[1] = (np.arange(width) - (width - 1) / 2) * pixel
    joined[2:] = planes
    return joined
