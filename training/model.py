"""The three networks. Each has an ImageNet encoder and a light top-down decoder."""

from itertools import pairwise
from typing import NamedTuple

import timm
import torch
from depthwise import DepthwiseConv
from torch import Tensor, nn
from torch.nn import functional as F

from enhstream.models import subject
from enhstream.vision import background

LEVELS = (32, 32, 64, 96, 128)  # the small encoder's widths, from a stride of 2 to one of 32
WIDTHS = (96, 64, 32, 16, 8)  # the decoder's, on the way back
MEAN, DEVIATION, HINT_DEVIATION = [123.7, 116.3, 103.5], [58.4, 57.1, 57.4], 90


class Answer(NamedTuple):
    fine: Tensor  # logits at half the input's size, a plane for each question
    coarse: list[Tensor]  # and at an eighth, which serve only the loss
    keys: Tensor | None = None


def unit(inputs: int, outputs: int, kernel: int = 1, stride: int = 1) -> nn.Sequential:
    return nn.Sequential(
        nn.Conv2d(inputs, outputs, kernel, stride, kernel // 2, bias=False),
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


def planes(levels: list[float]) -> Tensor:
    return torch.tensor(levels, dtype=torch.float32).view(1, -1, 1, 1)


def small_encoder(early_hints: int = 0) -> list[nn.Module]:
    body = timm.create_model("mobilenetv4_conv_small.e2400_r224_in1k", pretrained=True)
    stem = nn.Conv2d(3 + early_hints, LEVELS[0], 3, 2, 1, bias=False)
    with torch.no_grad():
        stem.weight.zero_()[:, :3] = body.conv_stem.weight
    return [nn.Sequential(stem, body.bn1), *body.blocks[:-1]]


class Network(nn.Module):
    """Pictures and hints are N×H×W×C uint8, and H and W are multiples of 32."""

    ENCODER_RATE = 8e-4

    def __init__(
        self,
        encoder: list[nn.Module],
        levels: tuple[int, ...] = LEVELS,
        early_hints: int = 0,
        questions: int = 1,
    ) -> None:
        super().__init__()
        self.register_buffer("mean", planes(MEAN + [background.NEUTRAL] * early_hints))
        self.register_buffer("gain", 1 / planes(DEVIATION + [HINT_DEVIATION] * early_hints))
        self.encoder = nn.ModuleList(encoder)
        for module in self.encoder.modules():
            if isinstance(module, nn.Conv2d) and module.groups > 1:
                module.__class__ = DepthwiseConv
        self.top = unit(levels[-1], WIDTHS[0])
        self.context = nn.Conv2d(WIDTHS[0], WIDTHS[0], 1)
        self.narrow = nn.ModuleList(nn.Conv2d(a, b, 1) for a, b in pairwise(WIDTHS))
        self.skips = nn.ModuleList(
            nn.Conv2d(a, b, 1) for a, b in zip(levels[-2::-1], WIDTHS[1:], strict=True)
        )
        self.mix = nn.ModuleList([*(unit(width, width, 3) for width in WIDTHS[1:-1]), nn.ReLU()])
        self.coarse = nn.Conv2d(WIDTHS[2], questions, 1)
        self.fine = nn.Conv2d(WIDTHS[-1], questions, 3, padding=1)

    def normalised(self, picture: Tensor) -> Tensor:
        return (picture.permute(0, 3, 1, 2).float() - self.mean) * self.gain

    def decoded(self, levels: list[Tensor], hints: dict[int, Tensor]) -> Answer:
        """`hints` are added at the decoder's steps of those numbers, so they need not survive the encoder."""
        features = self.top(levels[-1])
        features = features * self.context(features.mean((2, 3), keepdim=True)).sigmoid()
        decoded = []
        for step, skip in enumerate(levels[-2::-1]):
            features = scaled(self.narrow[step](features), 2.0) + self.skips[step](skip)
            features = self.mix[step](features + hints[step] if step in hints else features)
            decoded.append(features)
        return Answer(self.fine(decoded[3]), [self.coarse(decoded[1])])


class PeopleNetwork(Network):
    def __init__(self) -> None:
        super().__init__(small_encoder(background.PLANES - 3), early_hints=background.PLANES - 3)
        self.hints = nn.ModuleList(
            nn.Conv2d(background.PLANES, width, 1, bias=False) for width in WIDTHS[1:-1]
        )

    @staticmethod
    def example() -> dict[str, Tensor]:
        return {"planes": torch.zeros(64, 64, background.PLANES, dtype=torch.uint8)}

    def forward(self, planes: Tensor) -> Answer:
        features = self.normalised(planes)
        hints = [scaled(features, 0.25)]
        for _ in range(2):
            hints.insert(0, scaled(hints[0], 0.5))
        levels = [features := block(features) for block in self.encoder]
        return self.decoded(levels, {step: self.hints[step](hint) for step, hint in enumerate(hints)})


class Attention(nn.Module):
    """Lets each place hear from any other that resembles it."""

    def __init__(self, width: int) -> None:
        super().__init__()
        self.questions, self.answer = nn.Conv2d(width, 3 * width, 1), silent(nn.Conv2d(width, width, 1))

    def forward(self, features: Tensor) -> Tensor:
        count, width, rows, columns = features.shape
        asked = self.questions(features).permute(0, 2, 3, 1).reshape(count, -1, 6, width // 2)
        heard = F.scaled_dot_product_attention(*asked.transpose(1, 2).chunk(3, 1))
        heard = heard.transpose(1, 2).reshape(count, rows, columns, width).permute(0, 3, 1, 2)
        return features + self.answer(heard)


class Residual(nn.Module):
    def __init__(self, width: int) -> None:
        super().__init__()
        self.steps = nn.Sequential(unit(width, width, 3), silent(nn.Conv2d(width, width, 1)))

    def forward(self, features: Tensor) -> Tensor:
        return features + self.steps(features)


class SubjectNetwork(Network):
    """Hints join at a stride of 8. The keys are taken before that, so they describe looks alone."""

    SHARPNESS = 12

    def __init__(self) -> None:
        super().__init__(small_encoder())
        self.register_buffer("silence", planes(subject.SILENT))
        self.hint_levels = nn.ModuleList(unit(a, b, 3, 2) for a, b in pairwise((subject.HINTS, 16, 32, 48)))
        self.hint_skips = nn.ModuleList(silent(nn.Conv2d(a, b, 1)) for a, b in ((32, 16), (16, 8)))
        self.join = silent(nn.Conv2d(48, LEVELS[2], 1))
        self.keys = nn.Conv2d(LEVELS[2], subject.KEY_SIZE, 3, padding=1, padding_mode="replicate")
        self.likeness = nn.Conv2d(6, 48, 1)
        self.task = nn.Linear(5, 48)
        self.mix[0].append(Attention(WIDTHS[1]))
        self.mix[1].append(Residual(WIDTHS[2]))

    @staticmethod
    def example() -> dict[str, Tensor]:
        sight = subject.Sight(torch.zeros(9, 9, 3, dtype=torch.uint8).numpy(), torch.zeros(9, 9).numpy())
        return {name: torch.from_numpy(array) for name, array in sight.inputs(sight.whole).items()}

    def forward(
        self, picture: Tensor, hints: Tensor, task: Tensor, known_keys: Tensor, known_cover: Tensor
    ) -> Answer:
        features = self.normalised(picture)
        hint = hints.permute(0, 3, 1, 2).float().sub_(self.silence).mul_(1 / HINT_DEVIATION)
        levels = [features := block(features) for block in self.encoder[:3]]
        fine, middle, coarse = (hint := level(hint) for level in self.hint_levels)
        keys = F.normalize(self.keys(features).flatten(2).transpose(1, 2).float(), dim=2)
        inside, outside = self.matched(keys, known_keys, known_cover, features.shape[2:])
        odds = (inside - outside) * (known_cover.amax(2) > 0)[..., None, None]
        likeness = torch.cat([inside / 4 - 2, outside / 4 - 2, (odds / 3).tanh()], 1)
        told = (coarse + self.likeness(likeness) + self.task(task)[..., None, None]).relu()
        levels[2] = features = features + self.join(told)
        levels += [features := block(features) for block in self.encoder[3:]]
        answer = self.decoded(levels, {2: self.hint_skips[0](middle), 3: self.hint_skips[1](fine)})
        return Answer(answer.fine, [*answer.coarse, odds.mean(1, keepdim=True)], keys)

    def matched(self, keys: Tensor, known: Tensor, cover: Tensor, size: torch.Size) -> tuple[Tensor, Tensor]:
        """For each view, a soft maximum of each cell's likeness to its subject, and to the rest."""
        likeness = (known.flatten(1, 2) @ (self.SHARPNESS * keys).transpose(1, 2)).exp()
        sides = torch.stack([cover, 1 - cover], 2) @ likeness.reshape(*cover.shape, -1)
        return (sides.float() + 1).log().reshape(-1, 2, 2, *size).unbind(2)


class StillsNetwork(Network):
    """A larger encoder, for one picture with no hints: what stands out, and where the people are."""

    ENCODER_RATE = 4e-4

    def __init__(self) -> None:
        body = timm.create_model("efficientnet_b0.ra_in1k", pretrained=True)
        blocks = body.blocks
        first, fourth = nn.Sequential(body.conv_stem, body.bn1, blocks[0]), nn.Sequential(*blocks[3:5])
        super().__init__(
            [first, blocks[1], blocks[2], fourth, blocks[5]], (16, 24, 40, 112, 192), questions=2
        )
        self.encoder[:2].requires_grad_(
            False
        ).eval()  # they take a third of the time, and need to learn least
        self.mix[0].append(Attention(WIDTHS[1]))
        self.mix[1].append(Residual(WIDTHS[2]))

    @staticmethod
    def example() -> dict[str, Tensor]:
        return {"picture": torch.zeros(64, 64, 3, dtype=torch.uint8)}

    def forward(self, picture: Tensor) -> Answer:
        features = self.normalised(picture)
        return self.decoded([features := block(features) for block in self.encoder], {})
