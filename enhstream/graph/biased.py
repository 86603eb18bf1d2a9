"""The biased normalised cut (Maji, Vishnoi and Malik, 2011) on superpixels."""

import cv2
import numpy as np

from enhstream.graph.jit import kernel

_COMPACTNESS = 14.0
"""The difference in Lab that counts as much as one superpixel's width."""


def superpixels(picture: np.ndarray, count: int) -> tuple[np.ndarray, np.ndarray]:
    """About `count` patches of like colour (SLIC; Achanta and others, 2012).

    Returns each pixel's patch, and for each patch its mean L, a, b, y and x, with y and x in patch widths.
    """
    height, width = picture.shape[:2]
    step = max(1.0, np.sqrt(height * width / count))
    rows, columns = max(1, round(height / step)), max(1, round(width / step))
    lab = cv2.cvtColor(picture, cv2.COLOR_RGB2Lab)
    planes = np.ascontiguousarray(np.moveaxis(lab, 2, 0), np.float32)
    planes[0] *= np.float32(0.5)  # shading says less about an object than its hue does
    return _slic(planes, rows, columns, step, 2)


def affinities(patches: np.ndarray, sigma_color: float, sigma_space: float) -> np.ndarray:
    """The dense matrix exp(-|Δcolour| / sigma_color - |Δposition| / sigma_space), with a zero diagonal."""
    weights = _exponents(np.ascontiguousarray(patches.T), np.float32(sigma_color), np.float32(sigma_space))
    np.exp(weights, out=weights)
    np.fill_diagonal(weights, 0)
    return weights


def biased_cut(weights: np.ndarray, prior: np.ndarray, bias: np.ndarray) -> np.ndarray:
    """Solve (D - W + B) x = B s, for the prior s and the diagonal B of each node's bias.

    The paper's B is μ D. Here the bias does not grow with the degree, so a plain wall settles on one value,
    between fingers too, while a patch that resembles no other keeps its prior.
    """
    return _gauss_seidel(weights, prior.astype(np.float32), bias.astype(np.float32))


def patch_means(labels: np.ndarray, plane: np.ndarray, count: int) -> np.ndarray:
    flat = labels.ravel()
    return (np.bincount(flat, plane.ravel(), count) / np.bincount(flat, minlength=count).clip(1)).astype(
        np.float32
    )


@kernel(fastmath=True)
def _slic(
    planes: np.ndarray, rows: int, columns: int, step: float, rounds: int
) -> tuple[np.ndarray, np.ndarray]:
    _, height, width = planes.shape
    labels = np.empty((height, width), np.intp)
    for y in range(height):
        for x in range(width):
            labels[y, x] = y * rows // height * columns + x * columns // width
    patches = np.zeros((rows * columns, 5), np.float32)
    nearest = np.empty((height, width), np.float32)
    pull = np.float32((_COMPACTNESS / step) ** 2)
    for done in range(rounds + 1):
        sums = np.zeros((rows * columns, 6), np.float32)
        for y in range(height):
            for x in range(width):
                total = sums[labels[y, x]]
                total[0] += planes[0, y, x]
                total[1] += planes[1, y, x]
                total[2] += planes[2, y, x]
                total[3] += y
                total[4] += x
                total[5] += 1
        for patch in range(len(patches)):
            for feature in range(5 if sums[patch, 5] else 0):
                patches[patch, feature] = sums[patch, feature] / sums[patch, 5]
        if done == rounds:
            break
        nearest[:] = 1e30
        for patch in range(len(patches)):
            light, a, b, row, column = patches[patch]
            left, right = max(int(column - step + 1), 0), min(int(column + step + 1), width)
            for y in range(max(int(row - step + 1), 0), min(int(row + step + 1), height)):
                down = pull * (np.float32(y) - row) ** 2
                for x in range(np.uint64(left), np.uint64(right)):
                    distance = (planes[0, y, x] - light) ** 2 + (planes[1, y, x] - a) ** 2
                    distance += (planes[2, y, x] - b) ** 2 + down + pull * (np.float32(x) - column) ** 2
                    closer = distance < nearest[y, x]
                    labels[y, x] = patch if closer else labels[y, x]
                    nearest[y, x] = min(distance, nearest[y, x])
    patches[:, 3:] /= np.float32(step)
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
