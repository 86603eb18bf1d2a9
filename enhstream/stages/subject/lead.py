"""What the cues tell the tracker about the next frame."""

from typing import NamedTuple

import numpy as np


class Lead(NamedTuple):
    """All planes are of working size."""

    last: np.ndarray
    """The last scores, moved to where things are now, less whatever has turned out to be scenery."""
    seeds: np.ndarray
    """Bool: things that deserve to join the subject."""
    motion: np.ndarray
    """Evidence for the network, from 0 to 1."""
    moved: bool
    """Whether something is moving that could be a subject."""
    background: np.ndarray | float = 0
    """From 0 to 1: how surely a pixel shows what the camera has seen there without the subject."""
