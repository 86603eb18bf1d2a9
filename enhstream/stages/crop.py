"""The `crop` stage."""

import logging

import cv2
import numpy as np
from pydantic import Field, field_validator

from enhstream.errors import UserError
from enhstream.media.transparency import flatten
from enhstream.stages.render import colour_of
from enhstream.stream.frame import Frame, Stream
from enhstream.stream.stage import Stage
from enhstream.vision.composite import with_shadow
from enhstream.vision.resample import resized

log = logging.getLogger("enhstream")


class Crop(Stage):
    """Crop the picture to the subject, and centre that on a canvas. Put it below `render`."""

    needs = ("picture", "alpha")
    changes = ("picture", "deep_picture")
    only_gives = True

    margin: float = Field(0.05, ge=0, le=2, description="Around the subject, as a share of its longer side.")
    canvas: tuple[int, int] | None = Field(
        None,
        description="[width, height], which the subject and its margin are scaled to fit. A video needs one.",
    )
    colour: str | None = Field(
        None, description="Behind a cutout, or around any other picture but a mask: `#RRGGBB` or a name."
    )
    shadow: float = Field(0, ge=0, le=1, description="How dark a soft shadow under a cutout is.")

    _stream: Stream = Stream()

    @field_validator("canvas")
    @classmethod
    def _fits(cls, size: tuple[int, int] | None) -> tuple[int, int] | None:
        if size and not all(1 <= side <= 16_000 for side in size):
            raise ValueError("each side is from 1 to 16,000 pixels")
        return size

    @field_validator("colour")
    @classmethod
    def _is_colour(cls, text: str | None) -> str | None:
        if text is not None and colour_of(text) is None:
            raise ValueError("write '#RRGGBB', black, white, grey, red, green or blue")
        return text

    @property
    def gives(self) -> tuple[str, ...]:
        return ("picture",) if self.colour else ()  # else it is as transparent as the one above

    def begin(self, stream: Stream) -> None:
        self._stream = stream
        if not (stream.still or self.canvas):
            raise UserError("a video's frames must all have one size; add --canvas WIDTHxHEIGHT")

    def process(self, frame: Frame) -> Frame:
        picture = frame.picture
        x, y, width, height = cv2.boundingRect(resized(frame.alpha, picture.shape))
        if not width:
            x, y, width, height = 0, 0, picture.shape[1], picture.shape[0]
            if self._stream.still:
                log.warning("%s has no subject to crop to", self._stream.path or "the picture")
        margin = round(self.margin * max(width, height))
        size = np.array([width, height]) + 2 * margin
        if self.colour and picture.shape[2:] == (3,):  # all beyond the margin is canvas
            top, left = max(y - margin, 0), max(x - margin, 0)
            picture = cv2.cvtColor(
                picture[top : y + height + margin, left : x + width + margin], cv2.COLOR_RGB2RGBA
            )
            x, y = x - left, y - top
        if self.canvas:
            size = np.round(np.array(self.canvas) * (size / self.canvas).max()).astype(int)
        window = x + (width - size[0]) // 2, y + (height - size[1]) // 2, *size
        picture = _part(picture, *window)
        if self.shadow and frame.picture.shape[2:] == (4,):
            picture = with_shadow(picture, self.shadow)
        if "deep_picture" in frame and not (self.canvas or self.colour or self.shadow):
            frame = frame.with_layers(deep_picture=_part(frame["deep_picture"], *window))
        if self.colour and picture.shape[2:] == (4,):
            picture = flatten(picture, tuple(np.ravel(colour_of(self.colour)).tolist()))  # type: ignore[arg-type]
        if self.canvas and picture.shape[2:] == (4,):  # or the black of clear pixels would darken the rim
            scaled = resized(cv2.cvtColor(picture, cv2.COLOR_RGBA2mRGBA), self.canvas[::-1])
            picture = cv2.cvtColor(scaled, cv2.COLOR_mRGBA2RGBA)
        return frame.with_layers(picture=resized(picture, self.canvas[::-1]) if self.canvas else picture)


def _part(picture: np.ndarray, left: int, top: int, width: int, height: int) -> np.ndarray:
    """Beyond its edge, a cutout is clear, a mask black, and any other picture goes on as it ends."""
    inside = picture[max(top, 0) : top + height, max(left, 0) : left + width]
    above, before = max(-top, 0), max(-left, 0)
    kind = cv2.BORDER_REPLICATE if picture.shape[2:] == (3,) else cv2.BORDER_CONSTANT
    return cv2.copyMakeBorder(
        inside, above, height - above - len(inside), before, width - before - inside.shape[1], kind
    )
