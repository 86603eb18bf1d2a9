"""What the networks have in common."""

from typing import NamedTuple

import numpy as np
import timm
import torch
from torch import Tensor, nn
from torch.nn import functional as F

from training.networks.depthwise import DepthwiseConv

LEVELS = (32, 32, 64, 96, 128)  # the small encoder's widths, from a stride of 2 to one of 32
MEAN, DEVIATION, HINT_DEVIATION = 114.5, 57.6, 90  # one for all channels is many times quicker


class Answer(NamedTuple):
    fine: Tensor
    """Log-odds at half the input's size: a plane for each target of the batch, in order."""
    coarse: list[Tensor]
    """The same at an eighth, which serve only the loss."""
    keys: Tensor | None = None
    """For each sample."""


class Network(nn.Module):
    """Pictures and hints are channels-last uint8, with sides that are multiples of 32."""

    encoder: nn.ModuleList

    def example(self) -> dict[str, np.ndarray]:
        """One sample's inputs."""
        raise NotImplementedError

    @staticmethod
    def batched(samples: list[dict[str, Tensor]]) -> dict[str, Tensor]:
        """The arguments of `forward`."""
        return {name: torch.stack([sample[name] for sample in samples]) for name in samples[0]}

    def exported(self, sample: dict[str, Tensor]) -> dict[str, Tensor]:
        """The outputs of the ONNX file."""
        raise NotImplementedError

    def free_axes(self) -> dict[str, dict[int, str]]:
        """The axes of the inputs that may have any length."""
        return {
            name: {0: "rows", 1: "columns"} for name, one in self.example().items() if one.dtype == np.uint8
        }


class Normalised(nn.Module):
    """From N×H×W×C uint8 to N×C×H×W floats."""

    def __init__(self, mean: float, deviation: float) -> None:
        super().__init__()
        self.mean, self.gain = mean, 1 / deviation

    def forward(self, planes: Tensor) -> Tensor:
        return (planes.permute(0, 3, 1, 2).float() - self.mean) * self.gain


class Attention(nn.Module):
    """Lets each place hear from any other that resembles it."""

    def __init__(self, width: int) -> None:
        super().__init__()
        self.questions, self.answer = nn.Conv2d(width, 3 * width, 1), silent(nn.Conv2d(width, width, 1))

    def forward(self, features: Tensor) -> Tensor:
        count, width, rows, columns = features.shape
        asked = self.questions(features).permute(0, 2, 3, 1).reshape(count, -1, 6, width // 2)
        queries, keys, values = asked.transpose(1, 2).chunk(3, 1)
        # Written out, since the gradient of PyTorch's own is several times slower on a CPU.
        heard = (queries * (width // 2) ** -0.5 @ keys.transpose(2, 3)).softmax(3) @ values
        heard = heard.transpose(1, 2).reshape(count, rows, columns, width).permute(0, 3, 1, 2)
        return features + self.answer(heard)


class Residual(nn.Module):
    def __init__(self, width: int) -> None:
        super().__init__()
        self.steps = nn.Sequential(unit(width, width, 3), silent(nn.Conv2d(width, width, 1)))

    def forward(self, features: Tensor) -> Tensor:
        return features + self.steps(features)


def unit(inputs: int, outputs: int, kernel: int = 1, stride: int = 1) -> nn.Sequential:
    return nn.Sequential(
        nn.Conv2d(inputs, outputs, kernel, stride, (kernel - 1) // 2, bias=False),
        nn.BatchNorm2d(outputs),
        nn.ReLU(inplace=True),
    )


def silent(layer: nn.Module) -> nn.Module:
    """A layer that adds nothing at first, so that what the rest has learnt is not disturbed."""
    for weights in layer.parameters():
        nn.init.zeros_(weights)
    return layer


def scaled(features: Tensor, factor: float) -> Tensor:
    return F.interpolate(features, scale_factor=factor, mode="bilinear")


def pretrained(name: str) -> nn.Module:
    """An ImageNet classifier of timm's."""
    body = timm.create_model(name, pretrained=True)
    for module in body.modules():
        if isinstance(module, nn.Conv2d) and module.groups > 1:
            module.__class__ = DepthwiseConv
    return body


def small_encoder() -> nn.ModuleList:
    """MobileNetV4's five levels."""
    body = pretrained("mobilenetv4_conv_small.e2400_r224_in1k")
    return nn.ModuleList([nn.Sequential(body.conv_stem, body.bn1), *body.blocks[:-1]])
