"""The `follow` stage."""

from collections.abc import Mapping
from typing import Any, NamedTuple

import numpy as np
from pydantic import Field

from enhstream.stream.frame import Frame
from enhstream.stream.stage import Stage
from enhstream.vision.framing import framing, within

_SLACK = np.array([0.08, 0.08, 0.15])
"""By how much the best view may differ from that shown while it rests, as shares of the side."""
_HESITATION = 0.5
"""Seconds for which they must differ."""


class Operator(NamedTuple):
    """Views are a middle's x and y, and a side, as shares of the picture."""

    time: float
    view: np.ndarray
    eased: np.ndarray
    """It follows the goal, and the view follows it. So a move begins as gently as it ends."""
    goal: np.ndarray
    strayed: float = 0
    """For how many seconds the subject has been out of place."""

    def after(self, time: float, best: np.ndarray, seconds: float) -> Operator:
        gap = min(max(time - self.time, 0), 0.5)
        is_astray, is_moving = (
            (np.abs(one - self.goal) > share * _SLACK * self.goal[2]).any()
            for one, share in ((best, 1), (self.view, 0.5))
        )
        strayed = (self.strayed + gap) * is_astray
        goal = best if strayed > _HESITATION or is_moving else self.goal
        if np.abs(goal - self.view).max() < 1e-4:
            return self._replace(time=time, strayed=strayed)
        share = 1 - np.exp(-4 * gap / seconds)
        eased = self.eased + share * (goal - self.eased)
        return Operator(time, within(self.view + share * (eased - self.view)), eased, goal, strayed)


class Follow(Stage):
    """Keep the subject framed, as a camera operator would. `render` draws `info["window"]` at full size."""

    needs = ("scores",)

    active: bool = Field(True, description="Whether it frames the subject.")
    zoom: float = Field(2, ge=1, le=6, description="By how much it may enlarge the picture.")
    seconds: float = Field(1, ge=0.1, le=10, description="About how long a move takes.")

    _operator: Operator | None = None

    @property
    def may_skip_frames(self) -> bool:
        return True

    @property
    def idle(self) -> tuple[str, ...]:
        return () if self.active else ("zoom", "seconds")

    def reset(self) -> None:
        self._operator = None

    def process(self, frame: Frame) -> Frame:
        if not self.active:
            self.reset()
            return frame
        time, best = float(frame.time), framing(frame["scores"] > 0.5, self.zoom)
        self._operator = (self._operator or Operator(time, best, best, best)).after(time, best, self.seconds)
        x, y, side = self._operator.view
        window = np.multiply([x - side / 2, y - side / 2, side, side], frame.image.shape[1::-1] * 2)
        return frame.with_info(window=window.round(2).tolist())


def window_in(info: Mapping[str, Any]) -> list[float] | None:
    """The x, y, width and height that a frame's picture shows. Another host may have put anything there."""
    match info.get("window"):
        case [float(), float(), float(), float()] as window if all(0 <= one < 1e6 for one in window):
            return [*window]
    return None
