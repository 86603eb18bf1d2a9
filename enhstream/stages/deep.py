"""Carry deep pixels on a frame: `deep_image` beside its image, and `deep_picture` beside its picture."""

import numpy as np

from enhstream.media.depth import Deep, Depth
from enhstream.stream.frame import Frame

DEEP_LAYERS = ("deep_image", "deep_picture")
_SUBJECT_AS_IT_IS = ("cutout", "blur", "replace")


def with_deep_image(frame: Frame, deep: Deep | None) -> Frame:
    return (
        frame.with_layers(deep_image=deep.pixels).with_info(deep_colours=deep.depth._asdict())
        if deep
        else frame
    )


def deep_drawing(frame: Frame, style: str, picture: np.ndarray) -> dict[str, np.ndarray]:
    """The layer that goes with a `picture` of this style, if there is one."""
    deep = _layer(frame, "deep_image") if style in _SUBJECT_AS_IT_IS else None
    drawn = deep.drawn(frame.image, picture, frame.alpha) if deep else None
    return {} if drawn is None else {"deep_picture": drawn}


def deep_picture(frame: Frame) -> Deep | None:
    """As `Frame.picture`."""
    return _layer(frame, "deep_picture" if "picture" in frame else "deep_image")


def _layer(frame: Frame, name: str) -> Deep | None:
    return (
        Deep(frame[name], Depth(**frame.info["deep_colours"]))
        if name in frame and "deep_colours" in frame.info
        else None
    )
