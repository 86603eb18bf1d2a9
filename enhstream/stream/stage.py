"""The base classes of every stage, source and sink."""

import threading
from collections.abc import Callable, Generator, Iterator, Mapping, Sequence
from contextlib import closing
from pathlib import Path
from typing import TYPE_CHECKING, Any, ClassVar, Protocol

from pydantic import BaseModel, ConfigDict, Field, PrivateAttr

from enhstream.errors import Misuse
from enhstream.stream import watchdog
from enhstream.stream.commands import Command, Request
from enhstream.stream.frame import End, Frame, Stream

if TYPE_CHECKING:
    from enhstream.stream.config import Config

ADDED: dict[str, Any] = {"added": True}
"""A field's `json_schema_extra`, if its default does what the stage did before it had the field."""
DECLARATIONS = ("needs", "wants", "gives", "changes", "needs_sides", "wants_sides", "serves")


class Stopped(Exception):
    """A stage has given up a frame, because the run was told to stop."""


class Stage(BaseModel):
    """One step of a pipeline. Its typed fields are its parameters; its state starts with an underscore.

    It declares, each as a tuple or as a property that depends on the parameters:

    - `needs`: the layers that it cannot do without. `wants`: those that it reads if they are there, or "*".
    - `gives`: the layers that it adds or replaces. `changes`: those that it replaces if they are there.
    - `needs_sides` and `wants_sides`: the side inputs that `with` must, and may, give it.
    - `serves`: the requests that it carries out.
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

        def __setattr__(self, name: str, value: Any) -> None:
            if name[0] != "_" and name not in type(self).model_fields and not hasattr(type(self), name):
                raise Misuse(f"sets self.{name}, but state starts with an underscore: self._{name}")
            super().__setattr__(name, value)

    changes: ClassVar[tuple[str, ...]] = ()
    needs_sides: ClassVar[tuple[str, ...]] = ()
    wants_sides: ClassVar[tuple[str, ...]] = ()
    serves: ClassVar[tuple[str, ...]] = ()
    only_gives: ClassVar[bool] = False
    """True if it does nothing but give layers, so that it may be passed over while none of them is read."""
    secret_urls: ClassVar[tuple[str, ...]] = ()
    """The parameters that are URLs of which only the host may be shown or saved."""
    opens_at_once: ClassVar[bool] = True
    """False if it loads something large, so that the console does not offer to switch to it."""
    waits_for_caller: ClassVar[bool] = False
    """True if it holds each frame until someone takes it, so that a long wait is no hang."""

    _stopping: threading.Event = PrivateAttr(default_factory=threading.Event)
    _place: Any = None
    _is_read: Callable[[str], bool] | None = None

    @property
    def stopping(self) -> threading.Event:
        """Set when the run is told to stop, or fails. A stage waits on this, never in a sleep."""
        return self._stopping

    @property
    def place(self) -> Any:
        """Its `Place` in the running pipeline, once it is open; None if it is called by itself."""
        return self._place

    def replayed(self) -> Iterator[Frame] | None:
        """The present stream's frames from the start, as they reach this stage; None unless it is a file."""
        return self._place.replay() if self._place else None

    def is_read(self, layer: str) -> bool:
        """Whether anything below reads this layer just now. If not, the stage need not give it."""
        return self._is_read is None or self._is_read(layer)

    def carry_on(self) -> None:
        """Call this during long work on one frame. It shows life, and raises if the run has stopped."""
        watchdog.is_alive(self)
        if self.stopping.is_set():
            raise Stopped

    @property
    def idle(self) -> tuple[str, ...]:
        """The parameters that make no difference as the others stand. The console hides them."""
        return ()

    @property
    def may_skip_frames(self) -> bool:
        """Whether it can do without most frames just now. A live run slows down while every stage says so."""
        return self.only_gives

    @property
    def own_sides(self) -> Mapping[str, tuple[str, Mapping[str, Any]]]:
        """The side inputs that its parameters name: each a source's kind and values. `with` wins."""
        return {}

    @property
    def draws_transparency(self) -> bool:
        """Whether the `picture` that it gives is RGBA."""
        return False

    def fingerprint(self) -> list[Any]:
        """JSON-able: all that decides the stage's results. A search resumes only while it stays the same."""
        fields = type(self).model_fields.items()
        idle = {
            name for name, f in fields if f.json_schema_extra == ADDED and getattr(self, name) == f.default
        }
        return [type(self).__name__, self.model_dump(mode="json", exclude=idle)]

    def reads(self) -> frozenset[str]:
        """Every layer that the stage sees."""
        return frozenset((*self.needs, *self.wants, *self.changes))

    def reads_among(self, given: frozenset[str]) -> frozenset[str]:
        """The layers that it makes use of, below stages that give these."""
        return self.reads()

    def check(self, layers: set[str]) -> None:
        """Raise UserError if the stage cannot work below stages that give these layers."""

    def open(self) -> None:
        """Acquire what the stage needs, before any frame flows."""

    def begin(self, stream: Stream) -> None:
        """A stream begins. `reset` has just been called."""

    def obey(self, request: Request) -> None:
        """The user has asked something of the next frame. Every stage hears of it."""

    def process(self, frame: Frame) -> Frame | None:
        """Return `frame` with this stage's results added, or None to drop it."""
        return frame

    def end(self, end: End) -> None:
        """The stream that last began is over."""

    def reset(self) -> None:
        """Forget the past: for a new stream, after a reconnect or a scene cut, or when the user asks."""

    def new_scene(self) -> None:
        """The next frame does not follow from the last. Unless a stage knows better, that is a `reset`."""
        self.reset()

    def close(self) -> None:
        """Release what `open` acquired."""


