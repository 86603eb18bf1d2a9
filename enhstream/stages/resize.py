"""The `resize` stage."""

import numpy as np
from pydantic import Field

from enhstream.stream.frame import Frame
from enhstream.stream.stage import Stage
from enhstream.vision.resample import fitted, resized


class Resize(Stage):
    """Shrink the picture to the working size, by area averaging. It is never enlarged."""

    gives = ("small",)
    only_gives = True

    size: int = Field(200, ge=4, le=2000, description="The longest side of the working picture, in pixels.")

    def process(self, frame: Frame) -> Frame:
        small = resized(frame.image, fitted(frame.image.shape, self.size))
        # Stages remember `small`, and a caller of `step` may reuse the image's memory.
        return frame.with_layers(small=small.copy() if small is frame.image else small)


def working_picture(frame: Frame, shape: tuple[int, ...]) -> np.ndarray:
    """The frame's colours at the size of one of its layers."""
    small = frame.layers.get("small")
    return small if small is not None and small.shape[:2] == shape[:2] else resized(frame.image, shape)
