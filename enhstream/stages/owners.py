"""Whose each pixel of a frame's subject is. `shares` and `labels` say whose, and only `scores` whether."""

from collections.abc import Callable

import numpy as np

from enhstream.errors import Misuse
from enhstream.objects import names_in, nearest_filled, pieces_holding
from enhstream.stream.frame import Frame
from enhstream.vision.resample import nearest
from enhstream.vision.seams import enlarged, owners_by_share


def shared_ids(frame: Frame) -> list[int]:
    """The id of each plane of the layer `shares`."""
    ids = [*names_in(frame.info)]
    if len(ids) != frame["shares"].shape[2]:
        raise Misuse(f"got {frame['shares'].shape[2]} `shares`, but info['objects'] lists {len(ids)}")
    return ids


def with_ids(
    frame: Frame,
    subject: np.ndarray,
    mask: np.ndarray,
    matte: Callable[[np.ndarray], np.ndarray] | None = None,
) -> Frame:
    """The frame with `ids` for `mask`, which was enlarged from the bool plane `subject` by `matte`."""
    owners = _owners(frame, subject)
    ids = enlarged(owners, subject, mask, matte)
    if matte and owners.any() and (clicks := frame.info.get("clicked")):
        _pin(ids, clicks["on"], nearest_filled(owners))
    # Names that have outlasted their `shares` are not those of the parts.
    frame = frame.with_info(objects=[]) if names_in(frame.info) and "shares" not in frame else frame
    return frame.with_layers(ids=ids)


def _owners(frame: Frame, subject: np.ndarray) -> np.ndarray:
    if "shares" in frame:
        return owners_by_share(frame["shares"], shared_ids(frame), subject)
    if "labels" not in frame:
        return subject.astype(np.uint16)
    labels = nearest(frame["labels"].astype(np.uint16), subject.shape)
    if "scores" not in frame:  # k-way labels count from 0
        return (labels + 1) * subject
    if not (subject & (labels == 0)).any():
        return labels * subject
    # The subject has changed since `align`. A piece that holds no label stays without an id.
    return nearest_filled(labels) * pieces_holding(subject, labels > 0)


def _pin(ids: np.ndarray, points: list[list[float]], owners: np.ndarray) -> None:
    """A clicked pixel stays with the object that `segment` has given it to."""
    scale = np.divide(owners.shape, ids.shape)
    for x, y in points:
        owner, reach = owners[int(y * scale[0]), int(x * scale[1])], int(0.5 / scale[0])
        if ids[int(y), int(x)] != owner:
            top, left = max(int(y) - reach, 0), max(int(x) - reach, 0)
            near = ids[top : int(y) + reach + 1, left : int(x) + reach + 1]
            near[near > 0] = owner
