"""The `saliency` stage."""

from pathlib import Path

import cv2
import numpy as np
from pydantic import Field

from enhstream.errors import UserError
from enhstream.stages.subject import network
from enhstream.stream.commands import Request
from enhstream.stream.frame import Frame
from enhstream.stream.stage import Stage
from enhstream.vision.resample import resized, warped

_IMAGENET_MEAN, _IMAGENET_DEVIATION = np.array([[0.485, 0.456, 0.406], [0.229, 0.224, 0.225]])[
    ..., None, None
]


class Saliency(Stage):
    """Estimate what stands out, with a tiny network.

    Our own network's result is also the layer `guess`: a prior that motion and memory may overrule.
    A `model` takes 1×3×side×side RGB from 0 to 1, and its first output is a map of chances or logits.
    """

    needs = ("small",)
    wants = ("flow",)

    model: Path | None = Field(None, description="An ONNX file to use in place of ours.")
    side: int = Field(network.SIDE, ge=16, le=2048, description="The width and height that `model` takes.")
    normalize: bool = Field(
        False, description="Give `model` colours scaled by ImageNet's mean and deviation."
    )
    every: int = Field(
        6,
        ge=1,
        le=30,
        description="Run our network on every n-th frame, and carry its result along `flow` between.",
    )
    mirror_too: bool = Field(False, description="Average with the result for the mirrored picture.")

    _prior: np.ndarray | None = None
    _age: int = 0

    @property
    def gives(self) -> tuple[str, ...]:
        return ("prior",) if self.model else ("prior", "guess")

    def open(self) -> None:
        if not self.model:
            return
        try:
            self._estimate(np.zeros((8, 8, 3), np.uint8))
        except OSError as error:
            raise UserError(f"saliency.model {self.model}: {error.strerror}") from None
        except (cv2.error, ValueError) as error:
            reason = str(getattr(error, "err", error)).strip().partition("\n")[0]
            raise UserError(
                f"saliency.model {self.model}: not an ONNX model that takes 1×3×{self.side}×{self.side} "
                f"and gives a map; check the file and saliency.side ({reason})"
            ) from None

    def reset(self) -> None:
        self._prior = None

    def obey(self, request: Request) -> None:
        self.reset()  # a choice is made among what stands out now

    def process(self, frame: Frame) -> Frame:
        small, self._age = frame["small"], self._age + 1
        carries = "flow" in frame and not self.model
        if (
            carries
            and self._age < self.every
            and self._prior is not None
            and self._prior.shape == small.shape[:2]
        ):
            self._prior = warped(self._prior, frame["flow"])
        else:
            picture = frame.image if self.model and self.side > max(small.shape) else small
            self._prior, self._age = resized(self._estimate(picture), small.shape), 0
            if self.mirror_too:
                self._prior = (
                    self._prior + resized(self._estimate(picture[:, ::-1]), small.shape)[:, ::-1]
                ) / 2
        return frame.with_layers(**dict.fromkeys(self.gives, self._prior))

    def _estimate(self, picture: np.ndarray) -> np.ndarray:
        if not self.model:
            return network.infer(network.planes(picture))
        inputs = network.planes(picture, self.side, 3)
        if self.normalize:
            inputs = ((inputs - _IMAGENET_MEAN) / _IMAGENET_DEVIATION).astype(np.float32)
        found = np.nan_to_num(network.infer(inputs, self.model.expanduser()))
        logits = found.min() < -0.01 or found.max() > 1.01
        return 0.5 + 0.5 * np.tanh(found / 2) if logits else found.clip(0, 1)
