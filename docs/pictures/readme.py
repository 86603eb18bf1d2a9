"""Draw the README's picture: `pip install scikit-image`, then `python docs/pictures/readme.py`.

The photograph is one of scikit-image's samples, by Rachel Michetti, under CC0.
"""

from pathlib import Path

import cv2
import numpy as np
from skimage import data

import enhstream
from enhstream.media.demo import demo_frame
from enhstream.vision.composite import before
from enhstream.vision.resample import resized

HEIGHT, GAP, SQUARE = 270, 6, 12


def pair(image: np.ndarray) -> np.ndarray:
    """The picture above its cutout."""
    alpha = enhstream.segment(image).alpha
    shape = HEIGHT, round(HEIGHT * image.shape[1] / image.shape[0])
    rows, columns = np.indices(shape) // SQUARE
    chequers = np.dstack([np.where((rows + columns) % 2, 250, 225).astype(np.uint8)] * 3)
    panels = resized(image, shape), before(resized(image, shape), resized(alpha, shape), chequers)
    return np.vstack([np.pad(panel, ((0, GAP), (0, GAP), (0, 0)), constant_values=255) for panel in panels])


if __name__ == "__main__":
    sheet = np.hstack([pair(image) for image in (demo_frame(0.3)[0], data.coffee())])
    cv2.imwrite(
        str(Path(__file__).with_name("readme.jpg")), sheet[:-GAP, :-GAP, ::-1], [cv2.IMWRITE_JPEG_QUALITY, 88]
    )
