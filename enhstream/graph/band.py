"""The biased normalised cut on the pixels that are in doubt, for any number of objects at once."""

import numpy as np

from enhstream.graph.jit import kernel

STEPS = np.array([(0, 1), (1, 0), (2, 2), (2, -2), (0, 4), (4, 0)])
STEPS = np.concatenate([STEPS, -STEPS])
"""From a pixel to those that it is joined to. The longer ones cross a blurred edge."""
_SURE = 0.02
"""A pixel whose priors are all this near to 0 or 1 keeps them."""


def band_cut(
    features: np.ndarray, priors: np.ndarray, sigma: float, bias: float, sweeps: int = 2
) -> np.ndarray:
    """Solve (D - W + B) x = B s for each of the N×H×W float32 `priors` s, by some Gauss-Seidel sweeps.

    W is exp(-|Δfeatures|₁ / sigma), for H×W×C uint8 `features`. B is `bias` where the priors are sure, and a
    tenth of it where they are not; so a pixel in doubt follows the sure ones that it resembles.

    >>> features = np.uint8([[[0]] * 4 + [[200]] * 4])
    >>> (band_cut(features, np.float32([[[1, 1, 0.7, 0.4, 0.6, 0.3, 0, 0]]]), 10, 1) > 0.5).sum().item()
    4
    """
    likeness = np.exp(np.arange(255 * features.shape[2] + 1, dtype=np.float32).clip(max=60 * sigma) / -sigma)
    solution = np.array(priors, np.float32, order="C")
    _solve(np.array(features, order="C"), solution, likeness, np.float32(bias), sweeps)
    return solution


@kernel(fastmath=True)
def _solve(
    features: np.ndarray, solution: np.ndarray, likeness: np.ndarray, bias: float, sweeps: int
) -> None:
    f, (height, width, depth) = np.float32, features.shape
    colours, shares = features.reshape(-1), solution.reshape(len(solution), -1)
    most, total = shares[0].copy(), shares[0].copy()
    for share in shares[1:]:
        most, total = np.maximum(most, share), total + share
    band, count = np.empty(len(most), np.uint32), 0
    for pixel in range(len(most)):
        band[count] = pixel
        count += max(most[pixel], f(1) - total[pixel]) < f(1 - _SURE)

    others, weights = np.empty((count, len(STEPS)), np.uint32), np.empty((count, len(STEPS)), np.float32)
    held = np.empty((len(shares), count), np.float32)
    for place, pixel in enumerate(band[:count]):
        y, x = np.int64(pixel // np.uint32(width)), np.int64(pixel % np.uint32(width))
        own = max(f(2) * max(most[pixel], f(1) - total[pixel]) - f(1), f(0))
        degree = own = bias * (f(0.1) + own * own)
        for step in range(len(STEPS)):
            v, u, distance = y + STEPS[step, 0], x + STEPS[step, 1], np.int64(0)
            is_inside = 0 <= v < height and 0 <= u < width
            other = others[place, step] = np.uint32(v * width + u) if is_inside else pixel
            here, there = np.uint64(pixel * depth), np.uint64(other * depth)
            for c in range(np.uint64(depth)):
                distance += abs(np.int64(colours[here + c]) - np.int64(colours[there + c]))
            weights[place, step] = weight = likeness[np.uint64(distance)] if is_inside else f(0)
            degree += weight
        for step in range(len(STEPS)):
            weights[place, step] *= f(1) / degree
        for one in range(len(shares)):
            held[one, place] = own / degree * shares[one, pixel]

    for one, share in enumerate(shares):
        for sweep in range(sweeps):
            for turn in range(count):
                at = np.uint64(count - 1 - turn if sweep % 2 else turn)
                value = held[one, at]
                for step in range(len(STEPS)):
                    value += weights[at, step] * share[others[at, step]]
                share[band[at]] = value
