"""The `psc` method."""

import numpy as np
from pydantic import Field

from enhstream.graph.cuts import bisect
from enhstream.graph.eigen import working_bytes
from enhstream.graph.features import color
from enhstream.graph.neighbours import neighbour_bytes, neighbour_graph
from enhstream.stages.methods.base import TwoWay


class Psc(TwoWay):
    """The thesis's preliminary spectral clustering, on the nearest neighbours in position and colour."""

    sigma_color: float = Field(0.03, ge=0.001, le=1, description="The difference in colour that counts as 1.")
    sigma_space: float = Field(1.0, ge=0.5, le=50, description="The distance in pixels that counts as 1.")
    sigma_knn: float = Field(
        6.0, ge=0.5, le=100, description="The squared distance at which a weight is 1/e."
    )
    neighbours: int = Field(
        128, ge=2, le=512, description="How many nearest neighbours each pixel is joined to."
    )
    normalised: bool = Field(
        False, description="Use the normalised Laplacian, which is less apt to split off a few stray pixels."
    )

    def memory(self, height: int, width: int) -> int:
        return neighbour_bytes(height * width, self.neighbours) + working_bytes(height * width, 1)

    def sides(self, image: np.ndarray) -> np.ndarray:
        features = color(image) / np.float32(self.sigma_color)
        graph = neighbour_graph(features, 1 / self.sigma_space, self.neighbours, self.sigma_knn)
        return bisect(graph, "kmeans", normalised=self.normalised)
