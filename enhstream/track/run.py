"""Drive the user's stages through a file, one way from one frame."""

import threading
from collections.abc import Callable, Sequence
from typing import NamedTuple

import numpy as np

from enhstream.errors import UserError
from enhstream.media.spool import Spool
from enhstream.stream.commands import Request
from enhstream.stream.frame import Frame, Stream
from enhstream.stream.walker import Walker
from enhstream.track.frames import FrameCache
from enhstream.track.objects import RESUME, Layer, State
from enhstream.track.troubles import Troubles


class Rig(NamedTuple):
    """What every run through one file needs."""

    cache: FrameCache
    stream: Stream
    walker: Callable[[bool], Walker]
    """New stages down to `segment`, with or without those that find objects."""
    foresight: int = 0
    """For how many frames before it a mask serves that the stages come by themselves."""
    carry_on: Callable[[], None] = lambda: None
    """Called between frames. It may raise, to end the work."""


class Run:
    """Each frame's objects. They are worked out when they are asked for, and then wait on disk."""

    def __init__(
        self, rig: Rig, index: int, step: int, requests: Sequence[Request], finds: bool = False
    ) -> None:
        self._rig, self._step, self._requests, self._finds = rig, step, requests, finds
        self.start = self.reached = index
        self.state = State()
        """In the frame that it has reached."""
        self.troubles = Troubles()
        self._walker: Walker | None = None
        self._shares = Spool()
        self._names: dict[int, list[tuple[int, str, str | None]]] = {}
        self._last_keys: dict[str, int] = {}
        self._lock = threading.RLock()

    @classmethod
    def back_from(cls, rig: Rig, index: int, state: State) -> Run:
        return cls(rig, index, -1, [Request(RESUME, {"state": state.reversed()})])

    def has(self, index: int) -> bool:
        """Whether that frame's objects are known, and will stay as they are."""
        ahead = self._rig.foresight * (self._step > 0 and index != self.start)
        return bool(self._names) and (self._is_over() or self._step * (self.reached - index) >= ahead)

    def at(self, index: int) -> list[Layer]:
        while not self.has(index):
            self._rig.carry_on()
            self.advance()
        return self.known(index)

    def known(self, index: int) -> list[Layer]:
        """In that frame; or if it has been passed over, in the last before it."""
        index = next(one for one in range(index, self.start - self._step, -self._step) if one in self._names)
        with self._lock:
            names = self._names[index]
            shares = np.vsplit(self._shares[index], len(names)) if names else []
        return [Layer(*name, share) for name, share in zip(names, shares, strict=True)]

    def advance(self) -> None:
        with self._lock:
            if self._walker is None:
                self._begin()
            elif not self._is_over():
                index = self._rig.cache.beside(self.reached, self._step)
                if frame := self._rig.cache.get(index, self._step):
                    self._take(frame)
                    if self._step > 0 and self._rig.foresight:
                        self._look_back(index)
                self.reached = index

    def close(self) -> None:
        with self._lock:
            if self._walker:
                self._walker.__exit__()

    def _is_over(self) -> bool:
        following, count = self._rig.cache.beside(self.reached, self._step), self._rig.cache.count
        return following < 0 or (self._step > 0 and count is not None and following >= count)

    def _begin(self) -> None:
        cache = self._rig.cache
        if (frame := cache.get(self.start)) is None:
            count = cache.find_end(near=(self._rig.stream.frames or 0) * cache.every)
            why = "it cannot be read" if self.start < count else f"the last frame is {count - 1}"
            raise UserError(f"there is a choice in frame {self.start}, but {why}")
        self._walker = self._rig.walker(self._finds).__enter__()
        self._walker.walk(self._rig.stream)
        self._take(frame, self._requests)
        self._last_keys = dict.fromkeys(self.state.ids, self.start)

    def _take(self, frame: Frame, requests: Sequence[Request] = ()) -> None:
        assert self._walker
        self._walker.process(frame, requests)
        self.state = [*self._walker.nodes.values()][-1].stage.state  # type: ignore[attr-defined]
        self._keep(frame.index, layers := self.state.layers())
        if not self.state.unpainted:
            self.troubles.note(frame.index, layers)

    def _keep(self, index: int, layers: list[Layer]) -> None:
        if layers:
            self._shares.put(index, np.vstack([layer.share for layer in layers]))
        self._names[index] = [layer[:3] for layer in layers]

    def _look_back(self, key: int) -> None:
        """Let the masks that were given in this frame serve those before it."""
        given = {
            one.name: self._last_keys.get(one.name)
            for one in self.state.objects
            if one.is_key and not one.is_hidden
        }
        if not given:
            return
        self._last_keys |= dict.fromkeys(given, key)
        earliest = max(self.start, key - self._rig.foresight)
        back, index = Run.back_from(self._rig, key, self.state), key
        while (index := self._rig.cache.beside(index, -1)) >= earliest and (
            wanted := {name: last for name, last in given.items() if last is None or index > last}
        ):
            layers = {layer.name: layer for layer in self.known(index)}
            for layer in (layer for layer in back.at(index) if layer.name in wanted):
                last = wanted[layer.name]
                weight = (
                    1 if last is None else (index - max(last, earliest - 1)) / (key - max(last, earliest - 1))
                )
                layers[layer.name] = blended([(layer, weight), (layers.get(layer.name, layer), 1 - weight)])
            self._keep(index, [*layers.values()])
        back.close()


def blended(layers: Sequence[tuple[Layer, float]]) -> Layer:
    """One object as several runs have it, by their weights."""
    share = sum(np.float32(weight) * layer.share for layer, weight in layers)
    return layers[0][0]._replace(share=np.rint(share).astype(np.uint8))
