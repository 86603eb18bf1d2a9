"""Side sources: trees with a source of their own, which run by themselves and are sampled by the clock."""

import threading
from collections.abc import Callable, Iterable
from concurrent.futures import wait
from fractions import Fraction
from typing import Any

from pydantic import PrivateAttr

from enhstream.errors import StageError
from enhstream.stream.commands import Set
from enhstream.stream.config import Config
from enhstream.stream.entry import own_sources
from enhstream.stream.frame import Frame, Stream
from enhstream.stream.stage import Sink, Stage

LIVE_PATIENCE = 0.004
"""Seconds that a live clock waits for a file to catch up. A slow file lags, and holds nothing back."""


class Playhead(Sink):
    """Holds a live source's newest frame, or a file's last frame at or before the clock's time."""

    wants = ("*",)
    waits_for_caller = True

    _changed: threading.Condition = PrivateAttr(default_factory=threading.Condition)
    _frame: Frame | None = None
    _time: Fraction = Fraction(0)
    _next: Fraction = Fraction(-1)  # the time of the frame that waits its turn
    _free: bool = False  # whether frames pass as they come

    def begin(self, stream: Stream) -> None:
        if stream.live:
            self.release()

    def process(self, frame: Frame) -> Frame:
        with self._changed:
            self._next = frame.time
            self._changed.notify_all()
            self._changed.wait_for(lambda: self._free or not self._frame or frame.time <= self._time)
            self._frame = frame
            self._changed.notify_all()
        return frame

    def at(self, time: Fraction, hurried: bool) -> Frame | None:
        with self._changed:
            self._time = time
            self._changed.notify_all()
            self._changed.wait_for(lambda: self._free or self._frame)
            self._changed.wait_for(
                lambda: self._free or self._next > time, LIVE_PATIENCE if hurried else None
            )
            return self._frame

    def release(self) -> None:
        with self._changed:
            self._free = True
            self._changed.notify_all()


class SideSource:
    """One stage of such a tree. It starts when first sampled, and anew when the clock goes back."""

    def __init__(self, config: Config, name: str, new_runner: Callable[..., Any]) -> None:
        self.config = config.with_stage(f"{__name__}:Playhead", {}, name)
        self._new_runner = new_runner
        self._time = Fraction(0)
        self._runner: Any = None
        self._lock = threading.RLock()
        self._closed = False

    def at(self, time: Fraction, hurried: bool = False) -> Frame | None:
        """None until a live source has given a frame. Raises whatever its run has failed of."""
        with self._lock:
            if self._closed:
                return None
            if self._runner is None or (time < self._time and not self._runner.feeder.is_live):
                self._stop()
                self._start()
            self._time = time
        frame = self._playhead.at(time, hurried)
        for failure in self._outcome.result().failures if self._outcome.done() else ():
            raise StageError(failure)
        return frame

    def command(self, setting: Set) -> None:
        with self._lock:
            self.config = self.config.with_command(setting)
            if self._runner:
                self._runner.command(setting)

    def close(self) -> None:
        with self._lock:
            self._closed = True
            self._stop()

    def _start(self) -> None:
        self._playhead = playhead = Playhead()
        self._runner = runner = self._new_runner(self.config, own={self.config.entries[-1].name: playhead})
        if runner.feeder.source.on_demand:
            playhead.release()  # its sender may start later, or never
        self._outcome = runner.start()
        self._outcome.add_done_callback(lambda _: playhead.release())

    def _stop(self) -> None:
        if self._runner:
            self._runner.stop()
            self._playhead.release()
            wait([self._outcome])


class Sides:
    """The side sources that some stages of a config sample."""

    def __init__(self, config: Config, samplers: Iterable[str], new_runner: Callable[..., Any]) -> None:
        self._config, self._samplers, self._new_runner = config, list(samplers), new_runner
        self._sources: dict[str, SideSource] = {}
        self._take_stock()

    def at(self, time: Fraction, hurried: bool = False) -> dict[str, Frame]:
        return {name: frame for name, source in self._sources.items() if (frame := source.at(time, hurried))}

    def command(self, settings: Iterable[Set]) -> None:
        for setting in settings:
            for source in self._sources.values():
                if setting.stage in source.config:
                    source.command(setting)
            if setting.stage in self._samplers:
                self._config = self._config.obeying(setting)
                self._take_stock()

    def close(self) -> None:
        for source in self._sources.values():
            source.close()

    def _take_stock(self) -> None:
        """Keep just those that are sampled, which a stage's parameters may change."""
        config, trees, before = self._config, dict[str, Config](), self._sources
        for sampler in map(config.__getitem__, self._samplers):
            others = (name for name in sampler.sides.values() if config.root(name) is not config.source)
            trees |= {name: config.side_tree(name) for name in others}
            if sampler.cls.own_sides is not Stage.own_sides:  # to build every stage again would take long
                trees |= {one.name: Config((one,)) for one in own_sources(sampler.build()).values()}
        self._sources = {
            name: before.get(name) or SideSource(tree, name, self._new_runner) for name, tree in trees.items()
        }
        for name in before.keys() - trees.keys():
            before[name].close()
