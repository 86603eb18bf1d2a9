"""The network: an ImageNet encoder and a light top-down decoder."""

import timm
import torch
from torch import Tensor, nn
from torch.nn import functional as F

ENCODER = "mobilenetv4_conv_small.e2400_r224_in1k"
SIDE = 160
CHANNELS = 5  # red, green, blue, a rough mask of the subject, evidence of motion


def unit(inputs: int, outputs: int, kernel: int = 1) -> nn.Sequential:
    return nn.Sequential(
        nn.Conv2d(inputs, outputs, kernel, padding=kernel // 2, bias=False),
        nn.BatchNorm2d(outputs),
        nn.ReLU(inplace=True),
    )


def double(features: Tensor) -> Tensor:
    return F.interpolate(features, scale_factor=2.0, mode="bilinear")


class FullPrecisionConv(nn.Conv2d):
    """Depthwise convolutions train several times slower in bfloat16 than in float32."""

    def forward(self, features: Tensor) -> Tensor:
        with torch.autocast("cpu", enabled=False):
            return super().forward(features.float()).to(features.dtype)


class Network(nn.Module):
    """N×5×160×160 in 0 to 1, to logits at a half and an eighth of that size."""

    def __init__(self) -> None:
        super().__init__()
        body = timm.create_model(ENCODER, pretrained=True)
        stem = nn.Conv2d(CHANNELS, body.conv_stem.out_channels, 3, 2, 1, bias=False)
        with torch.no_grad():  # the hints start out ignored
            stem.weight.zero_()[:, :3] = body.conv_stem.weight
        self.register_buffer("mean", torch.tensor([0.485, 0.456, 0.406, 0, 0]).view(1, -1, 1, 1))
        self.register_buffer("gain", 1 / torch.tensor([0.229, 0.224, 0.225, 0.4, 0.4]).view(1, -1, 1, 1))
        self.encoder = nn.ModuleList([nn.Sequential(stem, body.bn1), *body.blocks[:-1]])
        for module in self.encoder.modules():
            if isinstance(module, nn.Conv2d) and module.groups > 1:
                module.__class__ = FullPrecisionConv
        with torch.no_grad():
            widths = [level.shape[1] for level in self.eval().levels(torch.zeros(1, CHANNELS, 64, 64))]
        self.top = unit(widths[4], 96)
        self.context = nn.Conv2d(96, 96, 1)
        self.narrow = nn.ModuleList([nn.Conv2d(a, b, 1) for a, b in ((96, 64), (64, 32), (32, 16), (16, 8))])
        # Each skip connection also sees the hints, so they need not survive the encoder.
        self.skips = nn.ModuleList(
            [nn.Conv2d(w, b, 1) for w, b in zip(widths[3::-1], (64, 32, 16, 8), strict=True)]
        )
        self.hints = nn.ModuleList([nn.Conv2d(2, b, 1, bias=False) for b in (64, 32, 16)])
        self.mix = nn.ModuleList([unit(64, 64, 3), unit(32, 32, 3), unit(16, 16, 3), nn.ReLU()])
        self.coarse = nn.Conv2d(32, 1, 1)
        self.fine = nn.Conv2d(8, 1, 3, padding=1)
        self.train()

    def levels(self, inputs: Tensor) -> list[Tensor]:
        """The encoder's last features at each stride from 2 to 32."""
        features, by_size = (inputs - self.mean) * self.gain, {}
        for block in self.encoder:
            features = block(features)
            by_size[int(features.shape[-1])] = features
        return list(by_size.values())

    def forward(self, inputs: Tensor) -> tuple[Tensor, Tensor]:
        *skips, top = self.levels(inputs)
        hints = [F.avg_pool2d(inputs[:, 3:], 4)]
        for _ in range(2):
            hints.insert(0, F.avg_pool2d(hints[0], 2))
        features = self.top(top)
        features = features * self.context(features.mean((2, 3), keepdim=True)).sigmoid()
        decoded = []
        for level, skip in enumerate(reversed(skips)):
            features = double(self.narrow[level](features)) + self.skips[level](skip)
            if level < len(hints):
                features = features + self.hints[level](hints[level])
            features = self.mix[level](features)
            decoded.append(features)
        return self.fine(decoded[3]), self.coarse(decoded[1])
