"""The method for calls: everyone near the camera, however still they are."""

import numpy as np
from pydantic import Field

from enhstream.models.network import chance_of
from enhstream.models.people import KeyFrame, find_people, outline_rests
from enhstream.models.stills import Question, closer_look
from enhstream.stages.subject.choice import Select
from enhstream.stages.subject.choosing import Choosing
from enhstream.stream.frame import Frame
from enhstream.track.tracker import Tracker
from enhstream.vision.background import Background
from enhstream.vision.blobs import grown, solid
from enhstream.vision.resample import resized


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

    key_every: int = Field(
        30, ge=0, le=300, description="The larger network sees every n-th frame. With 0 it sees none."
    )
    rest: int = Field(
        5, ge=0, le=30, description="For how many frames a mask is kept while nothing moves around it."
    )

    _past: Background | None = None
    _key: KeyFrame | None = None
    _last: tuple[np.ndarray, np.ndarray] | None = None  # the picture that the network last saw, and its prior
    _key_age: int = 0
    _rested: int = 0
    _people: np.ndarray = np.zeros(0)
    _added: Tracker | None = None
    _removed: Tracker | None = None
    _replaced: bool = False  # whether what was added stands in the people's place

    @property
    def seeks_a_choice(self) -> bool:
        return self._replaced

    def forget(self) -> None:
        self._past, self._added, self._removed, self._replaced = None, None, None, False

    def found(self, frame: Frame) -> Frame:
        small = frame["small"]
        if frame.info.get("cut") or self._people.shape != small.shape[:2]:
            self._past = None
        if "prior" in frame and "guess" not in frame:
            prior = resized(frame["prior"].clip(0, 1), small.shape)
            self._people = self.cut(small, prior)
        else:
            prior = self._look(frame)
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

    def _look(self, frame: Frame) -> np.ndarray:
        """The prior. `_people` is brought up to date with it."""
        small, is_first = frame["small"], self._past is None
        self._key_age, self._rested = self._key_age + 1, self._rested + 1
        if is_first or self._key_age >= self.key_every > 0:
            self._key, self._key_age = KeyFrame.of(small) if self.key_every else None, 0
        elif self._last and self._rested <= self.rest and outline_rests(small, self._last[0], self._people):
            return self._last[1]
        odds, self._past = find_people(small, self._past, self._key)
        prior = chance_of(
            closer_look(frame.image, odds, Question.PEOPLE) if is_first and self.closer_look else odds
        )
        self._last, self._rested, self._people = (small, prior), 0, self.cut(small, prior)
        return prior


def _following(frame: Frame, part: np.ndarray) -> Tracker | None:
    scores = part.astype(np.float32)
    return Tracker.begun(frame["small"], scores).following(frame.image, scores) if part.any() else None
