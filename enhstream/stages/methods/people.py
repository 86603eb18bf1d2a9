"""The method for calls: everyone near the camera, however still they are."""

from typing import NamedTuple

import numpy as np
from pydantic import Field

from enhstream.models.network import chance_of
from enhstream.models.people import KeyFrame, find_people, outline_rests
from enhstream.models.stills import Question, closer_look
from enhstream.stages.segment import Segment
from enhstream.stream.frame import Frame
from enhstream.vision.background import Background


class Past(NamedTuple):
    picture: np.ndarray
    """The last that the network saw."""
    prior: np.ndarray
    background: Background
    key: KeyFrame | None
    key_age: int
    rested: int = 0


class People(Segment):
    """Cut out the people near the camera, with their hands and what they wear and hold.

    A network of its own gives the prior, unless a plugin or the user's model above it does. Clicks add other
    things and remove them; a box, a mask or points given here choose the subject in the people's place.
    """

    keeps_subject = True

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

    inward: int = Field(
        5,
        ge=0,
        le=50,
        description="How many working pixels into a person the cut may reach, so that it opens no hole. "
        "With 0 it has no limit.",
    )

    def prior(self, past: Past | None, frame: Frame) -> tuple[Past, np.ndarray]:
        small = frame["small"]
        past = past if past and past.picture.shape == small.shape else None
        if past is None or past.key_age + 1 >= self.key_every > 0:
            key, key_age = KeyFrame.of(small) if self.key_every else None, 0
        elif past.rested < self.rest and outline_rests(small, past.picture, past.prior):
            return past._replace(key_age=past.key_age + 1, rested=past.rested + 1), past.prior
        else:
            key, key_age = past.key, past.key_age + 1
        odds, background = find_people(small, past.background if past else None, key)
        prior = chance_of(
            closer_look(frame.image, odds, Question.PEOPLE) if self.closer_look and not past else odds
        )
        return Past(small, prior, background, key, key_age), prior
