"""A running model of the background, and the planes that the people network is shown."""

from typing import NamedTuple

import cv2
import numpy as np

from enhstream.vision.change import brightening, exposure

PLANES = 7
"""Red, green and blue; the last mask; and how red, green and blue differ from the background."""
NEUTRAL = 128
"""The level at which a plane other than the picture's says nothing."""

_NEAR = np.ones((5, 5), np.uint8)


class Background(NamedTuple):
    """What the camera shows where the subject is not: a running average that skips the subject."""

    colours: np.ndarray
    """H×W×3 float32. Where the subject has always been, they are the subject's own."""
    subject: np.ndarray
    """H×W uint8: the last mask, from 0 to 255."""

    def exposed_as(self, picture: np.ndarray) -> Background:
        """The model under the exposure and white balance of `picture`."""
        gain = exposure(picture, self.colours, self.subject < NEUTRAL)
        return self._replace(
            colours=cv2.transform(self.colours, np.column_stack([np.diag(gain), 4 * gain - 4]))
        )

    def updated(self, picture: np.ndarray, subject: np.ndarray, rate: float | np.ndarray) -> Background:
        """The model moved `rate` of the way to `picture`, away from `subject`."""
        share = (255 - cv2.dilate(subject, _NEAR)) * np.float32(rate / 255)
        return Background(
            cv2.blendLinear(picture.astype(np.float32), self.colours, share, 1 - share), subject
        )


def planes(picture: np.ndarray, past: Background | None) -> np.ndarray:
    """H×W×7 uint8 for an H×W×3 picture, brightened if it is dim.

    >>> planes(np.full((1, 1, 3), 46, np.uint8), None).tolist()
    [[[230, 230, 230, 128, 128, 128, 128]]]
    """
    gain = brightening(picture, step=6, share=0.98)
    bright = cv2.convertScaleAbs(picture, alpha=gain)
    if past is None:
        return cv2.merge([bright, np.full((*picture.shape[:2], PLANES - 3), NEUTRAL, np.uint8)])
    change = cv2.addWeighted(picture, 2 * gain, past.colours, -2 * gain, NEUTRAL, dtype=cv2.CV_8U)
    return cv2.merge([bright, past.subject, change])
