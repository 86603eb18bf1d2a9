"""The default method: a prior-guided cut that follows its subject through video."""

from pathlib import Path
from typing import Literal

import numpy as np
from pydantic import Field

from enhstream.media.masks import read_mask
from enhstream.stages.subject import network
from enhstream.stages.subject.choice import SELECT, Select
from enhstream.stages.subject.cut import PriorCut
from enhstream.stages.subject.picking import pick
from enhstream.stages.subject.tracker import Tracker
from enhstream.stream.commands import Request
from enhstream.stream.frame import Frame, Stream
from enhstream.vision.resample import resized


class Guided(PriorCut):
    """Cut out what a prior points at: a biased normalised cut on superpixels, then min-cut on pixels.

    The subject is the user's choice if there is one, followed from then on; else what has moved; else what
    stands out. A prior from a plugin or from the user's own model is taken as it is, and only a choice
    outranks it. A choice given here applies to the first frame of each stream, in input pixels.
    """

    needs = ("small", "prior")
    wants = ("guess", "flow", "motion")
    gives = ("scores",)
    serves = (SELECT,)

    subject: Literal["auto", "moving", "prior"] = Field(
        "auto", description="`moving` leaves out whatever rests, such as a body; `prior` ignores the past."
    )
    closer_look: bool = Field(
        False, description="In a still or a first frame, run the network again on the subject alone."
    )
    box: tuple[float, float, float, float] | None = Field(
        None, description="[x, y, width, height] around it."
    )
    points: list[tuple[float, float]] = Field([], description="[x, y] points on the subject.")
    not_points: list[tuple[float, float]] = Field([], description="[x, y] points off the subject.")
    first_mask: Path | None = Field(None, description="A picture of the subject's mask.")

    _tracker: Tracker | None = None
    _choices: list[Select] = []  # for the next frame
    _first_mask: np.ndarray | None = None

    def open(self) -> None:
        self._first_mask = read_mask(self.first_mask) if self.first_mask else None
        super().open()

    def begin(self, stream: Stream) -> None:
        for request in Select(
            tuple(self.points), tuple(self.not_points), self.box, self._first_mask
        ).requests():
            self.obey(request)

    def obey(self, request: Request) -> None:
        if request.name == SELECT:
            self._choices.append(Select(**request.arguments))

    def reset(self) -> None:
        self._tracker, self._choices = None, []

    def process(self, frame: Frame) -> Frame:
        small = frame["small"]
        prior = resized(frame["prior"].clip(0, 1), small.shape)
        only_a_guess = self.subject != "prior" and "guess" in frame
        if only_a_guess and self.closer_look and self._tracker is None:
            prior = (prior + 2 * network.follow(frame.image, prior, None)) / 3
        seen = frame.with_layers(prior=prior)

        self._tracker = tracker = (self._tracker or Tracker(prior.shape)).resized(prior.shape)
        if only_a_guess or tracker.looks:
            scores = tracker.step(seen, self.cut, self.subject == "moving")
        else:
            scores = self.cut(small, prior)
        choices, self._choices = self._choices, []
        for choice in choices:
            scores = pick(seen, choice, scores, self.cut)
            tracker.choose(seen, scores)
        return frame.with_layers(scores=scores)
