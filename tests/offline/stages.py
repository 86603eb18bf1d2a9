"""Plugin stages whose best parameters are known."""

import os
import threading
from pathlib import Path
from typing import Literal

import numpy as np
from pydantic import Field

from enhstream.stream.stage import Stage
from enhstream.track.prompt import PROMPT, Prompt


class Threshold(Stage):
    """Call what is brighter than `level` the subject."""

    gives = ("scores", "mask", "picture")

    level: float = Field(0.1, gt=0, lt=1)
    margin: int = Field(0, ge=0, le=4)
    side: Literal["bright", "dark"] = "bright"
    gain: float = Field(1, ge=0.01, le=100)
    label: str = ""
    fails_above: float = 2
    dies_above: float = 2

    def process(self, frame):
        if self.level > self.fails_above:
            raise ValueError("<b>too high</b>")
        if self.level > self.dies_above:
            os._exit(9)
        mask = (frame.image[..., 0] / 255 > self.level) == (self.side == "bright")
        mask[:, : 2 * self.margin] = True
        return frame.with_layers(scores=mask.astype(np.float32), mask=mask, picture=mask * np.uint8(255))


class Told(Stage):
    """Keep what the user selected."""

    serves = (PROMPT,)
    gives = ("mask",)

    def obey(self, request):
        self._choice = Prompt(**request.arguments)

    def process(self, frame):
        mask = self._choice.mask
        if self._choice.box:
            x, y, width, height = map(int, self._choice.box)
            mask = np.zeros(frame.image.shape[:2], bool)
            mask[y : y + height, x : x + width] = True
        return frame.with_layers(mask=mask)


class Tally(Stage):
    """Log the process that sees each frame. Past `hold_after` lines, wait while `LOG.hold` exists."""

    log: Path
    hold_after: int = 0
    unused: float = Field(0.5, ge=0, le=1)

    def process(self, frame):
        with self.log.open("a") as file:
            print(os.getpid(), file=file)
        hold = self.log.with_suffix(".hold")
        while hold.exists() and len(self.log.read_text().split()) > self.hold_after:
            threading.Event().wait(0.02)
        return frame


class Picky(Stage):
    """Fail on a black picture."""

    def process(self, frame):
        if not frame.image.any():
            raise ValueError("it is black")
        return frame


class Deadly(Stage):
    """End the process at a white picture."""

    def process(self, frame):
        if frame.image.min() == 255:
            os._exit(9)
        return frame
