"""The parameters of the affinity graph that `ncut`, `enhanced` and `kway` cut."""

from typing import Annotated

import numpy as np
from pydantic import Field

from enhstream.graph.eigen import working_bytes
from enhstream.graph.features import FEATURES, FeatureName
from enhstream.graph.stencil import StencilGraph, stencil_bytes
from enhstream.stages.methods.base import Method

SigmaI = Annotated[
    float,
    Field(ge=0.0005, le=1, description="σ_I: the squared difference in features at which a weight is 1/e."),
]
SigmaD = Annotated[
    float, Field(ge=0.5, le=1000, description="σ_d: the squared distance in pixels at which a weight is 1/e.")
]


class Affinity(Method):
    """A method on the graph that joins nearby pixels by how alike they are."""

    radius: int = Field(10, ge=1, le=50, description="Pixels this near are joined, in working pixels.")
    sigma_i: SigmaI = 0.0057
    sigma_d: SigmaD = 9.3
    features: FeatureName = Field("color", description="What pixels are compared by.")

    def memory(self, height: int, width: int) -> int:
        return stencil_bytes(height, width, self.radius) + working_bytes(height * width, self._vectors())

    def _vectors(self) -> int:
        return 1

    def _graph(self, image: np.ndarray, *more_features: np.ndarray) -> StencilGraph:
        planes = FEATURES[self.features](image) * np.float32(self.sigma_i**-0.5)
        return StencilGraph(np.concatenate([planes, *more_features]), self.radius, self.sigma_d)
