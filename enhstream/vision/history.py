"""What the past of a video says about each pixel, as planes for the subject network."""

from typing import NamedTuple

import cv2
import numpy as np

from enhstream.graph.jit import kernel
from enhstream.layers import read_only
from enhstream.vision.background import NEUTRAL, Background
from enhstream.vision.motion import Movement
from enhstream.vision.resample import positions, warped

PLANES = 6
"""Brightness and colour against the background; how well that is known; speed; mean speed; `motion`."""

_SIZE = 200
"""Speeds are in pixels a frame, at this longest side."""


class Rates(NamedTuple):
    """The new frame's share in each running average."""

    background: float = 0.04
    moving_background: float = 0.25
    speed: float = 0.15


class History(NamedTuple):
    """Running averages. Each starts as a plain mean, so that it is right from its first frames."""

    background: Background
    seen: np.ndarray
    """H×W float32: in how many frames each pixel has shown the background."""
    mean_speed: np.ndarray
    """H×W float32, apart from the camera's own motion."""
    frames: int = 0

    @classmethod
    def begun(cls, picture: np.ndarray, subject: np.ndarray) -> History:
        """From the first H×W×3 picture and its H×W uint8 mask."""
        seen = (subject < NEUTRAL).astype(np.float32)
        return cls(Background(picture.astype(np.float32), subject), seen, np.zeros_like(seen))

    def carried(
        self, picture: np.ndarray, moved: Movement, rates: Rates, gain: float
    ) -> tuple[History, np.ndarray]:
        """The history where things now are, and its H×W×6 uint8 planes for `picture` at `gain`."""
        colours, seen = self.background.colours, self.seen
        if moved.camera_flow is not None:
            colours = warped(colours, moved.camera_flow)
            seen = cv2.remap(seen, moved.camera_flow, None, cv2.INTER_NEAREST)  # none, beyond the old edge
        background = Background(colours, warped(self.background.subject, moved.flow)).exposed_as(picture)
        camera_flow = positions(*seen.shape) if moved.camera_flow is None else moved.camera_flow
        speed = cv2.magnitude(*cv2.split(moved.flow - camera_flow)) * np.float32(_SIZE / max(seen.shape))
        rate = max(rates.speed, 1 / (self.frames + 1))
        mean_speed = cv2.addWeighted(speed, rate, warped(self.mean_speed, moved.flow), 1 - rate, 0)
        arrays = picture, background.colours, seen, speed, mean_speed, moved.motion
        planes = _planes(*map(read_only, arrays), np.float32(1 / gain))
        return History(background, seen, mean_speed, self.frames + 1), planes

    def corrected(self, subject: np.ndarray) -> History:
        """The history with another last mask. What lies under that was never the background."""
        seen = self.seen * (subject < NEUTRAL)
        return self._replace(background=self.background._replace(subject=subject), seen=seen)

    def updated(self, picture: np.ndarray, subject: np.ndarray, moved: Movement, rates: Rates) -> History:
        """The history once it has taken in `picture`, away from its H×W uint8 mask and from what moves."""
        resting = 1 - moved.motion
        least = rates.background if moved.camera_flow is None else rates.moving_background
        rate = resting * np.maximum(1 / (self.seen + 1), np.float32(least))
        seen = self.seen + resting * (subject < NEUTRAL)
        return self._replace(background=self.background.updated(picture, subject, rate), seen=seen)


@kernel(fastmath=True)
def _planes(
    picture: np.ndarray,
    colours: np.ndarray,
    seen: np.ndarray,
    speed: np.ndarray,
    mean_speed: np.ndarray,
    motion: np.ndarray,
    level: np.float32,
) -> np.ndarray:
    """Each measure x is squeezed into a byte as x / (|x| + k), so that small values keep their detail."""
    f = np.float32
    planes = np.empty((*seen.shape, PLANES), np.uint8)
    now, then, out = picture.reshape(-1), colours.reshape(-1), planes.reshape(-1)
    seens, speeds, means, motions = seen.ravel(), speed.ravel(), mean_speed.ravel(), motion.ravel()
    for i in range(len(seens)):
        r, g, b = f(now[3 * i]), f(now[3 * i + 1]), f(now[3 * i + 2])
        x, y, z = then[3 * i], then[3 * i + 1], then[3 * i + 2]
        light, old_light = r + g + b + f(24) * level, max(x + y + z, f(0)) + f(24) * level
        lighter = (light - old_light) / (light + old_light)
        # The floor under `light` calms the noise of a dark background, but it would give a shadow a tint.
        ratio = light / old_light if lighter >= 0 else (r + g + b) / max(x + y + z, level)
        tint = np.sqrt((r - ratio * x) ** 2 + (g - ratio * y) ** 2 + (b - ratio * z) ** 2)
        out[6 * i] = np.uint8(f(128.5) + f(127) * lighter / (abs(lighter) + f(0.1)))
        out[6 * i + 1] = np.uint8(f(255) * tint / (tint + f(15) * level))
        out[6 * i + 2] = np.uint8(f(255) * seens[i] / (seens[i] + f(3)))
        out[6 * i + 3] = np.uint8(f(255) * speeds[i] / (speeds[i] + f(1)))
        out[6 * i + 4] = np.uint8(f(255) * means[i] / (means[i] + f(0.7)))
        out[6 * i + 5] = np.uint8(f(255) * motions[i])
    return planes
