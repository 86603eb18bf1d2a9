"""The `refine` stage."""

import numpy as np
from pydantic import Field

from enhstream.graph.density import color_bins, color_density, color_log_odds
from enhstream.graph.mincut import min_cut
from enhstream.stages.resize import working_picture
from enhstream.stages.warm_up import WarmedUp
from enhstream.stream.frame import Frame

_PLAIN_SIGMA = 0.0057
"""`ncut`'s σ_I. With gentler links, the cheapest cut only encircles a single seed."""


class Refine(WarmedUp):
    """Cut again by a minimum cut, from the seeds of `confidence` and at their size."""

    needs = ("seeds",)
    wants = ("small",)
    gives = ("scores",)
    only_gives = True

    smoothness: float = Field(
        10.0, ge=0.1, le=100, description="The cost of a pixel of outline across no edge."
    )
    seed_weight: float = Field(0.2, ge=0, le=100, description="A seed's own evidence, in log-odds.")
    border_weight: float = Field(
        10.0,
        ge=0,
        le=100,
        description="The evidence for background on the border, except at foreground seeds.",
    )
    bandwidth: float = Field(
        0.1, ge=0.01, le=0.5, description="How far a seed's colour speaks for similar ones."
    )
    plain: bool = Field(
        False, description="Cut as the thesis does: seeds are certain, and there is no other evidence."
    )

    def process(self, frame: Frame) -> Frame:
        seeds = frame["seeds"]
        picture = working_picture(frame, seeds.shape)
        if not (seeds > 0).any():
            return frame.with_layers(scores=np.zeros(seeds.shape, np.float32))
        log_odds = (
            np.array([0, np.inf, -np.inf], np.float32)[seeds]
            if self.plain
            else self._evidence(picture, seeds)
        )
        mask = min_cut(log_odds, picture, self.smoothness, _PLAIN_SIGMA if self.plain else None)
        # The cut decides the side, and the evidence grades the score within it.
        return frame.with_layers(
            scores=np.where(mask, np.float32(0.8), np.float32(0.2)) + 0.2 * np.tanh(log_odds)
        )

    def _evidence(self, picture: np.ndarray, seeds: np.ndarray) -> np.ndarray:
        bins, foreground = color_bins(picture), seeds > 0
        densities = (
            color_density(bins, foreground, self.bandwidth),
            color_density(bins, seeds < 0, self.bandwidth),
        )
        border = ~foreground
        border[1:-1, 1:-1] = False
        log_odds = color_log_odds(bins, *densities)
        log_odds += np.float32(self.seed_weight) * seeds - np.float32(self.border_weight) * border
        return log_odds
