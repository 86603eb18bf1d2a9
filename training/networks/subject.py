"""The subject network: a view, with clicks, a rough mask and a video's past for hints."""

from itertools import pairwise

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional as F

from enhstream.models.subject import HINTS, KEY_SIZE, Query
from training.networks.decoder import Decoder
from training.networks.parts import (
    DEVIATION,
    HINT_DEVIATION,
    LEVELS,
    MEAN,
    Answer,
    Network,
    Normalised,
    silent,
    small_encoder,
    unit,
)

SHARPNESS = 12


class Subject(Network):
    """Hints join at a stride of 8. The keys are taken before that, so they describe looks alone."""

    def __init__(self) -> None:
        super().__init__()
        self.pictures, self.hints = Normalised(MEAN, DEVIATION), Normalised(64, HINT_DEVIATION)
        self.encoder, self.decoder = small_encoder(), Decoder(thinks=True)
        self.hint_levels = nn.ModuleList(unit(a, b, 3, 2) for a, b in pairwise((HINTS, 16, 32, 48)))
        self.hint_skips = nn.ModuleList(silent(nn.Conv2d(a, b, 1)) for a, b in ((32, 16), (16, 8)))
        self.join = silent(nn.Conv2d(48, LEVELS[2], 1))
        self.keys = nn.Conv2d(LEVELS[2], KEY_SIZE, 3, padding=1, padding_mode="replicate")
        self.likeness = nn.Conv2d(6, 48, 1)
        self.task = nn.Linear(5, 48)

    def example(self) -> dict[str, np.ndarray]:
        query = Query(np.zeros((9, 9, 3), np.uint8), np.zeros((9, 9), np.float32))
        return query.inputs(query.whole)

    def exported(self, sample: dict[str, Tensor]) -> dict[str, Tensor]:
        answer = self(**{name: one[None] for name, one in sample.items()})
        return {"logits": answer.fine[0], "keys": answer.keys[0]}

    def forward(
        self, picture: Tensor, hints: Tensor, task: Tensor, known_keys: Tensor, known_cover: Tensor
    ) -> Answer:
        features, hint = self.pictures(picture), self.hints(hints)
        levels = [features := level(features) for level in self.encoder[:3]]
        fine, middle, coarse = (hint := level(hint) for level in self.hint_levels)
        keys = F.normalize(self.keys(features).flatten(2).transpose(1, 2).float(), dim=2)
        inside, outside = _matched(keys, known_keys, known_cover, features.shape[2:])
        odds = (inside - outside) * (known_cover.amax(2) > 0)[..., None, None]
        likeness = torch.cat([inside / 4 - 2, outside / 4 - 2, (odds / 3).tanh()], 1)
        told = (coarse + self.likeness(likeness) + self.task(task)[..., None, None]).relu()
        levels[2] = features = features + self.join(told)
        levels += [features := level(features) for level in self.encoder[3:]]
        answer = self.decoder(levels, {2: self.hint_skips[0](middle), 3: self.hint_skips[1](fine)})
        return Answer(answer.fine, [*answer.coarse, odds.mean(1)], keys)


def _matched(keys: Tensor, known: Tensor, cover: Tensor, size: torch.Size) -> tuple[Tensor, Tensor]:
    """For each known view, a soft maximum of each cell's likeness to its subject, and to the rest."""
    likeness = (known.flatten(1, 2) @ (SHARPNESS * keys).transpose(1, 2)).exp()
    sides = torch.stack([cover, 1 - cover], 2) @ likeness.reshape(*cover.shape, -1)
    return (sides.float() + 1).log().reshape(-1, 2, 2, *size).unbind(2)
