"""The method for calls: everyone near the camera, however still they are."""

from typing import Any

import numpy as np
from pydantic import Field

from enhstream.stages.subject.choice import Select
from enhstream.stages.subject.choosing import Choosing
from enhstream.stages.subject.picking import pick
from enhstream.stages.subject.tracker import Tracker
from enhstream.stream.frame import Frame
from enhstream.vision.background import Background
from enhstream.vision.blobs import grown, solid
from enhstream.vision.network import chance_of, digest
from enhstream.vision.people import find_people, look_closer
from enhstream.vision.resample import resized

_CERTAIN = 0.998
"""Where the prior is surer than this, min-cut need not look."""


class People(Choosing):
    """Cut out the people near the camera, with their hands and what they wear and hold.

    A network of its own gives the prior, unless a plugin or the user's model above it does. Clicks add other
    things and remove them; a box, a mask or points given here choose the subject in the people's place.
    """

    needs = ("small",)
    gives = ("scores", "prior")
    wants = ("prior", "guess", "flow", "motion")

    closer_look: bool = Field(
        True,
        description="In a still or a first frame, also look at the mirrored picture and at the people alone.",
    )

    _past: Background | None = None
    _added: Tracker | None = None
    _removed: Tracker | None = None
    _replaced: bool = False  # whether what was added stands in the people's place

    def fingerprint(self) -> list[Any]:
        return [*super().fingerprint(), digest("people")]

    def reset(self) -> None:
        super().reset()
        self._past, self._added, self._removed, self._replaced = None, None, None, False

    def process(self, frame: Frame) -> Frame:
        small = frame["small"]
        prior = self._prior(frame)
        people = self.cut(small, prior, np.sign(prior - 0.5) * (np.abs(prior - 0.5) > _CERTAIN - 0.5))
        seen = frame.with_layers(prior=prior)
        self._added, self._removed = (
            tracker and tracker.resized(prior.shape) for tracker in (self._added, self._removed)
        )
        for tracker in filter(None, (self._added, self._removed)):
            tracker.step(seen, self.cut, moving_only=False)
        for choice in self._take_choices():
            self._choose(seen, choice, people)
        return frame.with_layers(prior=prior, scores=self._corrected(people))

    def _prior(self, frame: Frame) -> np.ndarray:
        small = frame["small"]
        if "prior" in frame and "guess" not in frame:
            return resized(frame["prior"].clip(0, 1), small.shape)
        first = self._past is None
        odds, self._past = find_people(small, self._past)
        return chance_of(look_closer(frame.image, small, odds) if first and self.closer_look else odds)

    def _corrected(self, people: np.ndarray) -> np.ndarray:
        if self._replaced:
            people = np.zeros_like(people)
        if self._removed:
            people = people * ~grown(self._removed.scores > 0.5)
        return np.maximum(people, self._added.scores) if self._added else people

    def _choose(self, frame: Frame, choice: Select, people: np.ndarray) -> None:
        """Split what the choice makes of the mask into things that are added and things that are removed."""
        chosen = pick(frame, choice, self._corrected(people), self.cut)
        self._replaced |= not choice.correct and choice._replace(not_points=()).requests() != []
        found = np.zeros(people.shape, bool) if self._replaced else people > 0.5
        added, removed = chosen * ~found, (found & (chosen <= 0.5)).astype(np.float32)
        self._added, self._removed = (_following(frame, scores) for scores in (added, removed))


def _following(frame: Frame, scores: np.ndarray) -> Tracker | None:
    # The two cuts never agree to the pixel, and the slivers between them are nobody's choice.
    scores = scores * grown(solid(scores > 0.5))
    if not scores.max() > 0.5:
        return None
    tracker = Tracker(scores.shape)
    tracker.step(frame, lambda picture, prior: prior, moving_only=False)
    tracker.choose(frame, scores)
    return tracker
