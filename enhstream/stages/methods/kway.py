"""The `kway` method."""

import numpy as np

from enhstream.graph.cuts import partition
from enhstream.stages.methods.affinity import Affinity, SigmaD, SigmaI
from enhstream.stages.methods.base import ManyWay, Segments


class Kway(Affinity, ManyWay):
    """Split the picture into several segments by a k-way normalised cut."""

    sigma_i: SigmaI = 0.02
    sigma_d: SigmaD = 50.0
    segments: Segments = 4

    def _vectors(self) -> int:
        return self.segments - 1

    def label(self, image: np.ndarray) -> np.ndarray:
        return partition(self._graph(image), self.segments)
