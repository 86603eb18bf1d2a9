"""The default method: a prior-guided cut that follows its subject through video."""

from typing import Any, Literal

from pydantic import Field

from enhstream.stages.subject import network
from enhstream.stages.subject.choosing import Choosing
from enhstream.stages.subject.picking import pick
from enhstream.stages.subject.tracker import Tracker
from enhstream.stream.frame import Frame
from enhstream.vision.network import digest
from enhstream.vision.resample import resized


class Guided(Choosing):
    """Cut out what a prior points at: a biased normalised cut on superpixels, then min-cut on pixels.

    The subject is the user's choice if there is one, followed from then on; else what has moved; else what
    stands out. A prior from a plugin or from the user's own model is taken as it is, and only a choice
    outranks it. A choice given here applies to the first frame of each stream, in input pixels.
    """

    needs = ("small", "prior")
    wants = ("guess", "flow", "motion")
    gives = ("scores",)

    subject: Literal["auto", "moving", "prior"] = Field(
        "auto", description="`moving` leaves out whatever rests, such as a body; `prior` ignores the past."
    )
    closer_look: bool = Field(
        False, description="In a still or a first frame, run the network again on the subject alone."
    )

    _tracker: Tracker | None = None

    def fingerprint(self) -> list[Any]:
        return [*super().fingerprint(), digest("subject")]

    def reset(self) -> None:
        super().reset()
        self._tracker = None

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
        for choice in self._take_choices():
            scores = pick(seen, choice, scores, self.cut)
            tracker.choose(seen, scores)
        return frame.with_layers(scores=scores)
