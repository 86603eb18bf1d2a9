"""The biased normalised cut (Maji, Vishnoi and Malik, 2011) on superpixels."""

import cv2
import numpy as np

from enhstream.graph.jit import kernel

_COMPACTNESS = 14.0
"""The difference in Lab that counts as much as one superpixel's width."""


def superpixels(picture: np.ndarray, count: int, wanted: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Patches of like colour (SLIC; Achanta and others, 2012), of which `count` would fill the picture.

    Only the cells of the first grid that hold a pixel of the H×W bool `wanted` are used. Returns each pixel's
    patch, or -1; and N×5 float32: each patch's mean L, a, b, y and x, with y and x in patch widths.

    >>> picture = np.zeros((4, 8, 3), np.uint8)
    >>> labels, patches = superpixels(picture, 2, wanted=np.eye(4, 8, 4, dtype=bool))
    >>> labels[0].tolist(), patches[:, 3:].tolist()
    ([-1, -1, -1, -1, 0, 0, 0, 0], [[0.375, 1.375]])
    """
    height, width = picture.shape[:2]
    step = max(1.0, np.sqrt(height * width / count))
    rows, columns = max(1, round(height / step)), max(1, round(width / step))
    lab = cv2.cvtColor(picture, cv2.COLOR_RGB2Lab)
    tops, lefts = np.arange(rows + 1) * height // rows, np.arange(columns + 1) * width // columns
    counts = cv2.integral(wanted.view(np.uint8)).take(tops, 0).take(lefts, 1)
    row, column = np.nonzero(np.diff(np.diff(counts), axis=0))
    labels, patches = _slic(lab, tops[row], tops[row + 1], lefts[column], lefts[column + 1], float(step), 2)
    patches[:, 3:] /= np.float32(step)
    return labels, patches


def affinities(patches: np.ndarray, sigma_color: float, sigma_space: float) -> np.ndarray:
    """N×N float32 exp(-|Δcolour| / sigma_color - |Δposition| / sigma_space) of `superpixels`' N patches.

    >>> affinities(np.array([[0, 0, 0, 0, 0], [0, 0, 0, 0, 1]], np.float32), 1, 1).round(2)
    array([[0.  , 0.37],
           [0.37, 0.  ]], dtype=float32)
    """
    weights = _exponents(np.ascontiguousarray(patches.T), np.float32(sigma_color), np.float32(sigma_space))
    np.exp(weights, out=weights)
    np.fill_diagonal(weights, 0)
    return weights


def biased_cut(weights: np.ndarray, prior: np.ndarray, bias: np.ndarray) -> np.ndarray:
    """Solve (D - W + B) x = B s, for N×N weights W, N priors s and the diagonal B of N biases.

    The paper's B is μ D. Here the bias does not grow with the degree, so a plain wall settles on one value,
    between fingers too, while a patch that resembles no other keeps its prior.

    >>> joined = np.array([[0, 9], [9, 0]], np.float32)
    >>> (biased_cut(joined, prior=np.array([1, 0.3]), bias=np.array([1, 0.1])) > 0.8).tolist()
    [True, True]
    """
    return _gauss_seidel(weights, prior.astype(np.float32), bias.astype(np.float32))


@kernel
def patch_means(labels: np.ndarray, plane: np.ndarray, count: int) -> np.ndarray:
    """The mean of an H×W `plane` in each of the `count` patches of `labels`.

    >>> patch_means(np.array([[0, 0, 1, -1]], np.int32), np.array([[1, 2, 5, 9]], np.float32), 2).tolist()
    [1.5, 5.0]
    """
    sums, sizes = np.zeros(count, np.float32), np.zeros(count, np.float32)
    for y in range(labels.shape[0]):
        for x in range(labels.shape[1]):
            if labels[y, x] >= 0:
                sums[labels[y, x]] += plane[y, x]
                sizes[labels[y, x]] += 1
    return sums / np.maximum(sizes, np.float32(1))


@kernel(fastmath=True)
def _slic(
    lab: np.ndarray,
    tops: np.ndarray,
    bottoms: np.ndarray,
    lefts: np.ndarray,
    rights: np.ndarray,
    step: float,
    rounds: int,
) -> tuple[np.ndarray, np.ndarray]:
    """Each patch starts as a cell with those sides, and only pixels of the cells are labelled."""
    height, width = lab.shape[:2]
    planes, nearest = np.zeros((3, height, width), np.float32), np.zeros((height, width), np.float32)
    labels, patches = np.full((height, width), -1, np.int32), np.zeros((len(tops), 5), np.float32)
    for patch in range(len(tops)):
        for y in range(tops[patch], bottoms[patch]):
            for x in range(np.uint64(lefts[patch]), np.uint64(rights[patch])):
                planes[0, y, x] = lab[y, x, 0] / 2  # shading says less about an object than its hue does
                planes[1, y, x], planes[2, y, x], labels[y, x] = lab[y, x, 1], lab[y, x, 2], patch
    pull = np.float32((_COMPACTNESS / step) ** 2)
    for done in range(rounds + 1):
        sums = np.zeros((len(tops), 6), np.float32)
        for cell in range(len(tops)):
            for y in range(tops[cell], bottoms[cell]):
                for x in range(np.uint64(lefts[cell]), np.uint64(rights[cell])):
                    own, nearest[y, x] = np.uint32(labels[y, x]), 1e30
                    sums[own, 0] += planes[0, y, x]
                    sums[own, 1] += planes[1, y, x]
                    sums[own, 2] += planes[2, y, x]
                    sums[own, 3] += np.float32(y)
                    sums[own, 4] += np.float32(x)
                    sums[own, 5] += np.float32(1)
        for patch in range(len(patches)):
            for feature in range(5 if sums[patch, 5] else 0):
                patches[patch, feature] = sums[patch, feature] / sums[patch, 5]
        for patch in range(len(patches) if done < rounds else 0):
            light, a, b = patches[patch, 0], patches[patch, 1], patches[patch, 2]
            row, column = patches[patch, 3], patches[patch, 4]
            left, right = max(int(column - step + 1), 0), min(int(column + step + 1), width)
            for y in range(max(int(row - step + 1), 0), min(int(row + step + 1), height)):
                down = pull * (np.float32(y) - row) ** 2
                for x in range(np.uint64(left), np.uint64(right)):
                    distance = (planes[0, y, x] - light) ** 2 + (planes[1, y, x] - a) ** 2
                    distance += (planes[2, y, x] - b) ** 2 + down + pull * (np.float32(x) - column) ** 2
                    closer = distance < nearest[y, x]
                    labels[y, x] = np.int32(patch) if closer else labels[y, x]
                    nearest[y, x] = min(distance, nearest[y, x])
    return labels, patches


@kernel(fastmath=True)
def _exponents(features: np.ndarray, sigma_color: float, sigma_space: float) -> np.ndarray:
    light, a, b, y, x = features[0], features[1], features[2], features[3], features[4]
    exponents = np.empty((len(x), len(x)), np.float32)
    for i in range(len(x)):
        row = exponents[i]
        for j in range(len(x)):
            colour = np.sqrt((light[i] - light[j]) ** 2 + (a[i] - a[j]) ** 2 + (b[i] - b[j]) ** 2)
            space = np.sqrt((y[i] - y[j]) ** 2 + (x[i] - x[j]) ** 2)
            row[j] = -min(colour / sigma_color + space / sigma_space, np.float32(60))  # above the denormals
    return exponents


@kernel(fastmath=True)
def _gauss_seidel(weights: np.ndarray, prior: np.ndarray, bias: np.ndarray) -> np.ndarray:
    solution = prior.copy()
    for _ in range(200):
        largest_step = 0.0
        for i in range(len(prior)):
            row, pulled, degree = weights[i], np.float32(0), np.float32(0)
            for j in range(len(row)):
                pulled += row[j] * solution[j]
                degree += row[j]
            value = (pulled + bias[i] * prior[i]) / (degree + bias[i])
            largest_step = max(largest_step, abs(value - solution[i]))
            solution[i] = value
        if largest_step < 2e-3:
            break
    return solution
