"""Commands join a frame at the source and ride downstream with it, so every stage sees them in order."""

from dataclasses import asdict, dataclass
from typing import Any

import numpy as np

from enhstream.stream.frame import Frame


@dataclass(frozen=True)
class Set:
    """Give one stage's parameter a new JSON-able value."""

    stage: str
    parameter: str
    value: Any

    def join(self, frame: Frame) -> Frame:
        return frame.with_info(set=[*frame.info.get("set", ()), asdict(self)])


@dataclass(frozen=True)
class Reset:
    """Make every stage forget the past."""

    def join(self, frame: Frame) -> Frame:
        return frame.with_info(cut=True, select=[])


@dataclass(frozen=True, eq=False)
class Select:
    """Choose the subject, in input pixels. It reaches the stages that want the `selection` layer."""

    points: tuple[tuple[float, float], ...] = ()
    not_points: tuple[tuple[float, float], ...] = ()
    box: tuple[float, float, float, float] | None = None
    """x, y, width, height."""
    mask: np.ndarray | None = None
    correct: bool = False
    """Mend the current mask at the points, where the default is to choose afresh."""

    def join(self, frame: Frame) -> Frame:
        choice = {
            "points": self.points,
            "not_points": self.not_points,
            "box": self.box,
            "mask": self.mask is not None,
            "correct": self.correct,
        }
        frame = frame.with_info(select=[*frame.info.get("select", ()), choice])
        return frame if self.mask is None else frame.with_layers(selection=self.mask)

    @classmethod
    def riding(cls, frame: Frame) -> list["Select"]:
        """The selections that have joined `frame`, oldest first."""
        return [
            cls(**{**choice, "mask": frame["selection"] if choice["mask"] else None})
            for choice in frame.info.get("select", ())
        ]


Command = Set | Reset | Select
