"""The `confidence` stage."""

from typing import Literal

from pydantic import Field

from enhstream.graph.confidence import choose_seeds, confidence_map
from enhstream.stream.frame import Frame
from enhstream.stream.stage import Stage
from enhstream.vision.resample import fitted, nearest


class Confidence(Stage):
    """Rate each pixel by how much of its surroundings is on its side, and pick seeds for `refine`.

    `confidence` is float32 from 0 to 1. `seeds` is int8: 1 for foreground, -1 for background, else 0.
    """

    needs = ("scores",)
    gives = ("confidence", "seeds")
    only_gives = True

    map_size: int = Field(
        100, ge=4, le=2000, description="The longest side of the maps, and of `refine`'s cut."
    )
    sigma: float = Field(3.0, ge=0.3, le=30, description="The Gaussian weights' deviation, in pixels.")
    radius: int = Field(5, ge=1, le=60, description="How far the surroundings reach, in pixels.")
    seeds: Literal["confident", "single"] = Field(
        "confident", description="Every confident pixel, or one a side as in the thesis, for `refine.plain`."
    )
    threshold: float = Field(0.8, ge=0, le=1, description="The least confidence of a confident pixel.")

    def process(self, frame: Frame) -> Frame:
        shape = fitted(frame.image.shape, self.map_size)
        mask = nearest((frame["scores"] > 0.5).view("uint8"), shape).view(bool)
        confidence = confidence_map(mask, self.sigma, self.radius)
        seeds = choose_seeds(mask, confidence, self.threshold, single=self.seeds == "single")
        return frame.with_layers(confidence=confidence, seeds=seeds)
