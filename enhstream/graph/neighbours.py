"""The graph that joins each pixel to its nearest neighbours in position and colour (equations 3.2–3.4)."""

import numpy as np

from enhstream.graph.features import with_position
from enhstream.graph.jit import kernel
from enhstream.graph.sparse import WEAKEST, Edges, SparseGraph

_TILE = 8
"""The pixels of a square this wide share one list of candidates."""


def neighbour_bytes(size: int, neighbours: int) -> int:
    """About how much memory `neighbour_graph` takes at its peak."""
    return 40 * size * min(neighbours, size)


def neighbour_graph(features: np.ndarray, pixel: float, neighbours: int, sigma: float) -> SparseGraph:
    """Join each pixel to its nearest others by `exp(-d² / sigma)`, and average with the transpose.

    `d` is the distance in `features` (C×H×W) and in position, where a pixel is `pixel` long. The search is
    exact, with ties going to the first in reading order, out to where weights vanish.
    """
    planes = with_position(features, pixel)
    size = planes[0].size
    neighbours = min(neighbours, size - 1)
    found, weights = _search(planes, float(pixel), neighbours, WEAKEST * sigma)
    np.exp(np.maximum(weights * np.float32(-1 / sigma), -WEAKEST, out=weights), out=weights)
    weights /= 2
    pixels = np.repeat(np.arange(size, dtype=np.int32), neighbours)
    return SparseGraph(size, Edges(pixels, found.ravel(), weights.ravel()))


@kernel
def _search(planes: np.ndarray, pixel: float, count: int, horizon: float) -> tuple[np.ndarray, np.ndarray]:
    """Each pixel's `count` nearest others, and their squared distances."""
    channels, height, width = planes.shape
    size = height * width
    found, squared = np.empty((size, count), np.int32), np.empty((size, count), np.float32)
    done = np.zeros(size, np.uint8)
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
                        if not done[at]:
                            _measure(candidates, (y - top) * (right - left) + x - left, distances[:area])
                            done[at] = _select(distances[:area], names, bound, found[at], squared[at])
                            waiting -= done[at]
                reach *= 2
    return found, squared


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
def _select(
    distances: np.ndarray, names: np.ndarray, bound: np.float32, found: np.ndarray, squared: np.ndarray
) -> bool:
    """Fill `found` and `squared` with the nearest, unless too few lie within `bound`.

    Counting vectorises and sorting does not, so the limit is found by bisection, on the floats' bits.
    """
    low, high = 0, int(np.float32(bound).view(np.int32))
    if _count_below(distances, np.int32(high)) < len(found):
        return False
    nearer = 0
    while high - low > 1 and nearer < len(found):
        middle = low + (high - low) // 2
        count = _count_below(distances, np.int32(middle))
        if count > len(found):
            high = middle
        else:
            low, nearer = middle, count
    limit, ties = np.int32(low).view(np.float32), len(found) - nearer
    kept = i = np.uint64(0)
    while kept < np.uint64(len(found)):
        found[kept], squared[kept] = names[i], distances[i]
        tie = (distances[i] == limit) & (ties > 0)
        ties -= tie
        kept += np.uint64((distances[i] < limit) | tie)
        i += np.uint64(1)
    return True
