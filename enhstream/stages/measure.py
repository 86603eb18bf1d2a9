"""The `measure` stage."""

from typing import Any

import cv2
import numpy as np
from pydantic import Field

from enhstream.stream.frame import Frame
from enhstream.stream.stage import Stage
from enhstream.vision.blobs import border
from enhstream.vision.palm import Swing, palm
from enhstream.vision.resample import nearest


class Measure(Stage):
    """Describe each part of the subject in `info["parts"]`, largest first, in input pixels.

    A part has an `id`, an `area`, a `centroid` [x, y], a `box` [x, y, width, height], an `outline` of
    [x, y] corners, a `palm` [x, y], which is the middle of the hand if the part is one, and a
    `confidence` from 0 to 1: its mean score.
    """

    needs = ("mask", "labels")
    wants = ("scores", "flow", "camera_flow")

    least: float = Field(
        0.0003, ge=0, le=0.5, description="Smaller parts, as a share of the picture, are left out."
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
        labels, mask = frame["labels"].astype(np.uint16), frame.mask
        two_way = "scores" in frame
        owners = labels
        if two_way:  # the enlarged mask reaches a little beyond the labels
            owners = np.where(labels > 0, labels, cv2.dilate(labels, np.ones((7, 7), np.uint8)))
        x, y, width, height = cv2.boundingRect(mask.view(np.uint8))
        window = np.s_[y : y + height, x : x + width]
        owners = nearest(owners, mask.shape)[window]
        parts, swings = [], {}
        for number in np.unique(labels[labels > 0] if two_way else labels):
            pixels = ((owners == number) & mask[window]).view(np.uint8)
            if np.count_nonzero(pixels) > self.least * mask.size:
                confidence = float(frame["scores"][labels == number].mean()) if two_way else 1.0
                swings[int(number)] = swing = self._swing(frame, int(number))
                parts.append(
                    {
                        "id": int(number),
                        **self._shape(pixels, x, y, mask.shape, swing),
                        "confidence": round(confidence, 3),
                    }
                )
        self._swings = swings
        return frame.with_info(parts=sorted(parts, key=lambda part: -part["area"]))

    def _swing(self, frame: Frame, number: int) -> Swing:
        if "flow" not in frame or frame["flow"].shape[:2] != frame["labels"].shape:
            return Swing()
        inside = frame["labels"] == number
        pixels = np.argwhere(inside)
        at_rest = frame["camera_flow"][inside] if "camera_flow" in frame else pixels[:, ::-1]
        speeds = np.linalg.norm(frame["flow"][inside] - at_rest, axis=1)
        return self._swings.get(number, Swing()).after(pixels, speeds, bool(border(inside).any()))

    def _shape(
        self, pixels: np.ndarray, left: int, top: int, shape: tuple[int, ...], swing: Swing
    ) -> dict[str, Any]:
        moments = cv2.moments(pixels, binaryImage=True)
        area = moments["m00"]
        x, y, width, height = cv2.boundingRect(pixels)
        contours, _ = cv2.findContours(pixels, cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_SIMPLE, offset=(left, top))
        outline = cv2.approxPolyDP(max(contours, key=cv2.contourArea), self.tolerance, closed=True)
        cut_sides = top + y == 0, top + y + height == shape[0], left + x == 0, left + x + width == shape[1]
        across, down = palm(pixels[y : y + height, x : x + width], cut_sides, swing.hand_end)
        return {
            "area": round(area),
            "centroid": [round(left + moments["m10"] / area, 1), round(top + moments["m01"] / area, 1)],
            "palm": [round(left + x + across, 1), round(top + y + down, 1)],
            "box": [left + x, top + y, width, height],
            "outline": outline.reshape(-1, 2).tolist(),
        }
