"""The tracker: one encoding of a view, matched to each object's memory, and a light decoder for each."""

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional as F

from enhstream.track.memory import KEY_SIZE
from enhstream.track.track import HINTS, Shot, Track
from enhstream.vision.view import WHOLE
from training.networks.parts import (
    DEVIATION,
    HINT_DEVIATION,
    LEVELS,
    MEAN,
    Answer,
    Attention,
    Network,
    Normalised,
    Residual,
    scaled,
    small_encoder,
    unit,
)

SHARPNESS = 12
FINE, MIDDLE, COARSE = 16, 48, 64  # the decoder's widths, at strides of 4, 8 and 16


class Tracker(Network):
    def __init__(self) -> None:
        super().__init__()
        self.pictures = Normalised(MEAN, DEVIATION)
        self.hints = Normalised(64, HINT_DEVIATION)
        self.encoder = small_encoder()[:4]
        # These take a third of the time, and need to learn least.
        self.encoder[:2].requires_grad_(False).eval()

        # Once for the view
        self.narrow, self.middle = nn.Conv2d(LEVELS[3], LEVELS[2], 1), unit(LEVELS[2], LEVELS[2], 3)
        self.keys = nn.Conv2d(2 * LEVELS[2], KEY_SIZE, 1)
        self.skips = nn.ModuleList(
            [nn.Conv2d(LEVELS[1], FINE, 1), nn.Conv2d(LEVELS[2], MIDDLE, 1), nn.Conv2d(LEVELS[3], COARSE, 1)]
        )

        # Once for each object
        self.fine_hints, self.middle_hints = nn.Conv2d(HINTS, FINE, 2, 2), nn.Conv2d(FINE, MIDDLE, 3, 2, 1)
        self.likeness = nn.Conv2d(15, MIDDLE, 1)
        self.join, self.down = unit(MIDDLE, MIDDLE), nn.Conv2d(MIDDLE, COARSE, 3, 2, 1)
        self.think = nn.Sequential(
            nn.BatchNorm2d(COARSE),
            nn.ReLU(),
            Attention(COARSE),
            Residual(COARSE),
            Attention(COARSE),
            Residual(COARSE),
        )
        self.up = nn.ModuleList([nn.Conv2d(COARSE, MIDDLE, 1), nn.Conv2d(MIDDLE, FINE, 1)])
        self.mix = nn.ModuleList([unit(MIDDLE, MIDDLE, 3), unit(FINE, FINE, 3)])
        self.coarse, self.fine = nn.Conv2d(MIDDLE, 1, 1), nn.Conv2d(FINE, 4, 3, padding=1)

    def example(self) -> dict[str, np.ndarray]:
        nothing = np.zeros((32, 48), np.float32)
        return Shot.of(WHOLE, np.zeros((64, 96, 3), np.uint8)).inputs(
            [Track(WHOLE, nothing, nothing)] * 2, None
        )

    def free_axes(self) -> dict[str, dict[int, str]]:
        return {
            "picture": {0: "rows", 1: "columns"},
            "hints": {0: "objects", 1: "half_rows", 2: "half_columns"},
            "known_keys": {0: "objects", 1: "cells"},
            "known_sides": {0: "objects", 2: "cells"},
        }

    @staticmethod
    def batched(samples: list[dict[str, Tensor]]) -> dict[str, Tensor]:
        """The objects of all samples lie along one axis, and `owners` says whose picture each is in."""
        owners = [number for number, sample in enumerate(samples) for _ in sample["hints"]]
        pictures = torch.stack([sample["picture"] for sample in samples])
        objects = {name: torch.cat([sample[name] for sample in samples]) for name in [*samples[0]][1:]}
        return {"picture": pictures, **objects, "owners": torch.tensor(owners)}

    def exported(self, sample: dict[str, Tensor]) -> dict[str, Tensor]:
        """The objects' logits are left to compete outside, where they may meet those of other views."""
        picture, *objects = sample.values()
        keys, skips = self.encoded(picture[None])
        return {"logits": self.decoded(keys, skips, *objects)[0], "keys": keys[0]}

    def forward(
        self, picture: Tensor, hints: Tensor, known_keys: Tensor, known_sides: Tensor, owners: Tensor
    ) -> Answer:
        keys, skips = self.encoded(picture)
        own = [skip.permute(0, 2, 3, 1).index_select(0, owners).permute(0, 3, 1, 2) for skip in skips]
        fine, coarse, odds = self.decoded(keys.index_select(0, owners), own, hints, known_keys, known_sides)
        rivals = (owners == owners[:, None]).fill_diagonal_(False).float()
        with torch.autocast(picture.device.type, enabled=False):
            return Answer(_against(fine, rivals), [_against(coarse, rivals), odds], keys)

    def encoded(self, picture: Tensor) -> tuple[Tensor, list[Tensor]]:
        """N×H/8×W/8×48 keys, which describe looks alone; and features for the decoder's three strides."""
        features = self.pictures(picture)
        _, fine, middle, coarse = [features := level(features) for level in self.encoder]
        mixed = self.middle(middle + scaled(self.narrow(coarse), 2.0))
        keys = F.normalize(self.keys(torch.cat([middle, mixed], 1)).permute(0, 2, 3, 1).float(), dim=3)
        return keys, [skip(level) for skip, level in zip(self.skips, (fine, mixed, coarse), strict=True)]

    def decoded(
        self, keys: Tensor, skips: list[Tensor], hints: Tensor, known_keys: Tensor, known_sides: Tensor
    ) -> tuple[Tensor, Tensor, Tensor]:
        """Each object's logits at strides of 2 and 8, and its odds by the memory alone."""
        likeness, odds = _matched(keys, known_keys, known_sides)
        fine = (self.fine_hints(self.hints(hints)) + skips[0]).relu()
        middle = self.join((self.middle_hints(fine) + self.likeness(likeness) + skips[1]).relu())
        coarse = self.think(self.down(middle) + skips[2])
        middle = self.mix[0](middle + scaled(self.up[0](coarse), 2.0))
        rough = self.coarse(middle)
        fine = self.mix[1](fine + scaled(self.up[1](middle), 2.0))
        logits = F.pixel_shuffle(self.fine(fine), 2).float() + scaled(rough.float(), 4.0)
        return logits[:, 0], rough[:, 0].float(), odds


def _matched(keys: Tensor, known: Tensor, sides: Tensor) -> tuple[Tensor, Tensor]:
    """Each cell's likeness to each side of each group of the memory: to its likest cells, and its mean."""
    rows, columns = keys.shape[1:3]
    cells = keys.flatten(1, 2)
    weights = sides.sum(2)[:, None]
    likest = ((SHARPNESS * cells @ known.transpose(1, 2)).exp() @ sides.transpose(1, 2)).float().add(1).log()
    mean = (cells @ (sides @ known).transpose(1, 2)).float() / (weights + 1)
    odds = (likest[..., 0::2] - likest[..., 1::2]) * weights[..., 0::2].clamp(max=1)
    planes = torch.cat([likest / 3 - 3, 3 * mean, (odds / 3).tanh() * 2], 2)
    return planes.reshape(-1, rows, columns, 15).permute(0, 3, 1, 2), odds.mean(2).reshape(-1, rows, columns)


def _against(logits: Tensor, rivals: Tensor) -> Tensor:
    """The log-odds of a softmax over the background and the objects of one picture."""
    return logits - (rivals @ logits.clamp(max=30).exp().flatten(1)).log1p().view_as(logits)
