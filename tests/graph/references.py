"""The methods' equations, written plainly in float64, and pictures to try them on."""

import cv2
import numpy as np
import scipy.linalg
import scipy.sparse
from sklearn.neighbors import kneighbors_graph

from enhstream.vision.resample import fitted, resized


def photographs(folder, size, count):
    for path in sorted((folder / "images").iterdir())[:count]:
        image = cv2.imread(str(path), cv2.IMREAD_COLOR_RGB)
        yield resized(image, fitted(image.shape, size))


def blobs(seed, height=18, width=24, contrast=60):
    """Smooth random colours with a little noise."""
    rng = np.random.default_rng(seed)
    smooth = cv2.resize(rng.normal(128, contrast, (3, 4, 3)), (width, height), interpolation=cv2.INTER_CUBIC)
    return (smooth + rng.normal(0, 3, smooth.shape)).clip(0, 255).astype(np.uint8)


def affinity(image, radius=10, sigma_i=0.0057, sigma_d=9.3, clusters=None, alpha=1.0):
    """Equation 4.4 or, given clusters, 5.1, as a sparse matrix."""
    height, width = image.shape[:2]
    colours, names = image / 255, np.arange(height * width).reshape(height, width)
    rows, columns, weights = [], [], []
    for down in range(min(radius, height - 1) + 1):
        for right in range(-min(radius, width - 1), min(radius, width - 1) + 1):
            if (down, right) > (0, 0) and down**2 + right**2 <= radius**2:
                here = np.s_[: height - down, max(-right, 0) : width - max(right, 0)]
                there = np.s_[down:, max(right, 0) : width - max(-right, 0)]
                unlike = ((colours[here] - colours[there]) ** 2).sum(axis=2)
                weight = np.exp(-unlike / sigma_i - (down**2 + right**2) / sigma_d)
                if clusters is not None:
                    weight *= np.where(clusters[here] == clusters[there], alpha, 1 / alpha)
                rows.append(names[here].ravel())
                columns.append(names[there].ravel())
                weights.append(weight.ravel())
    ends = np.concatenate(rows), np.concatenate(columns)
    half = scipy.sparse.csr_matrix((np.concatenate(weights), ends), shape=(names.size, names.size))
    return half + half.T


def enhanced_affinity(image, clusters):
    return affinity(image, 10, 0.027, 14.4, clusters.reshape(image.shape[:2]), 5.58)


def neighbour_affinity(image, neighbours=128, sigma_color=0.03, sigma_space=1.0, sigma_knn=6.0):
    """Equations 3.2–3.4, averaged with the transpose."""
    places = np.indices(image.shape[:2]).reshape(2, -1).T
    points = np.hstack([places / sigma_space, image.reshape(-1, 3) / 255 / sigma_color])
    weights = kneighbors_graph(points, neighbours, mode="distance")
    weights.data = np.exp(-(weights.data**2) / sigma_knn)
    return (weights + weights.T) / 2


def spectrum(weights, count=2, normalised=True):
    """The `count` smallest eigenvalues after the first, and their vectors as rows, by a dense solve."""
    dense = weights.toarray()
    degrees = dense.sum(axis=1)
    scale = degrees**-0.5 if normalised else np.ones_like(degrees)
    matrix = (np.diag(degrees) - dense) * scale * scale[:, None]
    matrix[np.abs(matrix) < 1e-100] = 0  # denormal numbers would slow the solve tenfold
    values, vectors = scipy.linalg.eigh(matrix, subset_by_index=(1, count))
    return values, vectors.T * scale


def two_clusters(vector):
    """k-means on a line, by trying every threshold."""
    sides = (vector > threshold for threshold in np.unique(vector)[:-1])
    return min(sides, key=lambda side: vector[side].var() * side.sum() + vector[~side].var() * (~side).sum())


def decided(values):
    """Whether the second eigenvector stands apart from the first and the third."""
    return values[0] >= 1e-7 and values[1] >= 1.5 * values[0]


def agreement(one, other):
    """The share of pixels on the same side, whichever side is called which."""
    same = np.mean(one.ravel() == other.ravel())
    return max(same, 1 - same)


def solve_ncut(image):
    """The eigenvalues that tell whether the answer is `decided`, and each pixel's side."""
    values, vectors = spectrum(affinity(image))
    return values, vectors[0] > 0


def solve_psc(image):
    values, vectors = spectrum(neighbour_affinity(image), normalised=False)
    return values, two_clusters(vectors[0])


def solve_enhanced(image):
    """Its answer is only decided if that of `psc` is."""
    values, clusters = solve_psc(image)
    if not decided(values):
        return values, clusters
    values, vectors = spectrum(enhanced_affinity(image, clusters))
    return values, vectors[0] > 0
