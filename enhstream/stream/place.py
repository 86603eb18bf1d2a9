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

    @property
    def is_hurried(self) -> bool:
        """Whether a pause would cost frames, or keep someone waiting at a console."""
        source = self.config.source.build()
        is_steered = any(getattr(entry.cls, "steers", False) for entry in self.config.entries)
        return is_steered or not (isinstance(source, Source) and source.is_patient)

    @cached_property
    def above(self) -> list[Stage]:
        """Stages like those whose results reach it, in order. Only for reading."""
        return [entry.build() for entry in self.config.feeding(self.name) if entry.name != self.name]
