"""The `combine` stage."""

from typing import Literal

import cv2
from pydantic import Field

from enhstream.stream.frame import Frame
from enhstream.stream.stage import Stage
from enhstream.vision.composite import opaque
from enhstream.vision.resample import resized

_MARGIN = 0.03


class Combine(Stage):
    """Show a second picture beside this one, or inside it. Name its stage in `with: {other: STAGE}`.

    Transparent parts of the other picture show what is behind them.
    """

    wants = ("picture",)
    gives = ("picture",)
    needs_sides = ("other",)
    only_gives = True

    layout: Literal["beside", "top-left", "top-right", "bottom-left", "bottom-right"] = Field(
        "beside", description="`beside` doubles the width; the others put it in that corner."
    )
    scale: float = Field(0.3, ge=0.05, le=0.9, description="In a corner: its share of the width and height.")

    def process(self, frame: Frame) -> Frame:
        canvas = opaque(frame.picture)
        rows, columns = canvas.shape[:2]
        if self.layout == "beside":
            canvas = cv2.copyMakeBorder(canvas, 0, 0, 0, columns, cv2.BORDER_CONSTANT)
        if other := frame.sides.get("other"):
            share = 1 if self.layout == "beside" else self.scale
            zoom = share * min(rows / other.picture.shape[0], columns / other.picture.shape[1])
            height, width = (max(1, round(zoom * side)) for side in other.picture.shape[:2])
            top, left = self._corner(rows - height, columns - width, round(_MARGIN * min(rows, columns)))
            place = canvas[top : top + height, left + columns * (self.layout == "beside") :][:, :width]
            place[:] = opaque(resized(other.picture, place.shape), place)
        return frame.with_layers(picture=canvas)

    def _corner(self, down: int, across: int, margin: int) -> tuple[int, int]:
        """Where the other picture begins, given how far it could move."""
        if self.layout == "beside":
            return down // 2, across // 2
        top, left = min(margin, down), min(margin, across)
        return top if "top" in self.layout else down - top, left if "left" in self.layout else across - left
