"""Paint the strokes of a frame's prompts, exactly and at full size."""

import cv2
import numpy as np

from enhstream.objects import Owners
from enhstream.stream.frame import Frame
from enhstream.track.strokes import BRUSHED, ERASED, Stroke, painted


def with_strokes(frame: Frame) -> Frame:
    """On `alpha` and `mask`. With `ids`, on those too, and an eraser takes only its own object."""
    if not (strokes := frame.info.get("clicked", {}).get("strokes")):
        return frame
    alpha, ids = frame.alpha.copy(), dict(frame.layers).get("ids")
    owners = None if ids is None else Owners({"ids": ids}).nearest
    paints = [(id, painted(map(Stroke.model_validate, own), alpha.shape)) for id, own in strokes]
    for id, paint in paints:
        alpha[(paint == ERASED) & (owners == id if id and owners is not None else True)] = 0
    for id, paint in paints:
        alpha[paint == BRUSHED] = 255
        if id and owners is not None:
            owners[paint == BRUSHED] = id
    alpha = cv2.min(alpha, frame["opacity"]) if "opacity" in frame else alpha
    frame = frame.with_layers(alpha=alpha, mask=alpha > 127)
    return frame if owners is None else frame.with_layers(ids=np.maximum(owners, 1) * frame.mask)
