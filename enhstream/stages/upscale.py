"""The `upscale` stage."""

from collections.abc import Sequence
from functools import reduce
from typing import Any, Literal

import cv2
import numpy as np
from pydantic import Field

from enhstream.errors import UserError
from enhstream.models.matte import MOST_ZOOM, matte
from enhstream.models.network import as_bytes, digest
from enhstream.stages.rehearsal import Rehearsed
from enhstream.stages.resize import working_picture
from enhstream.stream.frame import Frame, Stream
from enhstream.stream.stage import ADDED
from enhstream.vision.backdrop import backdrop_colour, keyed, without_false_holes
from enhstream.vision.blobs import border
from enhstream.vision.resample import fitted, resized

Points = Sequence[Sequence[float]]


class Upscale(Rehearsed):
    """Bring the result back to the input's size, as a soft matte that a small network fits to the picture.

    From k-way `labels`, the foreground is every segment but the one that holds most of the border. A result
    that is full size already stays as it is, unless `hair` asks for soft edges.
    Transparent input pixels are background.
    """

    gives = ("alpha", "mask")
    only_gives = True

    matte: Literal["network", "scores", "prior"] = Field(
        "network",
        description="Or the layer that is a matte already, a plugin's or your model's: it is only enlarged.",
    )
    size: int = Field(720, ge=64, le=4000, description="The longest side at which the network sees a still.")
    video_size: int = Field(200, ge=64, le=4000, description="The same for a video's frames.")
    radius: int = Field(
        2, ge=1, le=6, description="How far from the outline it has a say, in hundredths of the longest side."
    )
    hair: int = Field(0, ge=0, le=6, description="How much further, for loose hair.", json_schema_extra=ADDED)
    passes: int = Field(1, ge=1, le=4, description="How many looks to average, each mirrored another way.")
    trust: float = Field(1, ge=0, le=1, description="How much the network counts; 0 only interpolates.")
    sharpness: float = Field(4, ge=1, le=20, description="Above 4, soft edges are made harder than they are.")

    plain_backdrop: bool = Field(
        False,
        description="In a still on a backdrop of one colour, key the outline and thin strokes at full size.",
        json_schema_extra=ADDED,
    )

    _is_still: bool = False

    def begin(self, stream: Stream) -> None:
        self._is_still = stream.still

    @property
    def needs(self) -> tuple[str, ...]:
        return () if self.matte == "network" else (self.matte,)

    @property
    def wants(self) -> tuple[str, ...]:
        return ("opacity",) if self.needs else ("scores", "labels", "mask", "small", "opacity")

    @property
    def idle(self) -> tuple[str, ...]:
        return tuple(type(self).model_fields.keys() - {"matte"}) if self.needs else ()

    def fingerprint(self) -> list[Any]:
        return [*super().fingerprint(), digest()]

    def reads_among(self, given: frozenset[str]) -> frozenset[str]:
        return self.reads() - {"labels", "mask"} if "scores" in given else self.reads()

    def check(self, layers: set[str]) -> None:
        if not (self.needs or layers & {"scores", "labels", "mask"}):
            raise UserError("it needs the layer 'scores' or 'labels'. Put 'segment' above it.")

    def process(self, frame: Frame) -> Frame:
        scores = frame[self.matte] if self.needs else _scores(frame)
        alpha = self.alpha_of(frame, scores)
        if clicks := frame.info.get("clicked"):
            alpha = _pinned(alpha, clicks["on"], clicks["off"], len(alpha) / len(scores) / 2)
        if "opacity" in frame:
            alpha = cv2.min(alpha, frame["opacity"])
        frame = frame.with_layers(alpha=alpha)
        return frame.with_layers(mask=alpha > 127) if self.is_read("mask") else frame

    def alpha_of(self, frame: Frame, scores: np.ndarray) -> np.ndarray:
        """The H×W uint8 matte of whatever `scores` mark in the frame."""
        image = frame.image
        if self.matte != "network":
            return as_bytes(resized(scores.clip(0, 1), image.shape))
        small = working_picture(frame, scores.shape) if self.plain_backdrop and self._is_still else None
        colour = small is not None and backdrop_colour(small, scores > 0.5)
        if small is not None and colour and not frame.info.get("clicked", {}).get("off"):
            scores = without_false_holes(scores, small)
        if scores.shape == image.shape[:2] and not self.hair:
            alpha: np.ndarray = (scores > 0.5).view(np.uint8) * np.uint8(255)
        else:
            alpha = self._matted(frame, scores)
        return keyed(alpha, image, colour, reach=round(3 * len(alpha) / len(scores))) if colour else alpha

    def _matted(self, frame: Frame, scores: np.ndarray) -> np.ndarray:
        size = min(self.size if self._is_still else self.video_size, MOST_ZOOM * max(scores.shape))
        view, reach = working_picture(frame, fitted(frame.image.shape, size)), (self.radius + self.hair) / 100

        def look(*axes: int) -> np.ndarray:
            mirrored = (_flipped(plane, axes) for plane in (frame.image, scores, view))
            return _flipped(matte(*mirrored, reach=reach, trust=self.trust), axes)

        alpha = look()
        for count, axes in enumerate([(1,), (0,), (0, 1)][: self.passes - 1], start=2):
            alpha = cv2.addWeighted(alpha, 1 - 1 / count, look(*axes), 1 / count, 0)
        contrast = self.sharpness / 4
        return cv2.addWeighted(alpha, contrast, alpha, 0, 127.5 * (1 - contrast)) if contrast > 1 else alpha


def _flipped(picture: np.ndarray, axes: Sequence[int]) -> np.ndarray:
    return reduce(cv2.flip, axes, picture)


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
