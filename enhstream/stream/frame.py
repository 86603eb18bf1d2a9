"""What flows through a pipeline: a stream's beginning, its frames and its end."""

import io
import math
from collections.abc import Collection, Mapping
from dataclasses import dataclass, field
from fractions import Fraction
from pathlib import Path
from types import MappingProxyType
from typing import TYPE_CHECKING, Any

import numpy as np

from enhstream.layers import BUILT_IN_INFO, read_only

if TYPE_CHECKING:
    from enhstream.objects import Object


def jsonable(value: Any) -> Any:
    """For `json.dumps`: the further types that `info` may hold."""
    if isinstance(value, Fraction):
        return value.as_integer_ratio()
    if isinstance(value, Path):
        return str(value)
    if isinstance(value, np.generic | np.ndarray):
        return value.tolist()
    raise TypeError(f"it holds a {type(value).__name__}")


@dataclass(frozen=True)
class Stream:
    """The beginning of a stream of frames. A still is a stream of one frame."""

    name: str = "stream"
    """A file stem for results, unique among the streams of one source."""
    path: Path | None = None
    """The file or folder that the frames come from."""
    rate: Fraction | None = None
    """Nominal frames a second."""
    start: Fraction = Fraction(0)
    """The first frame's time on the file's own clock, to keep sound in sync."""
    live: bool = False
    still: bool = False
    frames: int | None = None
    """How many frames to expect. Only an estimate, for progress bars."""
    in_folder: bool = False
    """True for one still of many, which may fail while the run goes on."""
    sound: Path | None = None
    """A file with the sound of an input that is not one. It is whole at the stream's end."""
    dpi: tuple[float, float] | None = None
    loops: int = 0
    """How often an animation plays. 0 is for ever."""
    faces_user: bool = False
    """True for a camera of this machine whose picture has not been mirrored."""

    @property
    def patience(self) -> float:
        """Seconds after which its last frame is too old to show."""
        return max(1.5, 3 / float(self.rate or 30)) if self.live and not self.still else math.inf


@dataclass(frozen=True)
class End:
    """The end of a stream."""

    complete: bool = True
    """False if the stream was cut short. Stopping a live stream completes it."""
    error: str | None = None
    """Why this one stream failed, while the run goes on."""


@dataclass(frozen=True, eq=False)
class Frame:
    """An immutable picture with everything that stages have found out about it.

    >>> frame = Frame(np.zeros((2, 2, 3), np.uint8)).with_layers(mask=np.eye(2, dtype=bool))
    >>> int(frame["mask"].sum()), "alpha" in frame
    (2, False)
    """

    image: np.ndarray
    """H×W×3 uint8 RGB, upright, with square pixels."""
    index: int = 0
    time: Fraction = Fraction(0)
    """Seconds since the stream's first frame."""
    info: Mapping[str, Any] = field(default_factory=dict)
    """Small JSON-able facts. A true `cut` resets the stages below the one that set it."""
    layers: Mapping[str, np.ndarray] = field(default_factory=dict)
    sides: Mapping[str, Frame] = field(default_factory=dict)
    """For the stage that is given this frame: the frame of each of its side inputs that has one yet."""

    def __post_init__(self) -> None:
        layers = {name: read_only(layer) for name, layer in self.layers.items()}
        object.__setattr__(self, "image", read_only(self.image))
        object.__setattr__(self, "info", MappingProxyType(dict(self.info)))
        object.__setattr__(self, "layers", MappingProxyType(layers))

    def __getitem__(self, layer: str) -> np.ndarray:
        if layer not in self.layers:
            raise KeyError(f"the frame has no layer '{layer}', only {sorted(self.layers)}")
        return self.layers[layer]

    def __contains__(self, layer: str) -> bool:
        return layer in self.layers

    def __reduce__(self) -> tuple[Any, ...]:
        # Lets users copy frames and return them from their own process pools.
        return Frame, (self.image, self.index, self.time, dict(self.info), dict(self.layers))

    def __repr__(self) -> str:
        height, width = self.image.shape[:2]
        return f"<Frame {self.index} at {float(self.time):.3f} s, {width}×{height}, {sorted(self.layers)}>"

    def _repr_png_(self) -> bytes:
        """What a notebook shows: the picture, or else the subject cut out."""
        from PIL import Image

        shown = Image.fromarray(self.picture)
        if "picture" not in self and "alpha" in self:
            shown.putalpha(Image.fromarray(self.alpha))
        shown.thumbnail((800, 800))
        shown.save(file := io.BytesIO(), "png")
        return file.getvalue()

    @property
    def mask(self) -> np.ndarray:
        """H×W bool: True on the subject."""
        return self["mask"]

    @property
    def alpha(self) -> np.ndarray:
        """H×W uint8: how much of each pixel the subject covers."""
        return self["alpha"]

    @property
    def objects(self) -> tuple[Object, ...]:
        """Those in view, by id: each with its `id`, `name`, `kind`, `box`, `mask` and `alpha`.

        A stage that reads them needs the layer `ids`.
        """
        from enhstream.objects import objects_in  # with OpenCV, which the runtime does without

        return objects_in({**self.layers, "ids": self["ids"]}, self.info)

    @property
    def picture(self) -> np.ndarray:
        """What a sink shows: the rendered picture (grey, RGB or RGBA), or else the image."""
        return self.layers.get("picture", self.image)

    @property
    def own_info(self) -> dict[str, Any]:
        """What plugins have put in `info`."""
        return {key: value for key, value in self.info.items() if key not in BUILT_IN_INFO}

    def with_layers(self, **layers: np.ndarray) -> Frame:
        """A copy with these layers added or replaced. No pixels are copied."""
        added = {name: read_only(layer) for name, layer in layers.items()}
        return self.altered(layers=MappingProxyType(self.layers | added))  # type: ignore[operator]

    def with_info(self, **info: Any) -> Frame:
        """A copy with these facts added or replaced."""
        return self.altered(info=MappingProxyType(self.info | info))  # type: ignore[operator]

    def only(self, layers: Collection[str]) -> Frame:
        """A copy without the layers that are not named."""
        return self.altered(
            layers=MappingProxyType({name: self.layers[name] for name in self.layers if name in layers})
        )

    def altered(self, **parts: Any) -> Frame:
        """A copy with these parts as they are: nothing is checked or made read-only."""
        copy = object.__new__(Frame)
        copy.__dict__.update(self.__dict__, **parts)
        return copy
