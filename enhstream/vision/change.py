"""Compare two views of a scene from the same place, ignoring exposure and light."""

import cv2
import numpy as np

from enhstream.graph.jit import kernel
from enhstream.layers import read_only

_DARKEST_SHADOW = 0.52
"""A shadow leaves at least this share of the light."""
_LEAST_CONTRAST = 16
_WHITE, _MOST_GAIN = 230, 8


def is_blank(picture: np.ndarray) -> bool:
    """Whether an H×W×3 picture shows nothing, as in a fade or a flash.

    >>> is_blank(np.full((9, 9, 3), 255, np.uint8))
    True
    """
    ranges = (cv2.minMaxLoc(channel)[:2] for channel in cv2.split(cv2.blur(picture, (3, 3))))
    return all(brightest - darkest < _LEAST_CONTRAST for darkest, brightest in ranges)


def brightening(picture: np.ndarray, step: int = 3, share: float = 0.998) -> float:
    """The gain at which a network sees a dim picture: `share` of every `step`-th pixel stays under white.

    >>> brightening(np.full((9, 9, 3), 115, np.uint8))
    2.0
    """
    levels = (
        cv2.resize(picture, None, fx=1 / step, fy=1 / step, interpolation=cv2.INTER_NEAREST)
        if min(picture.shape[:2]) >= step
        else picture
    )
    counts = cv2.calcHist([levels.reshape(len(levels), -1)], [0], None, [256], [0, 256])
    brightest = int(counts.cumsum().searchsorted(share * levels.size))
    return min(max(_WHITE / max(brightest, 1), 1), _MOST_GAIN)


def exposure(picture: np.ndarray, reference: np.ndarray, where: np.ndarray | None = None) -> np.ndarray:
    """The gain, for each channel, that turns the H×W×3 `reference` into `picture` over most of `where`.

    >>> exposure(np.full((20, 20, 3), 196, np.uint8), np.full((20, 20, 3), 96, np.uint8)).tolist()
    [2.0, 2.0, 2.0]
    """
    ratios = (picture[::5, ::5] + np.float32(4)) / (reference[::5, ::5] + np.float32(4))
    ratios = ratios.reshape(-1, 3) if where is None else ratios[where[::5, ::5]]
    middle = len(ratios) // 2
    return np.partition(ratios, middle, axis=0)[middle] if middle > 4 else np.ones(3, np.float32)


def differences(
    picture: np.ndarray, reference: np.ndarray, gain: np.ndarray | tuple[float, ...] = (1, 1, 1)
) -> tuple[np.ndarray, np.ndarray]:
    """Two H×W distances in grey levels from `gain · reference`: plain, and allowing for more or less light.

    >>> wall, shadow, hand = np.array([(200, 80, 40), (150, 60, 30), (40, 80, 200)], np.uint8)[:, None, None]
    >>> [differences(seen, wall)[1].item() > 1 for seen in (shadow, hand)]
    [False, True]
    """
    return _differences(read_only(picture), np.asarray(reference, np.float32), np.asarray(gain, np.float32))


@kernel(fastmath=True)
def _differences(
    picture: np.ndarray, reference: np.ndarray, gain: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    plain, unlit = np.empty(picture.shape[:2], np.float32), np.empty(picture.shape[:2], np.float32)
    now, then, plains, unlits = (
        picture.reshape(-1),
        reference.reshape(-1),
        plain.reshape(-1),
        unlit.reshape(-1),
    )
    gain_r, gain_g, gain_b = gain[0], gain[1], gain[2]
    for i in range(len(plains)):
        r, g, b = np.float32(now[3 * i]), np.float32(now[3 * i + 1]), np.float32(now[3 * i + 2])
        x, y, z = then[3 * i] * gain_r, then[3 * i + 1] * gain_g, then[3 * i + 2] * gain_b
        light = (r * x + g * y + b * z) / (x * x + y * y + z * z + np.float32(1))
        light = min(max(light, np.float32(_DARKEST_SHADOW)), np.float32(1 / _DARKEST_SHADOW))
        plains[i] = np.sqrt((r - x) ** 2 + (g - y) ** 2 + (b - z) ** 2)
        unlits[i] = np.sqrt((r - light * x) ** 2 + (g - light * y) ** 2 + (b - light * z) ** 2)
    return plain, unlit


def ramp(values: np.ndarray, low: float, high: float) -> np.ndarray:
    """0 at `low`, rising to 1 at `high`.

    >>> ramp(np.array([0, 3, 9], np.float32), 2, 4).tolist()
    [0.0, 0.5, 1.0]
    """
    return np.clip((values - np.float32(low)) * np.float32(1 / (high - low)), 0, 1)


def quantile(plane: np.ndarray, share: float) -> float:
    """A quick estimate for an H×W plane, from every fourth row and column. `share` is from 0 to 1.

    >>> quantile(np.arange(100.0)[None], 0.5)
    48.0
    """
    sample = plane[::4, ::4].ravel()
    rank = min(int(share * sample.size), sample.size - 1)
    return float(np.partition(sample, rank)[rank])
