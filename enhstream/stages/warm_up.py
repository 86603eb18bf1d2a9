"""Load or compile a stage's kernels before the stream starts, so that no live frame waits for them."""

from typing import Any, ClassVar

import numpy as np

from enhstream.stream.frame import Frame
from enhstream.stream.stage import Stage

_warm: set[type] = set()


class WarmedUp(Stage):
    """Once in each process, `open` runs a copy of the stage on a few tiny frames, if the run is hurried."""

    warm_ups: ClassVar[tuple[dict[str, Any], ...]] = ({},)
    """The parameters of each copy: enough to reach every kernel."""

    def open(self) -> None:
        cls = type(self)
        is_ours = cls.__module__.startswith("enhstream.")  # a plugin's copy lacks what its `open` loads
        if is_ours and cls not in _warm and (self.place is None or self.place.is_hurried):
            _warm_up(cls)
            _warm.add(cls)


def _warm_up(cls: type[WarmedUp]) -> None:
    image = np.random.default_rng(0).integers(0, 100, (64, 64, 3), np.uint8)
    image[16:48, 16:48] += 150
    mask = image[..., 0] > 127
    small, scores = image[::2, ::2], mask[::2, ::2].astype(np.float32)
    layers = {"small": small, "seeds": (2 * scores - 1).astype(np.int8), "alpha": 255 * mask.view(np.uint8)}
    frame = Frame(image, layers=layers | dict.fromkeys(("prior", "scores"), scores))
    for values in cls.warm_ups:
        stage = cls.model_construct(**values)
        for shown in (frame, *[frame.only(frame.layers.keys() - {"prior"})] * 2):
            stage.process(shown.with_info(camera="still"))
