"""The default method: a prior-guided cut that follows its subject through video."""

from pathlib import Path
from typing import Literal

import numpy as np
from pydantic import Field

from enhstream.graph.resample import resized
from enhstream.stages.subject import network
from enhstream.stages.subject.choice import read_mask
from enhstream.stages.subject.cut import PriorCut
from enhstream.stages.subject.picking import pick
from enhstream.stages.subject.tracker import Tracker
from enhstream.stream.commands import Select
from enhstream.stream.frame import Frame, Stream


class Guided(PriorCut):
    """Cut out what a prior points at: a biased normalised cut on superpixels, then min-cut on pixels.

    The subject is the user's choice if there is one, followed from then on; else what has moved; else what
    stands out. A prior from a plugin or from the user's own model is taken as it is, and only a choice
    outranks it. A choice given here applies to the first frame of each stream, in input pixels.
    """

    needs = ("small", "prior")
    wants = ("guess", "flow", "motion", "selection")
    gives = ("scores",)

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
    _before: Tracker | None = None  # as it was before the last frame, which may be asked for again
    _choices: list[Select] = []
    _first_choices: list[Select] = []
    _first_mask: np.ndarray | None = None

    def open(self) -> None:
        self._first_mask = read_mask(self.first_mask) if self.first_mask else None
        super().open()

    def begin(self, stream: Stream) -> None:
        chosen = self.box or self.points or self.not_points or self.first_mask
        choice = Select(tuple(self.points), tuple(self.not_points), self.box, self._first_mask)
        self._first_choices = [choice] if chosen else []

    def reset(self) -> None:
        self._tracker, self._before, self._choices = None, None, []

    def process(self, frame: Frame) -> Frame:
        if not frame.info.get("again"):
            self._before, self._choices, self._first_choices = self._tracker, self._first_choices, []
        self._choices = self._choices + Select.riding(frame)
        small, prior = frame["small"], frame["prior"]
        only_a_guess = self.subject != "prior" and "guess" in frame and np.array_equal(prior, frame["guess"])
        if not only_a_guess:
            prior = resized(np.nan_to_num(prior.astype(np.float32)).clip(0, 1), small.shape)
        elif self.closer_look and self._before is None:
            prior = (prior + 2 * network.follow(frame.image, prior, None)) / 3
        seen = frame.with_layers(prior=prior)

        self._tracker = tracker = self._before.snapshot() if self._before else Tracker(prior.shape)
        if tracker.scores.shape != prior.shape:
            self._tracker = tracker = tracker.resized(prior.shape)
        if only_a_guess or tracker.looks:
            scores = tracker.step(seen, self.cut, self.subject == "moving")
        else:
            scores = self.cut(small, prior)
        for choice in self._choices:
            scores = pick(seen, choice, scores, self.cut)
            tracker.choose(seen, scores)
        return frame.with_layers(scores=scores)
