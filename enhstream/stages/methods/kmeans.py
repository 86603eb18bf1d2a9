"""The `kmeans` method."""

from collections.abc import Callable
from typing import ClassVar

import numpy as np
from pydantic import Field

from enhstream.graph.clustering import Clustering, Distance, kmeans
from enhstream.stages.methods.base import Segments
from enhstream.stages.methods.points import Points


class Kmeans(Points):
    """Cluster pixels around means, by colour and position."""

    segments: Segments = 4
    distance: Distance = Field("l2", description="How far apart two pixels are.")
    attempts: int = Field(3, ge=1, le=20, description="Fresh starts for each frame, beside the last result.")

    cluster: ClassVar[Callable[..., Clustering]] = staticmethod(kmeans)
    _centres: np.ndarray | None = None

    def reset(self) -> None:
        self._centres = None

    def label(self, image: np.ndarray) -> np.ndarray:
        result = type(self).cluster(
            self._points(image), self.segments, self.distance, self.attempts, self._centres
        )
        self._centres = result.centres
        return result.labels
