"""The vocabulary that stages share: each known layer with its type, and the built-in keys of `info`."""

import math
from collections.abc import Collection
from typing import Literal, NamedTuple

import numpy as np

Shape = tuple[int, ...]


def read_only(array: np.ndarray) -> np.ndarray:
    """A contiguous view that cannot be written to. A kernel that is given only such views compiles once."""
    view = np.ascontiguousarray(array)
    if view.flags.writeable:
        view = view.view()
        view.flags.writeable = False
    return view


class Layer(NamedTuple):
    dtype: type
    size: Literal["input", "working", "own"]
    channels: tuple[Shape, ...] = ((),)
    """What may follow the height and width in its shape."""
    outdated_by: str = ""
    """A stage that makes that layer afresh, without reading it, removes this one."""
    sets_working_size: bool = False
    twin: str = ""
    """That layer, or the image, at more bits. A stage that changes only the other removes this one."""
    made_from: tuple[str, ...] = ()
    """The stage that gives this layer reads those, but only while someone reads this one."""

    def fitted(self, array: np.ndarray, image: Shape, working: Collection[Shape] = ()) -> np.ndarray:
        """`array` as this layer. Raises ValueError with what it is and what was wanted.

        `image` is the input's height and width, and `working` holds the working sizes, if any is settled.

        >>> LAYERS["scores"].fitted(np.zeros((4, 3), np.uint8), (6, 8), [(3, 4)])
        Traceback (most recent call last):
        ValueError: as uint8 of shape (4, 3), but it should be float32 of shape (3, 4)
        """
        sizes = {"input": [image], "working": [*working, image] if working else [], "own": []}[self.size]
        floats = self.dtype is np.float32
        typed = array.dtype.kind in "fb" if floats else np.issubdtype(array.dtype, self.dtype)
        sized = array.shape[:2] in sizes if sizes else array.ndim >= 2 and array.size > 0
        if not (typed and sized and array.shape[2:] in self.channels):
            size = sizes[0] if sizes else ("H", "W")
            shapes = " or ".join(f"({', '.join(map(str, (*size, *rest)))})" for rest in self.channels[:3])
            wanted = f"{self.dtype.__name__} of shape {shapes}"
            raise ValueError(f"as {array.dtype} of shape {array.shape}, but it should be {wanted}")
        if floats and not math.isfinite((array := array.astype(np.float32, copy=False)).sum()):
            raise ValueError("with NaN or infinity in it, but it should hold finite numbers")
        return array


IMAGE = Layer(np.uint8, "own", ((3,),))

LAYERS = {
    "opacity": Layer(np.uint8, "input"),
    "small": Layer(np.uint8, "own", ((3,),), sets_working_size=True),
    "flow": Layer(np.float32, "working", ((2,),)),
    "camera_flow": Layer(np.float32, "working", ((2,),), outdated_by="flow"),
    "motion": Layer(np.float32, "working"),
    "prior": Layer(np.float32, "working"),
    "scores": Layer(np.float32, "working"),
    "shares": Layer(np.uint8, "working", tuple((count,) for count in range(1, 256)), outdated_by="scores"),
    "labels": Layer(np.integer, "working"),
    "confidence": Layer(np.float32, "own"),
    "seeds": Layer(np.signedinteger, "own"),
    "alpha": Layer(np.uint8, "input"),
    "mask": Layer(np.bool_, "input"),
    "ids": Layer(np.unsignedinteger, "input", outdated_by="mask", made_from=("shares", "labels")),
    "picture": Layer(np.uint8, "own", ((), (3,), (4,))),
    "deep_image": Layer(np.uint16, "input", ((3,),), twin="image"),
    "deep_picture": Layer(np.uint16, "own", ((3,), (4,)), twin="picture"),
}

BUILT_IN_INFO = (
    "captured",
    "ms",
    "duration",
    "looped_at",
    "deep_colours",
    "cut",
    "cuts",
    "camera",
    "parts",
    "objects",
    "prompts",
    "clicked",
    "notice",
    "rendered",
    "window",
    "sent_after",
)
"""Any other key of `info` is a plugin's own."""
