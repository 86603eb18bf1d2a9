"""The `measure` stage."""

from typing import Any

import cv2
import numpy as np
from pydantic import Field

from enhstream.objects import Object, names_in
from enhstream.stages.owners import with_ids
from enhstream.stream.frame import Frame
from enhstream.stream.stage import Stage
from enhstream.vision.blobs import border
from enhstream.vision.outline import outline
from enhstream.vision.palm import Swing, palm
from enhstream.vision.resample import nearest


class Measure(Stage):
    """Describe each object, or each part of the subject, in `info["parts"]`: largest first, in input pixels.

    One has an `id`, a `name`, a `class`, an `area`, a `centroid` [x, y], a `box` [x, y, width, height], an
    `outline` of [x, y] corners, a `palm` [x, y], which is the middle of the hand if it is one, and a
    `confidence` from 0 to 1: its mean score.
    """

    needs = ("mask", "labels")
    wants = ("ids", "shares", "scores", "flow", "camera_flow")

    least: float = Field(
        0.0003,
        ge=0,
        le=0.5,
        description="Smaller parts, as a share of the picture, are left out. Objects are not.",
    )
    tolerance: float = Field(
        1.5, ge=0, le=20, description="How far an outline may stray from the mask, in pixels."
    )

    _swings: dict[int, Swing] = {}

    @property
    def may_skip_frames(self) -> bool:
        return True

    def reset(self) -> None:
        self._swings = {}

    def process(self, frame: Frame) -> Frame:
        labels, mask, two_way = frame["labels"], frame.mask, "scores" in frame
        subject = labels > 0 if two_way else nearest(mask.view(np.uint8), labels.shape).view(bool)
        numbered = frame if "ids" in frame else with_ids(frame, subject, mask)
        least = 0 if names_in(numbered.info) else self.least * mask.size
        parts, swings = [], {}
        for one in (one for one in numbered.objects if np.count_nonzero(one.pixels) > least):
            inside = labels == one.id - (not two_way)  # k-way labels count from 0
            swings[one.id] = swing = self._swing(frame, one.id, inside)
            confidence = float(frame["scores"][inside].sum() / max(inside.sum(), 1)) if two_way else 1.0
            names = {"id": one.id, "name": one.name, "class": one.kind}
            parts.append(names | self._shape(one, mask.shape, swing) | {"confidence": round(confidence, 3)})
        self._swings = swings
        return frame.with_info(parts=sorted(parts, key=lambda part: -part["area"]))

    def _swing(self, frame: Frame, number: int, inside: np.ndarray) -> Swing:
        if "flow" not in frame or frame["flow"].shape[:2] != inside.shape or not inside.any():
            return Swing()
        pixels = np.argwhere(inside)
        at_rest = frame["camera_flow"][inside] if "camera_flow" in frame else pixels[:, ::-1]
        speeds = np.linalg.norm(frame["flow"][inside] - at_rest, axis=1)
        return self._swings.get(number, Swing()).after(pixels, speeds, bool(border(inside).any()))

    def _shape(self, one: Object, shape: tuple[int, ...], swing: Swing) -> dict[str, Any]:
        (x, y, width, height), pixels = one.box, one.pixels.astype(np.uint8)
        moments = cv2.moments(pixels, binaryImage=True)
        area = moments["m00"]
        cut_sides = y == 0, y + height == shape[0], x == 0, x + width == shape[1]
        across, down = palm(pixels, cut_sides, swing.hand_end)
        return {
            "area": round(area),
            "centroid": [round(x + moments["m10"] / area, 1), round(y + moments["m01"] / area, 1)],
            "palm": [round(x + across, 1), round(y + down, 1)],
            "box": [*one.box],
            "outline": np.add(outline(one.pixels, self.tolerance), (x, y)).tolist(),
        }
