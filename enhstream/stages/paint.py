"""Paint the strokes of a frame's prompts, exactly and at full size."""

import numpy as np

from enhstream.objects import Owners
from enhstream.stream.frame import Frame
from enhstream.track.strokes import BRUSHED, ERASED, Stroke, painted


def with_strokes(frame: Frame) -> Frame:
    """On `alpha`; and on `ids` if it has them, in which case an eraser takes only its own object."""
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
    return frame.with_layers(alpha=alpha, **({} if owners is None else {"ids": np.maximum(owners, 1)}))
