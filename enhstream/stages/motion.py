"""The `motion` stage."""

import cv2
import numpy as np
from pydantic import Field

from enhstream.stages.rehearsal import Rehearsed
from enhstream.stream.frame import Frame
from enhstream.vision.blobs import grown
from enhstream.vision.change import differences, exposure, quantile, ramp
from enhstream.vision.resample import positions, warped

_SMALLEST = 24
"""With fewer pixels on a side, no motion is looked for."""
_CELLS = (10, 8)
_SETTLING = 12
"""Frames for which a camera that has moved must rest, to count as still."""


class Motion(Rehearsed):
    """Find what moves, whether the camera does, and where the scene cuts.

    `motion` runs from 0 to 1. With a still camera it is the change from the previous frame; with a moving one
    it is the optical flow that the camera's own motion does not explain. `info["camera"]` says which.
    """

    needs = ("small",)
    gives = ("flow", "motion")

    speed: float = Field(
        0.5, ge=0.05, le=5, description="Working pixels a frame that count as motion, with a moving camera."
    )
    noise: float = Field(7, ge=1, le=50, description="Grey levels of change that do not count as motion.")
    cut: float = Field(0.5, ge=0.1, le=1, description="The share of the picture that a scene cut changes.")

    _solver: cv2.DISOpticalFlow | None = None
    _previous: tuple[np.ndarray, np.ndarray] | None = None
    _anchor: np.ndarray = np.zeros(0)  # the detail of a moment ago, against which a slow pan shows
    _anchor_age: int = 0
    _rested: int = _SETTLING

    def reset(self) -> None:
        self._previous, self._rested = None, _SETTLING

    def process(self, frame: Frame) -> Frame:
        small = frame["small"]
        grey = cv2.cvtColor(small, cv2.COLOR_RGB2GRAY)
        previous, self._previous = self._previous, (small, grey)
        if previous is None or previous[1].shape != grey.shape or min(grey.shape) < _SMALLEST:
            self._solver, self._anchor, self._anchor_age = None, cv2.Laplacian(grey, cv2.CV_32F), 0
            layers = {"flow": positions(*grey.shape), "motion": np.zeros(grey.shape, np.float32)}
            return frame.with_layers(**layers).with_info(camera="still")
        gain = exposure(small, previous[0])
        gain = np.clip(gain, gain.mean() / 1.15, gain.mean() * 1.15).clip(0.4, 2.5)  # as a camera might
        plain, unlit = differences(small, previous[0], gain)
        shift = self._flow(grey, cv2.convertScaleAbs(previous[1], alpha=float(gain.mean())))
        flow = positions(*grey.shape) + shift
        if (plain > 30).mean() > self.cut / 2 and self._is_cut(small, warped(previous[0], flow), gain):
            self.reset()
            return self.process(frame).with_info(cut=True)
        if not self._camera_is_still(grey):
            motion = self._unexplained(shift)
            return frame.with_layers(flow=flow, motion=motion).with_info(camera="moving")
        noise = max(self.noise, 3 * quantile(plain, 0.4))
        motion = np.maximum(ramp(unlit, noise, 2 * noise), 0.4 * ramp(plain, noise, 2 * noise))
        # Flow spreads from moving things over a plain wall, which has not moved.
        moving = grown(plain > noise / 2, 2).view(np.uint8)
        flow = cv2.copyTo(flow, moving, positions(*grey.shape).copy())
        return frame.with_layers(flow=flow, motion=motion).with_info(camera="still")

    def _flow(self, grey: np.ndarray, previous: np.ndarray) -> np.ndarray:
        if self._solver is None:
            self._solver = cv2.DISOpticalFlow.create(cv2.DISOPTICAL_FLOW_PRESET_ULTRAFAST)
            self._solver.setPatchStride(3)
            self._solver.setGradientDescentIterations(8)
        halvings = max(0, round(np.log2(max(grey.shape) / 100)))
        self._solver.setFinestScale(halvings)
        # OpenCV's solver crashes on a picture that is too thin for its pyramid.
        margins = [(0, max(0, (32 << halvings) - side)) for side in grey.shape]
        pair = (np.pad(picture, margins, mode="edge") for picture in (grey, previous))
        return self._solver.calc(*pair, None)[: grey.shape[0], : grey.shape[1]]  # type: ignore[call-overload]

    def _is_cut(self, small: np.ndarray, expected: np.ndarray, gain: np.ndarray) -> bool:
        """Whether neither motion nor a change of exposure explains most of the picture."""
        plain, _ = differences(cv2.blur(small, (5, 5)), cv2.blur(expected, (5, 5)), gain)
        return float((plain > 30).mean()) > self.cut

    def _camera_is_still(self, grey: np.ndarray) -> bool:
        """A moving camera leaves next to no fine detail where it was a moment ago."""
        detail = cv2.Laplacian(grey, cv2.CV_32F)
        anchor = self._anchor
        energy, shared = (
            cv2.resize(plane, _CELLS, interpolation=cv2.INTER_AREA)
            for plane in (detail * detail + anchor * anchor, 2 * detail * anchor)
        )
        likeness = (shared / energy.clip(1))[energy > 30]
        moved = (likeness < 0.7).sum() > 0.45 * energy.size and (likeness > 0.85).sum() < 0.05 * energy.size
        if moved and (self._rested or (likeness > 0.85).any()):  # or is the picture only full of traffic?
            shift, strength = cv2.phaseCorrelate(detail.copy(), anchor.copy())
            moved = strength < 0.08 or max(map(abs, shift)) > 0.2 / strength  # a weak peak is less exact
        self._rested = 0 if moved else self._rested + 1
        self._anchor_age += 1
        if moved or self._anchor_age > _SETTLING:
            self._anchor, self._anchor_age = detail, 0
        return self._rested >= _SETTLING

    def _unexplained(self, shift: np.ndarray) -> np.ndarray:
        """How far each pixel's flow is from the one homography that fits most of it."""
        here = positions(*shift.shape[:2])
        step = max(shift.shape) // 20
        sample = np.s_[step // 2 :: step, step // 2 :: step]
        starts = here[sample].reshape(-1, 2)
        ends = starts + shift[sample].reshape(-1, 2)
        camera, _ = cv2.findHomography(starts, ends, cv2.USAC_FAST, self.speed, maxIters=40)
        rest = here + shift - (here if camera is None else cv2.perspectiveTransform(here, camera))
        speed = cv2.magnitude(*cv2.split(rest))
        full = max(self.speed, 4 * quantile(speed, 0.5), 0.6 * quantile(speed, 0.98))
        return ramp(speed, full / 3, full)
