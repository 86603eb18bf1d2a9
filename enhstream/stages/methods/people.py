"""The method for calls: everyone near the camera, however still they are."""

from typing import Any

import numpy as np
from pydantic import Field

from enhstream.stages.subject.choice import Select
from enhstream.stages.subject.choosing import Choosing
from enhstream.stream.frame import Frame
from enhstream.vision.background import Background
from enhstream.vision.blobs import grown, solid
from enhstream.vision.network import chance_of, digest
from enhstream.vision.people import find_people, look_closer
from enhstream.vision.resample import resized
from enhstream.vision.tracker import Tracker

_CERTAIN = 0.998
"""Where the prior is surer than this, min-cut need not look."""


class People(Choosing):
    """Cut out the people near the camera, with their hands and what they wear and hold.

    A network of its own gives the prior, unless a plugin or the user's model above it does. Clicks add other
    things and remove them; a box, a mask or points given here choose the subject in the people's place.
    """

    needs = ("small",)
    gives = ("scores", "prior")
    wants = ("prior", "guess", "flow", "camera_flow", "motion")

    closer_look: bool = Field(
        True,
        description="In a still or a first frame, also look at the mirrored picture and at the people alone.",
    )

    _past: Background | None = None
    _people: np.ndarray = np.zeros(0)
    _added: Tracker | None = None
    _removed: Tracker | None = None
    _replaced: bool = False  # whether what was added stands in the people's place

    @property
    def seeks_a_choice(self) -> bool:
        return self._replaced

    def fingerprint(self) -> list[Any]:
        return [*super().fingerprint(), digest("people")]

    def forget(self) -> None:
        self._past, self._added, self._removed, self._replaced = None, None, None, False

    def found(self, frame: Frame) -> Frame:
        small = frame["small"]
        self._past = None if frame.info.get("cut") else self._past
        prior = self._prior(frame)
        self._people = self.cut(small, prior, np.sign(prior - 0.5) * (np.abs(prior - 0.5) > _CERTAIN - 0.5))
        scores = self._people * (not self._replaced)
        if self._removed:
            self._removed, chance = self.track(self._removed, frame)
            scores = scores * ~grown(chance > 0.5, 2)
        if self._added:
            self._added, chance = self.track(self._added, frame)
            scores = np.maximum(scores, self.cut(small, chance))
        return frame.with_layers(prior=prior, scores=scores)

    def chosen(self, frame: Frame, choice: Select) -> Frame:
        """Split what the choice makes of the mask into things that are added and things that are removed."""
        scores = self.pick(frame, choice)
        self._replaced |= choice.is_fresh
        mask, people = scores > 0.5, (self._people > 0.5) & (not self._replaced)
        # The two cuts never agree to the pixel, and the slivers between them are nobody's choice.
        added = mask if self._replaced else solid(mask & ~people)
        self._added, self._removed = (_following(frame, part) for part in (added, solid(people & ~mask)))
        return frame.with_layers(scores=scores)

    def _prior(self, frame: Frame) -> np.ndarray:
        small = frame["small"]
        if "prior" in frame and "guess" not in frame:
            return resized(frame["prior"].clip(0, 1), small.shape)
        first = self._past is None
        odds, self._past = find_people(small, self._past)
        return chance_of(look_closer(frame.image, small, odds) if first and self.closer_look else odds)


def _following(frame: Frame, part: np.ndarray) -> Tracker | None:
    scores = part.astype(np.float32)
    return Tracker.begun(frame["small"], scores).following(frame.image, scores) if part.any() else None
