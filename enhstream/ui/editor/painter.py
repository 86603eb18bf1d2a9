"""Take single frames through the user's stages, to show them as an export will."""

from collections.abc import Iterable, Sequence

from enhstream.errors import UserError
from enhstream.stream.commands import Request, Set
from enhstream.stream.config import Config
from enhstream.stream.entry import Entry
from enhstream.stream.frame import End, Frame, Stream
from enhstream.stream.walker import Walker


class Painter(Walker):
    def __init__(self, config: Config, entries: Iterable[Entry], stream: Stream) -> None:
        super().__init__(config, entries)
        self._stream, self._style = stream, ""

    def drawn(self, frame: Frame, style: str = "", requests: Sequence[Request] = ()) -> Frame:
        """Each frame is a stream of its own, so that none depends on which was shown before it."""
        restyled = [Set("render", "style", style)] * (style != self._style)
        self._style = style
        self.walk(self._stream)
        result = self.process(frame, [*restyled, *requests])
        self.walk(End())
        if result.dropped_by:
            raise UserError(f"stage '{result.dropped_by}' dropped the picture")
        return result.frame


def below(config: Config, name: str) -> list[Entry]:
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
