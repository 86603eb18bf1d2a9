"""Stills through `enhstream.segment`, on one core."""

from collections.abc import Iterator
from functools import partial

import cv2
import numpy as np

import enhstream
from benchmarks.table import DATA, Row, best_time, grabcut
from enhstream.media.reader import read_picture


def rows() -> Iterator[Row]:
    photos = [read_picture(path) for path in sorted((DATA / "msra10k-val/images").iterdir())[::20]]
    peer = best_time(lambda: [grabcut(photo) for photo in photos], 1) / len(photos)
    for method in ("guided", "quality", "adaptive"):
        ours = np.mean([best_time(partial(enhstream.segment, photo, method)) for photo in photos])
        yield Row(f"`{method}`, 400 pixels", float(ours), "GrabCut", peer)
    large = cv2.resize(photos[0], (4000, 3000))
    decoding = best_time(partial(cv2.imdecode, cv2.imencode(".jpg", large)[1], cv2.IMREAD_COLOR))
    yield Row(
        "`guided`, 12 megapixels", best_time(partial(enhstream.segment, large)), "Decoding its JPEG", decoding
    )
