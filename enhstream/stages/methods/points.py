"""The parameters that turn pixels into points for `kmeans`, `kmedoids` and `meanshift`."""

import numpy as np
from pydantic import Field

from enhstream.graph.features import FEATURES, FeatureName, with_position
from enhstream.stages.methods.base import ManyWay


class Points(ManyWay):
    """A method that clusters pixels by their features and their position."""

    features: FeatureName = Field("color", description="What pixels are compared by, beside position.")
    position: float = Field(
        0.5, ge=0, le=5, description="What the picture's longest side counts for; a colour's range counts 1."
    )

    def _points(self, image: np.ndarray) -> np.ndarray:
        planes = with_position(FEATURES[self.features](image), self.position / max(image.shape[:2]))
        return planes.reshape(len(planes), -1)
