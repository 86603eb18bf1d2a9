"""What the thesis's and the lecture notes' methods share. A new one fills in a single function."""

from typing import Annotated

import numpy as np
from pydantic import Field

from enhstream.errors import UserError
from enhstream.graph.splits import SplitName, foreground_scores
from enhstream.stages.warm_up import WarmedUp
from enhstream.stream.frame import Frame

MEMORY_LIMIT = 4 * 2**30

Split = Annotated[
    SplitName,
    Field(description="Where the eigenvector is split: at zero, its median, the best Ncut, or by 2-means."),
]
Segments = Annotated[int, Field(ge=2, le=32, description="How many segments to make.")]


class Method(WarmedUp):
    """A method that looks only at the working picture."""

    needs = ("small",)
    only_gives = True

    def memory(self, height: int, width: int) -> int:
        """About how many bytes a working picture of this size takes."""
        return 100 * height * width

    def _working_picture(self, frame: Frame) -> np.ndarray | None:
        """The picture to segment, or None if it is all one colour: a cut would only halve its outline."""
        image = frame["small"]
        height, width = image.shape[:2]
        if (needed := self.memory(height, width)) > MEMORY_LIMIT:
            raise UserError(
                f"a working picture of {width}×{height} would need {needed / 2**30:.1f} GiB; the limit is "
                f"{MEMORY_LIMIT // 2**30} GiB. Lower resize.size, or the method's radius or neighbours."
            )
        values = image.reshape(-1)
        return None if np.array_equal(values[3:], values[:-3]) else image


class TwoWay(Method):
    """A method that finds two sides. The one that holds less of the border is the foreground."""

    gives = ("scores",)

    def sides(self, image: np.ndarray) -> np.ndarray:
        """A number for each pixel, in reading order, whose sign is its side and whose size is how clearly."""
        raise NotImplementedError

    def process(self, frame: Frame) -> Frame:
        shape, image = frame["small"].shape[:2], self._working_picture(frame)
        if image is None:
            return frame.with_layers(scores=np.zeros(shape, np.float32))
        return frame.with_layers(scores=foreground_scores(self.sides(image).reshape(shape)))


class ManyWay(Method):
    """A method that finds up to 256 segments."""

    gives = ("labels",)

    def label(self, image: np.ndarray) -> np.ndarray:
        """Each pixel's segment, in reading order."""
        raise NotImplementedError

    def process(self, frame: Frame) -> Frame:
        shape, image = frame["small"].shape[:2], self._working_picture(frame)
        labels = np.zeros(shape) if image is None else self.label(image).reshape(shape)
        return frame.with_layers(labels=labels.astype(np.uint8))
