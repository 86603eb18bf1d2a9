"""The `saliency` stage."""

from pathlib import Path
from typing import Annotated, Literal, Self

import cv2
import numpy as np
from pydantic import Field, model_validator

from enhstream.errors import UserError
from enhstream.models.network import chance_of, ours
from enhstream.models.stills import first_look
from enhstream.models.user_model import Device, Memory, UserModel
from enhstream.stream.commands import Request
from enhstream.stream.frame import Frame
from enhstream.stream.stage import ADDED, Stage
from enhstream.vision.change import is_blank
from enhstream.vision.resample import resized, warped

_IMAGENET = (0.485, 0.456, 0.406), (0.229, 0.224, 0.225)
_Positive = Annotated[float, Field(gt=0)]


class Saliency(Stage):
    """Estimate what stands out, with a small network.

    `segment` takes our own network's result as a guess, which motion and memory may overrule.
    A `model` takes one RGB picture, and its first output is a map of chances or logits for each class.
    """

    needs = ("small",)
    wants = ("flow",)
    gives = ("prior",)
    only_gives = True

    model: Path | None = Field(None, description="An ONNX file to use in place of ours.")
    side: int = Field(
        160, ge=16, le=2048, description="The width and height for a `model` that declares none."
    )
    mean: float | tuple[float, float, float] = Field(
        0, description="Subtracted from colours of 0 to 1 for `model`: one number, or [r, g, b]."
    )
    deviation: _Positive | tuple[_Positive, _Positive, _Positive] = Field(
        1, description="What they are then divided by. With both at 0.5, they run from -1 to 1."
    )
    normalize: bool = Field(False, description="Use ImageNet's mean and deviation for `model`.")
    plane: int | None = Field(
        None, ge=0, description="Which of `model`'s maps is the subject. Of two, the default is the second."
    )
    scale: Literal["auto", "logits", "classes"] | _Positive = Field(
        "auto",
        description="What `model` gives: logits, classes, or the value that means certainty, such as 255.",
        json_schema_extra=ADDED,
    )
    constants: dict[str, float] = Field(
        {}, description="Any numbers that `model` takes beside the picture, by name.", json_schema_extra=ADDED
    )
    threads: int = Field(1, ge=1, le=64, description="How many `model` runs on.", json_schema_extra=ADDED)
    device: Device = Field(
        "cpu", description="Where `model` runs; auto is the best that there is.", json_schema_extra=ADDED
    )
    every: int = Field(
        6,
        ge=0,
        le=30,
        description="Run our network on every n-th frame, and carry its result along `flow` between. "
        "With 0, only a still and the first frame of each scene get a prior.",
    )
    mirror_too: bool = Field(False, description="Average with the result for the mirrored picture.")

    _prior: np.ndarray | None = None
    _age: int = 0
    _loaded: tuple[object, UserModel] | None = None
    _memories: dict[bool, Memory] = {}  # of a recurrent model: for the picture, and for its mirror image

    @property
    def idle(self) -> tuple[str, ...]:
        return ("every",) if self.model else ("side", "normalize", "threads", "device")

    @model_validator(mode="after")
    def _one_scaling(self) -> Self:
        if self.normalize and (self.mean, self.deviation) != (0, 1):
            raise ValueError("give `normalize`, or `mean` and `deviation`, not both")
        return self

    def open(self) -> None:
        if self.model:
            self._by_model(np.zeros((8, 8, 3), np.uint8), (8, 8), is_mirrored=False)
        else:
            ours("stills")

    def reset(self) -> None:
        self._prior, self._memories = None, {}

    def obey(self, request: Request) -> None:
        self._prior = None  # a choice is made among what stands out now

    def process(self, frame: Frame) -> Frame:
        if not (self.model or self.every or self._prior is None):
            return frame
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
            self._prior, self._age = self._estimate(frame), self.every * is_blank(small)  # a fade may follow
        return frame.with_layers(prior=self._prior)

    def _estimate(self, frame: Frame) -> np.ndarray:
        small = frame["small"]

        def look(picture: np.ndarray, is_mirrored: bool = False) -> np.ndarray:
            if self.model:
                return self._by_model(picture, small.shape, is_mirrored)
            return chance_of(first_look(picture))

        prior = look(picture := frame.image if self.model else small)
        return (prior + look(cv2.flip(picture, 1), True)[:, ::-1]) / 2 if self.mirror_too else prior

    def _by_model(self, picture: np.ndarray, shape: tuple[int, ...], is_mirrored: bool) -> np.ndarray:
        assert self.model
        wanted = self.model.expanduser(), self.threads, self.device
        if not self._loaded or self._loaded[0] != wanted:
            self._loaded, self._memories = (wanted, UserModel(*wanted)), {}
        model = self._loaded[1]
        if "side" in self.model_fields_set and not set(model.size) <= {self.side, None}:
            raise UserError(
                f"saliency.model {self.model} declares the size {model.size}; remove saliency.side"
            )
        mean, deviation = map(np.array, _IMAGENET if self.normalize else (self.mean, self.deviation))
        maps, self._memories[is_mirrored] = model.maps(
            picture, self.side, mean, deviation, self.constants, self._memories.get(is_mirrored)
        )
        return resized(model.chances(maps, self.plane, self.scale), shape)
