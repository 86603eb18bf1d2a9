"""Two-way labelling of a pixel grid by a minimum cut (Boykov and Jolly, 2001)."""

import maxflow
import numpy as np

from enhstream.graph.jit import kernel

_CERTAIN = 1e6
"""Log-odds beyond this, infinity included, count as this: no sum of links outweighs it."""


def min_cut(
    log_odds: np.ndarray,
    image: np.ndarray,
    smoothness: float,
    sigma_color: float | None = None,
    *,
    diagonals: bool = False,
) -> np.ndarray:
    """The H×W bool mask that best trades each pixel's own evidence against the length of its outline.

    Going against a pixel's `log_odds` (H×W, positive for foreground) costs their size. ±inf is a hard seed,
    so a band is solved by seeding all outside it; NaN is no evidence. Parting two neighbours of `image`
    (H×W×3 uint8) costs `smoothness · exp(-|I_i - I_j|² / sigma_color) / distance`, with colours in 0..1.
    `sigma_color` defaults to twice the picture's mean `|I_i - I_j|²`. `diagonals` joins eight neighbours,
    not four. The cut is exact, but only pixels that their neighbours could sway go to the solver.

    >>> odds = np.array([[2.0, -0.5, 2.0, -3.0]])
    >>> min_cut(odds, np.zeros((1, 4, 3), np.uint8), smoothness=1).tolist()
    [[True, True, True, False]]
    """
    if log_odds.shape != image.shape[:2]:
        raise ValueError(f"log-odds of shape {log_odds.shape} do not fit a picture of shape {image.shape}")
    height, width = log_odds.shape
    steps = ((0, 1), (1, 0), (1, 1), (1, -1))[: 4 if diagonals else 2]
    # A margin of unlinked pixels spares the kernels every bounds check.
    odds = np.zeros((height + 2, width + 2), np.float32)
    np.clip(log_odds, -_CERTAIN, _CERTAIN, out=odds[1:-1, 1:-1])
    odds[np.isnan(odds)] = 0
    offsets = np.array([down * (width + 2) + right for down, right in steps])
    links = _links(image, steps, smoothness, sigma_color)

    flat = odds.reshape(-1)
    pixels, first, second, capacity = _undecided(flat, links.reshape(len(steps), -1), offsets)
    mask = odds > 0
    if len(first):
        graph = maxflow.GraphFloat(len(pixels), len(first))
        nodes = graph.add_grid_nodes(pixels.shape)
        graph.add_edges(first, second, capacity, capacity)
        # The foreground is the sink's side, so that a pixel which nothing decides is background.
        graph.add_grid_tedges(nodes, np.maximum(-flat[pixels], 0), np.maximum(flat[pixels], 0))
        graph.maxflow()
        mask.reshape(-1)[pixels] = graph.get_grid_segments(nodes)
    return mask[1:-1, 1:-1].copy()


def _links(
    image: np.ndarray, steps: tuple[tuple[int, int], ...], smoothness: float, sigma_color: float | None
) -> np.ndarray:
    """For each step, the link from every pixel to that neighbour, on the grid with its margin."""
    height, width = image.shape[:2]
    planes = np.ascontiguousarray(np.moveaxis(image, 2, 0), np.float32)
    links = np.zeros((len(steps), height + 2, width + 2), np.float32)
    contrasts = [_contrast(planes, down, right) for down, right in steps]
    if sigma_color is None:
        pairs = max(sum(contrast.size for contrast in contrasts), 1)
        sigma_color = 2 * sum(float(contrast.sum()) for contrast in contrasts) / pairs
    for plane, contrast, (down, right) in zip(links, contrasts, steps, strict=True):
        contrast *= -1 / max(sigma_color, 1e-9)
        np.exp(np.maximum(contrast, -60, out=contrast), out=contrast)  # denormal numbers are slow
        left = 1 + max(-right, 0)
        within = plane[1 : 1 + contrast.shape[0], left : left + contrast.shape[1]]
        np.multiply(contrast, np.float32(smoothness / np.hypot(down, right)), out=within)
    if not (smoothness >= 0 and np.isfinite(links).all()):  # a NaN would hang the solver
        raise ValueError("the smoothness must be zero or more, and it and the picture finite")
    return links


@kernel(fastmath=True)
def _contrast(planes: np.ndarray, down: int, right: int) -> np.ndarray:
    """|I_i - I_j|² for every pair of pixels that lie one step apart."""
    contrast = np.zeros((planes.shape[1] - down, planes.shape[2] - abs(right)), np.float32)
    for y in range(len(contrast)):
        row = contrast[y]
        for plane in planes:
            here, there = plane[y, max(-right, 0) :], plane[y + down, max(right, 0) :]
            for x in range(len(row)):
                difference = (here[x] - there[x]) * np.float32(1 / 255)
                row[x] += difference * difference
    return contrast


@kernel
def _undecided(
    odds: np.ndarray, links: np.ndarray, offsets: np.ndarray
) -> tuple[np.ndarray, np.ndarray, np.ndarray, np.ndarray]:
    """The pixels that need the solver, and the edges among them: both ends, numbered anew, and capacity.

    A pixel whose evidence outweighs all its links takes its own side in a best cut. Its links then become
    evidence for its neighbours, which may decide them in turn. `odds` and `links` are changed in place.
    """
    margin = offsets.max()
    count = len(odds) - 2 * margin
    node = np.zeros(len(odds), np.int32)
    pixels = np.empty(len(odds), np.int32)
    for index in range(count):
        pixels[index] = margin + index
    for _ in range(3):
        left = 0
        for index in range(count):
            pixel = pixels[index]
            sway = np.float32(0)
            for step in range(len(offsets)):
                sway += links[step, pixel] + links[step, pixel - offsets[step]]
            if abs(odds[pixel]) < sway:
                pixels[left] = pixel
                left += 1
                continue
            side = np.float32(1 if odds[pixel] > 0 else -1)
            for step in range(len(offsets)):
                before = pixel - offsets[step]
                odds[pixel + offsets[step]] += side * links[step, pixel]
                odds[before] += side * links[step, before]
                links[step, pixel] = links[step, before] = 0
        count = left
        for index in range(count // 2):  # sweep the other way next
            pixels[index], pixels[count - 1 - index] = pixels[count - 1 - index], pixels[index]
    for index in range(count):
        node[pixels[index]] = index

    first = np.empty(count * len(offsets), np.int32)
    second = np.empty(count * len(offsets), np.int32)
    capacity = np.empty(count * len(offsets))
    edges = 0
    for index in range(count):
        pixel = pixels[index]
        for step in range(len(offsets)):
            if links[step, pixel] > 0:
                first[edges], second[edges] = index, node[pixel + offsets[step]]
                capacity[edges] = links[step, pixel]
                edges += 1
    return pixels[:count], first[:edges], second[:edges], capacity[:edges]
