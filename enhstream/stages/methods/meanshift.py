"""The `meanshift` method."""

import numpy as np
from pydantic import Field

from enhstream.graph.clustering import mean_shift
from enhstream.stages.methods.points import Points


class Meanshift(Points):
    """Cluster pixels around the peaks of their density, however many there are."""

    bandwidth: float = Field(
        0.25, ge=0.02, le=2, description="The window's radius. Smaller finds more peaks."
    )
    most_segments: int = Field(16, ge=2, le=256, description="Only this many of the densest peaks are kept.")

    def label(self, image: np.ndarray) -> np.ndarray:
        return mean_shift(self._points(image), self.bandwidth, self.most_segments).labels
