"""The values that a parameter may take, and how they map to the coordinates that the algorithms see."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

DIGITS = 4


@dataclass(frozen=True)
class Range:
    """Numbers, whose coordinate runs from 0 to 1."""

    low: float
    high: float
    log: bool = False
    integer: bool = False

    def value(self, coordinate: float) -> float:
        value = float(self._numbers(np.asarray(coordinate)))
        rounded = round(value, DIGITS - math.ceil(math.log10(min(abs(value) or 1, self.high - self.low))))
        return int(value) if self.integer else float(min(max(rounded, self.low), self.high))

    def coordinate(self, value: Any) -> float | None:
        """None for a value that has no place here, as a starting config's may not."""
        if not isinstance(value, int | float) or (self.log and value <= 0):
            return None
        return float(self._coordinates(np.asarray(value, float)))

    def spread(self, shares: np.ndarray) -> np.ndarray:
        """The coordinates of the values at these shares of the way through."""
        return self._coordinates(self._numbers(shares)) if self.integer else shares

    def features(self, coordinates: np.ndarray) -> np.ndarray:
        return coordinates[:, None]

    def _ends(self) -> np.ndarray:
        margin = 0.5 * self.integer  # so that the first and last integer are as likely as the others
        ends = np.array([self.low - margin, self.high + margin])
        return np.log(ends) if self.log else ends

    def _numbers(self, coordinates: np.ndarray) -> np.ndarray:
        along = np.interp(coordinates, (0, 1), self._ends())
        numbers = np.exp(along) if self.log else along
        return np.clip(np.round(numbers), self.low, self.high) if self.integer else numbers

    def _coordinates(self, numbers: np.ndarray) -> np.ndarray:
        first, last = self._ends()
        return ((np.log(numbers) if self.log else numbers) - first) / (last - first)


@dataclass(frozen=True)
class Choice:
    """Values in no order, whose coordinate is their index."""

    choices: tuple[Any, ...]

    def value(self, coordinate: float) -> Any:
        return self.choices[int(coordinate)]

    def coordinate(self, value: Any) -> int | None:
        return self.choices.index(value) if value in self.choices else None

    def spread(self, shares: np.ndarray) -> np.ndarray:
        return np.minimum(np.floor(shares * len(self.choices)), len(self.choices) - 1)

    def features(self, coordinates: np.ndarray) -> np.ndarray:
        return np.eye(len(self.choices))[coordinates.astype(int)]


Space = Mapping[str, Range | Choice]
"""By STAGE.PARAMETER."""


def locate(space: Space, values: Mapping[str, Any]) -> list[float] | None:
    """The coordinates of a trial's values, if they all have one."""
    found = [space[name].coordinate(values[name]) for name in space]
    known = [coordinate for coordinate in found if coordinate is not None]
    return known if len(known) == len(found) else None


def spread(space: Space, shares: np.ndarray) -> np.ndarray:
    """Turn rows of points in the unit cube into rows of coordinates."""
    return np.column_stack(
        [axis.spread(column) for axis, column in zip(space.values(), shares.T, strict=True)]
    )


def features(space: Space, points: np.ndarray | Sequence[Sequence[float]]) -> np.ndarray:
    """Rows of coordinates as a regression needs them, with one column for each choice."""
    columns = np.asarray(points, float).reshape(-1, len(space)).T
    return np.hstack([axis.features(column) for axis, column in zip(space.values(), columns, strict=True)])
