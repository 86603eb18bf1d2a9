"""What the methods that let the user choose have in common."""

import logging
from functools import reduce
from pathlib import Path
from typing import Any, Self

import numpy as np
from pydantic import Field

from enhstream.errors import UserError
from enhstream.models.network import digest
from enhstream.models.subject import Marks
from enhstream.stages.subject.choice import SELECT, UNDO, Box, Choice, Point, Select
from enhstream.stages.subject.cut import PriorCut
from enhstream.stages.subject.spread import Reel, Spread
from enhstream.stream.commands import RESET, Request
from enhstream.stream.frame import End, Frame, Stream
from enhstream.track.picking import picked, pins
from enhstream.track.tracker import Tracker
from enhstream.vision.change import brightening, is_blank
from enhstream.vision.history import Rates
from enhstream.vision.motion import Movement, movement
from enhstream.vision.resample import resized

log = logging.getLogger("enhstream")

_MOST_UNDONE = 20


class Choosing(PriorCut):
    """Hands each choice to the method in its frame. A subclass writes `found`, `chosen` and `forget`."""

    serves = (SELECT,)

    box: Box | None = Field(None, description="[x, y, width, height] around the subject.")
    points: list[Point] = Field([], description="[x, y] points on the subject.")
    not_points: list[Point] = Field([], description="[x, y] points off the subject.")
    first_mask: Path | None = Field(None, description="A picture of the subject's mask.")
    choices: list[Choice] | None = Field(
        None,
        description="Choices in any frames: each a `frame` with `points`, `not_points`, a `box` or a `mask`.",
    )
    background_rate: float = Field(
        Rates().background, ge=0.001, le=1, description="A frame's share in a still camera's background."
    )

    _planned: list[Select] = []  # those of the parameters
    _waiting: list[Select] = []
    _stream: Stream = Stream()
    _may_spread: bool = False
    _spread: Spread | None = None
    _lost_since: int | None = None
    _undo: tuple[dict[str, Any], ...] = ()  # the state before each of the last choices

    # What a method writes

    def found(self, frame: Frame) -> Frame:
        """The next frame of a video, with its `scores`."""
        raise NotImplementedError

    def chosen(self, frame: Frame, choice: Select) -> Frame:
        """The frame that `found` last gave, once the choice is obeyed. It is followed from then on."""
        raise NotImplementedError

    def forget(self) -> None:
        """Forget the past and any choice."""

    @property
    def seeks_a_choice(self) -> bool:
        """Whether the subject is only what the user chose."""
        raise NotImplementedError

    # What it may use

    def pick(self, frame: Frame, choice: Select) -> np.ndarray:
        """The frame's scores once the choice is obeyed."""
        small, (height, width) = frame["small"], frame.image.shape[:2]
        current = frame["scores"] * (not choice.is_fresh)
        if choice.mask is not None:
            current = resized(choice.mask.astype(np.float32), small.shape)
        points, not_points, box, *_ = choice.scaled(1 / width, 1 / height)
        if not (points or not_points or box):
            return current
        marks = Marks(points, not_points, box and (box[0], box[1], box[0] + box[2], box[1] + box[3]))
        return self.cut(small, self.marked(frame, current, marks), pins(marks, small.shape))

    def marked(self, frame: Frame, current: np.ndarray, marks: Marks) -> np.ndarray:
        """The chance of what the marks mean, before the cut."""
        return picked(frame.image, current, marks, brightening(frame["small"]))

    def track(self, tracker: Tracker, frame: Frame, moving_only: bool = False) -> tuple[Tracker, np.ndarray]:
        """The next tracker, and its chance of the subject. A blank picture teaches it nothing."""
        small = frame["small"]
        tracker = tracker.resized(small)
        if is_blank(small):
            return tracker, np.zeros(small.shape[:2], np.float32)
        if "flow" not in frame or "motion" not in frame or frame["flow"].shape[:2] != small.shape[:2]:
            moved = movement(small, tracker.picture)
        else:
            moved = Movement(frame["flow"], frame.layers.get("camera_flow"), frame["motion"])
        moved = None if frame.info.get("cut") else moved
        return tracker.step(frame.image, small, moved, Rates(self.background_rate), moving_only)

    def twin(self) -> Self:
        """A stage with these parameters, and no past or choices."""
        return type(self).model_construct(**{name: getattr(self, name) for name in type(self).model_fields})

    # The stream

    @property
    def may_skip_frames(self) -> bool:
        return not (self.box or self.points or self.not_points or self.first_mask or self.choices)

    def fingerprint(self) -> list[Any]:
        return [*super().fingerprint(), digest()]

    def open(self) -> None:
        first = Choice(points=self.points, not_points=self.not_points, box=self.box, mask=self.first_mask)  # type: ignore[arg-type]
        self._planned = []
        for choice in sorted([first, *(self.choices or ())], key=lambda choice: choice.frame):
            select = choice.selected(is_first=not any(earlier.names_a_thing for earlier in self._planned))
            self._planned += [select] * len(select.requests())
        super().open()

    def begin(self, stream: Stream) -> None:
        self._stream, self._waiting = stream, list(self._planned)
        self._may_spread = bool(stream.path) and not (stream.live or stream.still)

    def obey(self, request: Request) -> None:
        if request.name == SELECT:
            self._waiting.append(Select(**request.arguments))
        elif request.name == UNDO and self._waiting:
            self._waiting.pop()
        elif request.name == UNDO and self._undo:
            self.__pydantic_private__ = self._undo[-1] | {"_undo": self._undo[:-1]}
        elif request.name == RESET:
            self.reset()

    def new_scene(self) -> None:
        """A choice outlasts it. The frame's `cut` tells the method."""

    def reset(self) -> None:
        self._waiting, self._spread, self._may_spread, self._lost_since = [], None, False, None
        self._undo = ()
        self.forget()

    def process(self, frame: Frame) -> Frame:
        for choice in self._waiting:
            choice.check(*frame.image.shape[1::-1])
            if choice.frame and self._stream.still:
                raise UserError(f"there is a choice in frame {choice.frame}, but a still has only frame 0")
        if self._may_spread:
            self._spread, self._may_spread = self._spread_over_file(frame), False
        due = [choice for choice in self._waiting if (choice.frame or 0) <= frame.index]
        if self._spread and due:  # a click takes over from what was planned
            frame, self._spread = self.found(frame).with_layers(scores=self._spread.passing(frame)), None
        elif self._spread:
            return self._noted(self._spread_frame(frame, self._spread), self._spread.choice_at(frame.index))
        else:
            frame = self.found(frame)
        # A clip may fade in, and there is nothing to choose in a blank picture.
        if not due or (is_blank(frame["small"]) and not self._stream.still):
            return self._noted(frame, None)
        self._waiting = [choice for choice in self._waiting if (choice.frame or 0) > frame.index]
        choice = reduce(Select.then, due)
        self._undo = (*self._undo[-_MOST_UNDONE:], (self.__pydantic_private__ or {}) | {"_undo": ()})
        return self._noted(self.chosen(frame, choice), choice)

    def end(self, end: End) -> None:
        for choice in self._waiting if end.complete else ():
            if choice.frame:
                log.warning("the choice in frame %d was not used: the stream ended before it", choice.frame)

    def _spread_over_file(self, frame: Frame) -> Spread | None:
        """A file can be read ahead, so that a later choice serves the frames before it too."""
        if self.choices is None and not any(choice.frame for choice in self._waiting):
            return None
        if (frames := self.replayed()) is None:
            return None
        last = max((choice.frame or 0 for choice in self._waiting), default=0)
        if last:
            log.info("Following the choices through the first %d frames.", last + 1)
        spread = Spread(self.twin, Reel.of(frames, last + 1), self._waiting, self.carry_on)
        self._waiting = []
        return spread

    def _spread_frame(self, frame: Frame, spread: Spread) -> Frame:
        scores = resized(spread.passing(frame), frame["small"].shape)
        return frame.with_layers(**dict.fromkeys(self.gives, scores))

    def _noted(self, frame: Frame, choice: Select | None) -> Frame:
        if choice:
            frame = frame.with_info(clicked={"on": choice.points, "off": choice.not_points})
        seeks = self._spread.seeks_a_choice(frame.index) if self._spread else self.seeks_a_choice
        if not seeks or frame["scores"].max() > 0.5:
            self._lost_since = None
            return frame
        self._lost_since = frame.index if self._lost_since is None else self._lost_since
        return frame.with_info(notice=f"the chosen subject is lost from frame {self._lost_since} on")
