"""Spread choices both ways through a file. Pictures and scores wait on disk."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import closing
from copy import copy
from functools import reduce
from itertools import groupby
from typing import Protocol

import numpy as np

from enhstream.errors import UserError
from enhstream.media.spool import Spool, decoded, encoded
from enhstream.models.network import as_bytes
from enhstream.stages.subject.choice import Select
from enhstream.stream.frame import Frame
from enhstream.vision.change import is_blank
from enhstream.vision.resample import fitted, resized

REEL_SIZE = 768


class Method(Protocol):
    """A shallow copy of one goes its own way."""

    def found(self, frame: Frame) -> Frame: ...
    def chosen(self, frame: Frame, choice: Select) -> Frame: ...


class Reel:
    """Reduced copies of a clip's frames, to be read in any order."""

    def __init__(self, first: Frame) -> None:
        self.shape, self._working = first.image.shape[:2], first["small"].shape
        self._pictures = Spool()
        self._passing = np.zeros(0)

    @classmethod
    def of(cls, frames: Iterator[Frame], count: int) -> Reel:
        """Of the first `count` frames, and of any blank ones that follow."""
        reel = None
        with closing(frames):  # type: ignore[type-var]
            for frame in frames:
                reel = reel or cls(frame)
                reel.add(frame)
                if len(reel) >= count and not is_blank(frame["small"]):
                    break
        if reel is None or len(reel) < count:
            raise UserError(
                f"there is a choice in frame {count - 1}, but the last frame is {len(reel or ()) - 1}"
            )
        return reel

    def __len__(self) -> int:
        return len(self._pictures)

    def __getitem__(self, index: int) -> Frame:
        image = self._pictures[index] if index < len(self) else self._passing
        return Frame(image, index, layers={"small": resized(image, self._working)})

    def add(self, frame: Frame) -> None:
        while len(self) <= frame.index:  # it also stands in for any that a stage has dropped
            self._pictures.put(len(self), self._reduced(frame))

    def show(self, index: int, frame: Frame) -> None:
        """Hold one frame beyond the end, just as it would have been kept."""
        if index >= len(self):
            self._passing = decoded(encoded(self._reduced(frame)))

    def _reduced(self, frame: Frame) -> np.ndarray:
        return resized(frame.image, fitted(self.shape, max(REEL_SIZE, *self._working)))


class Run:
    """The scores from one frame on, in one direction. They are worked out when they are asked for."""

    def __init__(self, method: Method, reel: Reel, first: Frame, step: int) -> None:
        self._method, self._reel, self._step = copy(method), reel, step
        self._scores = Spool()
        self._scores.put(first.index, as_bytes(first["scores"]))
        self.reached = first.index

    def __contains__(self, index: int) -> bool:
        return index in self._scores

    def advance(self) -> None:
        index = self.reached + self._step
        self._scores.put(index, as_bytes(self._method.found(self._reel[index])["scores"]))
        self.reached = index

    def at(self, index: int, carry_on: Callable[[], None] = lambda: None) -> np.ndarray:
        while index not in self:
            carry_on()
            self.advance()
        return self._scores[index] * np.float32(1 / 255)


class Key:
    """A frame in which the user has chosen, or the first frame of a clip in which nothing is."""

    def __init__(self, method: Method, reel: Reel, index: int, choice: Select | None) -> None:
        self.index = index
        frame = method.found(reel[index])
        if choice:
            across, down = np.divide(frame.image.shape[1::-1], reel.shape[::-1])
            frame = method.chosen(frame, choice.scaled(across, down))
        self.forward, self.backward = (Run(method, reel, frame, step) for step in (1, -1))


def runs_at(keys: Sequence[Key], index: int) -> list[tuple[Run, float]]:
    """The runs from the keys on either side of a frame, with their weights: the nearer counts more."""
    before = next((key for key in reversed(keys) if key.index <= index), None)
    after = next((key for key in keys if key.index > index), None)
    if before and after and before.index < index:
        share = (index - before.index) / (after.index - before.index)
        return [(before.forward, 1 - share), (after.backward, share)]
    return [(before.forward if before else keys[0].backward, 1)]


class Spread:
    """The scores of each frame of a file, from all of the choices in it."""

    def __init__(
        self,
        new_method: Callable[[], Method],
        reel: Reel,
        choices: Iterable[Select],
        carry_on: Callable[[], None],
    ) -> None:
        """`carry_on` is called between frames, and may raise to end the work."""
        self._reel, self._carry_on = reel, carry_on
        self._choices = {
            index: reduce(Select.then, together)
            for index, together in groupby(sorted(choices, key=self._visible), self._visible)
        }
        self._keys: list[Key] = []
        for index, choice in self._choices.items():
            if not choice.is_fresh:
                run = (self._keys or [Key(new_method(), reel, 0, None)])[-1].forward
                choice = choice._replace(
                    mask=run.at(index, carry_on) > 0.5, correct=not self.seeks_a_choice(index)
                )
            key = Key(new_method(), reel, index, choice)
            while self._keys and self._supersedes(key, self._keys[-1]):
                self._keys.pop()
            self._keys.append(key)
        self._keys = self._keys or [Key(new_method(), reel, 0, None)]

    def passing(self, frame: Frame) -> np.ndarray:
        """The scores of the next frame of the file."""
        self._reel.show(frame.index, frame)
        weighted = [
            weight * run.at(frame.index, self._carry_on) for run, weight in runs_at(self._keys, frame.index)
        ]
        return np.sum(weighted, axis=0)

    def choice_at(self, index: int) -> Select | None:
        return self._choices.get(index)

    def seeks_a_choice(self, index: int) -> bool:
        return any(choice.is_fresh for at, choice in self._choices.items() if at <= index)

    def _visible(self, choice: Select) -> int:
        """The choice's frame, or the first after it that is not blank."""
        indices = range(choice.frame or 0, len(self._reel))
        return next((index for index in indices if not is_blank(self._reel[index]["small"])), indices[0])

    def _supersedes(self, later: Key, earlier: Key) -> bool:
        """Clicks that needed mending give way to the mended mask, if that satisfies them too."""
        clicks = self._choices[earlier.index]
        if self._choices[later.index].is_fresh or clicks.box or clicks.mask is not None:
            return False
        mask = later.backward.at(earlier.index, self._carry_on) > 0.5
        on, off, *_ = clicks.scaled(*np.divide(mask.shape[::-1], self._reel.shape[::-1]))
        return all(mask[int(y), int(x)] for x, y in on) and not any(mask[int(y), int(x)] for x, y in off)
