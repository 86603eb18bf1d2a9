"""The affinity graph of a picture: every pixel joined to those within a radius.

There is no sparse matrix. The pixels are numbered row by row, so that a neighbour lies at a fixed offset,
and each offset has one plane of weights. Every inner loop then runs over contiguous slices and vectorises.
"""

from functools import lru_cache

import numpy as np

from enhstream.graph.jit import kernel
from enhstream.graph.sparse import WEAKEST, Edges, SparseGraph

_LANES = 64
"""Loops run over multiples of this many pixels, so that none ends in a scalar tail."""
_BLOCK = 2048
"""Planes are stored in blocks of at most this many pixels, whose values stay in the nearest cache."""
_DROPPED = 14
"""A weight is kept in 16 bits: a float32 without its top two, always zero, and this many of its lowest.
That is right to a part in a thousand at any magnitude, and halves the memory traffic that limits speed."""
_STEP = 0xFFFF
"""A pixel's strongest edge is its 16-bit weight, followed by these bits for its step and direction."""


@lru_cache(maxsize=8)
def _half_stencil(height: int, width: int, radius: float) -> np.ndarray:
    """Rows of (offset, step to the right, squared distance): the later neighbours, nearest first."""
    reach_down, reach_right = min(int(radius), height - 1), min(int(radius), width - 1)
    down, right = np.mgrid[: reach_down + 1, -reach_right : reach_right + 1]
    offset, squared = down * width + right, down**2 + right**2
    kept = (offset > 0) & (squared <= radius**2)
    steps = np.column_stack([offset[kept], right[kept], squared[kept]]).astype(np.int64)
    return steps[np.argsort(steps[:, 2], kind="stable")]


def stencil_bytes(height: int, width: int, radius: float) -> int:
    """How many bytes a `StencilGraph`'s weights take. All three are in pixels.

    >>> stencil_bytes(100, 100, 10) < stencil_bytes(100, 100, 20) < 2**26
    True
    """
    return 2 * height * width * len(_half_stencil(height, width, radius))


