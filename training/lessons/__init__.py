"""What each network is shown. A lesson is a run of samples, each of which may build on the last answer."""

from collections.abc import Generator
from typing import NamedTuple

import numpy as np


class Sample(NamedTuple):
    inputs: dict[str, np.ndarray]
    """Those of the exported network. Samples share a batch if their first inputs have the same shape."""
    targets: list[np.ndarray | None]
    """A uint8 mask, at half the input's size or at all of it, for each of its answers; None if unknown."""


class Reply(NamedTuple):
    """What the network made of a sample."""

    odds: np.ndarray
    """N×H/2×W/2 float32 log-odds."""
    keys: np.ndarray | None


type Lesson[Result = None] = Generator[Sample, Reply, Result]
