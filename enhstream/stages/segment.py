"""What `guided`, `people` and `sam` have in common. They differ in their prior."""

import logging
from collections import deque
from dataclasses import replace
from pathlib import Path
from typing import Any, ClassVar

import numpy as np
from pydantic import Field, PrivateAttr

from enhstream.errors import UserError
from enhstream.models.network import digest
from enhstream.models.subject import Marks
from enhstream.stages.find import Finder
from enhstream.stages.saliency import Saliency
from enhstream.stages.warm_up import WarmedUp
from enhstream.stream.commands import RESET, Request
from enhstream.stream.config import Config
from enhstream.stream.frame import End, Frame, Stream
from enhstream.stream.stage import Source, Stage
from enhstream.stream.walker import Walker
from enhstream.track.cut import Cut
from enhstream.track.finds import admitted, boxes_of
from enhstream.track.frames import FrameCache
from enhstream.track.objects import RECALL, RESUME, Layer, State, with_clicks, with_objects
from enhstream.track.picking import picked
from enhstream.track.prompt import (
    PARAMETERS,
    PROMPT,
    SUBJECT,
    UNDO,
    Box,
    Point,
    Prompt,
    check_names,
    merged,
    numbered,
)
from enhstream.track.prompting import Picks, Prompter
from enhstream.track.run import Rig
from enhstream.track.timeline import Timeline
from enhstream.track.tracker import advanced
from enhstream.vision.change import is_blank
from enhstream.vision.history import Rates
from enhstream.vision.resample import resized
from enhstream.vision.view import View

log = logging.getLogger("enhstream")

_MOST_UNDONE = 20
_FINDS_SERVE, _LATEST_FIND = 30, 600
"""Frames: for how many before it a find serves in a file, and after how many one comes too late when live."""


