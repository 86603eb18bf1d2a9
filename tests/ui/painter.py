"""A stage with one parameter of each kind, whose picture shows what it was told."""

from contextlib import contextmanager
from typing import Literal

import numpy as np
from pydantic import Field

from enhstream import Prompt
from enhstream.stream.stage import Stage
from tests.stages.driven import FED, running


class Painter(Stage):
    gives = ("picture",)
    serves = ("prompt",)

    style: Literal["solid", "cutout"] = "solid"
    red: int = Field(200, ge=0, le=255, description="<b>Red</b>")
    blue: bool = False
    green: Literal[0, 250] = 0
    path: str = "private.txt"

    _clicks: list = []

    def obey(self, request):
        choice = Prompt(**request.arguments)
        self._clicks.append({"on": choice.points, "off": choice.not_points})

    def process(self, frame):
        picture = np.full((*frame.image.shape[:2], 4), (self.red, self.green, 250 * self.blue, 0), np.uint8)
        picture[:, : picture.shape[1] // 2, 3] = 255
        clicks, self._clicks = self._clicks, []
        frame = frame.with_info(parts=clicks) if clicks else frame
        return frame.with_layers(picture=picture if self.style == "cutout" else picture[..., :3])


@contextmanager
def console(name="painter", **values):
    web = {"port": 0, "browser": False, **values}
    with running(FED, {f"{__name__}:Painter": {"name": name}}, {"web": web}) as run:
        yield run, run.stages["web"].address
