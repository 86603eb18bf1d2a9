"""Show several objects at once, each in its colour and with its name."""

from collections.abc import Sequence

import cv2
import numpy as np

from enhstream.objects import Object
from enhstream.vision.composite import tinted

TINT = (0, 230, 160)
# Hues a golden angle apart, so that neighbouring numbers differ most. The first is that of a lone subject.
_HUES = np.array([[((12 + n * 69) % 180, 220, 255) for n in range(180)]], np.uint8)
_COLOURS = cv2.cvtColor(_HUES, cv2.COLOR_HSV2RGB)[0]


def colour_for(id: int) -> tuple[int, int, int]:
    return TINT if id == 1 else tuple(_COLOURS[id % len(_COLOURS)].tolist())


def with_captions(image: np.ndarray, objects: Sequence[Object], strength: float) -> np.ndarray:
    """An H×W×3 picture with each object washed in its colour by `strength`, and named."""
    picture, rim = image.copy(), 2 + max(image.shape) // 100
    for one in objects:
        window = tuple(slice(max(side.start - rim, 0), side.stop + rim) for side in one.window)
        alpha = one.owners.alpha(one.id, window)  # type: ignore[arg-type]
        picture[window] = tinted(picture[window], alpha, colour_for(one.id), strength)
    for one in objects:
        _write_name(picture, one)
    return picture


def _write_name(picture: np.ndarray, one: Object) -> None:
    """Above its highest point, or as near as the picture allows."""
    font, scale = cv2.FONT_HERSHEY_SIMPLEX, max(0.4, max(picture.shape) / 2000)
    (width, height), _ = cv2.getTextSize(one.name, font, scale, 1)
    pad, middle = max(2, height // 4), one.box[0] + int(np.flatnonzero(one.pixels[0]).mean())
    left = max(0, min(middle - width // 2 - pad, picture.shape[1] - width - 2 * pad))
    top = max(0, one.box[1] - height - 3 * pad)
    colour = colour_for(one.id)
    ink = (0, 0, 0) if np.dot(colour, (0.3, 0.6, 0.1)) > 120 else (255, 255, 255)
    cv2.rectangle(picture, (left, top), (left + width + 2 * pad, top + height + 2 * pad), colour, cv2.FILLED)
    cv2.putText(picture, one.name, (left + pad, top + height + pad // 2), font, scale, ink, 1, cv2.LINE_AA)
