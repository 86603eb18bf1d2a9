"""The people network: a picture, its last mask, and how it differs from the background."""

import numpy as np
import torch
from torch import Tensor, nn

from enhstream.vision.background import PLANES
from training.networks.decoder import WIDTHS, Decoder
from training.networks.parts import (
    DEVIATION,
    LEVELS,
    MEAN,
    Answer,
    Network,
    Normalised,
    scaled,
    small_encoder,
)


class People(Network):
    def __init__(self) -> None:
        super().__init__()
        self.planes, self.encoder, self.decoder = Normalised(MEAN, DEVIATION), small_encoder(), Decoder()
        stem = nn.Conv2d(PLANES, LEVELS[0], 3, 2, 1, bias=False)
        with torch.no_grad():
            stem.weight.zero_()[:, :3] = self.encoder[0][0].weight
        self.encoder[0][0] = stem
        self.hints = nn.ModuleList(nn.Conv2d(PLANES, width, 1, bias=False) for width in WIDTHS[1:-1])

    def example(self) -> dict[str, np.ndarray]:
        return {"planes": np.zeros((64, 64, PLANES), np.uint8)}

    def exported(self, sample: dict[str, Tensor]) -> dict[str, Tensor]:
        return {"logits": self(sample["planes"][None]).fine[0]}

    def forward(self, planes: Tensor) -> Answer:
        features = self.planes(planes)
        hints = [scaled(features, 0.25)]
        for _ in range(2):
            hints.insert(0, scaled(hints[0], 0.5))
        levels = [features := level(features) for level in self.encoder]
        return self.decoder(levels, {step: self.hints[step](hint) for step, hint in enumerate(hints)})
