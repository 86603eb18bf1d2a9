"""Scenes with known objects, and a stage that gives their true `shares`."""

import av
import numpy as np

from enhstream import Stage
from enhstream.track.objects import Layer, with_objects
from enhstream.vision.resample import resized
from tests.scenes import BLUE, RED, YELLOW, disc, painted, wall

SHAPE = (120, 160)
BY_COLOUR = f"{__name__}:ByColour"


class ByColour(Stage):
    """The red, the blue and the yellow thing. Each is listed from when it is first seen."""

    needs = ("small",)
    gives = ("scores", "prior", "shares")
    names: list[str] = ["dog", "ball", "ring"]
    kinds: list[str | None] = [None, "toy", "toy"]
    ids: list[int] = [1, 2, 5]
    _seen: set = set()

    def process(self, frame):
        masks = [np.abs(frame.image.astype(int) - colour).max(2) < 50 for colour in (RED, BLUE, YELLOW)]
        self._seen = self._seen | {place for place, mask in enumerate(masks) if mask.any()}
        shares = [resized(255 * mask.view(np.uint8), frame["small"].shape) for mask in masks]
        layers = [Layer(*one) for one in zip(self.ids, self.names, self.kinds, shares, strict=True)]
        return with_objects(frame, [layers[place] for place in self._seen])


def stages(size=40, **values):
    return [{"resize": {"size": size}}, {BY_COLOUR: values}, "align", "smooth", "upscale"]


def masks_at(index):
    """A disc, one that comes to lie before it, and from frame 3 on a ring."""
    blue = disc(90 - 5 * index, 50, 20, SHAPE)
    ring = disc(128, 88, 28, SHAPE) & ~disc(128, 88, 17, SHAPE) & (index >= 3)
    return disc(40, 50, 26, SHAPE) & ~blue, blue, ring


def picture_at(index):
    return painted(wall(SHAPE), *zip(masks_at(index), (RED, BLUE, YELLOW), strict=True))


def write_video(path, pictures):
    with av.open(str(path), "w") as file:
        height, width = pictures[0].shape[:2]
        stream = file.add_stream("ffv1", 25, width=width, height=height, pix_fmt="bgr0")
        for picture in pictures:
            file.mux(stream.encode(av.VideoFrame.from_ndarray(picture, "rgb24")))
        file.mux(stream.encode())
    return path
