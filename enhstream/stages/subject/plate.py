"""What a still camera sees when the subject is not in the way."""

import cv2
import numpy as np

from enhstream.graph.change import differences, exposure, quantile, ramp

_NEIGHBOURS = np.ones((3, 3), np.uint8)


class Plate:
    """The background's colours, learnt wherever the subject is not."""

    def __init__(self, picture: np.ndarray) -> None:
        self.colours = picture.astype(np.float32)
        self.seen = np.zeros(picture.shape[:2], np.float32)
        """How sure it is, from 0 to 1, that `colours` shows the background and not the subject."""
        self._matches = self.seen

    def compare(self, picture: np.ndarray, clear: np.ndarray, noise: float) -> tuple[np.ndarray, np.ndarray]:
        """How surely each pixel shows something new, and how surely it shows the plate, both from 0 to 1.

        `clear` is where the subject is thought not to be; the exposure is measured there.
        """
        gain = exposure(picture, self.colours, clear)
        self.colours = cv2.transform(self.colours, np.diag(gain))
        plain, unlit = differences(picture, self.colours, np.ones(3))
        noise = max(noise, 3 * quantile(plain, 0.4))
        differs = ramp(plain, noise, 2 * noise)
        self._matches = 1 - differs
        return np.maximum(ramp(unlit, noise, 2.5 * noise), 0.35 * differs), self._matches

    def learn(self, picture: np.ndarray, subject: np.ndarray, resting: np.ndarray) -> None:
        """Take in what lies outside `subject` (bool), where it is `resting` (0 to 1)."""
        clear = (cv2.dilate(subject.view(np.uint8), _NEIGHBOURS) == 0) * resting
        # A new colour replaces the old one at once where that was never sure, and else slowly.
        rate = clear * np.where(self.seen < 0.15, np.float32(1), np.float32(0.06))
        self.colours = cv2.blendLinear(picture.astype(np.float32), self.colours, rate, 1 - rate)
        self.seen = np.clip(self.seen + clear * (0.2 * self._matches - 0.1), 0, 1)

    def edges(self) -> np.ndarray:
        return edge_strength(cv2.convertScaleAbs(self.colours))


def edge_strength(picture: np.ndarray) -> np.ndarray:
    return cv2.cvtColor(cv2.morphologyEx(picture, cv2.MORPH_GRADIENT, _NEIGHBOURS), cv2.COLOR_RGB2GRAY)
