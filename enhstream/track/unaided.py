"""Follow what moves or stands out, while nothing is chosen. This keeps the subject network's past."""

from typing import NamedTuple

import numpy as np

from enhstream.models.network import as_bytes
from enhstream.models.subject import Keys, Query
from enhstream.vision.change import brightening
from enhstream.vision.history import History, Rates
from enhstream.vision.motion import Movement
from enhstream.vision.resample import Window, resized

_LOOK_AROUND = 4
"""The whole picture is seen on every n-th frame, and whenever something stirs elsewhere."""


class Unaided(NamedTuple):
    """Immutable: each step gives the next. Pictures and chances are of working size."""

    picture: np.ndarray
    """The last that it saw."""
    history: History
    recent: Keys | None = None

    @classmethod
    def begun(cls, picture: np.ndarray, chance: np.ndarray) -> Unaided:
        return cls(picture, History.begun(picture, as_bytes(chance)))

    def resized(self, picture: np.ndarray) -> Unaided:
        """With the same subject, at the size of `picture`."""
        if picture.shape == self.picture.shape:
            return self
        subject = resized(self.history.background.subject, picture.shape)
        return self._replace(picture=picture, history=History.begun(picture, subject))

    def step(
        self, image: np.ndarray, picture: np.ndarray, moved: Movement | None, rates: Rates, moving_only: bool
    ) -> tuple[Unaided, np.ndarray]:
        """The next state, and the chance of the subject. `moved` is None after a scene cut."""
        state, query = self.shown(image, picture, moved, rates, moving_only)
        window = query.near()
        is_due = not moved or state.history.frames % _LOOK_AROUND == 0 or _stirs_outside(window, moved)
        chance, keys = _found(query) if is_due else _followed(query, window)
        return state.updated(picture, chance, keys, moved, rates), chance

    def shown(
        self, image: np.ndarray, picture: np.ndarray, moved: Movement | None, rates: Rates, moving_only: bool
    ) -> tuple[Unaided, Query]:
        """The state carried on to `picture`, and what the network is shown of the two."""
        gain = brightening(picture)
        history, past = self.history.carried(picture, moved, rates, gain) if moved else (self.history, None)
        rough = history.background.subject * np.float32(bool(moved) / 255)
        camera_moves = bool(moved and moved.camera_flow is not None)
        query = Query(
            image, rough, gain, past, recent=self.recent, moving_only=moving_only, camera_moves=camera_moves
        )
        return self._replace(history=history), query

    def updated(
        self, picture: np.ndarray, chance: np.ndarray, keys: Keys, moved: Movement | None, rates: Rates
    ) -> Unaided:
        """The state once it has taken in the network's answer."""
        subject = as_bytes(chance)
        history = (
            self.history.updated(picture, subject, moved, rates) if moved else History.begun(picture, subject)
        )
        return Unaided(picture, history, keys if chance.max() > 0.5 else self.recent)


def _stirs_outside(window: Window, moved: Movement) -> bool:
    moves = moved.motion > 0.5
    return moved.camera_flow is None and bool(np.count_nonzero(moves) > np.count_nonzero(moves[window]))


def _found(query: Query) -> tuple[np.ndarray, Keys]:
    """Look at the whole picture, and then closer."""
    chance, keys = query.look(window := query.whole)
    closer = query._replace(rough=chance)
    if (near := closer.near()) != window:
        chance, keys = closer.look(window := near)
    return chance, Keys.of(keys, chance[window])


def _followed(query: Query, window: Window) -> tuple[np.ndarray, Keys]:
    """Look where the subject last was; and everywhere, if it is not there."""
    chance, keys = query.look(window)
    if chance.max() <= 0.5 and window != query.whole:
        return _found(query)
    return chance, Keys.of(keys, chance[window])
