"""The default method: a prior-guided cut that follows its subject through video."""

from typing import Literal

import numpy as np
from pydantic import Field

from enhstream.models.network import chance_of, log_odds
from enhstream.models.stills import Question, closer_look, first_look
from enhstream.models.subject import Query
from enhstream.stages.segment import Segment
from enhstream.stream.frame import Frame
from enhstream.track.unaided import Unaided
from enhstream.vision.change import brightening, is_blank
from enhstream.vision.history import Rates
from enhstream.vision.motion import Movement, movement
from enhstream.vision.resample import resized


class Guided(Segment):
    """Cut out what a prior points at: a biased normalised cut on superpixels, then min-cut on pixels.

    The subject is the objects that are chosen, if there are any; else what moves or stands out. A prior from
    a plugin or from the user's own model is taken as it is, and only a choice outranks it. `box`, `points`,
    `not_points` and `first_mask` apply to the first frame of each stream. All are in input pixels.
    """

    subject: Literal["auto", "moving", "prior"] = Field(
        "auto", description="`moving` leaves out whatever rests, such as a body; `prior` ignores the past."
    )
    closer_look: bool = Field(
        False, description="In a still or a first frame, run both networks again on the subject alone."
    )

    def prior(self, past: Unaided | None, frame: Frame) -> tuple[Unaided, np.ndarray]:
        small = frame["small"]
        if past and self.subject != "prior" and not is_blank(past.picture):
            return self._followed(past.resized(small), frame)
        prior = resized(frame["prior"], small.shape) if "prior" in frame else chance_of(first_look(small))
        if self.subject == "moving":
            prior = np.zeros_like(prior)
        elif self.subject == "auto" and self.closer_look:
            prior = _reconsidered(frame.image, small, prior)
        return Unaided.begun(small, prior), prior

    def _followed(self, past: Unaided, frame: Frame) -> tuple[Unaided, np.ndarray]:
        small = frame["small"]
        if is_blank(small):  # it teaches nothing
            return past, np.zeros(small.shape[:2], np.float32)
        if "flow" not in frame or "motion" not in frame or frame["flow"].shape[:2] != small.shape[:2]:
            moved = movement(small, past.picture)
        else:
            moved = Movement(frame["flow"], frame.layers.get("camera_flow"), frame["motion"])
        return past.step(frame.image, small, moved, Rates(self.background_rate), self.subject == "moving")


def _reconsidered(image: np.ndarray, small: np.ndarray, prior: np.ndarray) -> np.ndarray:
    """The prior after a closer look by each network. They err in different ways, so their mean is better."""
    odds = (2 * log_odds(prior, 1e-4) + first_look(small, is_quick=True)) / 3
    odds = closer_look(image, odds, Question.STANDS_OUT)
    query = Query(image, chance_of(odds), brightening(small))
    return chance_of((odds + log_odds(query.look_twice(query.near()), 1e-3)) / 2)
