"""A frame on its way, with the control that travels beside it and that no stage can touch."""

from collections.abc import Iterable, Mapping
from types import MappingProxyType
from typing import NamedTuple

import numpy as np

from enhstream.stream.commands import RESET, Command, Request, Reset, Set
from enhstream.stream.frame import Frame

_BLANK = Frame(np.zeros((1, 1, 3), np.uint8))


class Packet(NamedTuple):
    frame: Frame
    settings: tuple[Set, ...] = ()
    requests: tuple[Request, ...] = ()
    sides: Mapping[str, Frame] = MappingProxyType({})
    """What the side sources show at this frame's time, by the name of the stage that is sampled."""
    number: int = 0
    """Counts the packets of a run."""
    may_repeat: bool = False
    """True if the frame may come again, so the stages' state is kept as it was before."""
    again: bool = False
    may_refuse: bool = False
    """True if a stage that fails after a change of settings may ask for that to be undone."""
    refusal: str = ""
    dropped_by: str = ""
    """The stage that let the frame go no further. Its control still reaches the stages below."""
    error: str = ""
    """Why, if that stage failed on it."""

    @classmethod
    def timed(cls, ms: Mapping[str, float]) -> Packet:
        """A receipt that holds only these stages' times."""
        return cls(_BLANK.with_info(ms=ms), sides={})

    def carrying(self, frame: Frame) -> Packet:
        return tuple.__new__(Packet, (frame, *self[1:]))  # every stage pays for this, and `_replace` is slow

    def commanded(self, commands: Iterable[Command]) -> Packet:
        for command in commands:
            if isinstance(command, Set):
                self = self._replace(settings=(*self.settings, command))
            elif isinstance(command, Request):
                self = self._replace(requests=(*self.requests, command))
            else:
                requests = self.requests if command.scene_only else (Request(RESET, {}),)
                self = self._replace(frame=self.frame.with_info(cut=True), requests=requests)
        return self

    def commands(self) -> list[Command]:
        """What a later packet must bring in its place, if this one is passed over."""
        return [*self.settings, *[Reset(scene_only=True)] * bool(self.frame.info.get("cut")), *self.requests]

    def receipt(self) -> Packet:
        """What became of the frame, without its pixels."""
        frame = _BLANK.with_info(ms=self.frame.info.get("ms", {}), notice=self.frame.info.get("notice"))
        return Packet(
            frame, self.settings, sides={}, dropped_by=self.dropped_by, error=self.error, refusal=self.refusal
        )
