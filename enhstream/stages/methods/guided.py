"""The default method: a prior-guided cut that follows its subject through video."""

import copy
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
    closer_look: bool = Field(False, description="In a still, run the network again on the subject alone.")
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

    def begin(self, stream: Stream) -> None:
        if not stream.still:
            network.infer(network.planes(np.zeros((1, 1, 3), np.uint8)))  # load it before frames queue up
        chosen = self.box or self.points or self.not_points or self.first_mask
        choice = Select(tuple(self.points), tuple(self.not_points), self.box, self._first_mask)
        self._first_choices = [choice] if chosen else []

    def reset(self) -> None:
        self._tracker, self._before, self._choices = None, None, []

    def process(self, frame: Frame) -> Frame:
        if frame.info.get("again"):
            self._tracker = self._before
        else:
            self._before, self._choices, self._first_choices = self._tracker, self._first_choices, []
        self._choices = self._choices + Select.riding(frame)
        small, prior = frame["small"], frame["prior"]
        if (
            prior.shape != small.shape[:2]
            or prior.dtype != np.float32
            or not np.array_equal(prior, frame.layers.get("guess"))
        ):
            prior = resized(np.nan_to_num(prior.astype(np.float32)).clip(0, 1), small.shape)
            overrules = False
        else:
            overrules = self.subject != "prior"
        frame_ = frame.with_layers(prior=prior)
        if self._tracker is None or self._tracker.scores.shape != prior.shape:
            self._tracker = Tracker(small, self.subject == "moving")
        tracker = self._tracker = copy.copy(self._tracker)
        tracker.plate = copy.copy(tracker.plate)
        if overrules or tracker.chosen is not None:
            scores = tracker.settle(frame_, self.cut(small, tracker.prior(frame_)))
        else:
            scores = self.cut(small, prior)
        for choice in self._choices:
            scores = pick(frame_, choice, scores, self.cut)
            tracker.choose(frame_, scores)
        return frame.with_layers(scores=scores)
