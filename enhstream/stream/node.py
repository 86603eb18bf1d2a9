"""Apply messages to a stage. Every way of running a pipeline goes through here."""

from collections.abc import Callable, Iterable, Iterator
from contextlib import ExitStack
from copy import copy
from time import perf_counter
from typing import Any

from enhstream.errors import Misuse, blame, blamed
from enhstream.stream.commands import Set
from enhstream.stream.config import Config
from enhstream.stream.contract import Contract
from enhstream.stream.demand import EVERY_LAYER, is_spare, read_below
from enhstream.stream.entry import own_sources
from enhstream.stream.frame import End, Frame, Stream
from enhstream.stream.inputs import files_read, paths_named
from enhstream.stream.packet import Packet
from enhstream.stream.place import Place
from enhstream.stream.stage import Sink, Source, Stage, Stopped
from enhstream.stream.watchdog import busy
from enhstream.stream.wire import Signal

Message = Stream | Packet | End | Signal
Reread = Callable[[Stream], Source]
"""Makes a source that reads a stream again."""


class Node:
    """A stage in a running pipeline: it obeys commands, is checked and timed, and is named when it fails.

    A failure ends the run. The exception is a stage that fails on one still of a folder: only that still is
    lost. A sink's failure, such as a full disk, would meet every other still too.
    """

    def __init__(
        self, config: Config, name: str, stage: Stage, is_whole: bool = True, reread: Reread | None = None
    ) -> None:
        """Unless the `config` runs whole, someone else may read any layer."""
        self.name, self.stage = name, stage
        self._config, self._entry = config, config[name]
        self._is_whole, self._reread = is_whole, reread
        self._is_spare = False
        self._is_sink = isinstance(stage, Sink)
        self._open = False
        self._stream: Stream | None = None
        self._error = ""  # what the present stream has failed of
        self._before: list[dict[str, Any]] = []  # the stage's state before the last frame
        self._sampled: dict[str, Frame] = {}  # each branch's newest result
        self._on_trial = False  # whether any stage's settings have changed since its last good frame
        self._since: int | None = None  # the first packet of the present scene

    def open(self) -> None:
        with blame(self.name):
            if isinstance(self.stage, Sink):
                self.stage._inputs = files_read(self._config)
            self._tell_place()
            self.stage.open()
        self._open = True
        self._take_stock()

    def close(self) -> None:
        """End any stream that is still open, as incomplete, and close the stage if it was opened."""
        if not self._open:
            return
        self._open = False
        with blame(self.name):
            try:
                self._end(End(complete=False))
            finally:
                self.stage.close()

    def pass_on(self, message: Message, branches: Iterable[tuple[str, Packet]] = ()) -> Message:
        """Act on any message, and return what goes downstream. `branches` are the sampled stages' news."""
        busy[self] = started = perf_counter()
        try:
            if isinstance(message, Packet):
                return self._take(message, branches, started)
            if isinstance(message, End):
                return self._end(End(False, self._error) if self._error else message)
            if isinstance(message, Stream):
                self._begin(message)
            elif message.what == "ready":
                self.open()
            return message
        except (Exception, SystemExit) as error:
            if isinstance(message, Packet) and message.may_refuse and self._on_trial and not self._is_sink:
                return message._replace(dropped_by=self.name, refusal=str(blamed(self.name, error)))
            if self._is_sink or not (self._stream and self._stream.in_folder):
                raise blamed(self.name, error)  # noqa: B904 (`blamed` has set the cause)
            self._error = f"{self._stream.path or self._stream.name}: {blamed(self.name, error)}"
            return self._take(message, (), started) if isinstance(message, Packet) else message
        finally:
            del busy[self]

    def _take_stock(self) -> None:
        """Note what follows from the parameters, this stage's and those below."""
        self._contract = Contract(self.stage)
        own = [(side, source.name) for side, source in own_sources(self.stage).items()]
        self._side_names = [*own, *self._entry.sides.items()]
        self._read = read_below(self._config, self.name) if self._is_whole else EVERY_LAYER
        self._tell_place()
        self.stage._is_read = lambda layer: not self._read.isdisjoint(("*", layer))
        if self._is_spare:
            self.stage.reset()  # it has missed frames
        self._is_spare = is_spare(self.stage, self._read)

    def _tell_place(self) -> None:
        self.stage._place = Place(self._config, self.name, self._source, self._replay)

    def _begin(self, stream: Stream) -> None:
        self._stream, self._error, self._since = stream, "", None
        self.stage.reset()
        self.stage.begin(stream)

    def _source(self) -> Source | None:
        """One that reads the present stream again, if that is a file."""
        stream = self._stream
        if not (stream and stream.path) or stream.live or stream.still:
            return None
        source = self._reread(stream) if self._reread else self._config.root(self.name).build()
        return (
            source
            if isinstance(source, Source) and any(map(stream.path.samefile, paths_named(source)))
            else None
        )

    def _replay(self) -> Iterator[Frame] | None:
        """Read the file again, through new stages like those above this one."""
        if not (source := self._source()):
            return None
        _, *above, _ = self._config.path_to(self.name)

        def frames() -> Iterator[Frame]:
            with ExitStack() as opened:
                stages = (entry for entry in above if not issubclass(entry.cls, Sink))
                nodes = [Node(self._config, entry.name, entry.build(), is_whole=False) for entry in stages]
                source.open()
                opened.callback(source.close)
                for node in nodes:
                    node.open()
                    opened.callback(node.close)
                for read in source.messages():
                    self.stage.carry_on()
                    message: Message = Packet(read) if isinstance(read, Frame) else read
                    for node in nodes:
                        message = node.pass_on(message)
                    if isinstance(message, Packet) and not message.dropped_by:
                        yield message.frame

        return frames()

    def _end(self, end: End) -> End:
        stream, self._stream = self._stream, None
        if stream:
            self.stage.end(end)
        return end

    def _take(self, packet: Packet, branches: Iterable[tuple[str, Packet]], started: float) -> Packet:
        if self._error:
            return packet._replace(dropped_by=self.name, error=self._error)
        if packet.again and isinstance(self.stage, Sink) and not self.stage.steers:
            return packet
        if packet.may_repeat and not self._is_sink:
            self._rewind(packet.again)
        for setting in packet.settings:
            self._set(setting)
        frame = packet.frame
        if frame.info.get("cut"):
            self.stage.new_scene()
        for request in packet.requests:
            self.stage.obey(request)
        sides = self._sides(packet, branches) if self._side_names else {}
        if packet.dropped_by or self._is_spare:
            return packet
        for layer in self._contract.needs:
            if layer not in frame.layers:
                raise Misuse(f"needs the layer '{layer}', which {self._promiser(layer)} did not give")
        shown = self._contract.shown(frame, sides)
        try:
            result: Any = self.stage.process(shown)
        except Stopped:
            return packet._replace(dropped_by=self.name)
        self._on_trial = False
        if result is None and not self._is_sink:
            return packet._replace(dropped_by=self.name)
        times = frame.info.get("ms", {}).copy()
        if result is not shown and result is not None:
            frame = self._contract.merged(frame, shown, result)
        times[self.name] = 1000 * (perf_counter() - started)
        return packet.carrying(frame.with_info(ms=times))

    def _set(self, setting: Set) -> None:
        self._on_trial = True
        self._config = self._config.obeying(setting)
        self._entry = self._config[self.name]
        if setting.stage == self.name and setting.parameter in type(self.stage).model_fields:
            setattr(self.stage, setting.parameter, setting.value)
        elif setting.stage == self.name and type(self.stage) is not self._entry.cls:  # another method
            stream, stopping = self._stream, self.stage.stopping
            self.close()
            self.stage = self._entry.build()
            self.stage._stopping = stopping
            self.open()
            self._begin(stream or Stream())
            self._rewind(again=False)
        self._take_stock()

    def _rewind(self, again: bool) -> None:
        """Put the stage's state back as it was before the last frame, or else note it as it is now."""
        places = self.stage.__pydantic_private__ or {}, self.stage.__dict__
        if not again:
            self._before = [_copied(place) for place in places]
            return
        for place, state in zip(places, self._before, strict=True):
            place.update(_copied(state))

    def _sides(self, packet: Packet, branches: Iterable[tuple[str, Packet]]) -> dict[str, Frame]:
        if self._since is None or packet.frame.info.get("cut"):
            self._since, self._sampled = packet.number, {}
        for name, result in branches:
            if result.number >= self._since and not result.dropped_by:
                self._sampled[name] = result.frame
        frames = {**packet.sides, **self._sampled}
        return {side: frames[name] for side, name in self._side_names if name in frames}

    def _promiser(self, layer: str) -> str:
        above = reversed(self._config.path_to(self.name)[:-1])
        return next((f"stage '{e.name}'" for e in above if layer in e.build().gives), "the stages above")


def _copied(attributes: dict[str, Any]) -> dict[str, Any]:
    """The state among a stage's attributes. What cannot be copied, such as a file or a model, is shared."""
    return {
        name: copy(value) if isinstance(value, list | dict | set) or hasattr(value, "__copy__") else value
        for name, value in attributes.items()
        if name.startswith("_")
    }
