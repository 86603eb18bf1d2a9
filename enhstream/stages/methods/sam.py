"""The `sam` method: a large model on key frames, and our tracker and cut between them."""

from concurrent.futures import Future, ThreadPoolExecutor
from typing import TYPE_CHECKING, Literal, NamedTuple

import cv2
import numpy as np
from pydantic import Field

from enhstream.models.network import chance_of, log_odds
from enhstream.models.stills import first_look
from enhstream.models.subject import Marks
from enhstream.stages.segment import Segment
from enhstream.stream.frame import Frame
from enhstream.track.memory import Memory
from enhstream.track.objects import Object, State
from enhstream.track.prompt import SUBJECT
from enhstream.track.tracker import begun, delayed
from enhstream.vision.view import WHOLE

if TYPE_CHECKING:
    from enhstream.models import sam

_SAME_THING = 0.5
"""The IoU from which the model and our own networks mean the same thing, so that both have a say."""


class Given(NamedTuple):
    """An object's mask in a frame that the model has yet to see."""

    image: np.ndarray
    share: np.ndarray


class Past(NamedTuple):
    memories: dict[str, sam.Memory | Given] = {}
    age: int = 0
    """Frames since the last key frame."""


class Advice(NamedTuple):
    """A key frame that the model is working on, while a live stream goes on."""

    result: Future[tuple[Past, dict[str, np.ndarray]]]
    frame: Frame
    objects: tuple[Object, ...]


