"""Carry a subject from frame to frame. All judgement is the networks'; this keeps what they are shown."""

from typing import NamedTuple

import cv2
import numpy as np

from enhstream.graph.density import color_bins, color_density
from enhstream.models.network import as_bytes
from enhstream.models.stills import second_opinion
from enhstream.models.subject import FAINT, Looks, Sight
from enhstream.vision.change import brightening
from enhstream.vision.history import History, Rates
from enhstream.vision.motion import Movement
from enhstream.vision.resample import Window, resized

_LOOK_AROUND = 4
"""With no choice, the whole picture is seen on every n-th frame, and whenever something stirs elsewhere."""
_CHOICE_MARGIN = 1.5
_SECOND_OPINION = 2
"""The stills network checks a choice on every n-th frame, if it had found this share of it:"""
_STANDS_OUT = 0.8
_SAME_COLOURS = 0.3
"""The Bhattacharyya coefficient from which what turns up elsewhere may be a lost choice."""


class Tracker(NamedTuple):
    """Immutable: each step gives the next tracker. Pictures and chances are of working size."""

    picture: np.ndarray
    """The last that it saw."""
    history: History
    chosen: Looks | None = None
    """What the subject looked like when the user chose it."""
    recent: Looks | None = None
    stands_out: bool = False
    """Whether the stills network found the choice too."""
    colours: np.ndarray | None = None
    """The density of the choice's colours."""

    @classmethod
    def begun(cls, picture: np.ndarray, chance: np.ndarray) -> Tracker:
        return cls(picture, History.begun(picture, as_bytes(chance)))

    def following(self, image: np.ndarray, scores: np.ndarray) -> Tracker:
        """A tracker of the user's choice in the last picture, of which `image` is the full size."""
        chance = (scores > 0.5).astype(np.float32)
        sight = Sight(image, chance, brightening(self.picture), is_chosen=True)
        looks = Looks.of(sight.look(window := sight.near())[1], chance[window])
        _, found = second_opinion(image, chance, window := sight.near(_CHOICE_MARGIN))
        stands_out = bool(chance[window][found].sum() > _STANDS_OUT * chance.sum())
        history = self.history.corrected(as_bytes(chance))
        return Tracker(self.picture, history, looks, looks, stands_out, _colours(self.picture, chance))

    def resized(self, picture: np.ndarray) -> Tracker:
        """A tracker of the same subject at the size of `picture`."""
        if picture.shape == self.picture.shape:
            return self
        subject = resized(self.history.background.subject, picture.shape)
        return self._replace(picture=picture, history=History.begun(picture, subject))

    def step(
        self, image: np.ndarray, picture: np.ndarray, moved: Movement | None, rates: Rates, moving_only: bool
    ) -> tuple[Tracker, np.ndarray]:
        """The next tracker, and the chance of the subject. `moved` is None after a scene cut."""
        tracker, sight = self.shown(image, picture, moved, rates, moving_only)
        window = sight.near(_CHOICE_MARGIN) if self.chosen else sight.near()
        is_due = not moved or tracker.history.frames % _LOOK_AROUND == 0 or _stirs_outside(window, moved)
        chance, looks = _found(sight) if is_due and not self.chosen else _followed(sight, window)
        # Near things seem to move when the camera does, and a look around may take them.
        may_err = is_due and sight.camera_moves and not (self.chosen or moving_only)
        if self._is_a_stranger(picture, sight.rough, chance):
            chance = np.zeros_like(chance)
        elif may_err or (self.stands_out and tracker.history.frames % _SECOND_OPINION == 0):
            chance = _checked(sight, chance)
        return tracker.told(picture, sight, chance, looks, moved, rates), chance

    def _is_a_stranger(self, picture: np.ndarray, expected: np.ndarray, chance: np.ndarray) -> bool:
        """Whether something has turned up away from where the choice just was, and has other colours."""
        if self.colours is None or chance.max() <= 0.5 or np.any((expected > 0.5) & (chance > 0.5)):
            return False
        return bool(np.sqrt(self.colours * _colours(picture, chance)).sum() < _SAME_COLOURS)

    def shown(
        self, image: np.ndarray, picture: np.ndarray, moved: Movement | None, rates: Rates, moving_only: bool
    ) -> tuple[Tracker, Sight]:
        """The tracker carried on to `picture`, and what the network is shown of the two."""
        gain = brightening(picture)
        history, past = self.history.carried(picture, moved, rates, gain) if moved else (self.history, None)
        rough = history.background.subject * np.float32(1 / 255)
        if not moved:
            rough = np.minimum(rough, FAINT if self.chosen else 0)
        return self._replace(history=history), Sight(
            image,
            rough,
            gain,
            past,
            chosen_looks=self.chosen,
            recent_looks=self.recent,
            is_chosen=bool(self.chosen),
            moving_only=moving_only and not self.chosen,
            camera_moves=bool(moved and moved.camera_flow is not None),
        )

    def told(
        self,
        picture: np.ndarray,
        sight: Sight,
        chance: np.ndarray,
        looks: Looks,
        moved: Movement | None,
        rates: Rates,
    ) -> Tracker:
        """The tracker once it has taken in the network's answer."""
        is_there = chance.max() > 0.5
        subject = as_bytes(chance if is_there or not self.chosen else np.minimum(sight.rough, FAINT))
        history = (
            self.history.updated(picture, subject, moved, rates) if moved else History.begun(picture, subject)
        )
        return self._replace(picture=picture, history=history, recent=looks if is_there else self.recent)


def _colours(picture: np.ndarray, chance: np.ndarray) -> np.ndarray:
    bright = cv2.convertScaleAbs(picture, alpha=brightening(picture))
    return color_density(color_bins(bright), chance > 0.5, bandwidth=0.12)  # wide, since light changes


def _stirs_outside(window: Window, moved: Movement) -> bool:
    moves = moved.motion > 0.5
    return moved.camera_flow is None and bool(np.count_nonzero(moves) > np.count_nonzero(moves[window]))


def _found(sight: Sight) -> tuple[np.ndarray, Looks]:
    """Look at the whole picture, and then closer."""
    chance, keys = sight.look(window := sight.whole)
    closer = sight._replace(rough=chance)
    if (near := closer.near()) != window and (chance.max() > 0.5 or not sight.is_chosen):
        chance, keys = closer.look(window := near)
    return chance, Looks.of(keys, chance[window])


def _followed(sight: Sight, window: Window) -> tuple[np.ndarray, Looks]:
    """Look where the subject last was; and everywhere, if it is not there."""
    chance, keys = sight.look(window)
    if chance.max() <= 0.5 and window != sight.whole:
        return _found(sight)
    return chance, Looks.of(keys, chance[window])


def _checked(sight: Sight, chance: np.ndarray) -> np.ndarray:
    """The chance, lowered where the stills network disagrees. That has no past, so it cannot drift."""
    if chance.max() <= 0.5:
        return chance
    window, chance = sight._replace(rough=chance).near(_CHOICE_MARGIN), chance.copy()
    chance[window] = np.minimum(chance[window], second_opinion(sight.image, chance, window)[0])
    return chance
