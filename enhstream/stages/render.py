"""The `render` stage."""

import re
from functools import lru_cache
from pathlib import Path
from typing import Literal

import cv2
import numpy as np
from pydantic import Field, field_validator

from enhstream.media.indexed import as_picture
from enhstream.objects import Owners, names_in
from enhstream.stages.deep import deep_drawing
from enhstream.stages.follow import window_in
from enhstream.stages.warm_up import WarmedUp
from enhstream.stream.frame import Frame
from enhstream.track.prompt import SUBJECT
from enhstream.vision import composite, hiding
from enhstream.vision.captions import TINT, with_captions
from enhstream.vision.framing import framed
from enhstream.vision.resample import nearest, resized

Style = Literal[
    "mask", "alpha", "overlay", "cutout", "blur", "replace", "hide", "ids", "labels", "confidence"
]

_NAMED = {"black": "#000000", "white": "#ffffff", "grey": "#808080", "gray": "#808080"}
_NAMED |= {"red": "#e02020", "green": "#00b140", "blue": "#0047bb"}  # the usual chroma keys
_HIDDEN_FOR = 6
"""Frames for which `hide` keeps a place covered, in case the mask has only dropped out."""
# Hues a golden angle apart, so that neighbouring numbers differ most; 0 is dark.
_HUES = np.array([[(n * 69 % 180, 190, 255 if n else 0) for n in range(256)]], np.uint8)
_PALETTE = cv2.cvtColor(_HUES, cv2.COLOR_HSV2RGB)[0]


class Render(WarmedUp):
    """Draw the picture that sinks show and save.

    For `replace`, the side input `background` takes the place of the parameter while it has a frame.
    """

    gives = ("picture", "deep_picture")
    wants_sides = ("background",)
    only_gives = True
    warm_ups = ({"style": "overlay"}, {"style": "cutout"}, {"style": "blur"})

    style: Style = Field(
        "overlay", description="What to draw. Left out, an output that can be transparent gets `cutout`."
    )
    tint: float = Field(0.4, ge=0, le=1, description="How strongly `overlay` colours the subject.")
    blur: float = Field(
        0.02, ge=0.005, le=0.1, description="The radius of `blur`, as a share of the picture."
    )
    margin: float = Field(
        0.015,
        ge=0,
        le=0.2,
        description="How far beyond the subject `hide` reaches, as a share of the picture.",
    )
    background: str = Field(
        "green",
        description="For `replace`: a picture, a video, `#RRGGBB`, black, white, grey, red, green or blue.",
    )

    _hidden: tuple[np.ndarray, ...] = ()
    # The last backdrop, as it came and at the frame's size.
    _fitted: tuple[np.ndarray, np.ndarray] | None = None

    @field_validator("background", mode="before")
    @classmethod
    def _is_colour_or_file(cls, value: object) -> object:
        if isinstance(value, list | tuple) and [type(v) is int and 0 <= v < 256 for v in value] == [True] * 3:
            return "#" + bytes(value).hex()
        if value is None:
            raise ValueError("put a colour in quotes, as '#00b140'; in YAML a bare # begins a comment")
        if isinstance(value, str) and colour_of(value) is None and not Path(value).expanduser().is_file():
            raise ValueError("it is neither a colour, such as '#00b140', nor a picture or video file")
        return value

    @property
    def needs(self) -> tuple[str, ...]:
        return {
            "labels": ("labels",),
            "confidence": ("scores",),
            "mask": ("mask",),
            "ids": ("ids", "mask"),
        }.get(self.style, ("alpha",))

    @property
    def wants(self) -> tuple[str, ...]:
        return {
            "confidence": ("confidence",),
            "overlay": ("ids", "shares"),
            "blur": ("deep_image", "small"),
        }.get(self.style, ("deep_image",))

    def reads_among(self, given: frozenset[str]) -> frozenset[str]:
        # An overlay names chosen objects only, and whoever reads their `shares` is given `ids` too.
        return self.reads() - {"ids"} if self.style == "overlay" else self.reads()

    @property
    def idle(self) -> tuple[str, ...]:
        styles = {"tint": "overlay", "blur": "blur", "margin": "hide"}
        return tuple(name for name, style in styles.items() if style != self.style)

    @property
    def draws_transparency(self) -> bool:
        return self.style == "cutout"

    @property
    def own_sides(self) -> dict[str, tuple[str, dict[str, object]]]:
        is_file = self.style == "replace" and colour_of(self.background) is None
        return {"background": ("capture", {"source": self.background, "loop": True})} if is_file else {}

    def reset(self) -> None:
        self._hidden = ()

    def process(self, frame: Frame) -> Frame:
        picture = self._draw(frame)
        if window := window_in(frame.info):
            picture = framed(picture, window, is_exact=self.style in ("mask", "ids"))
        deep = deep_drawing(frame, self.style, picture) if self.is_read("deep_picture") and not window else {}
        return frame.with_layers(picture=picture, **deep).with_info(rendered=self.style)

    def _draw(self, frame: Frame) -> np.ndarray:
        image = frame.image
        match self.style:
            case "mask":
                return frame.mask.astype(np.uint8) * np.uint8(255)
            case "alpha":
                return frame.alpha
            case "overlay" if _has_names(frame):
                return with_captions(image, frame.objects, self.tint)
            case "overlay":
                return composite.tinted(image, frame.alpha, TINT, self.tint)
            case "hide":
                now = hiding.traces(frame.alpha)
                self._hidden = (now, *(one for one in self._hidden if one.shape == now.shape))[:_HIDDEN_FOR]
                return hiding.pixelated(image, np.logical_or.reduce(self._hidden), self.margin)
            case "ids":
                return as_picture(Owners(frame.layers).ids)
            case "cutout":
                return composite.cut_out(image, frame.alpha)
            case "blur":
                return composite.blurred(image, frame.alpha, self.blur, frame.layers.get("small"))
            case "replace":
                return composite.before(image, frame.alpha, self._backdrop(frame))
            case "labels":
                colours = nearest(_PALETTE.take(frame["labels"], axis=0, mode="wrap"), image.shape)
                return cv2.addWeighted(colours, 0.65, image, 0.35, 0)
            case "confidence":
                level = cv2.convertScaleAbs(frame.layers.get("confidence", frame["scores"]), alpha=255)
                return resized(
                    cv2.cvtColor(cv2.applyColorMap(level, cv2.COLORMAP_VIRIDIS), cv2.COLOR_BGR2RGB),
                    image.shape,
                )

    def _backdrop(self, frame: Frame) -> np.ndarray:
        side = frame.sides.get("background")
        picture = side.picture if side else colour_of(self.background)
        assert picture is not None
        if not self._fitted or self._fitted[0] is not picture or self._fitted[1].shape != frame.image.shape:
            self._fitted = picture, composite.covering(composite.opaque(picture), frame.image.shape)
        return self._fitted[1]


def _has_names(frame: Frame) -> bool:
    return any(name != SUBJECT for name, _ in names_in(frame.info).values()) and "ids" in frame


@lru_cache(maxsize=8)
def colour_of(text: str) -> np.ndarray | None:
    """A picture of one pixel."""
    digits = re.fullmatch("#([0-9a-f]{6})", _NAMED.get(text.lower(), text.lower()))
    return np.frombuffer(bytes.fromhex(digits[1]), np.uint8).reshape(1, 1, 3) if digits else None
