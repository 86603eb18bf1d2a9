"""Take single frames through the user's stages, to show them as an export will."""

from collections.abc import Iterable, Sequence

from enhstream.errors import UserError
from enhstream.stream.commands import Request
from enhstream.stream.config import Config
from enhstream.stream.entry import Entry
from enhstream.stream.frame import End, Frame, Stream
from enhstream.stream.walker import Walker


class Painter(Walker):
    def __init__(self, config: Config, entries: Iterable[Entry], stream: Stream) -> None:
        super().__init__(config, entries)
        self._stream = stream

    def drawn(self, frame: Frame, requests: Sequence[Request] = ()) -> Frame:
        """Each frame is a stream of its own, so that none depends on which was shown before it."""
        self.walk(self._stream)
        result = self.process(frame, requests)
        self.walk(End())
        if result.dropped_by:
            raise UserError(f"stage '{result.dropped_by}' dropped the picture")
        return result.frame


class Easel:
    """Draws what the stage `segment` has found. It keeps its stages open while the config stays the same."""

    def __init__(self, segment: str, stream: Stream) -> None:
        self._segment, self._stream = segment, stream
        self._open: tuple[Config, Painter] | None = None

    def drawn(self, frame: Frame, config: Config) -> Frame:
        if not self._open or self._open[0] != config:
            self.close()
            self._open = config, Painter(config, _below(config, self._segment), self._stream).__enter__()
        return self._open[1].drawn(frame)

    def close(self) -> None:
        if self._open:
            self._open[1].__exit__()
        self._open = None


def _below(config: Config, name: str) -> list[Entry]:
    """The stages that draw what the stage `name` has found, and those above it whose layers they need."""
    entries = config.feeding("render")
    above, rest = entries[: (place := entries.index(config[name]))], entries[place + 1 :]
    needed = {"small", *(layer for entry in rest for layer in entry.build().needs)} - {
        *config[name].build().gives
    }
    for entry in reversed(above):
        if needed.intersection((stage := entry.build()).gives):
            needed.update(stage.needs)
            rest.insert(0, entry)
    return rest
