"""How one picture follows from the last: optical flow, the camera's part in it, and scene cuts."""

from typing import NamedTuple

import cv2
import numpy as np

from enhstream.vision.blobs import grown
from enhstream.vision.change import differences, exposure, quantile, ramp
from enhstream.vision.resample import positions, warped

_SMALLEST = 24
"""With fewer pixels on a side, no motion is looked for."""
_CELL = 16
_MOST_TINT = 1.6
"""White balance never sets one channel's gain so far from another's in a frame."""


class Movement(NamedTuple):
    """How one picture follows from the last."""

    flow: np.ndarray
    """H×W×2 float32: each pixel's (x, y) in the previous picture."""
    camera_flow: np.ndarray | None
    """The same, had only the camera moved. None if it is still."""
    motion: np.ndarray
    """H×W, from 0 to 1: with a still camera the change of colour, else the flow that is not the camera's."""

    @classmethod
    def none(cls, shape: tuple[int, ...]) -> Movement:
        return cls(positions(*shape[:2]), None, np.zeros(shape[:2], np.float32))


def movement(
    picture: np.ndarray, previous: np.ndarray, speed: float = 0.5, noise: float = 7, cut: float = 0.5
) -> Movement | None:
    """Compare two H×W×3 pictures. None if the scene has cut, which changes the share `cut` of it.

    `speed`, in pixels a frame, and `noise`, in grey levels, are the least that count as motion.

    >>> previous = cv2.blur(np.random.default_rng(0).integers(0, 256, (80, 100, 3), np.uint8), (4, 4))
    >>> movement(np.roll(previous, 2, axis=1), previous).flow[40, 50].round().tolist()
    [48.0, 40.0]
    """
    if min(picture.shape[:2]) < _SMALLEST:
        return Movement.none(picture.shape)
    gain = exposure(picture, previous)
    if gain.max() > _MOST_TINT * gain.min() and cut < 1:
        return None
    grey = cv2.cvtColor(picture, cv2.COLOR_RGB2GRAY)
    before = cv2.convertScaleAbs(cv2.cvtColor(previous, cv2.COLOR_RGB2GRAY), alpha=float(gain.mean()))
    here = positions(*grey.shape)
    flow = here + shift(grey, before, halvings=max(0, round(np.log2(max(grey.shape) / 100))))
    camera_flow = _camera_flow(grey, before, flow, noise)
    if camera_flow is None:
        plain, unlit = differences(picture, previous, gain)
        if (plain > noise).mean() > cut / 2 and _unexplained(grey, warped(before, flow), noise) > cut:
            return None
        noise = max(noise, 3 * quantile(plain, 0.4))
        motion = np.maximum(ramp(unlit, noise, 2 * noise), 0.4 * ramp(plain, noise, 2 * noise))
        # Flow spreads from moving things over a plain wall, which has not moved.
        return Movement(
            cv2.copyTo(flow, grown(plain > noise / 2, 2).view(np.uint8), here.copy()), None, motion
        )
    if _unexplained(grey, warped(before, flow), noise) > cut:
        return None
    own = cv2.magnitude(*cv2.split(flow - camera_flow))
    full = max(speed, 4 * quantile(own, 0.5), 0.6 * quantile(own, 0.98))
    return Movement(flow, camera_flow, ramp(own, full / 3, full))


def shift(grey: np.ndarray, before: np.ndarray, halvings: int) -> np.ndarray:
    """H×W×2: the way from each pixel to where it was, by dense inverse search (Kroeger and others, 2016).

    It is worked out on grey pictures that are halved so many times.
    """
    # OpenCV's solver crashes on a picture that is too thin for its pyramid.
    margins = [max(0, (32 << halvings) - side) for side in grey.shape]
    pair = (cv2.copyMakeBorder(p, 0, margins[0], 0, margins[1], cv2.BORDER_REPLICATE) for p in (grey, before))
    solver = cv2.DISOpticalFlow.create(cv2.DISOPTICAL_FLOW_PRESET_ULTRAFAST)
    solver.setPatchStride(3)
    solver.setGradientDescentIterations(8)
    solver.setFinestScale(halvings)
    return solver.calc(*pair, None)[: grey.shape[0], : grey.shape[1]]  # type: ignore[call-overload]


def _camera_flow(grey: np.ndarray, before: np.ndarray, flow: np.ndarray, noise: float) -> np.ndarray | None:
    """The homography that fits most of the flow, if it explains the picture better than a still camera."""
    grey, before = cv2.blur(grey, (3, 3)), cv2.blur(before, (3, 3))

    def error(expected: np.ndarray) -> float:
        return cv2.mean(cv2.min(cv2.absdiff(grey, expected), noise))[0]

    at_rest = error(before)
    if at_rest < noise / 10:
        return None
    here, step = positions(*grey.shape), max(grey.shape) // 20
    sample = np.s_[step // 2 :: step, step // 2 :: step]
    starts, ends = here[sample].reshape(-1, 2), flow[sample].reshape(-1, 2)
    camera, _ = cv2.findHomography(starts, ends, cv2.USAC_FAST, step / 20, maxIters=40)
    if camera is None:
        return None
    camera_flow = cv2.perspectiveTransform(here, camera)
    return camera_flow if error(warped(before, camera_flow)) < 0.85 * at_rest else None


def _unexplained(grey: np.ndarray, expected: np.ndarray, noise: float) -> float:
    """The share of the picture whose pattern is not the expected one, whatever its brightness."""
    cells = max(1, grey.shape[1] // _CELL), max(1, grey.shape[0] // _CELL)
    a, b = (
        cv2.subtract(cv2.blur(p, (2, 2)), cv2.blur(p, (8, 8)), dtype=cv2.CV_32F) for p in (grey, expected)
    )
    aa, bb, ab = (cv2.resize(plane, cells, interpolation=cv2.INTER_AREA) for plane in (a * a, b * b, a * b))
    floor = (noise / 3) ** 2  # so that two plain cells are alike
    return float((ab + floor < 0.4 * np.sqrt((aa + floor) * (bb + floor))).mean())