class Sam(Segment):
    """SAM 2.1 finds the objects in key frames, and our tracker and cut fill in the frames between.

    In a file they are filled from both sides. Live, the model runs beside the stream and mends it when it is
    done. With no choice, our own network chooses. It needs the extra `sam`.
    """

    warm_ups = ()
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

    _advice: Advice | None = None
    _beside: ThreadPoolExecutor | None = None

    @property
    def foresight(self) -> int:
        return max(super().foresight, self._interval() - 1)

    def open(self) -> None:
        self._large()
        super().open()

    def close(self) -> None:
        super().close()
        if self._beside:
            self._beside.shutdown(cancel_futures=True)
        self._beside = None

    def reset(self) -> None:
        super().reset()
        self._advice = None

    def prior(self, past: Past | None, frame: Frame) -> tuple[Past, np.ndarray]:
        """What our network chooses, with the model's opinion of its outline."""
        chance = chance_of(first_look(frame["small"]))
        if self._stream.live or not (box := WHOLE.box(chance > 0.5)):
            return Past(), chance
        odds = self._large().answers(frame.image, Marks(box=box), 2 * log_odds(chance))[0][0]
        return Past(), chance_of(cv2.resize(odds, chance.shape[::-1]).clip(-4, 4) + log_odds(chance))

    def pick(self, image: np.ndarray, current: np.ndarray, marks: Marks) -> np.ndarray:
        """Of the model's answers, the likest to ours: it cannot tell whether a part or the whole is meant."""
        ours = super().pick(image, current, marks)
        if self._stream.live:
            return ours
        if marks.box is None and len(marks.points) == 1 and not (marks.not_points or current.any()):
            marks = marks._replace(box=WHOLE.box(ours > 0.5))
        odds, _ = self._large().answers(image, marks, 2 * log_odds(ours) if current.any() else None)
        options = (cv2.resize(one, ours.shape[::-1]) for one in odds)
        return chance_of(max(options, key=lambda one: _overlap(one > 0, ours > 0.5)) + 0.7 * log_odds(ours))

    def reviewed(self, state: State, frame: Frame) -> State:
        if self._stream.still:
            return state
        if not state.is_chosen and (scores := state.scores()).max() > 0.5 and "prior" not in frame:
            prompter = self.prompter(frame)
            subject = prompter.given(prompter.blank(SUBJECT, 0), WHOLE, scores, Memory())
            state = state._replace(objects=(*state.objects, subject), subject=None, is_chosen=True)
        past: Past = state.past or Past()
        shown = [one for one in state.objects if not one.is_hidden and state.is_chosen]
        given = {one.name: Given(frame.image.copy(), one.share) for one in shown if one.is_key}
        memories = {
            one.name: given.get(one.name) or past.memories[one.name]
            for one in shown
            if one.name in given or one.name in past.memories
        }
        state = state._replace(past=Past(memories, 0 if len(given) == len(memories) else past.age + 1))
        if self._stream.live:
            self._advice = None if given else self._advice
            return self._advised(state, frame)
        if state.past.age < self._interval():
            return state
        past, odds = self._asked(state.past, frame)
        return state._replace(past=past, objects=self._corrected(state.objects, odds, frame))

    def _large(self) -> sam.Sam:
        from enhstream.models import sam

        device = sam.best_device(self.device)
        return sam.load(self.model, self.side or (512 if device == "cpu" else 1024), device)

    def _interval(self) -> int:
        return self.every or (5 if self._large().device == "cpu" else 1)

    def _asked(self, past: Past, frame: Frame) -> tuple[Past, dict[str, np.ndarray]]:
        """The model's next memories, and its log-odds of each object at working size. It touches no state."""
        large = self._large()
        memories = [
            large.remembered(*one) if isinstance(one, Given) else one for one in past.memories.values()
        ]
        memories, odds = large.followed(memories, frame.image)
        odds = [cv2.resize(one, frame["small"].shape[1::-1]) for one in odds]
        return Past(dict(zip(past.memories, memories, strict=True))), dict(
            zip(past.memories, odds, strict=True)
        )

    def _corrected(
        self, objects: tuple[Object, ...], odds: dict[str, np.ndarray], frame: Frame
    ) -> tuple[Object, ...]:
        """The objects of a key frame, with the masks that the model gives them."""
        asked = [one for one in objects if one.name in odds and not one.is_hidden]
        weights = np.exp([_joint(odds[one.name], one.share).clip(-20, 20) for one in asked])
        shares = self.cut.shares(frame["small"], weights / (1 + weights.sum(0)))
        renewed = {
            one.name: begun(one, frame.image, WHOLE, share, one.track.memory)
            for one, share in zip(asked, shares, strict=True)
        }
        return tuple(one if one.is_hidden else renewed.get(one.name, one) for one in objects)

    def _advised(self, state: State, frame: Frame) -> State:
        """No live frame waits for the model. Its masks of an earlier one renew the tracker's memory."""
        if (advice := self._advice) and advice.result.done():
            (past, odds), self._advice = advice.result.result(), None
            theirs = self._corrected(advice.objects, odds, advice.frame)
            pairs = {
                old.name: (old, new)
                for old, new in zip(advice.objects, theirs, strict=True)
                if new is not old
            }

            def renewed(one: Object) -> Object:
                old, new = pairs.get(one.name, (one, one))
                if one.is_hidden or _overlap(old.share > 0.5, new.share > 0.5) >= _SAME_THING:
                    memory = one.track.memory._replace(prompted=new.track.memory.prompted)
                    return one if one.is_hidden else one._replace(track=one.track._replace(memory=memory))
                return delayed(new, frame.index - advice.frame.index, one.share.shape)

            state = state._replace(past=past, objects=tuple(map(renewed, state.objects)))
        if state.past.memories and not self._advice:
            self._beside = self._beside or ThreadPoolExecutor(1, "sam")
            self._advice = Advice(self._beside.submit(self._asked, state.past, frame), frame, state.objects)
        return state


def _joint(theirs: np.ndarray, ours: np.ndarray) -> np.ndarray:
    return theirs + log_odds(ours) if _overlap(theirs > 0, ours > 0.5) >= _SAME_THING else theirs


def _overlap(one: np.ndarray, other: np.ndarray) -> float:
    return (np.count_nonzero(one & other) + 1) / (np.count_nonzero(one | other) + 1)
