"""Carry the subject from frame to frame."""

from collections.abc import Callable
from copy import copy
from fractions import Fraction

import numpy as np

from enhstream.stages.subject import network
from enhstream.stages.subject.activity import Activity
from enhstream.stages.subject.lead import Lead
from enhstream.stages.subject.looks import Looks
from enhstream.stages.subject.plate import Plate
from enhstream.stream.frame import Frame
from enhstream.vision.blobs import Blobs, grown
from enhstream.vision.change import ramp
from enhstream.vision.network import chance_of, log_odds
from enhstream.vision.resample import resized, warped

Cut = Callable[[np.ndarray, np.ndarray], np.ndarray]

_KEPT = 0.95
"""How sure both the last mask and the guess must be, for a pixel to be kept whatever else says."""
_BACKGROUND_ODDS = 3
"""Enough to shed a mouse that a hand has passed over, but not to overrule a network that is sure."""


class Tracker:
    """The subject is the user's choice; else what has moved; else what stands out.

    Each frame, a cue (`Plate` or `Activity`) turns the last scores into a rough mask, the network finds the
    thing that the rough mask points at, and the cut gives it an outline.
    """

    def __init__(self, shape: tuple[int, ...]) -> None:
        self.scores = np.zeros(shape, np.float32)
        self.looks: Looks | None = None
        self._activity = Activity(self.scores)
        self._plate: Plate | None = None
        self._time: Fraction | None = None
        self._has_moved = False

    def __copy__(self) -> "Tracker":
        """A copy that goes its own way. No part writes to its arrays, so they are shared."""
        other = Tracker(self.scores.shape)
        other.__dict__.update(self.__dict__)
        other.looks, other._activity, other._plate = copy(self.looks), copy(self._activity), copy(self._plate)
        return other

    def resized(self, shape: tuple[int, ...]) -> "Tracker":
        """A tracker of the same subject at another working size."""
        if shape == self.scores.shape:
            return self
        other = Tracker(shape)
        other.scores, other.looks = resized(self.scores, shape), self.looks
        other._time, other._has_moved = self._time, self._has_moved
        return other

    def choose(self, frame: Frame, scores: np.ndarray) -> None:
        """Follow these scores, which are the user's, from now on."""
        self.scores = scores
        self.looks = Looks(frame["small"], scores > 0.5, frame["prior"])
        if self._plate:
            self._plate.correct(scores > 0.5)

    def step(self, frame: Frame, cut: Cut, moving_only: bool) -> np.ndarray:
        """The scores of the next frame."""
        small, guess = frame["small"], frame["prior"]
        last = warped(self.scores, frame.layers.get("flow"))
        # What was the subject, and still stands out, stays the subject however long it rests.
        kept = np.minimum(last, guess)
        kept *= (kept > _KEPT) & (not (moving_only or self.looks))
        lead = self._lead(frame, last, moving_only)
        self._has_moved |= bool(lead and lead.moved)
        if lead and (self.looks or self._has_moved):
            lead, colours = self.looks.narrow(small, lead) if self.looks else (lead, 0)
            rough = np.maximum(ramp(np.maximum(lead.last, kept), 0.2, 0.8), lead.seeds)
            odds = log_odds(network.follow(frame.image, rough, lead.motion))
            odds += colours - _BACKGROUND_ODDS * lead.background
            scores = cut(small, np.maximum(chance_of(odds), kept))
            self.scores = self._prune(scores, rough, kept, moving_only)
        else:
            self.scores = np.zeros_like(guess) if moving_only else cut(small, guess)
        if lead and self._plate:
            self._plate.learn(small, self.scores > 0.5, self._activity.motion)
        if self.looks:
            self.looks.learn(small, self.scores > 0.5, guess)
        return self.scores

    def _lead(self, frame: Frame, last: np.ndarray, moving_only: bool) -> Lead | None:
        """None for the first frame, which has no past."""
        small, guess, flow = frame["small"], frame["prior"], frame.layers.get("flow")
        still = frame.info.get("camera") == "still"
        motion = frame.layers.get("motion", np.zeros_like(guess))
        self._activity.update(flow, motion, guess, new_camera=still != bool(self._plate))
        self._plate = (self._plate or Plate(small)) if still else None
        before, self._time = self._time, frame.time
        if before is None:
            return None
        if not self._plate:
            return self._activity.lead(small, last, chosen=bool(self.looks))
        seconds = None if self.looks else min(max(float(frame.time - before), 0.01), 0.2)
        return self._plate.lead(small, last, guess * (not moving_only), self._activity, seconds)

    def _prune(
        self, scores: np.ndarray, rough: np.ndarray, kept: np.ndarray, moving_only: bool
    ) -> np.ndarray:
        parts = Blobs(scores > 0.5)
        false = parts.mean(rough) < 0.15  # the network's own idea, which nothing pointed at
        if self._plate:
            false |= self._plate.false(parts, self._activity)
        if not self.looks and (moving_only or not self._plate):
            false |= self._activity.minor(parts)
        false &= parts.mean(kept) < 0.5
        return scores * ~grown(parts.paint(false)) if false[1:].any() else scores
