"""What an object and its surroundings look like: a bounded sample of the network's keys, and colours."""

from typing import NamedTuple

import cv2
import numpy as np

from enhstream.graph.density import BINS, color_density

STRIDE, KEY_SIZE = 8, 48
"""A key describes a cell of 8×8 pixels of a view."""
CELLS = 128
"""How many are kept of one frame."""
_RENEWED = 8
"""How many of the older cells each frame replaces."""
_MOST_PROMPTED = 6 * CELLS
_COLOUR_RATE = 0.15


class Appearance(NamedTuple):
    """One view of one frame."""

    keys: np.ndarray
    """H/8×W/8×48 float32, of unit length."""
    bins: np.ndarray
    """H/2×W/2: each pixel's colour, by `color_bins`."""


class Memory(NamedTuple):
    """Each row of cells is a key, and then the share of that cell which was the object."""

    prompted: np.ndarray = np.zeros((0, KEY_SIZE + 1), np.float32)
    """From frames whose mask the user gave or saw. Tracking never changes these, so they undo drift."""
    older: np.ndarray = prompted
    last: np.ndarray = prompted
    colours: np.ndarray = np.zeros((2, 2, BINS**3), np.float32)
    """The densities inside and outside: when prompted, and of late."""
    frames: int = 0

    def prompted_with(self, seen: Appearance, share: np.ndarray) -> Memory:
        """The memory once it is told the object's H/2×W/2 `share`. What tracking had added is dropped."""
        cells, colours = _sampled(seen.keys, share, self.frames), _colours(seen.bins, share)
        prompted = np.concatenate([cells, self.prompted])
        if len(prompted) > _MOST_PROMPTED:  # the first prompt stays, and so do the newest
            prompted = np.delete(prompted, np.s_[-2 * CELLS : -CELLS], axis=0)
        return Memory(prompted, cells, cells, np.stack([colours, colours]), self.frames + 1)

    def updated(self, seen: Appearance, share: np.ndarray) -> Memory:
        """The memory once it has taken in a frame in which the object was found."""
        cells, older = _sampled(seen.keys, share, self.frames), self.older.copy()
        rows = np.random.default_rng(self.frames).integers(min(len(cells), len(older)), size=_RENEWED)
        older[rows] = cells[rows]
        lately = self.colours[1] + _COLOUR_RATE * (_colours(seen.bins, share) - self.colours[1])
        return Memory(self.prompted, older, cells, np.stack([self.colours[0], lately]), self.frames + 1)

    def colour_chance(self, bins: np.ndarray) -> np.ndarray:
        """Uint8: the chance of the object by each pixel's colour alone."""
        inside, outside = self.colours.sum(0) + np.float32(0.1 / BINS**3)
        return (255 * inside / (inside + outside)).astype(np.uint8).take(bins)


def stacked(memories: list[Memory]) -> dict[str, np.ndarray]:
    """The network's inputs: N×M×48 keys, and N×6×M weights, for the two sides of each of the three groups."""
    most = max(3 * CELLS, *(sum(map(len, memory[:3])) for memory in memories))
    keys = np.zeros((len(memories), most, KEY_SIZE), np.float32)
    sides = np.zeros((len(memories), 3, 2, most), np.float32)
    for number, memory in enumerate(memories):
        start = 0
        for group, cells in enumerate(memory[:3]):
            rows = slice(start, start := start + len(cells))
            keys[number, rows] = cells[:, :-1]
            sides[number, group, :, rows] = cells[:, -1], 1 - cells[:, -1]
            sides[number, group] *= CELLS / max(len(cells), CELLS)
    return {"known_keys": keys, "known_sides": sides.reshape(len(memories), 6, most)}


def _sampled(keys: np.ndarray, share: np.ndarray, seed: int) -> np.ndarray:
    """Cells at random: up to half on the object, and the rest mostly on what resembles it."""
    cover = cv2.resize(share, keys.shape[1::-1], interpolation=cv2.INTER_AREA).ravel()
    keys = keys.reshape(-1, KEY_SIZE)
    inside = cover / (cover.sum() + 1e-6)
    typical = inside @ keys
    outside = (1 - cover).clip(0) * np.exp(2.5 * keys @ typical / (np.linalg.norm(typical) + 1e-6))
    weights = inside + outside / (outside.sum() + 1e-6) + 1e-9
    drawn = np.argsort(np.random.default_rng(seed).exponential(size=len(keys)) / weights)[:CELLS]
    return np.column_stack([keys[drawn], cover[drawn]])


def _colours(bins: np.ndarray, share: np.ndarray) -> np.ndarray:
    return np.stack([color_density(bins, share), color_density(bins, (1 - share).clip(0))])