class Segment(WarmedUp):
    """Follows the objects that are prompted; and while there are none, cuts out what `prior` points at."""

    needs = ("small",)
    wants = ("prior", "flow", "camera_flow", "motion")
    gives = ("scores", "prior", "shares")
    wants_sides = ("finder",)
    serves = (PROMPT,)
    keeps_subject: ClassVar[bool] = False
    """Whether its own subject goes on being found once it is mended, or becomes an object."""

    box: Box | None = Field(None, description="[x, y, width, height] around the subject.")
    points: list[Point] = Field([], description="[x, y] points on the subject.")
    not_points: list[Point] = Field([], description="[x, y] points off the subject.")
    first_mask: Path | None = Field(None, description="A picture of the subject's mask.")
    choices: list[Prompt] | None = Field(
        None,
        description="Prompts for any objects and frames: each an `object` and a `frame`, with `points`, "
        "`not_points`, a `box`, a `mask`, `strokes`, or an indexed picture of `objects`.",
    )
    background_rate: float = Field(
        Rates().background, ge=0.001, le=1, description="A frame's share in a still camera's background."
    )
    patches: int = Field(Cut().patches, ge=50, le=2000, description="How many superpixels the cut works on.")
    sigma_color: float = Field(
        Cut().sigma_color, ge=0.3, le=40, description="The Lab distance over which affinity falls."
    )
    sigma_space: float = Field(
        Cut().sigma_space, ge=0.2, le=30, description="The same for distance, in superpixels."
    )
    bias: float = Field(
        Cut().bias, ge=0.005, le=5, description="How firmly a superpixel holds to a sure prior."
    )
    cut_weight: float = Field(
        Cut().cut_weight, ge=0, le=2, description="How much the biased cut counts; 0 leaves it out."
    )
    color_weight: float = Field(
        Cut().color_weight, ge=0, le=2, description="How much the two sides' colour densities count."
    )
    smoothness: float = Field(
        Cut().smoothness, ge=0, le=20, description="The cost of an outline in min-cut; 0 leaves it out."
    )

    _state: State = PrivateAttr(default_factory=State)
    _undo: tuple[State, ...] = ()
    _planned: list[Prompt] = []  # those of the parameters
    _waiting: list[Prompt] = []
    _resumed: State | None = None
    _picks: Picks | None = None
    _stream: Stream = PrivateAttr(default_factory=Stream)
    _first: int | None = None  # the index of the stream's first frame
    _timeline: tuple[Timeline, Config, list[Prompt]] | None = None  # with what it was made from
    _boxes: deque[tuple[int, dict[str, View]]] = deque(maxlen=_LATEST_FIND)
    _last_find: int = -1
    _lost_since: dict[str, int] = {}

    # What a method writes

    def prior(self, past: Any, frame: Frame) -> tuple[Any, np.ndarray]:
        """What to remember next, and the chance of its own subject. A new scene has no `past`."""
        raise NotImplementedError

    def pick(self, image: np.ndarray, current: np.ndarray, marks: Marks) -> np.ndarray:
        """The chance of what the marks make of the `current` one, before the cut."""
        return picked(image, current, marks)

    def reviewed(self, state: State, frame: Frame) -> State:
        """The state once the method has had its say on the objects."""
        return state

    @property
    def foresight(self) -> int:
        """For how many frames of a file before it a mask serves that `reviewed` or a finder gives."""
        return _FINDS_SERVE * self._has_finder

    # What it may use

    @property
    def state(self) -> State:
        return self._state

    @property
    def cut(self) -> Cut:
        return Cut(**{name: getattr(self, name) for name in Cut._fields if hasattr(self, name)})

    @property
    def prior_is_ours(self) -> bool:
        """Whether the layer `prior` is only our own guess, which a method may overrule."""
        makers = (stage for stage in reversed(self._above) if "prior" in set(stage.gives) - stage.reads())
        giver = next(makers, None)
        return isinstance(giver, Saliency) and not giver.model

    def prompter(self, frame: Frame) -> Prompter:
        keeps_subject = self.keeps_subject or ("prior" in frame and not self.prior_is_ours)
        return Prompter(
            frame.image, frame["small"], self.cut, self.pick, keeps_subject, self._stream.still, self._picks
        )

    # The stream

    @property
    def may_skip_frames(self) -> bool:
        return not (self._has_finder or any(getattr(self, name) for name in PARAMETERS))

    def fingerprint(self) -> list[Any]:
        return [*super().fingerprint(), digest()]

    def open(self) -> None:
        first = Prompt(points=self.points, not_points=self.not_points, box=self.box, mask=self.first_mask)  # type: ignore[arg-type]
        self._planned = [one for prompt in (first, *(self.choices or ())) for one in prompt.loaded()]
        check_names(self._planned)
        super().open()

    def close(self) -> None:
        self._leave_timeline()

    def begin(self, stream: Stream) -> None:
        self._stream, self._waiting, self._first = stream, list(self._planned), None

    def obey(self, request: Request) -> None:
        if request.name == PROMPT:
            self._waiting.append(Prompt(**request.arguments))
        elif request.name == UNDO and self._waiting:
            self._waiting.pop()
        elif request.name == UNDO and self._undo:
            *earlier, self._state = self._undo
            self._undo = tuple(earlier)
        elif request.name == RESUME:
            self._resumed = request.arguments["state"]
        elif request.name == RECALL:
            self._picks = request.arguments["picks"]
        elif request.name == RESET:
            self.reset()
            self._first = 0

    def new_scene(self) -> None:
        """An object outlasts it. The frame's `cut` says so."""

    def reset(self) -> None:
        self._leave_timeline()
        self._state, self._undo, self._waiting, self._lost_since = State(), (), [], {}
        self._boxes, self._last_find = deque(maxlen=_LATEST_FIND), -1

    def process(self, frame: Frame) -> Frame:
        for prompt in self._waiting:
            prompt.check(*frame.image.shape[1::-1])
            if prompt.frame and self._stream.still:
                raise UserError(f"there is a choice in frame {prompt.frame}, but a still has only frame 0")
        if self._first is None:
            self._first = frame.index
            self._plan(frame)
        # A clip may fade in, and there is nothing to choose in a blank picture.
        is_dark = is_blank(frame["small"]) and not self._stream.still
        due = [prompt for prompt in self._waiting if (prompt.frame or 0) <= frame.index and not is_dark]
        self._waiting = [prompt for prompt in self._waiting if not any(prompt is one for one in due)]
        if timeline := self._present_timeline():
            if not due:
                return self._shown(frame, timeline.at(frame.index), timeline.prompts_at(frame.index))
            due = [*_as_prompts(timeline.at(frame.index), frame), *due]  # a click takes over from the plan
            self._leave_timeline()
        due = merged(due)
        state = self._resumed or self._stepped(self._state, frame, is_dark, due)
        self._state, self._resumed = state, None
        if state.is_chosen:
            return self._shown(frame, state.layers(), due)
        scores = state.scores()
        return with_clicks(
            frame.with_layers(scores=scores, prior=scores if state.prior is None else state.prior), due
        )

    def end(self, end: End) -> None:
        self._leave_timeline()
        for prompt in self._waiting if end.complete else ():
            if prompt.frame:
                log.warning("the choice in frame %d was not used: the stream ended before it", prompt.frame)

    # One frame

    def _stepped(self, state: State, frame: Frame, is_dark: bool, prompts: list[Prompt]) -> State:
        small, objects = frame["small"], state.objects
        if frame.info.get("cut") and state.is_chosen and not (state.ids or self._has_finder):
            state, objects = State(), ()  # the method chose, and does so again
        elif frame.info.get("cut"):
            objects = tuple(one._replace(track=one.track.across_a_cut(), picture=None) for one in objects)
        if is_dark:  # it teaches the tracker nothing
            nothing = np.zeros(small.shape[:2], np.float32)
            objects = tuple(one._replace(share=nothing, is_key=False) for one in objects)
        else:
            objects = advanced(objects, frame.image, small.shape, self.cut)
        state = state._replace(
            objects=objects,
            frames=state.frames + 1,
            is_chosen=state.is_chosen or self._has_finder,
            unpainted={},
        )
        if not (state.is_chosen or (prompts and all(prompt.is_fresh(False) for prompt in prompts))):
            state = self._with_subject(state, frame)
        if prompts:
            self._undo = (*self._undo[-_MOST_UNDONE:], state)
            state = self.prompter(frame).obeyed(state, prompts)
        if self._has_finder:
            state = self._with_finds(state, frame)
        return state if is_dark else self.reviewed(state, frame)

    def _with_subject(self, state: State, frame: Frame) -> State:
        small, past = frame["small"], None if frame.info.get("cut") else state.past
        if "prior" in frame and not self.prior_is_ours:
            prior = resized(frame["prior"].clip(0, 1), small.shape)
        else:
            past, prior = self.prior(past, frame)
        subject = state.subject if prior is state.prior else self.cut.scores(small, prior)
        return state._replace(subject=subject, prior=prior, past=past)

    def _with_finds(self, state: State, frame: Frame) -> State:
        self._boxes.append((frame.index, boxes_of(state)))
        then = frame.sides.get("finder", frame)
        boxes = next((boxes for index, boxes in reversed(self._boxes) if index == then.index), None)
        if "prompts" not in then.info or then.index == self._last_find or boxes is None:
            return state
        self._last_find, delay = then.index, frame.index - then.index
        prompter = self.prompter(frame)._replace(
            image=then.image, small=resized(then.image, frame["small"].shape)
        )
        prompts = [Prompt(**one) for one in then.info["prompts"]]
        if named := [prompt for prompt in prompts if prompt.object != SUBJECT]:
            state = self.prompter(frame).obeyed(state, merged(named))
        finds = [prompt for prompt in prompts if prompt.object == SUBJECT]
        return admitted(state, finds, prompter, boxes, delay)

    def _shown(self, frame: Frame, layers: list[Layer], prompts: list[Prompt]) -> Frame:
        gone = [layer.name for layer in layers if layer.id and not layer.kind and layer.share.max() <= 127]
        gone = [name for name in gone if not any(one.object == name and one.strokes for one in prompts)]
        self._lost_since = {name: self._lost_since.get(name, frame.index) for name in gone}
        words = {name: "the chosen subject" if name == SUBJECT else f"'{name}'" for name in gone}
        notice = "; ".join(
            f"{words[name]} is lost from frame {index} on" for name, index in self._lost_since.items()
        )
        layers = [layer._replace(share=resized(layer.share, frame["small"].shape)) for layer in layers]
        frame = with_objects(frame, layers, prompts)
        return frame.with_info(notice=notice) if notice else frame

    @property
    def _above(self) -> list[Stage]:
        return self.place.above if self.place else []

    @property
    def _has_finder(self) -> bool:
        return any(isinstance(stage, Finder) for stage in self._above)

    # A whole file

    def _plan(self, frame: Frame) -> None:
        """A file can be read ahead, so that a later prompt serves the frames before it too."""
        self._waiting = numbered(self._waiting)
        elsewhere = any(prompt.frame not in (None, frame.index) for prompt in self._waiting)
        if (elsewhere or self.foresight) and self.place and self.place.source():
            self._begin_timeline(self._waiting)
            self._waiting = []

    def _begin_timeline(self, prompts: list[Prompt]) -> None:
        if last := max((prompt.frame or 0 for prompt in prompts), default=0):
            log.info("Following the choices both ways, from frames up to %d.", last)
        config = self.place.config
        rig = rig_for(config, self.place.name, self.place.source(), self._stream, self._first or 0)
        timeline = Timeline(rig._replace(foresight=self.foresight, carry_on=self.carry_on), self._has_finder)
        self._timeline = timeline, config, prompts
        timeline.update(prompts)

    def _present_timeline(self) -> Timeline | None:
        """It is made anew when a stage that it drives has been changed."""
        if self._timeline and self.place:
            (timeline, config, prompts), name = self._timeline, self.place.name
            if config is not self.place.config and config.feeding(name) != self.place.config.feeding(name):
                self._leave_timeline()
                self._begin_timeline(prompts)
            else:
                self._timeline = timeline, self.place.config, prompts
        return self._timeline and self._timeline[0]

    def _leave_timeline(self) -> None:
        if self._timeline:
            self._timeline[0].close()
        self._timeline = None


def rig_for(config: Config, name: str, source: Source, stream: Stream, first: int = 0) -> Rig:
    """For a timeline that drives the stages down to `name`, over the file that `source` reads."""
    blank = {one: Segment.model_fields[one].default for one in PARAMETERS}
    config = config.with_values(name, blank)

    def walker(finds: bool) -> Walker:
        return Walker(
            config, [one for one in config.feeding(name) if finds or not issubclass(one.cls, Finder)]
        )

    cache = FrameCache(source.frames_from, first, getattr(source, "every", 1))
    stage = config[name].build()
    assert isinstance(stage, Segment)
    return Rig(cache, replace(stream, path=None), walker, stage.foresight)


def _as_prompts(layers: list[Layer], frame: Frame) -> list[Prompt]:
    return [
        Prompt(
            object=layer.name,
            id=layer.id or None,
            kind=layer.kind,
            mask=resized(layer.share, frame.image.shape) > 127,
            afresh=bool(layer.id),
        )
        for layer in layers
    ]
