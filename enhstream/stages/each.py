"""The sink that gives each object an output of its own."""

import glob
import re
from collections.abc import Iterator
from contextlib import ExitStack
from fractions import Fraction
from pathlib import Path
from typing import Any

import numpy as np
from pydantic import Field, PrivateAttr, TypeAdapter, ValidationError

from enhstream.errors import UserError
from enhstream.media.files import check_target
from enhstream.objects import Object, names_in
from enhstream.stages.find import Finder
from enhstream.stream.config import Config
from enhstream.stream.frame import End, Frame, Stream
from enhstream.stream.stage import Sink, Stage
from enhstream.stream.walker import Walker
from enhstream.track.prompt import MOST_OBJECTS, Name

PLACEHOLDER = "{object}"
_LEAST_PART = 0.001
"""The share of the picture from which a part is given an output."""


class Each(Sink):
    """Run some stages once for each object, with that as the only subject.

    A `file` or a `folder` with `{object}` in its path becomes one of these. In a file, a late object's output
    begins with empty frames, so that all line up.
    """

    stages: list[Any] = Field(description="As in a config. The last one's path has `{object}` in it.")

    _stream: Stream = Stream()
    _outputs: dict[str, Walker] = {}
    _opened: ExitStack = PrivateAttr(default_factory=ExitStack)
    _past: list[tuple[int, Fraction, Any]] = []  # each frame's index, time and duration
    _spellings: dict[str, str] = {}  # of each name, in a path

    @property
    def needs(self) -> tuple[str, ...]:
        return "ids", "alpha", "mask"

    @property
    def wants(self) -> tuple[str, ...]:
        return tuple(
            {layer for stage in self._built() for layer in stage.reads()} - {"picture", "deep_picture"}
        )

    @property
    def wants_sound(self) -> bool:
        return self._sink().wants_sound

    def check(self, layers: set[str]) -> None:
        if PLACEHOLDER not in str(getattr(self._sink(), "path", "")):
            raise UserError(f"the last of its stages should have a path with {PLACEHOLDER} in it")

    def check_input(self, many_streams: bool, transparent: bool) -> None:
        drawers = [stage.draws_transparency for stage in self._built() if "picture" in stage.gives]
        self._sink().check_input(many_streams, [False, *drawers][-1])

    def open(self) -> None:
        self._spellings = {}

    def begin(self, stream: Stream) -> None:
        self._stream, self._outputs, self._past = stream, {}, []

    def process(self, frame: Frame) -> Frame:
        if not self._past:
            self._check_late_names(frame)
        seen = {one.name: one for one in frame.objects}
        ids = {name: id for id, (name, _) in names_in(frame.info).items()}
        least = _LEAST_PART * frame.mask.size
        ids = ids or {one.name: one.id for one in seen.values() if np.count_nonzero(one.pixels) >= least}
        for name in (name for name in ids if name not in self._outputs):
            self._outputs[name] = self._started(self._spelt(name, ids[name]), frame)
        for name, output in self._outputs.items():
            output.process(_alone(frame, seen.get(name)))
        if not (self._stream.live and self._past):
            self._past.append((frame.index, frame.time, frame.info.get("duration", 0)))
        return frame

    def end(self, end: End) -> None:
        with self._opened:
            for output in self._outputs.values():
                output.walk(end)

    def close(self) -> None:
        self._opened.close()

    def _started(self, name: str, frame: Frame) -> Walker:
        config = self._config(name)
        if config.entries[-1].kind == "file":
            if len(self._outputs) >= MOST_OBJECTS:
                raise UserError(f"there are over {MOST_OBJECTS} objects, too many for videos; use folders")
            check_target(Path(config.entries[-1].values["path"]).expanduser(), True, *self.inputs)
        output = self._opened.enter_context(Walker(config, config))
        output.walk(self._stream)
        zeros = {name: np.zeros_like(layer) for name, layer in frame.layers.items()}
        blank = Frame(np.zeros_like(frame.image), info=frame.info, layers=zeros)
        for index, time, duration in () if self._stream.live else self._past:
            self.carry_on()
            output.process(blank.altered(index=index, time=time).with_info(duration=duration))
        return output

    def _spelt(self, name: str, id: int) -> str:
        """Many file systems take `Dog` and `dog` for one name. Another host may send no name at all."""
        if name not in self._spellings:
            spelling = name if _is_name(name) else str(id)
            while spelling.casefold() in map(str.casefold, self._spellings.values()):
                spelling += f"-{id}"
            self._spellings[name] = spelling
        return self._spellings[name]

    def _check_late_names(self, frame: Frame) -> None:
        """Refuse now what an object that is still to come would be refused."""
        finds = self.place and any(isinstance(stage, Finder) for stage in self.place.above)
        if self._stream.still or (names_in(frame.info) and not finds):
            return
        for name in self._names_on_disk(r".+-[0-9]+" if finds else "[0-9]+"):
            with Walker(config := self._config(name), config.entries[-1:]) as trial:
                trial.walk(self._stream)

    def _names_on_disk(self, pattern: str) -> Iterator[str]:
        pieces = str(self._sink().path.expanduser()).split(PLACEHOLDER)  # type: ignore[attr-defined]
        for path in glob.iglob("*".join(map(glob.escape, pieces))):
            if found := re.fullmatch(f"({pattern})".join(map(re.escape, pieces)), path):
                yield found[1]

    def _config(self, name: str = PLACEHOLDER) -> Config:
        config = Config.parse({"stages": self.stages})
        last = config.entries[-1]
        path = str(last.values.get("path", "")).replace(PLACEHOLDER, name)
        return config.with_values(last.name, {"path": path}) if path else config

    def _built(self) -> list[Stage]:
        return [entry.build() for entry in self._config()]

    def _sink(self) -> Sink:
        if not isinstance(sink := self._built()[-1], Sink):
            raise UserError("the last of its stages should be a file or a folder")
        return sink


def _is_name(text: str) -> bool:
    try:
        return bool(TypeAdapter(Name).validate_python(text))
    except ValidationError:
        return False


def _alone(frame: Frame, one: Object | None) -> Frame:
    mask = one.mask if one else np.zeros_like(frame.mask)
    alpha = one.alpha if one else mask.view(np.uint8)
    return frame.with_layers(mask=mask, alpha=alpha, ids=mask * np.uint16(one.id if one else 0))
