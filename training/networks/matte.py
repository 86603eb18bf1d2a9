"""The matting network: a small U-Net, whose answer is a linear function of colour in each cell."""

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional as F

from enhstream.models.matte import FEATURES, inputs
from training.networks.depthwise import DepthwiseConv
from training.networks.parts import Answer, Network, Residual, scaled, silent, unit


class Matte(Network):
    def __init__(self) -> None:
        super().__init__()
        self.encoder = nn.ModuleList()  # nothing is pretrained
        self.down = nn.ModuleList(
            [
                unit(FEATURES, 16),
                nn.Sequential(unit(16, 32, 2, 2), unit(32, 32, 3)),
                nn.Sequential(unit(32, 48, 2, 2), unit(48, 48, 3)),
                nn.Sequential(unit(48, 64, 2, 2), Residual(64)),
            ]
        )
        self.up = nn.ModuleList([nn.Conv2d(64, 48, 1), nn.Conv2d(32, 32, 1), nn.Conv2d(16, 16, 1)])
        last = nn.Sequential(DepthwiseConv(16, 16, 3, padding=1, groups=16, bias=False), unit(16, 16))
        self.mix = nn.ModuleList([unit(48, 32, 3), unit(32, 16, 3), last])
        self.head = silent(nn.Conv2d(16, 6, 1))

    def example(self) -> dict[str, np.ndarray]:
        return inputs(np.zeros((32, 48, 3), np.uint8), np.zeros((32, 48), np.uint8))

    def free_axes(self) -> dict[str, dict[int, str]]:
        return {name: {1: "rows", 2: "columns"} for name in self.example()}

    def exported(self, sample: dict[str, Tensor]) -> dict[str, Tensor]:
        return {"terms": self.terms(sample["features"][None], sample["means"][None])[0]}

    def forward(self, features: Tensor, means: Tensor, pixels: Tensor) -> Answer:
        """Alpha, not yet clipped, at the N×4×2H×2W uint8 `pixels`: colour and the rough mask."""
        terms = self.terms(features, means)
        gains, offset = scaled(terms.contiguous(), 2.0).split([4, 1], 1)
        return Answer((gains * (pixels * (1 / 255))).sum(1) + offset[:, 0], [])

    def terms(self, features: Tensor, means: Tensor) -> Tensor:
        """N×5×H×W: the gains of red, green, blue and the rough mask, and the offset."""
        level = features.contiguous(memory_format=torch.channels_last)
        *skips, level = [level := down(level) for down in self.down]
        for up, mix, skip in zip(self.up, self.mix, reversed(skips), strict=True):
            level = mix(skip + F.interpolate(up(level), scale_factor=2.0))
        # Alpha is the rough mask, plus so much of the local contrast and of the way from outside to inside.
        local, across, firmness, lift = self.head(level).contiguous().float().split([3, 1, 1, 1], 1)
        contrast, way, place, _, by_spread, by_gap, _ = features.split([3, 3, 1, 1, 1, 1, 6], 1)
        gains = torch.cat([local * (10 * by_spread) + way * (across * 10 * by_gap), 1 + 2 * firmness], 1)
        alpha = means[:, 3:] + lift + 0.5 * (_dot(local, contrast) + across * place)
        return torch.cat([gains, alpha - _dot(gains, means)], 1)


def _dot(one: Tensor, other: Tensor) -> Tensor:
    """Over the channels. ONNX Runtime's own sum takes several times as long."""
    first, *rest = (one * other).split(1, 1)
    return sum(rest, first)
