"""A frame's objects, at the input's size. Each one's pixels are worked out when they are first read."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

import cv2
import numpy as np

from enhstream.errors import Misuse
from enhstream.layers import read_only

Window = tuple[slice, slice]

_COARSE = 320
"""The longest side at which a soft rim's owner is looked up."""
_SEAM = np.array([1, 6, 1], np.float32) / 8
"""Takes the steps out of a seam, and leaves each pixel more than half its own object's."""


def nearest_filled(numbers: np.ndarray) -> np.ndarray:
    """H×W `numbers`, with the nearest other number in place of each 0.

    >>> nearest_filled(np.array([[7, 0, 0, 0, 0, 2]])).tolist()
    [[7, 7, 7, 2, 2, 2]]
    """
    values = numbers[known := numbers > 0]
    if not values.size or values.min() == values.max():
        return np.full_like(numbers, values.max(initial=0))
    _, nearest = cv2.distanceTransformWithLabels(
        (~known).view(np.uint8), cv2.DIST_L2, 3, labelType=cv2.DIST_LABEL_PIXEL
    )
    return values.take(nearest.astype(np.intp) - 1)


def pieces_holding(mask: np.ndarray, marks: np.ndarray) -> np.ndarray:
    """The connected pieces of an H×W bool mask that hold any of the marks.

    >>> pieces_holding(np.array([[True, True, False, True]]), np.arange(4)[None] == 0).tolist()
    [[True, True, False, False]]
    """
    count, pieces = cv2.connectedComponents(mask.view(np.uint8))
    is_marked = np.zeros(count, bool)
    is_marked[pieces[mask & marks]] = True
    return is_marked.take(pieces.astype(np.intp))


def boxes_in(ids: np.ndarray) -> dict[int, tuple[int, int, int, int]]:
    """The x, y, width and height of each number but 0, in rising order.

    >>> boxes_in(np.array([[0, 9, 9], [4, 9, 0]]))
    {4: (0, 1, 1, 1), 9: (1, 0, 2, 2)}
    """
    begins = np.ones(ids.shape, bool)
    np.not_equal(ids[:, 1:], ids[:, :-1], out=begins[:, 1:])
    starts = np.flatnonzero(begins)
    numbers, (rows, lefts) = ids.take(starts), np.divmod(starts, ids.shape[1])
    rights, boxes = lefts + np.diff(starts, append=ids.size), {}
    for number in np.unique(numbers[numbers > 0]).tolist():
        own = numbers == number
        x, y = int(lefts[own].min()), int(rows[own].min())
        boxes[number] = x, y, int(rights[own].max()) - x, int(rows[own].max()) + 1 - y
    return boxes


class Owners:
    """Whose each pixel of a frame is."""

    def __init__(self, layers: Mapping[str, np.ndarray]) -> None:
        self.layers, self.ids = layers, layers["ids"]
        mask = layers.get("mask")
        if mask is not None and not np.array_equal(mask, self.ids > 0):
            # A stage has changed the mask. What it has added goes to the nearest object, if it touches one.
            self.ids = self.nearest * pieces_holding(mask, self.ids > 0)

    @cached_property
    def nearest(self) -> np.ndarray:
        step = -(-max(self.ids.shape) // _COARSE)
        coarse = nearest_filled(self.ids[::step, ::step]).astype(np.uint16)
        filled = cv2.resize(coarse, self.ids.shape[::-1], interpolation=cv2.INTER_NEAREST)
        return np.where(self.ids > 0, self.ids, filled)

    def alpha(self, id: int, window: Window = np.s_[:, :]) -> np.ndarray:
        if "alpha" not in self.layers:
            raise Misuse("reads an object's alpha without the layer 'alpha'. Add it to `needs`")
        alpha = self.layers["alpha"][window]
        own = (self.nearest[window] == id).view(np.uint8) * np.uint8(255)
        return cv2.multiply(alpha, cv2.sepFilter2D(own, -1, _SEAM, _SEAM), scale=1 / 255)


@dataclass(frozen=True, eq=False)
class Object:
    """One thing that is in view. Without prompts it is a part of the subject, and its name is its number."""

    id: int
    name: str
    kind: str | None
    """Its class, such as `person`, if a finder or a prompt has given one."""
    box: tuple[int, int, int, int]
    """x, y, width, height."""
    owners: Owners = field(repr=False)

    @property
    def window(self) -> Window:
        """The rows and columns of its box."""
        x, y, width, height = self.box
        return np.s_[y : y + height, x : x + width]

    @cached_property
    def pixels(self) -> np.ndarray:
        """Its mask, within its box only."""
        return read_only(self.owners.ids[self.window] == self.id)

    @cached_property
    def mask(self) -> np.ndarray:
        """H×W bool. No pixel is in two objects' masks."""
        return read_only(self.owners.ids == self.id)

    @cached_property
    def alpha(self) -> np.ndarray:
        """H×W uint8. The objects' alphas add up to the frame's."""
        return read_only(self.owners.alpha(self.id))


def names_in(info: Mapping[str, Any]) -> dict[int, tuple[str, str | None]]:
    """Each chosen object's name and kind, by its id. A plugin or another host may have put anything there.

    >>> names_in({"objects": [{"id": 2, "name": "dog", "kind": None}]}), names_in({"objects": 3})
    ({2: ('dog', None)}, {})
    """
    names = {}
    for one in listed if isinstance(listed := info.get("objects"), list) else ():
        match one:
            case {"id": int(id), "name": str(name), "kind": str() | None as kind}:
                names[id] = name, kind
    return names


def objects_in(layers: Mapping[str, np.ndarray], info: Mapping[str, Any]) -> tuple[Object, ...]:
    """Those in the layer `ids`, with the names in `info["objects"]`.

    >>> info = {"objects": [{"id": 2, "name": "dog", "kind": None}]}
    >>> (dog,) = objects_in({"ids": np.array([[0, 2, 2]])}, info)
    >>> dog, dog.mask.tolist()
    (Object(id=2, name='dog', kind=None, box=(1, 0, 2, 1)), [[False, True, True]])
    """
    owners, named = Owners(layers), names_in(info)
    boxes = boxes_in(owners.ids)
    return tuple(Object(id, *named.get(id, (str(id), None)), box, owners) for id, box in boxes.items())
