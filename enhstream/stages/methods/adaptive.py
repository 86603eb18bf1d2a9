"""The `adaptive` method: the thesis's cut, with its parameters chosen for each picture."""

import json
from functools import cache
from typing import Any

import numpy as np
from pydantic import Field

from enhstream.graph.candidates import SETTINGS, cuts, evidence, judged, measures
from enhstream.graph.mincut import min_cut
from enhstream.models.network import WEIGHTS, chance_of
from enhstream.stages.warm_up import WarmedUp
from enhstream.stream.frame import Frame, Stream
from enhstream.vision.change import is_blank
from enhstream.vision.resample import fitted, resized

CUT_SIZE = 26


@cache
def judges() -> dict[str, np.ndarray]:
    """The weights that judge a whole cut, and those that judge a pixel. `training/judge.py` fits them."""
    return {
        name: np.array(rows, np.float32)
        for name, rows in json.loads((WEIGHTS / "judge.json").read_bytes()).items()
    }


def vote(masks: np.ndarray, worth: np.ndarray) -> np.ndarray:
    """The mean of K×H×W masks. One that is expected to have 0.025 more IoU counts e times as much."""
    votes = np.exp(40 * (worth - worth.max()))
    return np.tensordot(votes / votes.sum(), masks, 1).astype(np.float32)


class Adaptive(WarmedUp):
    """Make 200 normalised cuts with five settings, let the likeliest vote, and refine by min-cut. No network.

    In a video the best setting is kept, and chosen again only when its cuts get worse.
    """

    needs = ("small",)
    gives = ("scores", "prior")
    only_gives = True

    smoothness: float = Field(8, ge=0.1, le=50, description="The cost of an outline in min-cut.")
    steadiness: float = Field(
        0.1, ge=0, le=1, description="How much a cut gains by matching the last frame's."
    )

    _last: np.ndarray | None = None
    _is_video: bool = False
    _setting: int = 0
    _chosen_at: float = 0  # how good its best cut was then

    def fingerprint(self) -> list[Any]:
        return [*super().fingerprint(), [weights.tolist() for weights in judges().values()]]

    def begin(self, stream: Stream) -> None:
        self._is_video = not stream.still

    def reset(self) -> None:
        self._last = None

    def process(self, frame: Frame) -> Frame:
        small = frame["small"]
        if is_blank(small) or min(small.shape[:2]) < 2:
            prior = scores = np.zeros(small.shape[:2], np.float32)
        else:
            shape = np.maximum(fitted(small.shape, CUT_SIZE), 2)
            tiny = resized(small, tuple(shape.tolist()))
            odds = judged(evidence(small, tiny, *self._vote(tiny), self._is_video), judges()["pixel"])
            prior, mask = chance_of(odds), min_cut(odds, small, self.smoothness)
            scores = np.where(mask, np.float32(0.6), np.float32(0)) + np.float32(0.4) * prior
        return frame.with_layers(scores=scores, prior=prior)

    def _vote(self, tiny: np.ndarray) -> tuple[np.ndarray, float]:
        last = self._last if self._last is not None and self._last.shape == tiny.shape[:2] else None
        if last is not None:
            masks = cuts(tiny, SETTINGS[self._setting])
            worth = chance_of(judged(measures(masks, tiny), judges()["cut"]))
        if last is None or worth.max() < max(0.9 * self._chosen_at, 0.5):
            each = [cuts(tiny, setting) for setting in SETTINGS]
            worth = chance_of(judged(measures(masks := np.concatenate(each), tiny), judges()["cut"]))
            self._setting, self._chosen_at = int(worth.argmax()) // len(each[0]), float(worth.max())
        best = float(worth.max())
        if last is not None:
            worth = worth + self.steadiness * (masks & last).sum((1, 2)) / (masks | last).sum((1, 2)).clip(1)
        prior = vote(masks, worth)
        self._last = prior > 0.5
        return prior, best
