"""The `find` stage."""

import re
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import cv2
import numpy as np
from pydantic import Field, field_validator

from enhstream.errors import UserError, suggest
from enhstream.models.yolo import Yolo
from enhstream.stages.find import Finder
from enhstream.stream.frame import Frame
from enhstream.track.prompt import MOST_OBJECTS, Prompt

_SAME_THING = 0.6
"""The IoU from which the less sure of two boxes is dropped."""
_LEAST_SIDE = 2


class Find(Finder):
    """Detect things of some classes in key frames, so that `segment` makes an object of each as it appears.

    `--find CLASS` adds it, on a branch that `segment` samples as its side input `finder`.
    """

    opens_at_once = False

    classes: tuple[str, ...] = Field(("person",), min_length=1, description="What to find.")
    model: str = Field(
        "facebook/detr-resnet-50",
        description="A detector on huggingface.co or in a folder, or a YOLO in a file that ends in .onnx.",
    )
    score: float | None = Field(
        None,
        ge=0.05,
        le=1,
        description="How sure a find must be. The default is 0.4 for a YOLO, and else 0.8.",
    )
    names: tuple[str, ...] = Field(
        (), description="All of a YOLO's classes in order, if its file names none."
    )
    threads: int = Field(1, ge=1, le=64, description="For a YOLO.")

    _detector: Any = None
    _kinds: dict[int, str] = {}

    @field_validator("classes", mode="before")
    @classmethod
    def _listed(cls, value: object) -> object:
        return [value] if isinstance(value, str) else value

    def open(self) -> None:
        if self._is_yolo:
            self._detector = Yolo(Path(self.model).expanduser(), self.names, self.threads)
            self._kinds = self._chosen(self._detector.classes)
            self._detector.detect(np.zeros((32, 32, 3), np.uint8))  # an unknown layout is refused now
        else:
            from enhstream.models.detector import load

            self._detector = load(self.model)
            self._kinds = self._chosen(self._detector.classes)
            self._detector.ready()

    def find(self, frame: Frame) -> Iterator[Prompt]:
        found, least = self._detector.detect(frame.image), self.score or (0.4 if self._is_yolo else 0.8)
        found = found[(found[:, 4] >= least) & np.isin(found[:, 5], [*self._kinds])]
        corners = found[:, :4].clip(0, frame.image.shape[1::-1] * 2)
        boxes = np.c_[corners[:, :2], corners[:, 2:] - corners[:, :2]].astype(float).round(1)
        kept = cv2.dnn.NMSBoxesBatched(boxes, found[:, 4], found[:, 5].astype(np.int32), 0, _SAME_THING)
        for place in (place for place in kept[:MOST_OBJECTS] if boxes[place, 2:].min() >= _LEAST_SIDE):
            yield Prompt(box=tuple(boxes[place]), kind=self._kinds[int(found[place, 5])])

    @property
    def _is_yolo(self) -> bool:
        return self.model.lower().endswith(".onnx")

    def _chosen(self, known: list[str]) -> dict[int, str]:
        """The classes that are asked for, by the detector's numbers."""
        names = {_plain(name) for name in known if name != "N/A"}
        for name in (name for name in self.classes if _plain(name) not in names):
            raise UserError(f"{self.model} knows no class '{name}'. {suggest(_plain(name), names)}")
        asked = {*map(_plain, self.classes)}
        return {number: _as_name(name) for number, name in enumerate(known) if _plain(name) in asked}


def _plain(name: str) -> str:
    return " ".join(re.split(r"[\s_-]+", name.strip().casefold()))


def _as_name(name: str) -> str:
    """It becomes part of an object's name, and so of a file's."""
    return re.sub(r"[^\w -]+", "-", name)[:50].strip() or "object"
