"""Run a config's stages in the caller's thread."""

from collections.abc import Iterable, Mapping
from contextlib import ExitStack
from typing import Self

from enhstream.stream.commands import Command
from enhstream.stream.config import Config
from enhstream.stream.entry import Entry
from enhstream.stream.frame import End, Frame, Stream
from enhstream.stream.node import Message, Node, Reread
from enhstream.stream.packet import Packet
from enhstream.stream.runner import Runner
from enhstream.stream.sides import Sides
from enhstream.stream.stage import Sink, Stage


class Walker:
    """Takes each message through a tree of stages. The caller is the source.

    with Walker(config, config.feeding("upscale")) as walker:
        walker.walk(Stream())
        masks = [walker.process(frame).frame.mask for frame in frames]
    """

    def __init__(
        self,
        config: Config,
        entries: Iterable[Entry],
        reread: Reread | None = None,
        own: Mapping[str, Stage] | None = None,
    ) -> None:
        """`reread` serves `Stage.replayed`, for streams that are not those of the config's own source.

        `own` gives ready-made objects for some stages.
        """
        entries = list(entries)
        is_whole = (
            any(issubclass(e.cls, Sink) for e in entries) and entries == config.below(config.source.name)[1:]
        )
        self.nodes: dict[str, Node] = {}
        self._above: dict[str, str] = {}  # the nearest stage that is walked too; "" is the caller
        for entry in entries:
            above = (e.name for e in reversed(config.path_to(entry.name)) if e.name in self.nodes)
            self._above[entry.name] = next(above, "")
            self.nodes[entry.name] = Node(
                config, entry.name, (own or {}).get(entry.name) or entry.build(), is_whole, reread
            )
        self._sampled = {name: list(config[name].sides.values()) for name in self.nodes}
        self._sides = Sides(config, self.nodes, Runner)
        self._opened = ExitStack()
        self._count = 0

    def __enter__(self) -> Self:
        with ExitStack() as opened:
            opened.callback(self._sides.close)
            for node in self.nodes.values():
                node.open()
                opened.callback(node.close)
            self._opened = opened.pop_all()
        return self

    def __exit__(self, *exception: object) -> None:
        self._opened.close()

    def walk(self, message: Stream | Packet | End) -> list[Message]:
        """The message as it came, and as it left each stage."""
        if isinstance(message, Packet):
            self._count += 1
            self._sides.command(message.settings)
            message = message._replace(number=self._count, sides=self._sides.at(message.frame.time))
        passed: dict[str, Message] = {"": message}
        for name, node in self.nodes.items():
            news = self._news(name, passed) if self._sampled[name] else ()
            passed[name] = node.pass_on(passed[self._above[name]], news)
        return list(passed.values())

    def _news(self, name: str, passed: dict[str, Message]) -> list[tuple[str, Packet]]:
        return [
            (other, result)
            for other in self._sampled[name]
            if isinstance(result := passed.get(other), Packet)
        ]

    def process(self, frame: Frame, commands: Iterable[Command] = ()) -> Packet:
        """The frame as it leaves the last stage."""
        result = self.walk(Packet(frame).commanded(commands))[-1]
        assert isinstance(result, Packet)
        return result
