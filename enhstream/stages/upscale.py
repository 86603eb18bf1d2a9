"""The `upscale` stage."""

from collections.abc import Sequence
from functools import partial
from typing import Any, Literal

import cv2
import numpy as np
from pydantic import Field, PrivateAttr

from enhstream.errors import UserError
from enhstream.models.matte import REACH, matte
from enhstream.models.network import as_bytes, digest
from enhstream.stages.owners import with_ids
from enhstream.stages.paint import with_strokes
from enhstream.stages.resize import working_picture
from enhstream.stages.warm_up import WarmedUp
from enhstream.stream.frame import Frame, Stream
from enhstream.stream.stage import ADDED
from enhstream.vision.backdrop import backdrop_colour, keyed, screen_colour, with_gaps, without_false_holes
from enhstream.vision.blobs import border
from enhstream.vision.guided import guided_alpha
from enhstream.vision.matte import adjusted, coverage
from enhstream.vision.resample import fitted, resized

Points = Sequence[Sequence[float]]


class Upscale(WarmedUp):
    """Bring the result back to the input's size, as a soft matte that follows the picture's edges.

    The matting network does that if it is given a size, and else a quicker fit of coverage to colour.
    From k-way `labels`, the foreground is every segment but the one that holds most of the border. A result
    that is full size already stays as it is, unless the network or `hair` is asked for.
    Transparent input pixels are background.
    """

    gives = ("alpha", "mask", "ids")
    only_gives = True
    warm_ups = ({"hair": 1},)

    still_size: int = Field(
        0,
        ge=0,
        le=4000,
        description="The longest side at which the matting network sees a still; 0 leaves it to the fit.",
        json_schema_extra=ADDED,
    )
    video_size: int = Field(
        0, ge=0, le=4000, description="The same for a video's frames, such as 512.", json_schema_extra=ADDED
    )
    mirror_too: bool = Field(
        False, description="Let the network see the mirrored picture too.", json_schema_extra=ADDED
    )
    reach: float = Field(
        REACH,
        ge=0.005,
        le=0.2,
        description="How far from the outline it has a say, as a share of the picture.",
        json_schema_extra=ADDED,
    )
    as_it_is: Literal["scores", "prior"] | None = Field(
        None,
        description="A layer that is a matte already, a plugin's or your model's. It is only enlarged.",
        json_schema_extra=ADDED,
    )
    plain_backdrop: bool = Field(
        False,
        description="Key a still off a backdrop of one colour. Before a green or blue screen, "
        "treat a video file's frames as stills.",
        json_schema_extra=ADDED,
    )

    choke: float = Field(
        0,
        ge=-100,
        le=100,
        description="Draw the outline in by this many input pixels, or out if negative.",
        json_schema_extra=ADDED,
    )
    feather: float = Field(
        0, ge=0, le=100, description="Soften it by this many, to either side.", json_schema_extra=ADDED
    )
    invert: bool = Field(False, description="Keep everything but the subject.", json_schema_extra=ADDED)

    radius: int = Field(2, ge=1, le=6, description="How far the fit compares colours, in working pixels.")
    trust: float = Field(0.9, ge=0, le=1, description="How much edges count in it; 0 only interpolates.")
    sharpness: float = Field(4, ge=1, le=20, description="Higher gives it a harder edge.")
    passes: int = Field(1, ge=1, le=4, description="Steps for it to enlarge in. More follow finer detail.")
    hair: int = Field(
        0,
        ge=0,
        le=6,
        description="How far from the outline it lets colour alone give a soft alpha, in working pixels.",
        json_schema_extra=ADDED,
    )

    _stream: Stream = PrivateAttr(default_factory=Stream)

    def open(self) -> None:
        super().open()
        if self.video_size:  # so that no live frame waits for the network
            matte(np.zeros((16, 16, 3), np.uint8), np.eye(8, dtype=np.float32), 16)

    def begin(self, stream: Stream) -> None:
        self._stream = stream

    @property
    def needs(self) -> tuple[str, ...]:
        return (self.as_it_is,) if self.as_it_is else ()

    @property
    def wants(self) -> tuple[str, ...]:
        return "scores", "shares", "labels", "mask", "small", "opacity"

    def fingerprint(self) -> list[Any]:
        return super().fingerprint() + [digest()] * bool(self.still_size or self.video_size)

    def reads_among(self, given: frozenset[str]) -> frozenset[str]:
        # Whoever reads `ids` is given what they are made from.
        return self.reads() - ({"shares", "labels", "mask"} if "scores" in given else {"shares"})

    def check(self, layers: set[str]) -> None:
        if not (self.as_it_is or layers & {"scores", "labels", "mask"}):
            raise UserError("it needs the layer 'scores' or 'labels'. Put 'segment' above it.")

    def process(self, frame: Frame) -> Frame:
        scores = frame[self.as_it_is] if self.as_it_is else _scores(frame)
        alpha = self.alpha_of(frame, scores)
        if clicks := frame.info.get("clicked"):
            alpha = _pinned(alpha, clicks["on"], clicks["off"], len(alpha) / len(scores) / 2)
        alpha = adjusted(alpha, self.choke, self.feather)
        alpha = cv2.min(alpha, frame["opacity"]) if "opacity" in frame and not self.invert else alpha
        result = frame.with_layers(alpha=alpha)
        if self.is_read("mask") or self.is_read("ids"):
            result = result.with_layers(mask=alpha > 127)
        if self.is_read("ids"):
            matte = None if self.as_it_is else partial(self._matted, frame, size=0)
            result = with_ids(result, scores > 0.5, result.mask, matte)
        result = with_strokes(result)
        return _inverted(result) if self.invert else result

    def alpha_of(self, frame: Frame, scores: np.ndarray) -> np.ndarray:
        """The H×W uint8 matte of whatever `scores` mark in the frame."""
        image, stream = frame.image, self._stream
        if self.as_it_is:
            return as_bytes(resized(scores.clip(0, 1), image.shape))
        size = self.still_size if stream.still else self.video_size
        if not (self.plain_backdrop and (stream.still or (stream.path and not stream.live))):
            return self._matted(frame, scores, size)
        small = working_picture(frame, scores.shape)
        if screen := screen_colour(small, scores > 0.5):  # whoever films before one wants a proper key
            scores, size = with_gaps(scores, small, screen), size or self.still_size
        if not (stream.still and (colour := backdrop_colour(small, scores > 0.5))):
            return self._matted(frame, scores, size)
        if not frame.info.get("clicked", {}).get("off"):
            scores = without_false_holes(scores, small)
        return keyed(self._matted(frame, scores, size), image, colour, round(3 * len(image) / len(scores)))

    def _matted(self, frame: Frame, scores: np.ndarray, size: int) -> np.ndarray:
        image = frame.image
        if size:
            return matte(image, scores, size, self.mirror_too, self.reach)
        if scores.shape == image.shape[:2] and not self.hair:
            return (scores > 0.5).view(np.uint8) * np.uint8(255)
        cover, small = coverage(scores), working_picture(frame, scores.shape)
        growth = max(image.shape[:2]) / max(scores.shape)
        for done in range(1, self.passes):
            larger = resized(
                image, fitted(image.shape, round(max(scores.shape) * growth ** (done / self.passes)))
            )
            alpha = guided_alpha(cover, small, larger, self.radius, self.trust, self.sharpness / 2)
            cover, small = alpha * np.float32(1 / 255), larger
        return guided_alpha(cover, small, image, self.radius, self.trust, self.sharpness, self.hair)


def _inverted(frame: Frame) -> Frame:
    """What is left is no object."""
    alpha = cv2.min(~frame.alpha, frame["opacity"]) if "opacity" in frame else ~frame.alpha
    mask = alpha > 127
    return frame.with_layers(alpha=alpha, mask=mask, ids=mask.astype(np.uint16)).with_info(objects=[])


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
