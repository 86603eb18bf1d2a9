"""One figure of what every method makes of a picture."""

from collections.abc import Iterator, Mapping
from pathlib import Path

import numpy as np
from matplotlib.figure import Figure

from enhstream.api.shortcuts import segment
from enhstream.vision.resample import fitted, nearest, resized

TWO_WAY = ("guided", "people", "adaptive", "ncut", "psc", "enhanced")
MANY_WAY = ("kway", "kmeans", "kmedoids", "meanshift")
_SIDE = 480
_SEED_COLOURS = np.array([(60, 60, 60), (0, 200, 110), (225, 70, 50)], np.uint8)
"""For no seed, foreground and background."""


def panels(image: np.ndarray) -> Iterator[tuple[str, np.ndarray]]:
    """Titled RGB pictures: the input, each method's result under its shipped config, confidence and seeds."""
    yield "picture", image
    for method in TWO_WAY:
        yield method, segment(image, method, render="overlay").picture
    chain = segment(image, "thesis-still", render="overlay")
    yield "confidence of enhanced", np.dstack([np.uint8(255 * chain["confidence"])] * 3)
    yield "seeds: green is foreground", nearest(_SEED_COLOURS[chain["seeds"]], fitted(image.shape, _SIDE))
    yield "enhanced, then min-cut", chain.picture
    for method in MANY_WAY:
        yield method, segment(image, method, render="labels").picture


def save_figure(path: Path, pictures: Mapping[str, np.ndarray], columns: int = 4) -> None:
    """Lay out titled pictures of about one shape in a grid. The path's suffix chooses the format."""
    height, width = next(iter(pictures.values())).shape[:2]
    rows, aspect = -(-len(pictures) // columns), float(np.clip(height / width, 0.3, 1.6))
    figure = Figure(figsize=(3 * columns, (3 * aspect + 0.35) * rows), layout="constrained")
    for number, (title, picture) in enumerate(pictures.items(), start=1):
        axes = figure.add_subplot(rows, columns, number)
        axes.imshow(resized(picture, fitted(picture.shape, _SIDE)))
        axes.set_title(title, fontsize=11)
        axes.set_axis_off()
    figure.savefig(path)
