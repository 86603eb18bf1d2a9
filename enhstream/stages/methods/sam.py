"""The `sam` method: a large model on key frames, and our tracker and cut between them."""

from collections.abc import Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from itertools import chain, islice
from typing import TYPE_CHECKING, Any, Literal, NamedTuple

import cv2
import numpy as np
from pydantic import Field

from enhstream.models.network import chance_of, chances, log_odds
from enhstream.models.stills import first_look
from enhstream.models.subject import Marks
from enhstream.stages.subject.choice import Select
from enhstream.stages.subject.choosing import Choosing
from enhstream.stream.frame import End, Frame
from enhstream.track.tracker import Tracker
from enhstream.vision.change import is_blank
from enhstream.vision.resample import fitted, resized, warped

if TYPE_CHECKING:
    from enhstream.models import sam

_AHEAD_SIZE = 1024
"""Frames that are read ahead are kept no larger than this."""


class _Advice(NamedTuple):
    """A key frame that the model is working on, while the stream goes on."""

    result: Future[tuple[sam.Memory, np.ndarray]]
    frame: Frame
    ours: np.ndarray
    flow: np.ndarray | None = None
    """From the present frame back to that one."""


class Sam(Choosing):
    """SAM 2.1 finds the subject in key frames, and our tracker and cut fill in the frames between.

    In a file they are filled from both sides. Live, the model runs beside the stream and mends it when it is
    done. With no choice, our own network chooses. It needs `pip install 'enhstream[sam]'`.
    """

    needs = ("small",)
    wants = ("flow", "camera_flow", "motion")
    gives = ("scores", "prior")
    rehearsals = ()
    opens_at_once = False

    model: str = Field("facebook/sam2.1-hiera-tiny", description="A name on huggingface.co, or a folder.")
    device: Literal["auto", "cpu", "cuda", "mps"] = Field(
        "auto", description="`auto` takes a GPU if there is one."
    )
    side: Literal[512, 768, 1024] | None = Field(
        None, description="The size at which it sees a picture. The default is 512 on a CPU, and else 1024."
    )
    every: int | None = Field(
        None,
        ge=1,
        le=60,
        description="Frames from one key frame of a file to the next: 5 on a CPU, and else 1.",
    )

    _tracker: Tracker | None = None
    _memory: Any = None
    _key: tuple[Frame, np.ndarray] | None = None  # a choice that the model has not yet been told of
    _since_key: int = 0
    _is_chosen: bool = False
    _advice: _Advice | None = None
    _beside: ThreadPoolExecutor | None = None
    _ahead: Iterator[Frame] | None = None
    _read: list[Frame] = []  # the last that were read ahead, which a new choice needs again
    _filled: dict[int, np.ndarray] = {}

    @property
    def seeks_a_choice(self) -> bool:
        return self._is_chosen

    def open(self) -> None:
        self._large()
        super().open()

    def close(self) -> None:
        if self._beside:
            self._beside.shutdown(cancel_futures=True)
        self._beside = None

    def end(self, end: End) -> None:
        super().end(end)
        self._stop_reading_ahead()

    def forget(self) -> None:
        self._tracker = self._memory = self._key = self._advice = None
        self._is_chosen = False
        self._stop_reading_ahead()

    def found(self, frame: Frame) -> Frame:
        small = frame["small"]
        if self._tracker is None or (frame.info.get("cut") and not self._is_chosen):
            chance = chance_of(first_look(small))
            if chance.max() > 0.5 and not (self._stream.live or self._waiting):
                chance = self._outlined(frame, chance)
            self._begin_with(frame, chance)
        elif self._stream.live:
            chance = self._live(frame)
        elif frame.index in self._filled or self._fill_ahead(frame):
            chance = self._filled[frame.index]
        else:
            chance = self._in_turn(frame)
        return frame.with_layers(scores=self.cut(small, chance), prior=chance)

    def chosen(self, frame: Frame, choice: Select) -> Frame:
        scores = self.pick(frame, choice)
        self._begin_with(frame, scores)
        self._is_chosen = True
        return frame.with_layers(scores=scores)

    def marked(self, frame: Frame, current: np.ndarray, marks: Marks) -> np.ndarray:
        """Of the model's answers, the one that it and our own network favour most."""
        ours = super().marked(frame, current, marks)
        if self._stream.live:
            return ours
        odds, expected = self._large().answers(
            frame.image, marks, 2 * log_odds(ours) if current.any() else None
        )
        options = [cv2.resize(one, ours.shape[::-1]) for one in odds]
        agreement = [
            ((one > 0) & (ours > 0.5)).sum() / (1 + ((one > 0) | (ours > 0.5)).sum()) for one in options
        ]
        return chance_of(options[np.argmax(expected + agreement)] + 0.7 * log_odds(ours))

    def _large(self) -> sam.Sam:
        from enhstream.models import sam

        device = sam.best_device(self.device)
        return sam.load(self.model, self.side or (512 if device == "cpu" else 1024), device)

    def _interval(self) -> int:
        return self.every or (5 if self._large().device == "cpu" else 1)

    def _outlined(self, frame: Frame, chance: np.ndarray) -> np.ndarray:
        """What our network has chosen, with the model's opinion of its outline."""
        x, y, width, height = np.divide(
            cv2.boundingRect((chance > 0.5).view(np.uint8)), chance.shape[::-1] * 2
        )
        marks = Marks(box=(x, y, x + width, y + height))
        odds = self._large().answers(frame.image, marks, 2 * log_odds(chance))[0][0]
        return chance_of(cv2.resize(odds, chance.shape[::-1]).clip(-4, 4) + log_odds(chance))

    def _begin_with(self, frame: Frame, chance: np.ndarray) -> None:
        self._filled = {}
        is_there = chance.max() > 0.5 and not self._stream.still
        self._tracker = self._tracker_of(frame, chance) if is_there else None
        self._key, self._advice, self._since_key = (frame.altered(image=frame.image.copy()), chance), None, 0

    def _tracker_of(self, frame: Frame, chance: np.ndarray) -> Tracker:
        tracker = Tracker.begun(frame["small"], chance)
        return (
            tracker.following(frame.image, chance)
            if chance.max() > 0.5 or not self._tracker
            else tracker._replace(chosen=self._tracker.chosen)
        )

    def _asked(
        self, frame: Frame, memory: Any, key: tuple[Frame, np.ndarray] | None
    ) -> tuple[Any, np.ndarray]:
        """The model's next memory, and its chance of the subject. This touches no state."""
        large = self._large()
        memory = large.remembered(key[0].image, key[1]) if key else memory
        if is_blank(frame["small"]):
            return memory, np.zeros(frame["small"].shape[:2], np.float32)
        memory, odds = large.followed(memory, frame.image)
        return memory, chances(odds, frame["small"].shape)

    def _key_frame(self, frame: Frame) -> np.ndarray:
        (self._memory, chance), self._key = self._asked(frame, self._memory, self._key), None
        self._tracker, self._since_key = self._tracker_of(frame, chance), 0
        return chance

    def _tracked(self, frame: Frame) -> np.ndarray:
        assert self._tracker
        self._tracker, chance = self.track(self._tracker, frame)
        return chance

    # When later frames cannot be seen

    def _in_turn(self, frame: Frame) -> np.ndarray:
        self._since_key += 1
        return self._key_frame(frame) if self._since_key >= self._interval() else self._tracked(frame)

    def _live(self, frame: Frame) -> np.ndarray:
        if advice := self._advice:
            flow = frame.layers.get("flow")
            advice = self._advice = advice._replace(
                flow=flow if advice.flow is None else warped(advice.flow, flow)
            )
        chance = self._tracked(frame)
        if advice and advice.result.done():
            (self._memory, theirs), self._advice = advice.result.result(), None
            if theirs.shape == chance.shape:
                chance = np.clip(chance + warped(theirs - advice.ours, advice.flow), 0, 1)
                tracker = self._tracker_of(advice.frame, theirs)
                self._tracker = Tracker.begun(frame["small"], chance)._replace(
                    chosen=tracker.chosen, recent=tracker.recent
                )
        if not self._advice:
            self._beside = self._beside or ThreadPoolExecutor(1, "sam")
            self._advice = _Advice(
                self._beside.submit(self._asked, frame, self._memory, self._key), frame, chance
            )
            self._key = None
        return chance

    # In a file

    def _fill_ahead(self, frame: Frame) -> bool:
        """Work out the frames up to the next key frame. False if they cannot be read."""
        if self._interval() == 1:
            return False
        self._ahead = self._ahead or self.replayed()
        later = (_reduced(one) for one in chain(self._read, self._ahead or ()) if one.index >= frame.index)
        self._read = frames = list(islice(later, self._interval()))
        if not frames:
            return False
        *between, last = frames
        forward = [self._tracked(one) for one in between]
        self._filled = {last.index: self._key_frame(last)}
        at_key = self._tracker
        for step, one in reversed(list(enumerate(between, start=1))):
            share = step / len(frames)
            self._filled[one.index] = (1 - share) * forward[step - 1] + share * self._tracked(
                one.only(["small"])
            )
        self._tracker = at_key
        return frame.index in self._filled

    def _stop_reading_ahead(self) -> None:
        if self._ahead:
            self._ahead.close()  # type: ignore[attr-defined]
        self._ahead, self._read, self._filled = None, [], {}


def _reduced(frame: Frame) -> Frame:
    return frame.altered(image=resized(frame.image, fitted(frame.image.shape, _AHEAD_SIZE)))
