"""Where a stage stands in a running pipeline."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import cached_property

from enhstream.stream.config import Config
from enhstream.stream.frame import Frame
from enhstream.stream.stage import Source, Stage


@dataclass(frozen=True)
class Place:
    config: Config
    """With the parameters last set."""
    name: str
    source: Callable[[], Source | None]
    """Makes one that reads the present stream again; None unless that is a file."""
    replay: Callable[[], Iterator[Frame] | None]

    @cached_property
    def above(self) -> list[Stage]:
        """Stages like those whose results reach it, in order. Only for reading."""
        return [entry.build() for entry in self.config.feeding(self.name) if entry.name != self.name]
