"""What has been moving and standing out lately: the cue for a moving camera."""

import cv2
import numpy as np

from enhstream.graph.density import color_bins, color_density, color_log_odds
from enhstream.stages.subject.lead import Lead
from enhstream.vision.blobs import Blobs, grown
from enhstream.vision.change import ramp
from enhstream.vision.resample import warped

_QUICK, _SLOW, _LASTING = 0.4, 0.15, 0.02
"""The newest frame's share in the running averages."""


class Activity:
    """Running averages that travel with the things in the picture.

    Arrays are replaced and never written to, so a shallow copy is a snapshot.
    """

    def __init__(self, blank: np.ndarray) -> None:
        self.motion = blank
        self.stirred = blank
        """Motion over the last two or three frames."""
        self.active = blank
        """Motion over about seven."""
        self.salient = blank
        self._lasting = blank  # motion over seconds, so that a subject that pauses stays
        self._frames = self._spell = 0

    def update(
        self, flow: np.ndarray | None, motion: np.ndarray, guess: np.ndarray, new_camera: bool
    ) -> None:
        """Take a frame. With `new_camera`, earlier motion was measured another way, and is forgotten."""

        def average(past: np.ndarray, now: np.ndarray, share: float) -> np.ndarray:
            return cv2.addWeighted(warped(past, flow), 1 - share, now, share, 0)

        self._frames, self._spell = self._frames + 1, 1 if new_camera else self._spell + 1
        self.motion = motion
        self.stirred = average(self.stirred, motion, max(_QUICK, 1 / self._spell))
        self.active = average(self.active, motion, max(_SLOW, 1 / self._spell))
        self._lasting = average(self._lasting, motion, _LASTING)
        self.salient = average(self.salient, guess, max(_SLOW, 1 / self._frames))

    @property
    def trust(self) -> float:
        """From 0 to 1. Motion that lies on nothing salient is water, leaves or parallax."""
        weight = self.active * self.active
        return float(np.clip((np.vdot(weight, self.salient) / (weight.sum() + 1) - 0.1) / 0.15, 0, 1))

    def lead(self, picture: np.ndarray, last: np.ndarray, chosen: bool) -> Lead:
        trust = self.trust
        core = np.minimum(self.stirred, self.salient + 0.3) if trust > 0.5 else self.salient
        seeds = ~grown(core < 0.7, 2)  # optical flow spills over a thing's outline
        if chosen:
            return Lead(last, seeds, trust * self.motion, trust > 0.5)
        moving = ramp(cv2.dilate(np.maximum(self.active, self.stirred), np.ones((7, 7), np.uint8)), 0.05, 0.3)
        # An arm rests at its elbow: what stands out in the colours of the moving part belongs to it.
        bins = color_bins(picture)
        alike = color_log_odds(bins, color_density(bins, last * self.stirred), color_density(bins, 1 - last))
        moving = np.maximum(
            moving,
            self.salient * np.maximum(ramp(cv2.blur(alike, (5, 5)), 1, 2.5), ramp(self._lasting, 0.15, 0.3)),
        )
        support = trust * moving + (1 - trust) * ramp(self.salient, 0.05, 0.4)
        return Lead(last * support, seeds, trust * self.motion, trust > 0.5)

    def minor(self, parts: Blobs) -> np.ndarray:
        """For each part, whether it moves and stands out much less than the best one."""
        trust = self.trust
        merit = (trust * parts.mean(np.maximum(self.active, self._lasting)) + (1 - trust) / 2) * (
            0.2 + parts.mean(self.salient)
        )
        merit *= parts.areas**0.25
        return merit < 0.3 * merit.max()
