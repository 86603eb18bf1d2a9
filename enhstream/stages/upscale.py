"""The `upscale` stage."""

from collections.abc import Sequence

import cv2
import numpy as np
from pydantic import Field

from enhstream.errors import UserError
from enhstream.stages.rehearsal import Rehearsed
from enhstream.stages.resize import working_picture
from enhstream.stream.frame import Frame, Stream
from enhstream.stream.stage import ADDED
from enhstream.vision.backdrop import backdrop_colour, keyed
from enhstream.vision.blobs import border
from enhstream.vision.matte import coverage, matte
from enhstream.vision.resample import fitted, resized

Points = Sequence[Sequence[float]]


class Upscale(Rehearsed):
    """Bring the result back to the input's size, along the picture's edges.

    From k-way `labels`, the foreground is every segment but the one that holds most of the border. A result
    that is full size already stays as it is, unless `hair` asks for soft edges.
    Transparent input pixels are background.
    """

    wants = ("scores", "labels", "mask", "small", "opacity")
    gives = ("alpha", "mask")
    only_gives = True
    rehearsals = ({"hair": 1},)

    radius: int = Field(2, ge=1, le=6, description="How far colours are compared, in working pixels.")
    trust: float = Field(0.9, ge=0, le=1, description="How much edges count; 0 only interpolates.")
    sharpness: float = Field(4, ge=1, le=20, description="Higher gives a harder edge.")
    passes: int = Field(1, ge=1, le=4, description="Steps to enlarge in. More follow finer detail.")

    hair: int = Field(
        0,
        ge=0,
        le=6,
        description="How far from the outline colour alone may give a soft alpha, in working pixels.",
        json_schema_extra=ADDED,
    )

    plain_backdrop: bool = Field(
        False,
        description="In a still on a backdrop of one colour, key the outline and thin strokes at full size.",
        json_schema_extra=ADDED,
    )

    _is_still: bool = False

    def begin(self, stream: Stream) -> None:
        self._is_still = stream.still

    def reads_among(self, given: frozenset[str]) -> frozenset[str]:
        return self.reads() - {"labels", "mask"} if "scores" in given else self.reads()

    def check(self, layers: set[str]) -> None:
        if not layers & {"scores", "labels", "mask"}:
            raise UserError("it needs the layer 'scores' or 'labels'. Put 'segment' above it.")

    def process(self, frame: Frame) -> Frame:
        scores = _scores(frame)
        if scores.shape == frame.image.shape[:2] and not self.hair:
            alpha: np.ndarray = (scores > 0.5).view(np.uint8) * np.uint8(255)
        else:
            alpha = self._enlarge(frame, scores)
        may_key = self.plain_backdrop and self._is_still
        if may_key and (colour := backdrop_colour(working_picture(frame, scores.shape), scores > 0.5)):
            alpha = keyed(alpha, frame.image, colour, reach=round(3 * len(alpha) / len(scores)))
        if clicks := frame.info.get("clicked"):
            alpha = _pinned(alpha, clicks["on"], clicks["off"], len(alpha) / len(scores) / 2)
        if "opacity" in frame:
            alpha = cv2.min(alpha, frame["opacity"])
        frame = frame.with_layers(alpha=alpha)
        return frame.with_layers(mask=alpha > 127) if self.is_read("mask") else frame

    def _enlarge(self, frame: Frame, scores: np.ndarray) -> np.ndarray:
        cover, small = coverage(scores), working_picture(frame, scores.shape)
        growth = max(frame.image.shape[:2]) / max(scores.shape)
        for done in range(1, self.passes):
            size = max(scores.shape) * growth ** (done / self.passes)
            larger = resized(frame.image, fitted(frame.image.shape, round(size)))
            alpha = matte(cover, small, larger, self.radius, self.trust, self.sharpness / 2)
            cover, small = alpha * np.float32(1 / 255), larger
        return matte(cover, small, frame.image, self.radius, self.trust, self.sharpness, self.hair)


def _pinned(alpha: np.ndarray, on: Points, off: Points, reach: float) -> np.ndarray:
    """A clicked pixel is on the side that was asked for, however near to the outline it is."""
    alpha = alpha.copy()
    for radius in (int(reach), 0):
        for points, level in ((on, 255), (off, 0)):
            for x, y in points:
                if (alpha[int(y), int(x)] > 127) != bool(level):
                    cv2.circle(alpha, (int(x), int(y)), radius, level, cv2.FILLED)
    return alpha


def _scores(frame: Frame) -> np.ndarray:
    if "scores" in frame or "labels" not in frame:
        return frame["scores" if "scores" in frame else "mask"].astype(np.float32, copy=False)
    labels = frame["labels"]
    return (labels != np.bincount(border(labels)).argmax()).astype(np.float32)
