"""The graph that joins each pixel to its nearest neighbours in position and colour (equations 3.2–3.4)."""

import numpy as np

from enhstream.graph.features import with_position
from enhstream.graph.jit import kernel
from enhstream.graph.sparse import WEAKEST, Edges, SparseGraph

_TILE = 8
"""The pixels of a square this wide share one list of candidates."""


def neighbour_bytes(size: int, neighbours: int) -> int:
    """About how many bytes `neighbour_graph` takes at its peak, for `size` pixels.

    >>> neighbour_bytes(50 * 50, 128) // 2**20
    12
    """
    return 40 * size * min(neighbours, size)


def neighbour_graph(features: np.ndarray, pixel: float, neighbours: int, sigma: float) -> SparseGraph:
    """Join each pixel to its nearest others by `exp(-d² / sigma)`, and average with the transpose.

    `d` is the distance in `features` (C×H×W) and in position, where a pixel is `pixel` long. The search is
    exact, with ties going to the first in reading order, out to where weights vanish.

    >>> graph = neighbour_graph(np.array([[[0, 9, 0, 9]]], np.float32), pixel=1, neighbours=1, sigma=9)
    >>> graph.edges.first.tolist(), graph.edges.second.tolist()
    ([0, 1], [2, 3])
    """
    planes = with_position(features, pixel)
    size = planes[0].size
    neighbours = min(neighbours, size - 1)
    found, squared, limits, last_ties = _search(planes, float(pixel), neighbours, WEAKEST * sigma)
    first, second, weights, shares = _pairs(found, squared, limits, last_ties)
    np.exp(np.maximum(weights * np.float32(-1 / sigma), -WEAKEST, out=weights), out=weights)
    weights *= shares
    return SparseGraph(size, Edges(first, second, weights), is_merged=True)


@kernel
def _pairs(
    found: np.ndarray, squared: np.ndarray, limits: np.ndarray, last_ties: np.ndarray
) -> tuple[np.ndarray, np.ndarray, np.ndarray, np.ndarray]:
    """Each pair once: both ends, the squared distance, and 1 if each has chosen the other, or else 0.5."""
    first, second = np.empty(found.size, np.int32), np.empty(found.size, np.int32)
    distances, shares = np.empty(found.size, np.float32), np.empty(found.size, np.float32)
    kept = np.uint64(0)
    for pixel in range(len(found)):
        for rank in range(found.shape[1]):
            other, distance = np.uint32(found[pixel, rank]), squared[pixel, rank]
            mutual = (distance < limits[other]) | ((distance == limits[other]) & (pixel <= last_ties[other]))
            first[kept], second[kept], distances[kept] = pixel, other, distance
            shares[kept] = np.float32(0.5) + np.float32(0.5) * np.float32(mutual)
            kept += np.uint64((other > pixel) | (not mutual))
    return first[:kept], second[:kept], distances[:kept], shares[:kept]


