import cv2
from pydantic import Field

from enhstream import Frame, Stage


class Grow(Stage):
    """Widen the subject, or narrow it."""

    needs = ("scores",)
    gives = ("scores",)

    pixels: int = Field(2, ge=-8, le=8, description="How far, in working pixels. Negative narrows.")

    def process(self, frame: Frame) -> Frame:
        disc = cv2.getStructuringElement(cv2.MORPH_ELLIPSE, (2 * abs(self.pixels) + 1,) * 2)
        change = cv2.dilate if self.pixels > 0 else cv2.erode
        return frame.with_layers(scores=change(frame["scores"], disc))
