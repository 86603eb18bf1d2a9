"""Small pictures that show where a mask is wrong."""

import io
from collections.abc import Sequence
from pathlib import Path

import cv2
import numpy as np

from enhstream.media.picture import resize

SIDE = 240
LEGEND = "Green: subject found. Red: background taken for subject. Blue: subject missed."
_TINTS = np.array([(0, 0, 0), (255, 40, 0), (0, 110, 255), (0, 220, 120)], np.uint8)


def preview(image: np.ndarray, mask: np.ndarray, truth: np.ndarray) -> bytes:
    """A JPEG of the picture, tinted as `LEGEND` says."""
    scale = SIDE / max(image.shape[:2])
    size = max(1, round(image.shape[1] * scale)), max(1, round(image.shape[0] * scale))
    kinds = cv2.resize(mask + truth * np.uint8(2), size, interpolation=cv2.INTER_NEAREST_EXACT)
    grey = cv2.cvtColor(resize(image, size), cv2.COLOR_RGB2GRAY)  # or its own colours would pass for tints
    tinted = cv2.addWeighted(np.dstack([grey] * 3), 0.6, _TINTS[kinds], 0.4, 0)
    return cv2.imencode(".jpg", tinted[..., ::-1], (cv2.IMWRITE_JPEG_QUALITY, 80))[1].tobytes()


def save_sheet(path: Path, title: str, previews: Sequence[tuple[str, bytes]], columns: int = 4) -> None:
    """Write captioned previews as one picture."""
    from matplotlib.figure import Figure
    from matplotlib.font_manager import FontProperties, findfont, get_font
    from matplotlib.image import imread

    letters = get_font(findfont(FontProperties())).get_charmap()
    rows = -(-len(previews) // columns)
    figure = Figure(figsize=(max(8, 2.6 * columns), 2.4 * rows + 0.6), layout="constrained")
    figure.suptitle(f"{title}\n{LEGEND}", fontsize=10)
    for number, (caption, jpeg) in enumerate(previews, start=1):
        axes = figure.add_subplot(rows, columns, number)
        axes.imshow(imread(io.BytesIO(jpeg), format="jpeg"))
        legible = "".join(letter if ord(letter) in letters else "?" for letter in caption)
        axes.set_title(legible, fontsize=9, parse_math=False)
        axes.set_axis_off()
    figure.savefig(path)
