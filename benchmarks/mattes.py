"""The matting network beside PyMatting's closed form. Accuracy: python -m benchmarks.mattes"""

from collections.abc import Iterator
from functools import partial
from statistics import fmean

import cv2
import numpy as np

import enhstream
from benchmarks.pages import Cells, publish
from benchmarks.table import DATA, Row, best_time
from enhstream.media.masks import read_alpha
from enhstream.media.reader import read_picture
from enhstream.offline.datasets import find_items
from enhstream.offline.labelled import roughened
from enhstream.offline.metrics import alpha_error

BAND = 8
"""Pixels to either side of the outline that the closed form solves for. It does worse with 16."""


def pictures() -> list[tuple[np.ndarray, np.ndarray]]:
    return [(read_picture(item.source), read_alpha(item.alpha)) for item in find_items(DATA / "mattes")]


def closed_form(picture: np.ndarray, rough: np.ndarray) -> np.ndarray:
    from pymatting import estimate_alpha_cf

    mask = rough.view(np.uint8)
    trimap = (cv2.erode(mask, None, iterations=BAND) + cv2.dilate(mask, None, iterations=BAND)) / 2
    return cv2.convertScaleAbs(estimate_alpha_cf(picture / 255, trimap), alpha=255)


def ours(method: str, picture: np.ndarray, rough: np.ndarray) -> np.ndarray:
    return enhstream.segment(picture, method, first_mask=rough).alpha


def rows() -> Iterator[Row]:
    given = [(picture, roughened(truth)) for picture, truth in pictures()[::2]]
    theirs = fmean(best_time(partial(closed_form, *one), 2) for one in given)
    for method in ("guided", "quality"):
        seconds = fmean(best_time(partial(ours, method, *one)) for one in given)
        yield Row(f"`{method}`, from a rough mask at 800 pixels", seconds, "PyMatting's closed form", theirs)


def errors() -> Iterator[Cells]:
    yield "Error, in thousands of pixels", "The four kept out of training", "The nine trained on"
    for title, matte in {
        "The rough mask": lambda _, rough: 255 * rough.view(np.uint8),
        "PyMatting's closed form": closed_form,
        "The default": lambda *given: ours("guided", *given),
        "`quality`": lambda *given: ours("quality", *given),
    }.items():
        each = [alpha_error(matte(picture, roughened(truth)), truth) for picture, truth in pictures()]
        yield title, f"{fmean(each[1::3]):.2f}", f"{fmean(each[::3] + each[2::3]):.2f}"


if __name__ == "__main__":
    heading, *table = errors()
    publish("matte-errors", heading, table)
