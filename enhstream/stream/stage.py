"""The base classes of every stage, source and sink."""

import threading
from collections.abc import Iterable, Iterator, Mapping
from typing import TYPE_CHECKING, Any, ClassVar, Protocol

from pydantic import BaseModel, ConfigDict, Field, PrivateAttr

from enhstream.stream.commands import Command
from enhstream.stream.frame import End, Frame, Stream


class Stage(BaseModel):
    """One step of a pipeline. Its typed fields are its parameters; its state starts with an underscore.

    `needs` names the layers that a stage cannot do without, `wants` those that it reads when they are
    there ("*" for all), and `gives` those that it adds.
    Each may be a property that depends on the parameters.
    """

    model_config = ConfigDict(extra="forbid", validate_assignment=True, allow_inf_nan=False, defer_build=True)

    if TYPE_CHECKING:  # as properties, so that a subclass may use either form

        @property
        def needs(self) -> tuple[str, ...]: ...
        @property
        def wants(self) -> tuple[str, ...]: ...
        @property
        def gives(self) -> tuple[str, ...]: ...

    else:
        needs: ClassVar = ()
        wants: ClassVar = ()
        gives: ClassVar = ()

    _stopping: threading.Event = PrivateAttr(default_factory=threading.Event)

    @property
    def stopping(self) -> threading.Event:
        """Set when the run is told to stop, or fails. A stage waits on this, never in a sleep."""
        return self._stopping

    def check(self, layers: set[str]) -> None:
        """Raise UserError if the stage cannot work below stages that give these layers."""

    def open(self) -> None:
        """Acquire what the stage needs, before any frame flows."""

    def begin(self, stream: Stream) -> None:
        """A stream begins. `reset` has just been called."""

    def process(self, frame: Frame) -> Frame:
        """Return `frame` with this stage's results added."""
        return frame

    def end(self, end: End) -> None:
        """The stream that last began is over."""

    def reset(self) -> None:
        """Forget the past: for a new stream, after a reconnect or a scene cut, or when the user asks."""

    def close(self) -> None:
        """Release what `open` acquired."""


def takes_selection(stages: Iterable[Stage]) -> bool:
    """Whether any of the stages obeys a `Select`."""
    return any("selection" in stage.wants for stage in stages)


class Source(Stage):
    """The first stage of a pipeline."""

    on_demand: ClassVar[bool] = False
    """True if a live frame is fetched only when asked for, so the runner need not read ahead and drop."""

    window: int | None = Field(
        None, ge=1, le=64, description="Frames in flight at once. The default is 1 when live, else up to 6."
    )

    def streams(self) -> int:
        """How many streams to expect, once open."""
        return 1

    def messages(self) -> Iterator[Stream | Frame | End]:
        """Yield each stream's beginning, its frames and its end."""
        raise NotImplementedError


class Control(Protocol):
    """What a sink may know of the running pipeline, and do to it. Safe to call from any thread."""

    @property
    def stages(self) -> Mapping[str, Stage]:
        """Every stage by name, with the parameters last set. Only for reading."""

    def command(self, command: Command) -> None:
        """Apply a command from the next frame on. Raises UserError if it is not valid."""

    def stats(self) -> dict[str, Any]:
        """Frames, drops, rate, latency and each stage's time, over the last few seconds."""

    def settings(self) -> str:
        """The config with the parameters last set, as YAML without passwords."""


class Sink(Stage):
    """A stage that takes frames out of the pipeline. `--output` replaces a config's sinks."""

    steers: ClassVar[bool] = False
    """True if the sink gives commands. It then runs in the main process, and once a file has ended, each
    command sends it the last frame again, recomputed, with a true `info["again"]`."""

    def attach(self, control: Control) -> None:
        """Called before `open` on a sink that steers."""