class Source(Stage):
    """The first stage of a pipeline, or of a side input."""

    on_demand: ClassVar[bool] = False
    """True if a live frame is fetched only when asked for, so the runner need not read ahead and drop."""

    window: int | None = Field(
        None, ge=1, le=64, description="Frames in flight at once. The default is 1 when live, else up to 6."
    )

    _keeps_sound: bool = False
    _passes_sound: bool = False
    _keeps_depth: bool = False

    @property
    def many_streams(self) -> bool:
        """Whether it will yield a stream for each still of a folder."""
        return False

    @property
    def is_patient(self) -> bool:
        """Whether its frames will wait for a slow stage, as a file's do. It is asked before `open`."""
        return False

    @property
    def trouble(self) -> str | None:
        """Why no frames come just now, for the console. Any thread may ask."""
        return None

    @property
    def rejected(self) -> int:
        """How many malformed or oversized messages were dropped."""
        return 0

    def ask_permission(self) -> None:
        """Called before `open`, in the thread that starts the run. Some systems ask the user only there."""

    def streams(self) -> int:
        """How many streams to expect, once open."""
        return 1

    def messages(self) -> Iterator[Stream | Frame | End]:
        """Yield each stream's beginning, its frames and its end."""
        raise NotImplementedError

    def frames_from(self, index: int) -> Generator[Frame]:
        """Read its file anew, from that frame on. A source that can seek does so."""
        with closing(source := self.model_copy()):
            source.open()
            yield from (one for one in source.messages() if isinstance(one, Frame) and one.index >= index)


class Control(Protocol):
    """What a sink may know of the running pipeline, and do to it. Safe to call from any thread."""

    @property
    def stages(self) -> Mapping[str, Stage]:
        """Every stage by name, with the parameters last set. Only for reading."""

    @property
    def config(self) -> Config:
        """With the parameters last set."""

    def name_of(self, stage: Stage) -> str:
        """What the config calls a running stage."""

    def command(self, command: Command) -> None:
        """Apply a command from the next frame on. Raises UserError if it is not valid."""

    def stats(self) -> dict[str, Any]:
        """Frames, drops, rate, latency and each stage's time, over the last few seconds."""

    def methods(self, stage: str) -> list[str]:
        """The methods that may take turns as this stage, the present one first."""


class Sink(Stage):
    """A stage that takes frames out of the pipeline. `--output` replaces a config's sinks."""

    steers: ClassVar[bool] = False
    """True if the sink gives commands. It then runs in the main process, and once a file has ended, each
    command sends it the last frame again, recomputed."""
    is_public: ClassVar[bool] = False
    """True if other people watch it, so that the room is hidden unless the user names a style for it."""

    _inputs: Sequence[Path | int] = ()

    def reads(self) -> frozenset[str]:
        return super().reads() | {"picture"}

    @property
    def wants_sound(self) -> bool:
        """Whether a source that cannot be read twice should keep its sound, in `Stream.sound`.

        For a public sink, which sends it on at once, only the last minute is kept, beside that file.
        """
        return False

    @property
    def inputs(self) -> Sequence[Path | int]:
        """The files that the pipeline reads, from `open` on. None of them is to be replaced."""
        return self._inputs

    def check_input(self, many_streams: bool, transparent: bool) -> None:
        """Raise UserError if the sink cannot take a folder of stills, or a picture with transparency."""

    def attach(self, control: Control) -> None:
        """Called before `open` on a sink that steers."""
