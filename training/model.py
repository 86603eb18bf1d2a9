"""The design of both networks: an ImageNet encoder and a light top-down decoder."""

from itertools import pairwise

import timm
import torch
from depthwise import DepthwiseConv
from torch import Tensor, nn
from torch.nn import functional as F

ENCODER = "mobilenetv4_conv_small.e2400_r224_in1k"
WIDTHS = (96, 64, 32, 16, 8)  # of the decoder, from a stride of 32 to one of 2


def unit(inputs: int, outputs: int, kernel: int = 1) -> nn.Sequential:
    return nn.Sequential(
        nn.Conv2d(inputs, outputs, kernel, padding=kernel // 2, bias=False),
        nn.BatchNorm2d(outputs),
        nn.ReLU(inplace=True),
    )


def scaled(features: Tensor, factor: float) -> Tensor:
    return F.interpolate(features, scale_factor=factor, mode="bilinear")


class Network(nn.Module):
    """N×C×H×W from 0 to 255, to logits at a half and an eighth of that size. H and W are multiples of 32.

    The planes after red, green and blue are hints, which say nothing at the level `neutral`.
    """

    def __init__(self, planes: int, neutral: float) -> None:
        super().__init__()
        body, hints = timm.create_model(ENCODER, pretrained=True), planes - 3
        stem = nn.Conv2d(planes, body.conv_stem.out_channels, 3, 2, 1, bias=False)
        with torch.no_grad():  # the hints start out ignored
            stem.weight.zero_()[:, :3] = body.conv_stem.weight
        self.register_buffer(
            "mean", torch.tensor([123.7, 116.3, 103.5] + [neutral] * hints).view(1, -1, 1, 1)
        )
        self.register_buffer("gain", 1 / torch.tensor([58.4, 57.1, 57.4] + [90] * hints).view(1, -1, 1, 1))
        self.encoder = nn.ModuleList([nn.Sequential(stem, body.bn1), *body.blocks[:-1]])
        for module in self.encoder.modules():
            if isinstance(module, nn.Conv2d) and module.groups > 1:
                module.__class__ = DepthwiseConv
        with torch.no_grad():
            *skips, top = (level.shape[1] for level in self.eval().levels(torch.zeros(1, planes, 64, 64)))
        self.top = unit(top, WIDTHS[0])
        self.context = nn.Conv2d(WIDTHS[0], WIDTHS[0], 1)
        self.narrow = nn.ModuleList(nn.Conv2d(a, b, 1) for a, b in pairwise(WIDTHS))
        self.skips = nn.ModuleList(nn.Conv2d(a, b, 1) for a, b in zip(skips[::-1], WIDTHS[1:], strict=True))
        # The skip connections also see the hints, so they need not survive the encoder.
        self.hints = nn.ModuleList(nn.Conv2d(planes, width, 1, bias=False) for width in WIDTHS[1:-1])
        self.mix = nn.ModuleList([*(unit(width, width, 3) for width in WIDTHS[1:-1]), nn.ReLU()])
        self.coarse = nn.Conv2d(WIDTHS[2], 1, 1)
        self.fine = nn.Conv2d(WIDTHS[-1], 1, 3, padding=1)
        self.train()

    def levels(self, features: Tensor) -> list[Tensor]:
        """The encoder's features at each stride from 2 to 32."""
        return [features := block(features) for block in self.encoder]

    def forward(self, inputs: Tensor) -> tuple[Tensor, Tensor]:
        inputs = (inputs - self.mean) * self.gain
        *skips, top = self.levels(inputs)
        hints = [scaled(inputs, 0.25)]
        for _ in range(2):
            hints.insert(0, scaled(hints[0], 0.5))
        features = self.top(top)
        features = features * self.context(features.mean((2, 3), keepdim=True)).sigmoid()
        decoded = []
        for level, skip in enumerate(reversed(skips)):
            features = scaled(self.narrow[level](features), 2.0) + self.skips[level](skip)
            if level < len(hints):
                features = features + self.hints[level](hints[level])
            features = self.mix[level](features)
            decoded.append(features)
        return self.fine(decoded[3]), self.coarse(decoded[1])
