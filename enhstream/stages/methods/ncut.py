"""The `ncut` method."""

import numpy as np

from enhstream.graph.cuts import bisect
from enhstream.stages.methods.affinity import Affinity
from enhstream.stages.methods.base import Split, TwoWay


class Ncut(Affinity, TwoWay):
    """Split the picture in two by Shi and Malik's normalised cut."""

    split: Split = "zero"

    def sides(self, image: np.ndarray) -> np.ndarray:
        return bisect(self._graph(image), self.split)