@kernel
def _search(
    planes: np.ndarray, pixel: float, count: int, horizon: float
) -> tuple[np.ndarray, np.ndarray, np.ndarray, np.ndarray]:
    """Each pixel's `count` nearest others and their squared distances; its limit, and its last tie."""
    channels, height, width = planes.shape
    size = height * width
    found, squared = np.empty((size, count), np.int32), np.empty((size, count), np.float32)
    limits, last_ties = np.full(size, -1, np.float32), np.empty(size, np.int32)
    flags, guess = np.zeros(size + 8, np.uint8), np.float32(count * pixel**2)
    candidates, names = np.empty((channels, size), np.float32), np.empty(size, np.int32)
    distances = np.empty(size, np.float32)
    for tile_top in range(0, height, _TILE):
        for tile_left in range(0, width, _TILE):
            tile_bottom, tile_right = min(tile_top + _TILE, height), min(tile_left + _TILE, width)
            waiting = (tile_bottom - tile_top) * (tile_right - tile_left)
            reach = int(np.sqrt(count)) + 1
            while waiting:
                top, bottom = max(tile_top - reach, 0), min(tile_bottom + reach, height)
                left, right = max(tile_left - reach, 0), min(tile_right + reach, width)
                area = 0
                for y in range(top, bottom):
                    for x in range(left, right):
                        for channel in range(channels):
                            candidates[channel, area] = planes[channel, y, x]
                        names[area] = y * width + x
                        area += 1
                # Whatever lies outside the window is at least this far by its position alone.
                outside = (reach * pixel) ** 2
                bound = np.float32(np.inf if area == size or outside > horizon else outside)
                for y in range(tile_top, tile_bottom):
                    for x in range(tile_left, tile_right):
                        at = y * width + x
                        if limits[at] < 0:
                            _measure(candidates, (y - top) * (right - left) + x - left, distances[:area])
                            limit, ties = _limit(distances[:area], count, bound, guess)
                            if limit >= 0:
                                last_ties[at] = _select(
                                    distances[:area], names, limit, ties, flags, found[at], squared[at]
                                )
                                limits[at], guess, waiting = limit, limit, waiting - 1
                reach *= 2
    return found, squared, limits, last_ties


@kernel(fastmath={"contract"})
def _measure(candidates: np.ndarray, own: int, distances: np.ndarray) -> None:
    for i in range(len(distances)):
        distances[i] = 0
    for channel in range(len(candidates)):
        plane, value = candidates[channel], candidates[channel, own]
        for i in range(len(distances)):
            distances[i] += (plane[i] - value) * (plane[i] - value)
    distances[own] = np.inf


@kernel
def _count_below(distances: np.ndarray, bits: np.int32) -> int:
    limit, count = np.int32(bits).view(np.float32), np.int32(0)
    for i in range(len(distances)):
        count = np.int32(count + np.int32(distances[i] < limit))
    return int(count)


@kernel
def _limit(
    distances: np.ndarray, wanted: int, bound: np.float32, guess: np.float32
) -> tuple[np.float32, int]:
    """The distance below which the nearest lie, and how many at just that distance make up their number.

    It is -1 if too few lie within `bound`. Counting vectorises and sorting does not, so the limit is found by
    a few proportional steps from `guess`, and then by bisection on the floats' bits.
    """
    low, high = 0, int(np.float32(bound).view(np.int32))
    if _count_below(distances, np.int32(high)) < wanted:
        return np.float32(-1), 0
    nearer = steps = 0
    while high - low > 1 and nearer < wanted:
        middle, steps = int(np.float32(guess).view(np.int32)), steps + 1
        if not (low < middle < high and steps < 8):
            middle = low + (high - low) // 2
        count = _count_below(distances, np.int32(middle))
        guess = np.float32(np.int32(middle).view(np.float32) * (wanted + 9) / (count + 9))
        if count > wanted:
            high = middle
        else:
            low, nearer = middle, count
    return np.int32(low).view(np.float32), wanted - nearer


@kernel
def _select(
    distances: np.ndarray,
    names: np.ndarray,
    limit: np.float32,
    ties: int,
    flags: np.ndarray,
    found: np.ndarray,
    squared: np.ndarray,
) -> int:
    """Fill `found` and `squared` with the nearest. Returns the last one that lies at `limit`, or -1."""
    for i in range(len(distances)):
        flags[i] = distances[i] < limit
    last_tie = -1
    for i in range(len(distances) if ties else 0):
        if ties and distances[i] == limit:
            flags[i], last_tie, ties = 1, names[i], ties - 1
    kept = np.uint64(0)
    for word, eight in enumerate(
        flags[: len(flags) // 8 * 8].view(np.uint64)
    ):  # most are far, and passed over
        for at in range(np.uint64(8 * word), np.uint64(8 * word + 8) if eight else np.uint64(0)):
            found[kept], squared[kept] = names[at], distances[at]
            kept += flags[at]
            if kept == len(found):
                return last_tie
    return last_tie
