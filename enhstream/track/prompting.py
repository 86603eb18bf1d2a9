"""Obey the prompts of one frame."""

import zlib
from collections.abc import Callable, Hashable, Sequence
from typing import Any, NamedTuple

import cv2
import numpy as np

from enhstream.models.subject import Marks
from enhstream.track.cut import Cut
from enhstream.track.memory import Memory
from enhstream.track.objects import Object, State
from enhstream.track.picking import pins
from enhstream.track.prompt import SUBJECT, Prompt, numbered
from enhstream.track.strokes import BRUSHED, Stroke, painted
from enhstream.track.track import Track
from enhstream.track.tracker import begun
from enhstream.vision.blobs import solid
from enhstream.vision.resample import fitted, resized
from enhstream.vision.view import WHOLE, View, around

_MOST_HIDDEN = 4
_LEAST_HIDDEN = 0.05
"""What a click removes is followed as a thing of its own, if it is this share of the object."""
_MOST_PICKS = 200
_PAINTED_SIZE = 1024


class Picks:
    """Those of the last picture, for whoever obeys one frame's prompts again after each click."""

    def __init__(self) -> None:
        self._image, self._answers = np.empty(0), dict[Hashable, Any]()

    def of[T](self, image: np.ndarray, question: Hashable, pick: Callable[[], T]) -> T:
        is_same = image is self._image or np.array_equal(image, self._image)
        if not is_same or len(self._answers) > _MOST_PICKS:
            self._answers = {}
        self._image, answers = image, self._answers
        if question not in answers:
            answers[question] = pick()
        return answers[question]


