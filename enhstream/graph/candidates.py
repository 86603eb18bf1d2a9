"""Many normalised cuts of one picture, and measures that tell a good one from a bad one."""

from typing import NamedTuple

import cv2
import numpy as np

from enhstream.graph.density import color_bins, color_density, color_log_odds
from enhstream.graph.eigen import eigenvectors
from enhstream.graph.features import lab
from enhstream.graph.stencil import StencilGraph


class Setting(NamedTuple):
    """The parameters of one `StencilGraph`: pixels, squared Lab over 100, and squared pixels."""

    radius: int
    sigma_i: float
    sigma_d: float
    lightness: float
    """How much lightness counts beside hue. A shadow changes little else."""


SETTINGS = (
    Setting(3, 0.004, 9, 0.5),
    Setting(9, 0.002, 80, 0.25),
    Setting(9, 0.012, 60, 1),
    Setting(30, 0.005, 300, 1),
    Setting(30, 0.01, 600, 0.2),
)
_VECTORS = 4
_LEVELS = np.array([0.15, 0.3, 0.5, 0.7, 0.85])[:, None, None]


def cuts(image: np.ndarray, setting: Setting) -> np.ndarray:
    """K×H×W bool: both sides of each of the smallest eigenvectors, at several thresholds.

    `image` is H×W×3 uint8, of about 26 pixels and at least two.

    >>> image = np.pad(np.full((8, 8, 3), 200, np.uint8), ((6, 6), (6, 6), (0, 0)))
    >>> any(np.array_equal(mask, image[..., 0] > 0) for mask in cuts(image, SETTINGS[1]))
    True
    """
    planes = (
        lab(image)
        * np.array([setting.lightness, 1, 1], np.float32)[:, None, None]
        * np.float32(setting.sigma_i**-0.5)
    )
    graph = StencilGraph(planes, setting.radius, setting.sigma_d)
    # With a floor under the degrees, a lone speck is not the cheapest cut.
    _, vectors = eigenvectors(graph, graph.degrees + graph.degrees.mean(), _VECTORS)
    low, high = np.quantile(vectors, (0.02, 0.98), axis=1, keepdims=True)
    sides = (vectors > low + _LEVELS * (high - low)).reshape(-1, *image.shape[:2])
    return np.concatenate([sides, ~sides])


def measures(masks: np.ndarray, image: np.ndarray) -> np.ndarray:
    """K×19 for K×H×W bool masks, each about 0 to 1: area, border shares, place, outline and contrast.

    >>> image = np.pad(np.full((4, 4, 3), 200, np.uint8), ((2, 2), (2, 2), (0, 0)))
    >>> measures(image[None, ..., 0] > 0, image)[0, :3].tolist()  # roots of the area and two sides' shares
    [0.5, 0.0, 0.0]
    """
    count, rows, columns = masks.shape
    inside = masks.reshape(count, -1).astype(np.float32)
    area = inside.sum(1).clip(1, inside.shape[1] - 1)
    colours = lab(image).reshape(3, -1).T

    def mean(values: np.ndarray) -> np.ndarray:
        return (inside @ values) / area[:, None]

    def mean_outside(values: np.ndarray) -> np.ndarray:
        return (values.sum(0) - inside @ values) / (inside.shape[1] - area[:, None])

    y, x = (np.indices((rows, columns)).reshape(2, -1).T / (max(rows - 1, 1), max(columns - 1, 1)) - 0.5).T
    place = mean(np.column_stack([y, x, y * y + x * x]).astype(np.float32))
    top, bottom, left, right = (
        side.mean(1) for side in (masks[:, 0], masks[:, -1], masks[..., 0], masks[..., -1])
    )
    down, across = masks[:, 1:] != masks[:, :-1], masks[..., 1:] != masks[..., :-1]
    grid = colours.reshape(rows, columns, 3)
    edges = np.concatenate([np.linalg.norm(np.diff(grid, axis=axis), axis=2).ravel() for axis in (0, 1)])
    outline = np.hstack([down.reshape(count, -1), across.reshape(count, -1)]).astype(np.float32)
    length = outline.sum(1).clip(1)
    chroma = np.linalg.norm(colours[:, 1:], axis=1)
    singles = np.column_stack([chroma, _unlike_border(grid), _barrier(grid)])
    within, without = mean(singles), mean_outside(singles)
    contrast = mean(colours) - mean_outside(colours)
    return np.column_stack(
        [
            np.sqrt(area / inside.shape[1]),
            np.sqrt(top),
            np.sqrt(bottom),
            np.sqrt(np.maximum(left, right)),
            np.sqrt(np.minimum(left, right)),
            2 * place[:, 0],
            2 * np.abs(place[:, 1]),
            2 * np.sqrt(place[:, 2]),
            np.tanh(length / np.sqrt(area) / 10),
            np.tanh(outline @ edges / length / (4 * edges.mean() + 0.01)),
            np.tanh(3 * contrast[:, 0]),
            np.tanh(3 * np.linalg.norm(contrast[:, 1:], axis=1)),
            np.tanh(3 * (within[:, 0] - without[:, 0])),
            within[:, 1:],
            2 * without[:, 1:],
            *_overlaps(inside, area, singles[:, 1:]).T,
        ]
    ).astype(np.float32)


