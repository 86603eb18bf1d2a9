"""The default method: a prior-guided cut that follows its subject through video."""

from typing import Literal

import numpy as np
from pydantic import Field

from enhstream.models.network import chance_of, log_odds
from enhstream.models.stills import Question, closer_look, first_look
from enhstream.models.subject import Sight
from enhstream.stages.subject.choice import Select
from enhstream.stages.subject.choosing import Choosing
from enhstream.stream.frame import Frame
from enhstream.track.tracker import Tracker
from enhstream.vision.change import brightening, is_blank
from enhstream.vision.resample import resized


class Guided(Choosing):
    """Cut out what a prior points at: a biased normalised cut on superpixels, then min-cut on pixels.

    The subject is the user's choice if there is one, followed from then on; else what moves or stands out. A
    prior from a plugin or from the user's own model is taken as it is, and only a choice outranks it. `box`,
    `points`, `not_points` and `first_mask` apply to the first frame of each stream. All are in input pixels.
    """

    needs = ("small",)
    wants = ("prior", "guess", "flow", "camera_flow", "motion")
    gives = ("scores", "prior")

    subject: Literal["auto", "moving", "prior"] = Field(
        "auto", description="`moving` leaves out whatever rests, such as a body; `prior` ignores the past."
    )
    closer_look: bool = Field(
        False, description="In a still or a first frame, run both networks again on the subject alone."
    )

    _tracker: Tracker | None = None

    @property
    def seeks_a_choice(self) -> bool:
        return bool(self._tracker and self._tracker.chosen)

    def forget(self) -> None:
        self._tracker = None

    def found(self, frame: Frame) -> Frame:
        small, moving_only = frame["small"], self.subject == "moving"
        only_a_guess = self.subject != "prior" and ("guess" in frame or "prior" not in frame)
        has_past = self._tracker and not (frame.info.get("cut") or is_blank(self._tracker.picture))
        if self._tracker and (self._tracker.chosen or (only_a_guess and has_past)):
            self._tracker, prior = self.track(self._tracker, frame, moving_only)
        else:
            prior = (
                resized(frame["prior"].clip(0, 1), small.shape)
                if "prior" in frame
                else chance_of(first_look(small))
            )
            if only_a_guess and moving_only:
                prior = np.zeros_like(prior)
            elif only_a_guess and self.closer_look:
                prior = _reconsidered(frame.image, small, prior)
            self._tracker = Tracker.begun(small, prior)
        return frame.with_layers(scores=self.cut(small, prior), prior=frame.layers.get("prior", prior))

    def chosen(self, frame: Frame, choice: Select) -> Frame:
        assert self._tracker
        scores = self.pick(frame, choice)
        self._tracker = self._tracker.following(frame.image, scores)
        return frame.with_layers(scores=scores)


def _reconsidered(image: np.ndarray, small: np.ndarray, prior: np.ndarray) -> np.ndarray:
    """The prior after a closer look by each network. They err in different ways, so their mean is better."""
    odds = (2 * log_odds(prior, 1e-4) + first_look(small, is_quick=True)) / 3
    odds = closer_look(image, odds, Question.STANDS_OUT)
    sight = Sight(image, chance_of(odds), brightening(small))
    return chance_of((odds + log_odds(sight.look_twice(sight.near()), 1e-3)) / 2)