class Prompter(NamedTuple):
    """For one frame."""

    image: np.ndarray
    small: np.ndarray
    cut: Cut
    pick: Callable[[np.ndarray, np.ndarray, Marks], np.ndarray]
    """From an image, the present chance at working size and some marks, to the chance of what they mean."""
    keeps_subject: bool = False
    """Whether the method's own subject goes on being found once it is mended, or becomes an object."""
    is_still: bool = False
    picks: Picks | None = None

    def obeyed(self, state: State, prompts: Sequence[Prompt]) -> State:
        """`prompts` are loaded, and each is of another object."""
        for prompt in sorted(numbered(prompts, state.ids), key=_nearness):
            others = tuple(
                point for other in prompts if other.object != prompt.object for point in other.points
            )
            is_of_subject = prompt.object == SUBJECT and not state.is_chosen and not prompt.is_fresh(False)
            state = self._subject(state, prompt) if is_of_subject else self._object(state, prompt, others)
        return state

    def blank(self, name: str, id: int, kind: str | None = None, is_hidden: bool = False) -> Object:
        """An object that is nowhere."""
        nothing = np.zeros(self.small.shape[:2], np.float32)
        return Object(name, id, Track(WHOLE, nothing, nothing), nothing, kind, is_hidden)

    def given(self, one: Object, region: View, plane: np.ndarray, memory: Memory) -> Object:
        if self.is_still:  # nothing follows, so nothing need be remembered
            return one._replace(share=WHOLE.taken(plane, region, one.share.shape), is_key=True)
        return begun(one, self.image, region, plane, memory)

    def picked(
        self, prompt: Prompt, current: np.ndarray | None, others: tuple[tuple[float, float], ...] = ()
    ) -> tuple[View, np.ndarray]:
        """A region of the image, and the scores in it of what the prompt makes of the `current` ones."""
        if isinstance(prompt.mask, np.ndarray):
            current = prompt.mask.astype(np.float32)
        if not (prompt.points or prompt.not_points or prompt.box):
            return WHOLE, np.zeros(self.small.shape[:2], np.float32) if current is None else current
        marks = prompt.changed(not_points=())
        region = self._close(marks, WHOLE, current) if prompt.box or current is not None else WHOLE
        scores = self._cut(marks, region, current)
        if current is None and not prompt.box and (closer := self._close(marks, region, scores)) != WHOLE:
            scores = self._cut(marks, region := closer, None)
        # One at a time, and each can only take away: so no such click ever makes the mask larger.
        for point in (*(point for point in others if point not in prompt.points), *prompt.not_points):
            if WHOLE.taken(scores, region, self.small.shape)[self._pixel(point)] > 0.5:
                marks = marks.changed(not_points=(*marks.not_points, point))
                scores = np.minimum(scores, self._cut(marks, region, current))
        return region, scores

    def _object(self, state: State, prompt: Prompt, others: tuple[tuple[float, float], ...]) -> State:
        objects = [one for one in state.objects if one.is_hidden or (state.is_chosen and one.id)]
        old = next((one for one in state.objects if one.name == prompt.object and not one.is_hidden), None)
        mended = old if state.is_chosen and not prompt.is_fresh(is_chosen=bool(old and old.id)) else None
        if not (mended or prompt.names_a_thing):
            return state
        assert prompt.id
        one = (mended or self.blank(prompt.object, 0, prompt.kind or (old and old.kind)))._replace(
            id=prompt.id
        )
        current = mended and mended.share
        region, plane = self.picked(prompt, current, others)

        def given() -> Object:
            return self.given(one, *self._painted(region, plane, prompt.strokes), one.track.memory)

        question = one.name, one.id, one.kind, prompt.strokes, region, zlib.crc32(plane)
        new = self.picks.of(self.image, question, given) if self.picks and not mended else given()
        if prompt.strokes:
            bare = WHOLE.taken(plane, region, self.small.shape)
            shown = {
                one.name: state.unpainted.get(one.name, one.share) for one in objects if not one.is_hidden
            }
            shown = {name: np.minimum(share, 1 - bare) for name, share in shown.items()}
            state = state._replace(unpainted=shown | {new.name: bare})
        rest = [self._yielding(other, new) for other in objects if other is not old]
        rest = [other for other in rest if not other.is_hidden or other.share.max() > 0.5 or other.track.lost]
        hidden = self._refused(current, new.share, prompt)
        return _with(
            state._replace(is_chosen=True, subject=None, last_id=max(state.last_id, new.id)),
            [*rest, new, *hidden],
        )

    def _subject(self, state: State, prompt: Prompt) -> State:
        """Mend the method's own subject."""
        assert state.subject is not None and prompt.id
        region, plane = self._painted(*self.picked(prompt, state.scores()), prompt.strokes)
        mask, own = WHOLE.taken(plane, region, state.subject.shape) > 0.5, state.subject > 0.5
        if mask.any() and not self.keeps_subject:
            new = self.given(self.blank(SUBJECT, prompt.id), region, plane, Memory())
            hidden = [one for one in state.objects if one.is_hidden] + self._refused(
                state.scores(), new.share, prompt
            )
            return _with(state._replace(is_chosen=True, subject=None), [new, *hidden])
        # The two cuts never agree to the pixel, and the slivers between them are nobody's choice.
        parts = ((solid(mask & ~own), False), (solid(own & ~mask), True))
        things = [
            self.given(
                self.blank(SUBJECT, prompt.id, is_hidden=is_hidden), WHOLE, part.astype(np.float32), Memory()
            )
            for part, is_hidden in parts
            if part.any()
        ]
        away = [one for one in state.objects if one.track.lost]
        return _with(
            state._replace(subject=WHOLE.taken(plane, region, mask.shape), prior=None), away + things
        )

    def _painted(self, region: View, plane: np.ndarray, strokes: Sequence[Stroke]) -> tuple[View, np.ndarray]:
        if not strokes:
            return region, plane
        shape, paint = fitted(self.image.shape, _PAINTED_SIZE), painted(strokes, self.image.shape)
        brushed, touched = (
            resized(part.view(np.uint8) * np.uint8(255), shape) / np.float32(255)
            for part in (paint == BRUSHED, paint > 0)
        )
        return WHOLE, WHOLE.taken(plane, region, shape) * (1 - touched) + brushed

    def _refused(self, before: np.ndarray | None, after: np.ndarray, prompt: Prompt) -> list[Object]:
        """What the prompt's clicks have removed, as a hidden object; or nothing."""
        if isinstance(prompt.mask, np.ndarray) and prompt.not_points:
            before = resized(prompt.mask.astype(np.float32), after.shape)
        if before is None:
            return []
        _, parts = cv2.connectedComponents(solid((before > 0.5) & (after <= 0.5)).view(np.uint8))
        gone = np.isin(parts, [part for point in prompt.not_points if (part := parts[self._pixel(point)])])
        if gone.sum() <= _LEAST_HIDDEN * (before > 0.5).sum():
            return []
        return [self.given(self.blank(SUBJECT, 0, is_hidden=True), WHOLE, gone.astype(np.float32), Memory())]

    def _yielding(self, one: Object, to: Object) -> Object:
        """Without what another has been given."""
        track = one.track
        free = 1 - track.view.taken(to.share, WHOLE, track.share.shape)
        track = track._replace(share=track.share * free, trail=track.trail * free)
        return one._replace(track=track, share=np.minimum(one.share, 1 - to.share))

    def _close(self, prompt: Prompt, region: View, plane: np.ndarray | None) -> View:
        """A view of the marks and of what is in `plane`, if that is small enough to gain by one."""
        size = np.array(self.image.shape[1::-1])
        corners = [(x, y, x + 1, y + 1) for x, y in (*prompt.points, *prompt.not_points)]
        corners += [prompt.corners] if prompt.corners else []
        boxes = [View.at(one, self.image.shape) for one in corners]
        boxes += filter(None, [None if plane is None else region.box(plane > 0.5)])
        if not boxes:
            return WHOLE
        view = around([View(*np.min(boxes, axis=0)[:2], *np.max(boxes, axis=0)[2:])], self.image.shape, 1)
        return view if (view.size * size).max() < size.max() / 2 else WHOLE

    def _cut(self, prompt: Prompt, region: View, current: np.ndarray | None) -> np.ndarray:
        rows, columns = region.pixels(self.image.shape)
        image, corner = self.image[rows, columns], (columns.start, rows.start)
        small = (
            self.small if region == WHOLE else resized(image, fitted(image.shape, max(self.small.shape[:2])))
        )

        def shares(*points: Sequence[float]) -> tuple[tuple[float, float], ...]:
            inside = (np.subtract(point, corner) / image.shape[1::-1] for point in points)
            return tuple((x, y) for x, y in inside)

        box = prompt.corners and sum(shares(prompt.corners[:2], prompt.corners[2:]), ())
        marks = Marks(shares(*prompt.points), shares(*prompt.not_points), box)  # type: ignore[arg-type]
        rough = (
            np.zeros(small.shape[:2], np.float32)
            if current is None
            else region.taken(current, WHOLE, small.shape)
        )
        if not (marks.points or marks.not_points or marks.box):
            return rough

        def pick() -> np.ndarray:
            return self.cut.scores(small, self.pick(image, rough, marks), pins(marks, small.shape))

        question = marks, region, zlib.crc32(rough)
        return self.picks.of(self.image, question, pick) if self.picks else pick()

    def _pixel(self, point: tuple[float, float]) -> tuple[int, int]:
        """Its row and column in the working picture."""
        row, column = np.multiply(point[::-1], self.small.shape[:2]) // self.image.shape[:2]
        return int(row), int(column)


def _nearness(prompt: Prompt) -> tuple[bool, float]:
    """Paint is in front. A box may lie within another, and then the smaller thing is."""
    return bool(prompt.strokes), -prompt.box[2] * prompt.box[3] if prompt.box else 0


def _with(state: State, objects: list[Object]) -> State:
    """The oldest hidden objects are forgotten."""
    hidden = [one for one in objects if one.is_hidden][-_MOST_HIDDEN:]
    return state._replace(objects=(*(one for one in objects if not one.is_hidden), *hidden))
