"""The `kmedoids` method."""

from enhstream.graph.clustering import kmedoids
from enhstream.stages.methods.kmeans import Kmeans


class Kmedoids(Kmeans):
    """Cluster pixels around typical members, which outliers sway less than they do a mean."""

    cluster = staticmethod(kmedoids)