class StencilGraph:
    """`w_ij = exp(-|f_i - f_j|²) · exp(-|p_i - p_j|² / sigma_distance)` for `0 < |p_i - p_j| ≤ radius`.

    `features` is C×H×W, each plane already divided by the square root of its own sigma.
    There must be two pixels or more, and the radius must be from 1 to 140.

    >>> StencilGraph(np.zeros((1, 1, 3), np.float32), radius=1, sigma_distance=1).degrees.round(2).tolist()
    [0.37, 0.74, 0.37]
    """

    def __init__(self, features: np.ndarray, radius: float, sigma_distance: float) -> None:
        channels, height, width = features.shape
        size = height * width
        self._steps = _half_stencil(height, width, radius)
        if not 0 < 2 * len(self._steps) <= _STEP:
            raise ValueError(f"a radius of {radius} gives no usable graph on {width}×{height} pixels")
        blocks = -(-size // _BLOCK)
        block = -(-size // (blocks * _LANES)) * _LANES
        self._padded = blocks * block + int(self._steps[:, 0].max())
        planes = np.zeros((channels, self._padded), np.float32)
        planes[:, :size] = features.reshape(channels, size)
        self._weights = np.empty((blocks, len(self._steps), block), np.uint16)
        degrees, self._strongest = _weigh(
            planes, size, width, self._steps, float(sigma_distance), self._weights
        )
        self.degrees = degrees.astype(np.float64)

    def laplacian(self, vector: np.ndarray) -> np.ndarray:
        return _laplacian(self._weights, self._steps, self._padded, vector)

    def strong_edges(self) -> Edges:
        return Edges(*_strong_edges(self._weights, self._steps, self._strongest))

    def contract(self, groups: np.ndarray, count: int) -> SparseGraph:
        block = self._weights.shape[2]
        reach = self._padded - (len(self._weights) - 1) * block
        parts = [
            _contract(weights, self._steps, groups[index * block :][:reach], count)
            for index, weights in enumerate(self._weights)
        ]
        return SparseGraph(count, Edges(*map(np.concatenate, zip(*parts, strict=True))))


@kernel
def _span(block: int, pixels: int) -> int:
    """How much of a block's plane is in use, if `pixels` from its start on have that neighbour."""
    return max(min(block, (pixels + _LANES - 1) // _LANES * _LANES), 0)


@kernel
def _pack(weight: np.float32) -> np.uint16:
    return np.uint16(np.uint32(np.float32(weight).view(np.uint32) + (1 << _DROPPED - 1)) >> _DROPPED)


@kernel
def _unpack(weight: np.uint16) -> np.float32:
    return np.uint32(np.uint32(weight) << _DROPPED).view(np.float32)


@kernel(fastmath=True)
def _exp_of_minus(x: np.float32) -> np.float32:
    """exp(-x) as a power of two times a polynomial. The library's `exp` would not vectorise."""
    power = min(x, np.float32(WEAKEST)) * np.float32(-1.442695041)
    whole = np.floor(power)
    part = power - whole
    value = np.float32(0.0018762329) * part + np.float32(0.008992584)
    value = value * part + np.float32(0.055823604)
    value = value * part + np.float32(0.24015453)
    value = value * part + np.float32(0.69315297)
    value = value * part + np.float32(0.99999993)
    return value * np.int32((np.int32(whole) + 127) << 23).view(np.float32)


@kernel(fastmath=True)
def _weigh(
    features: np.ndarray, size: int, width: int, steps: np.ndarray, sigma_distance: float, weights: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """Fill `weights`. Returns each pixel's degree, and its strongest edge."""
    padded, block = features.shape[1], weights.shape[2]
    columns = np.empty(padded, np.int32)
    for pixel in range(padded):
        columns[pixel] = pixel % width if pixel < size else -width * (pixel - size + 1)
    degrees, strongest = np.zeros(padded, np.float32), np.zeros(padded, np.uint32)
    exponents = np.empty(block, np.float32)
    for index in range(len(weights)):
        start = index * block
        for step in range(len(steps)):
            other, right = start + steps[step, 0], np.int32(steps[step, 1])
            plane, span = weights[index, step], _span(block, size - other)
            spatial = np.float32(steps[step, 2] / sigma_distance)
            for i in range(span):
                exponents[i] = spatial
            for channel in range(len(features)):
                here, there = features[channel, start:], features[channel, other:]
                for i in range(span):
                    difference = here[i] - there[i]
                    exponents[i] += difference * difference
            column, other_column = columns[start:], columns[other:]
            for i in range(span):
                # An offset that runs off the side of the picture, or its end, lands in the wrong column.
                joined = np.int32(other_column[i] - column[i]) == right
                weight = _pack(_exp_of_minus(exponents[i]))
                plane[i] = weight if joined else np.uint16(0)
            for back in range(2):
                end, code = other if back else start, np.uint32(2 * step + back)
                degree, best = degrees[end:], strongest[end:]
                for i in range(span):
                    degree[i] += _unpack(plane[i])
                    best[i] = max(best[i], np.uint32(np.uint32(plane[i]) << 16 | code))
    return degrees[:size], strongest[:size]


@kernel(fastmath=True)
def _laplacian(weights: np.ndarray, steps: np.ndarray, padded: int, vector: np.ndarray) -> np.ndarray:
    size, block = len(vector), weights.shape[2]
    values, outflow = np.zeros(padded, np.float32), np.zeros(padded, np.float32)
    inflow = np.zeros(padded, np.float32)  # apart from the outflow, as overlapping writes would not vectorise
    for pixel in range(size):
        values[pixel] = vector[pixel]
    for index in range(len(weights)):
        start = index * block
        here, leaving = values[start:], outflow[start:]
        for step in range(len(steps)):
            other = start + steps[step, 0]
            plane, there, arriving = weights[index, step], values[other:], inflow[other:]
            for i in range(_span(block, size - other)):
                flow = _unpack(plane[i]) * (here[i] - there[i])
                leaving[i] += flow
                arriving[i] += flow
    result = np.empty(size, np.float64)
    for pixel in range(size):
        result[pixel] = outflow[pixel] - inflow[pixel]
    return result


@kernel
def _strong_edges(
    weights: np.ndarray, steps: np.ndarray, strongest: np.ndarray
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Each pixel's strongest edge, and those to its right and below."""
    size, block = len(strongest), weights.shape[2]
    first, second = np.empty(3 * size, np.int32), np.empty(3 * size, np.int32)
    weight = np.empty(3 * size, np.float32)
    kept = 0
    for pixel in range(size):
        code = strongest[pixel] & _STEP
        offset = -steps[code >> 1, 0] if code & 1 else steps[code >> 1, 0]
        first[kept], second[kept] = pixel, pixel + offset
        weight[kept] = _unpack(np.uint16(strongest[pixel] >> 16))
        kept += 1
        for step in range(min(len(steps), 2)):
            if pixel + steps[step, 0] < size:
                first[kept], second[kept] = pixel, pixel + steps[step, 0]
                weight[kept] = _unpack(weights[pixel // block, step, pixel % block])
                kept += weight[kept] > 0
    return first[:kept], second[:kept], weight[:kept]


@kernel
def _contract(
    weights: np.ndarray, steps: np.ndarray, groups: np.ndarray, count: int
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """One block's edges between groups. `groups` runs from the block's start to its last neighbour."""
    block = weights.shape[1]
    # Number the groups within reach from zero, so that a dense table of their pairs is small.
    seen, names = np.zeros(count, np.int32), np.empty(count, np.int32)
    local = np.empty(len(groups), np.uint32)
    rows = columns = 0
    for i in range(len(groups)):
        if not seen[groups[i]]:
            names[columns] = groups[i]
            columns += 1
            seen[groups[i]] = columns
        local[i] = seen[groups[i]] - 1
        rows = columns if i < block else rows
    row = np.empty(min(block, len(groups)), np.uint32)
    for i in range(len(row)):
        row[i] = local[i] * columns

    table = np.zeros(rows * columns, np.float32)
    for step in range(len(steps)):
        plane, column = weights[step], local[steps[step, 0] :]
        used = min(block, len(column))
        quarter = used // 4
        # Neighbours add to the same cell and would wait for each other, so take four distant pixels at once.
        for i in range(quarter):
            for part in range(4):
                at = np.uint64(i + part * quarter)
                table[row[at] + column[at]] += _unpack(plane[at])
        for i in range(4 * quarter, used):
            table[row[i] + column[i]] += _unpack(plane[i])

    found = 1
    for cell in range(len(table)):
        found += table[cell] > 0
    first, second, weight = np.empty(found, np.int32), np.empty(found, np.int32), np.empty(found, np.float32)
    kept = 0
    for one in range(rows):
        cells = table[one * columns :]
        for other in range(columns):
            first[kept], second[kept], weight[kept] = names[one], names[other], cells[other]
            kept += cells[other] > 0
    return first[:kept], second[:kept], weight[:kept]