def _overlaps(inside: np.ndarray, area: np.ndarray, maps: np.ndarray) -> np.ndarray:
    shared = inside @ maps
    return shared / (area[:, None] + maps.sum(0) - shared)


def _unlike_border(grid: np.ndarray) -> np.ndarray:
    """From 0 to 1 for each pixel: how far its colour is from the nearest third of the border's."""
    rim = np.concatenate([grid[0], grid[-1], grid[:, 0], grid[:, -1]])[::2] * np.array(
        [0.5, 1, 1], np.float32
    )
    colours = grid.reshape(-1, 3) * np.array([0.5, 1, 1], np.float32)
    squared = (colours**2).sum(1)[:, None] + (rim**2).sum(1) - 2 * colours @ rim.T
    distance = np.sqrt(np.partition(squared, len(rim) // 6, axis=1)[:, len(rim) // 6].clip(0))
    return np.clip(distance / (np.quantile(distance, 0.95) + 0.02), 0, 1)


def _barrier(grid: np.ndarray) -> np.ndarray:
    """From 0 to 1: how high an edge lies on the easiest path from the border, by greyscale reconstruction."""
    total = np.zeros(grid.shape[:2], np.float32)
    for plane in (sign * grid[..., channel] for channel in range(3) for sign in (1, -1)):
        reached = np.full_like(plane, plane.min())
        reached[[0, -1]], reached[:, [0, -1]] = plane[[0, -1]], plane[:, [0, -1]]
        for _ in range(max(plane.shape) // 2):
            reached = cv2.min(cv2.dilate(reached, None), plane)  # type: ignore[call-overload]
        total += plane - reached
    return np.clip(total.ravel() / (np.quantile(total, 0.95) + 0.02), 0, 1)


def evidence(
    small: np.ndarray, tiny: np.ndarray, vote: np.ndarray, worth: float, is_video: bool
) -> np.ndarray:
    """H×W×9 at the size of `small`: the cuts' vote on `tiny`, the best one's worth, colour, and the border.

    A photograph has a subject, where a video's frame may have none.

    >>> small, vote = np.zeros((40, 60, 3), np.uint8), np.eye(4, 6, dtype=np.float32)
    >>> evidence(small, small[::10, ::10], vote, worth=0.8, is_video=False).shape
    (40, 60, 9)
    """
    grid = lab(tiny).transpose(1, 2, 0)
    y, x = np.abs((np.indices(vote.shape) + 0.5) / np.reshape(vote.shape, (2, 1, 1)) - 0.5)
    cues = (cue(grid).reshape(vote.shape) for cue in (_barrier, _unlike_border))
    coarse = np.dstack(
        [
            vote,
            np.full((*vote.shape, 2), (worth, is_video)),
            *cues,
            np.hypot(x, y),
            (4 - 8 * np.maximum(x, y)).clip(0, 1),
        ]
    )
    planes, bins = cv2.resize(coarse.astype(np.float32), small.shape[1::-1]), color_bins(small)
    chance = planes[..., 0].clip(0, 1)
    colours = color_log_odds(bins, color_density(bins, chance, 0.04), color_density(bins, 1 - chance, 0.04))
    colours = colours.clip(-4, 4) / 4
    return np.dstack([planes, colours, cv2.blur(colours, (9, 9))])


def judged(measured: np.ndarray, weights: np.ndarray) -> np.ndarray:
    """Log-odds that are a quadratic function of …×F measures, with F+1 × F+1 weights.

    >>> judged(np.zeros((5, 2), np.float32), np.eye(3, dtype=np.float32)).tolist()
    [1.0, 1.0, 1.0, 1.0, 1.0]
    """
    return weights[0, 0] + (measured * (weights[0, 1:] + measured @ weights[1:, 1:])).sum(-1)
