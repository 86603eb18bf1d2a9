"""Two-way labelling of a pixel grid by a minimum cut (Boykov and Jolly, 2001)."""

import cv2
import maxflow
import numpy as np

from enhstream.graph.jit import kernel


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
    if not 0 <= smoothness < np.inf:  # a NaN would hang the solver
        raise ValueError("the smoothness must be finite, and zero or more")
    steps = np.array([(0, 1), (1, 0), (1, 1), (1, -1)][: 4 if diagonals else 2])
    image = np.array(image, np.uint8, order="C")
    sigma = 255**2 * sigma_color if sigma_color is not None else 2 * _mean_contrast(image, steps)
    # A margin of unlinked pixels spares `_undecided` every bounds check.
    odds = cv2.copyMakeBorder(log_odds.astype(np.float32, copy=False), 1, 1, 1, 1, cv2.BORDER_CONSTANT)
    cv2.patchNaNs(odds, 0)
    pixels, links = _links(odds, image, steps, float(smoothness), max(float(sigma), 1e-4))
    flat = odds.reshape(-1)
    pixels, first, second, capacity = _undecided(flat, pixels, links, steps @ (odds.shape[1], 1))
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


def _mean_contrast(image: np.ndarray, steps: np.ndarray) -> float:
    """The mean |I_i - I_j|² of neighbours, in grey levels."""
    (height, width), total, pairs = image.shape[:2], 0.0, 0
    for down, right in steps.tolist():
        here = image[: height - down, max(-right, 0) : width - max(right, 0)]
        there = image[down:, max(right, 0) : width + min(right, 0)]
        if here.size:
            total, pairs = total + cv2.norm(here, there, cv2.NORM_L2SQR), pairs + here.size // 3
    return total / max(pairs, 1)


@kernel
def _links(
    odds: np.ndarray, image: np.ndarray, steps: np.ndarray, smoothness: float, sigma: float
) -> tuple[np.ndarray, np.ndarray]:
    """The pixels that links could sway, and for each step their link to that neighbour if it is one too.

    A link to any other pixel is added to `odds`, as evidence for that pixel's side.
    """
    height, width = image.shape[:2]
    is_open = np.abs(odds) < np.float32(2 * len(steps) * smoothness)
    pixels, count = np.empty(odds.size, np.int32), 0
    links = np.zeros((len(steps), odds.size), np.float32)
    for y in range(height):
        for x in range(width):
            if not is_open[y + 1, x + 1]:
                continue
            pixel = pixels[count] = (y + 1) * (width + 2) + x + 1
            count += 1
            for step in range(len(steps)):
                for way in (1, -1):
                    v, u = y + way * steps[step, 0], x + way * steps[step, 1]
                    if not (0 <= v < height and 0 <= u < width) or (way < 0 and is_open[v + 1, u + 1]):
                        continue
                    contrast = np.int64(0)
                    for channel in range(3):
                        contrast += (np.int64(image[y, x, channel]) - np.int64(image[v, u, channel])) ** 2
                    link = smoothness * np.exp(np.float32(-min(contrast / sigma, 60)))  # above the denormals
                    link *= 1 if step < 2 else 0.5**0.5
                    if is_open[v + 1, u + 1]:
                        links[step, pixel] = link
                    else:
                        odds[y + 1, x + 1] += link if odds[v + 1, u + 1] > 0 else -link
    return pixels[:count], links


@kernel
def _undecided(
    odds: np.ndarray, pixels: np.ndarray, links: np.ndarray, offsets: np.ndarray
) -> tuple[np.ndarray, np.ndarray, np.ndarray, np.ndarray]:
    """The pixels that need the solver, and the edges among them: both ends, numbered anew, and capacity.

    A pixel whose evidence outweighs all its links takes its own side in a best cut. Its links then become
    evidence for its neighbours, which may decide them in turn. The arrays are changed in place.
    """
    count, node = len(pixels), np.empty(len(odds), np.int32)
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
