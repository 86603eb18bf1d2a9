"""The `motion` stage."""

import numpy as np
from pydantic import Field

from enhstream.stages.warm_up import WarmedUp
from enhstream.stream.frame import Frame
from enhstream.vision.change import is_blank
from enhstream.vision.motion import Movement, movement


class Motion(WarmedUp):
    """Find what moves, whether the camera does, and where the scene cuts.

    `motion` runs from 0 to 1. With a still camera it is the change from the previous frame; with a moving one
    it is the optical flow that the camera's own motion does not explain. `info["camera"]` says which, and
    only a moving camera has a `camera_flow`. A blank picture, as in a fade or a flash, is passed over.
    """

    needs = ("small",)
    gives = ("flow", "camera_flow", "motion")

    speed: float = Field(
        0.5, ge=0.05, le=5, description="Working pixels a frame that count as motion, with a moving camera."
    )
    noise: float = Field(7, ge=1, le=50, description="Grey levels of change that do not count as motion.")
    cut: float = Field(0.5, ge=0.1, le=1, description="The share of the picture that a scene cut changes.")

    _previous: np.ndarray | None = None

    @property
    def may_skip_frames(self) -> bool:
        return True

    def reset(self) -> None:
        self._previous = None

    def process(self, frame: Frame) -> Frame:
        small, previous = frame["small"], self._previous
        moved: Movement | None = Movement.none(small.shape)
        if not is_blank(small):
            self._previous = small
            if previous is not None and previous.shape == small.shape:
                moved = movement(small, previous, self.speed, self.noise, self.cut)
        if moved is None:
            frame, moved = frame.with_info(cut=True), Movement.none(small.shape)
        layers = {name: layer for name, layer in moved._asdict().items() if layer is not None}
        return frame.with_layers(**layers).with_info(camera="moving" if "camera_flow" in layers else "still")
