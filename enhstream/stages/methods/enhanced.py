"""The `enhanced` method."""

import numpy as np
from pydantic import Field

from enhstream.graph.cuts import agreement_feature, bisect
from enhstream.stages.methods.affinity import SigmaD, SigmaI
from enhstream.stages.methods.ncut import Ncut
from enhstream.stages.methods.psc import Psc


class Enhanced(Ncut, Psc):
    """The thesis's enhanced normalised cut: `ncut`, steered by the two clusters of `psc`."""

    sigma_i: SigmaI = 0.027
    sigma_d: SigmaD = 14.4
    alpha: float = Field(
        5.58, ge=1, le=100, description="Weights are multiplied by this within a cluster, and divided across."
    )

    def memory(self, height: int, width: int) -> int:
        return max(Psc.memory(self, height, width), Ncut.memory(self, height, width))

    def sides(self, image: np.ndarray) -> np.ndarray:
        clusters = Psc.sides(self, image).reshape(image.shape[:2]) > 0
        return bisect(self._graph(image, agreement_feature(clusters, self.alpha)), self.split)
