"""A thinner people network, which tells the caller from others. It sees a picture and its own past."""

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional as F

from training.hints import HINTS, Who
from training.networks.parts import (
    DEVIATION,
    LEVELS,
    MEAN,
    Answer,
    Attention,
    Network,
    Normalised,
    scaled,
    silent,
    small_encoder,
    unit,
)

STEM = 16
FINE, MIDDLE, COARSE = 16, 32, 64  # the decoder's widths, at strides of 4, 8 and 16


class Callers(Network):
    """Nothing works at a stride of 2 but a thin stem, since that is where the time would go."""

    def __init__(self) -> None:
        super().__init__()
        self.planes, self.encoder = Normalised(MEAN, DEVIATION), _thinned(small_encoder())
        self.hints = nn.ModuleList([unit(HINTS, FINE, 2, 2), unit(FINE, MIDDLE, 2, 2)])
        self.hinted = silent(nn.Conv2d(MIDDLE, LEVELS[2], 1))
        # Attention compares people, however far apart they are in the picture.
        self.top = nn.Sequential(unit(LEVELS[4], COARSE), Attention(COARSE), unit(COARSE, COARSE))
        self.skips = nn.ModuleList(
            nn.Conv2d(a, b, 1) for a, b in zip(LEVELS[1:4], (FINE, MIDDLE, COARSE), strict=True)
        )
        self.narrow = nn.ModuleList([nn.Conv2d(MIDDLE, FINE, 1), nn.Conv2d(COARSE, MIDDLE, 1)])
        self.mix = nn.ModuleList(unit(width, width, 3) for width in (FINE, MIDDLE, COARSE))
        self.coarse, self.fine = nn.Conv2d(MIDDLE, len(Who), 1), nn.Conv2d(FINE, 4 * len(Who), 3, padding=1)

    def example(self) -> dict[str, np.ndarray]:
        return {"picture": np.zeros((80, 96, 3), np.uint8), "hints": np.zeros((40, 48, HINTS), np.uint8)}

    def free_axes(self) -> dict[str, dict[int, str]]:
        return {"picture": {0: "rows", 1: "columns"}, "hints": {0: "half_rows", 1: "half_columns"}}

    def exported(self, sample: dict[str, Tensor]) -> dict[str, Tensor]:
        return {"logits": self(sample["picture"][None], sample["hints"][None]).fine}

    def forward(self, picture: Tensor, hints: Tensor) -> Answer:
        fine_hints = self.hints[0](self.planes(hints))
        middle_hints = self.hints[1](fine_hints)
        fine = self.encoder[1](self.encoder[0](self.planes(picture)))
        middle = self.encoder[2](fine) + self.hinted(middle_hints)
        coarse = self.encoder[3](middle)
        top = F.interpolate(self.top(self.encoder[4](coarse)), coarse.shape[2:], mode="bilinear")
        coarse = self.mix[2](top + self.skips[2](coarse))
        middle = self.mix[1](scaled(self.narrow[1](coarse), 2.0) + self.skips[1](middle) + middle_hints)
        fine = self.mix[0](scaled(self.narrow[0](middle), 2.0) + self.skips[0](fine) + fine_hints)
        return Answer(F.pixel_shuffle(self.fine(fine), 2).flatten(0, 1), [self.coarse(middle).flatten(0, 1)])


@torch.no_grad()
def _thinned(encoder: nn.ModuleList) -> nn.ModuleList:
    """The encoder with only those of its stem's channels that the next layer heeds most."""
    (stem, norm), after = encoder[0], encoder[1][0].conv
    heeded = (norm.weight.abs() * after.weight.square().sum((0, 2, 3)).sqrt()).topk(STEM).indices
    thin = unit(3, STEM, 3, 2)
    thin[0].weight.copy_(stem.weight[heeded])
    thin[1].load_state_dict(
        {name: one[heeded] if one.ndim else one for name, one in norm.state_dict().items()}
    )
    encoder[0], after.weight, after.in_channels = thin, nn.Parameter(after.weight[:, heeded]), STEM
    return encoder
