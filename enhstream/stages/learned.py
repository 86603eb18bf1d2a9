"""The `learned` stage."""

from pathlib import Path

from pydantic import Field

from enhstream.models import learned
from enhstream.stream.frame import Frame
from enhstream.stream.stage import Stage


class Learned(Stage):
    """Estimate where the subject is that `enhstream learn` was taught."""

    needs = ("small",)
    gives = ("prior",)
    only_gives = True

    model: Path = Field(description="The model.npz that `enhstream learn` wrote.")

    _model: learned.Learned | None = None

    def open(self) -> None:
        self._model = learned.Learned.read(self.model.expanduser())

    def process(self, frame: Frame) -> Frame:
        assert self._model
        return frame.with_layers(prior=self._model.chance(frame["small"]))
