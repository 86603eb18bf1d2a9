"""A pipeline as Python programs use it."""

import signal
from collections.abc import Mapping, Sequence
from concurrent.futures import Future
from fractions import Fraction
from typing import Any, Self

from enhstream.api import configs
from enhstream.api.frames import Frames, Tap
from enhstream.api.inputs import MaskLike, Points, as_prompt
from enhstream.api.interrupts import on_interrupt
from enhstream.api.pictures import PictureLike, as_frame
from enhstream.errors import UserError
from enhstream.stream.commands import Command, Reset, Set
from enhstream.stream.config import Config
from enhstream.stream.document import plain
from enhstream.stream.entry import entry_of, objects_of
from enhstream.stream.frame import Frame, Stream
from enhstream.stream.listing import split_address
from enhstream.stream.runner import Runner
from enhstream.stream.stats import Stats
from enhstream.stream.walker import Walker
from enhstream.track.prompt import NO_PROMPTS, SUBJECT, takes_prompts

STEP_RATE = Fraction(30)


class Pipeline:
    """Stages joined as a config says. Drive it with `run`, `start`, `frames` or `step`.

    >>> pipeline = Pipeline.from_config("ncut", input="demo", settings={"resize.size": 25})
    >>> with pipeline.frames(limit=2) as frames:
    ...     [frame.mask.shape for frame in frames]
    [(720, 1280), (720, 1280)]
    """

    def __init__(self, config: Config) -> None:
        config.build()
        self.config = config
        self._runner: Runner | None = None
        self._outcome: Future[Stats] | None = None
        self._walker: Walker | None = None
        self._commands: list[Command] = []
        self._last: tuple[int, tuple[int, ...]] | None = None  # the index and shape of the last step

    @classmethod
    def from_config(
        cls,
        config: configs.ConfigLike,
        *,
        input: configs.Inputs = None,
        outputs: configs.PathLike | Sequence[configs.PathLike] = (),
        settings: Mapping[str, Any] | Sequence[str] | None = None,
        render: str | None = None,
        **options: Any,
    ) -> Self:
        """`config` is a path, a shipped name, a dict or a list. The rest are options of `enhstream run`."""
        return cls(
            configs.configure(
                config, input=input, outputs=outputs, settings=settings, render=render, **options
            )
        )

    def run(self, limit: int | None = None) -> Stats:
        """Run from the source to the sinks, until the source ends, `limit` frames have passed or `stop`.

        Ctrl-C and SIGTERM first finish the outputs, and then have their usual effect.
        """
        runner = self._new_runner(self.config, limit)
        try:
            with on_interrupt(runner.stop) as signals:
                stats = runner.run()
        finally:
            self._runner = None
        if signals:
            signal.raise_signal(signals[0])
        return stats

    def start(self, limit: int | None = None) -> Future[Stats]:
        """Begin `run` in the background, and return at once."""
        return self._started(self._new_runner(self.config, limit))

    def frames(self, limit: int | None = None) -> Frames:
        """Run with the caller's loop in place of the sinks. Leaving the loop, or its block, stops the run."""

        def start(tap: Tap) -> Future[Stats]:
            config = self.config.without_sinks().with_stage(
                entry_of(tap).kind, {}, self.config.last.name, made=tap
            )
            return self._started(self._new_runner(config, limit))

        return Frames(start, self.stop)

    def step(self, picture: PictureLike, time: float | Fraction | None = None) -> Frame | None:
        """Take the next RGB picture of the caller's own video through the stages, in this thread.

        `time` is in seconds; the default is 30 frames a second. Another size begins a new stream.
        The result is None only if a stage drops the frame.
        """
        if self._walker is None:
            entries = self.config.feeding(self.config.last.name)
            self._walker = Walker(self.config, entries, own=objects_of(entries)).__enter__()
        frame = as_frame(picture)
        shape = frame.image.shape
        index = self._last[0] + 1 if self._last and self._last[1] == shape else 0
        moment = index / STEP_RATE if time is None else Fraction(time).limit_denominator(1_000_000)
        frame = frame.altered(index=index, time=moment)
        if index == 0:
            self._walker.walk(Stream(rate=STEP_RATE))
        self._last = index, shape
        result = self._walker.process(frame, self._take_commands())
        return None if result.dropped_by else result.frame

    def set(self, address: str, value: Any) -> None:
        """Change `STAGE.PARAMETER`, from the next frame on."""
        if self._running or self._walker:
            command = Set(*split_address(address), plain(value))
            self.config = self.config.with_command(command)
            self._command(command)
        else:
            changed = self.config.with_setting(address, value)
            changed.build()
            self.config = changed

    def select(
        self,
        points: Points = (),
        not_points: Points = (),
        box: Sequence[float] | None = None,
        mask: MaskLike | None = None,
        correct: bool = False,
        frame: int | None = None,
        object: str | int = SUBJECT,
    ) -> None:
        """Choose an object in the next frame, in input pixels; it is followed from then on.

        With `correct`, the points mend the current mask and do not replace it. A choice in a later `frame`
        waits for it; made before a file is run, it serves the earlier frames too.
        """
        if not takes_prompts(self.config.build().values()):
            raise UserError(NO_PROMPTS)
        prompt = as_prompt(points, not_points, box, mask=mask, afresh=not correct, frame=frame, object=object)
        for request in prompt.requests():
            self._command(request)

    def reset(self) -> None:
        """Forget the past, and any chosen subject."""
        self._command(Reset())

    def stop(self) -> None:
        """End `run` or `frames` after the frames in flight. May be called from any thread."""
        if runner := self._running:
            runner.stop()

    def close(self) -> None:
        """Close the stages that `step` opened."""
        if self._walker:
            self._walker.__exit__()
        self._walker = self._last = None

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()

    @property
    def _running(self) -> Runner | None:
        return None if self._outcome and self._outcome.done() else self._runner

    def _started(self, runner: Runner) -> Future[Stats]:
        self._outcome = runner.start()
        return self._outcome

    def _new_runner(self, config: Config, limit: int | None) -> Runner:
        if self._running:
            raise UserError("this pipeline is already running")
        if limit is not None and limit < 1:
            raise UserError(f"limit cannot be {limit}: it should be at least 1")
        self._runner, self._outcome = Runner(config, limit, self._take_commands()), None
        return self._runner

    def _command(self, command: Command) -> None:
        if runner := self._running:
            runner.command(command)
        else:
            self._commands.append(command)

    def _take_commands(self) -> list[Command]:
        commands, self._commands = self._commands, []
        return commands
