"""The `render` stage."""

import re
from pathlib import Path
from typing import Literal

import cv2
import numpy as np
from pydantic import Field, field_validator

from enhstream.graph import composite
from enhstream.graph.resample import nearest, resized
from enhstream.media.reader import read_picture
from enhstream.stages.media_errors import media_errors
from enhstream.stages.rehearsal import Rehearsed
from enhstream.stream.frame import Frame

_NAMED = {"black": "#000000", "white": "#ffffff", "grey": "#808080", "gray": "#808080"}
_NAMED |= {"red": "#e02020", "green": "#00b140", "blue": "#0047bb"}  # the usual chroma keys
_TINT = (0, 230, 160)
# Hues a golden angle apart, so that neighbouring numbers differ most; 0 is dark.
_HUES = np.array([[(n * 69 % 180, 190, 255 if n else 0) for n in range(256)]], np.uint8)
_PALETTE = cv2.cvtColor(_HUES, cv2.COLOR_HSV2RGB)[0]


class Render(Rehearsed):
    """Draw the picture that sinks show and save."""

    wants = ("alpha", "mask", "labels", "scores", "confidence")
    rehearsals = ({"style": "overlay"}, {"style": "cutout"})

    style: Literal["mask", "overlay", "cutout", "blur", "replace", "labels", "confidence"] = Field(
        "overlay", description="What to draw. Left out, an output that can be transparent gets `cutout`."
    )
    tint: float = Field(0.4, ge=0, le=1, description="How strongly `overlay` colours the subject.")
    blur: float = Field(
        0.02, ge=0.005, le=0.1, description="The radius of `blur`, as a share of the picture."
    )
    background: str = Field(
        "green",
        description="For `replace`: a picture file, `#RRGGBB`, black, white, grey, red, green or blue.",
    )

    _backdrops: dict[tuple[str, tuple[int, ...]], np.ndarray] = {}

    @field_validator("background", mode="before")
    @classmethod
    def _colour_or_file(cls, value: object) -> object:
        if isinstance(value, list | tuple) and [type(v) is int and 0 <= v < 256 for v in value] == [True] * 3:
            return "#" + bytes(value).hex()
        if value is None:
            raise ValueError("put a colour in quotes, as '#00b140'; in YAML a bare # begins a comment")
        if isinstance(value, str) and not (_colour(value) or Path(value).expanduser().is_file()):
            raise ValueError("it is neither a colour, such as '#00b140', nor a picture file")
        return value

    @property
    def needs(self) -> tuple[str, ...]:
        return {"labels": ("labels",), "confidence": ("scores",), "mask": ("mask",)}.get(
            self.style, ("alpha",)
        )

    @property
    def gives(self) -> tuple[str, ...]:
        return ("picture", "transparency") if self.style == "cutout" else ("picture",)

    def open(self) -> None:
        self._backdrop((1, 1, 3))
        super().open()

    def process(self, frame: Frame) -> Frame:
        return frame.with_layers(picture=self._draw(frame))

    def _draw(self, frame: Frame) -> np.ndarray:
        image = frame.image
        match self.style:
            case "mask":
                return frame.mask.astype(np.uint8) * np.uint8(255)
            case "overlay":
                return composite.tinted(image, frame.alpha, _TINT, self.tint)
            case "cutout":
                return composite.cut_out(image, frame.alpha)
            case "blur":
                return composite.before(
                    image, frame.alpha, composite.blurred_background(image, frame.alpha, self.blur)
                )
            case "replace":
                return composite.before(image, frame.alpha, self._backdrop(image.shape).copy())
            case "labels":
                colours = nearest(_PALETTE.take(frame["labels"], axis=0, mode="wrap"), image.shape)
                return cv2.addWeighted(colours, 0.65, image, 0.35, 0)
            case "confidence":
                level = cv2.convertScaleAbs(frame.layers.get("confidence", frame["scores"]), alpha=255)
                return resized(
                    cv2.cvtColor(cv2.applyColorMap(level, cv2.COLORMAP_VIRIDIS), cv2.COLOR_BGR2RGB),
                    image.shape,
                )

    def _backdrop(self, shape: tuple[int, ...]) -> np.ndarray:
        key = self.background, shape
        if key not in self._backdrops:
            colour = _colour(self.background)
            picture = np.array([[colour]], np.uint8) if colour else _read(Path(self.background).expanduser())
            self._backdrops = {key: composite.covering(picture, shape)}
        return self._backdrops[key]


def _colour(text: str) -> tuple[int, ...] | None:
    digits = re.fullmatch("#([0-9a-f]{6})", _NAMED.get(text.lower(), text.lower()))
    return tuple(bytes.fromhex(digits[1])) if digits else None


def _read(path: Path) -> np.ndarray:
    with media_errors():
        return read_picture(path)
