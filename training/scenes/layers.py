"""Clips as stacks of moving layers. Any view of any moment is drawn directly, at the size that is wanted."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from functools import reduce

import cv2
import numba
import numpy as np

from enhstream.vision.view import View
from training import dice

type Warp = Callable[[np.ndarray, float], np.ndarray]
"""Where the points x + iy come from, at a time in frames. A scene is one unit high, with 0 in its middle."""

_CELL = 8  # warps are worked out at every eighth pixel


@dataclass
class Layer:
    frames: Sequence[np.ndarray]
    """RGBA, played to and fro."""
    warp: Warp
    """From the scene to their pixels."""
    is_thing: bool = True
    """Whether it may be asked for."""
    is_backdrop: bool = False
    colours: np.ndarray = field(default_factory=lambda: np.eye(3, 4, dtype=np.float32))
    opacity: float = 1
    flicker: float = 0
    smear: int = 1
    """Its motion blur, in pixels of a view."""
    is_away: bool = False
    has_twin: bool = False


@dataclass
class Clip:
    layers: list[Layer]
    width: float
    camera: Warp = lambda points, time: points
    is_staged: bool = True
    """Whether every thing is pasted, and none belongs to the backdrop."""

    def drawn(self, time: int, view: View, side: int) -> np.ndarray:
        """A square RGBA picture, whose alpha is the index of the layer that is seen."""
        steps = (np.arange(side // _CELL + 2) - 0.5) * _CELL / side
        x, y = (view[:2] + steps[:, None] * view.size - 0.5).T
        points = self.camera(self.width * x + 1j * y[:, None], time)
        canvas = np.zeros((side, side, 4), np.uint8)
        for index, layer in enumerate(self.layers):
            if not layer.is_away:
                _draw(canvas, layer, index, layer.warp(points, time), time)
        return canvas


def to_and_fro(time: float, count: int) -> int:
    return abs((round(time) + count - 1) % max(1, 2 * count - 2) - count + 1)


def _draw(canvas: np.ndarray, layer: Layer, index: int, points: np.ndarray, time: int) -> None:
    picture = layer.frames[to_and_fro(time, len(layer.frames))]
    step = min(abs(points[0, 1] - points[0, 0]), abs(points[1, 0] - points[0, 0])) / _CELL
    while step > 1.7 and min(picture.shape[:2]) > 16:  # or it would alias
        picture = cv2.resize(picture[: len(picture) & ~1, : picture.shape[1] & ~1], None, fx=0.5, fy=0.5)
        points, step = (points - 0.5 - 0.5j) / 2, step / 2
    grid = points.astype(np.complex64)[..., None].view(np.float32)
    grid = cv2.resize(grid, None, fx=_CELL, fy=_CELL)[_CELL:-_CELL, _CELL:-_CELL]
    if not layer.is_backdrop:
        x, y, width, height = cv2.boundingRect(cv2.inRange(grid, (-1, -1), picture.shape[1::-1]))
        if not width:
            return
        canvas, grid = canvas[y : y + height, x : x + width], grid[y : y + height, x : x + width]
    border = cv2.BORDER_REFLECT if layer.is_backdrop else cv2.BORDER_CONSTANT
    seen = cv2.remap(picture, grid, None, cv2.INTER_LINEAR, borderMode=border)
    seen = cv2.blur(seen, (layer.smear, 1)) if layer.smear > 1 else seen
    colours = layer.colours * (1 + layer.flicker * np.sin(0.2 * time + index + np.arange(3)[:, None] / 3))
    if layer.is_backdrop:
        canvas[:] = cv2.transform(seen, np.vstack([np.insert(colours, 3, 0, axis=1), np.zeros(5)]))
    else:
        _paste(canvas, seen, colours.astype(np.float32), float(layer.opacity), index)


@numba.njit(fastmath=True, cache=True)
def _paste(canvas: np.ndarray, front: np.ndarray, colours: np.ndarray, opacity: float, index: int) -> None:
    for y in range(front.shape[0]):
        for x in range(front.shape[1]):
            if front[y, x, 3] == 0:
                continue
            cover, red, green, blue = (
                front[y, x, 3] * opacity / 255,
                front[y, x, 0],
                front[y, x, 1],
                front[y, x, 2],
            )
            for c in range(3):
                level = colours[c, 0] * red + colours[c, 1] * green + colours[c, 2] * blue + colours[c, 3]
                canvas[y, x, c] = cover * min(max(level, 0), 255) + (1 - cover) * canvas[y, x, c] + 0.5
            if cover > 0.5:
                canvas[y, x, 3] = index


# Warps


def chained(*warps: Warp) -> Warp:
    return lambda points, time: reduce(lambda moved, warp: warp(moved, time), warps, points)


def wave(reach: float, pace: float) -> Callable[[float], float]:
    """It swings up to `reach` either way, at about `pace` radians a frame."""
    pace, phase = pace * dice.ratio(0.5, 2), dice.about(np.pi)
    return lambda time: reach * np.sin(pace * time + phase)


def course(place: complex, when: float, velocity: complex, unrest: float = 0) -> Warp:
    """It passes `place` at that time and velocity, and in the end turns back."""
    pace = dice.ratio(0.015, 0.09)
    across, down = wave(unrest, 0.35), wave(unrest, 0.45)
    return lambda points, time: (
        points - (place + velocity / pace * np.sin(pace * (time - when)) + across(time) + 1j * down(time))
    )


def pose(size: float, tilt: float = 0, liveliness: float = 0) -> Warp:
    """To a thing's own units, in which it is about 1 long. It turns, grows and narrows as time passes."""
    turn, growth = wave(0.3 * liveliness, 0.07), wave(0.25 * liveliness, 0.04)
    narrowing, side = wave(0.2 * liveliness, 0.08), dice.one_of((-1, 1))

    def warp(points: np.ndarray, time: float) -> np.ndarray:
        points = points * np.exp(1j * (tilt + turn(time)) + growth(time)) / size
        return points.real * (side * np.exp(narrowing(time))) + 1j * points.imag

    return warp


def bending(depth: float) -> Warp:
    """Ripples that run through a thing."""
    ripples = [
        (dice.ratio(2, 9) * np.exp(1j * dice.about(np.pi)), dice.ratio(0.1, 0.6), dice.about(np.pi))
        for _ in "abc"
    ]
    ways = [depth * np.exp(1j * dice.about(np.pi)) * (4 / abs(across)) ** 0.7 for across, _, _ in ripples]
    return lambda points, time: (
        points
        + sum(
            way * np.sin((points * across).real + pace * time + phase)
            for way, (across, pace, phase) in zip(ways, ripples, strict=True)
        )
    )


def striding(pace: float) -> Warp:
    """The lower half opens and closes, as legs do."""
    opening = wave(dice.between(0.3, 1), pace)
    return lambda points, time: (
        points.real * np.exp(-2 * (opening(time) + 0.2) * points.imag.clip(0, 0.5)) + 1j * points.imag
    )


def to_pixels(middles: Sequence[complex], length: float) -> Warp:
    """From a thing's units to the pixels of its frames, each of which has its own middle."""
    return lambda points, time: points * length + middles[to_and_fro(time, len(middles))]
