"""Paint over what transparent pixels hide."""

import cv2
import numpy as np

Colour = tuple[float, ...]


def flatten(rgba: np.ndarray, backdrop: Colour) -> np.ndarray:
    """An RGBA picture laid over one colour, as RGB."""
    opacity = cv2.cvtColor(cv2.extractChannel(rgba, 3), cv2.COLOR_GRAY2RGB)
    shown = cv2.multiply(cv2.cvtColor(rgba, cv2.COLOR_RGBA2RGB), opacity, scale=1 / 255)
    behind = cv2.transform(cv2.bitwise_not(opacity), np.diag(backdrop) / 255)
    return cv2.add(shown, behind)


class Backdrop:
    """Splits RGBA pictures into RGB and opacity, over a colour that it picks once, so video stays steady."""

    def __init__(self) -> None:
        self._colour: Colour | None = None

    def split(self, pixels: np.ndarray) -> tuple[np.ndarray, np.ndarray | None]:
        if pixels.shape[2] == 3:
            return pixels, None
        opacity = cv2.extractChannel(pixels, 3)
        if opacity.min() == 255:
            return cv2.cvtColor(pixels, cv2.COLOR_RGBA2RGB), None
        self._colour = self._colour or _background_colour(pixels, opacity)
        return flatten(pixels, self._colour), opacity


def _background_colour(rgba: np.ndarray, opacity: np.ndarray) -> Colour:
    """What a segmenter takes for background: the visible border's colour, or one unlike the subject."""
    border = np.concatenate([rgba[0], rgba[-1], rgba[:, 0], rgba[:, -1]])
    visible = border[border[:, 3] > 127, :3]
    if 2 * len(visible) > len(border):
        return tuple(np.median(visible, axis=0))
    subject = cv2.mean(rgba, (opacity > 127).view(np.uint8))[:3]
    return (0, 0, 0) if np.mean(subject) > 170 else (255, 255, 255)
