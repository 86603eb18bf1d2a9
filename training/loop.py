"""The one training loop."""

import copy
import time
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

import torch

from training.batches import Course, Workers
from training.data import Library
from training.export import export
from training.lessons import Lesson
from training.losses import Loss, of_masks
from training.muon import Muon
from training.networks.parts import Network


@dataclass(frozen=True)
class Recipe:
    network: type[Network]
    lesson: Callable[[Library, float], Lesson]
    """Makes a new one, given the share of the training that is done."""
    samples: int
    encoder_rate: float = 8e-4
    decoder_rate: float = 3e-3
    warm_up: float = 0.006
    steady: float = 0.25
    """The shares of the training until which the learning rate rises, and holds. Then it falls to zero."""
    batch: int = 16
    loss: Loss = of_masks
    save_every: int = 1_000
    """Batches."""

    def train(self, result: Path, device: torch.device, workers: int = 1) -> None:
        """Write `result` as ONNX, and a checkpoint beside it, from which a stopped run goes on."""
        _train(self, result, device, Workers(workers))


def _optimisers(network: Network, recipe: Recipe) -> list[torch.optim.Optimizer]:
    """Muon for the convolutions that mix channels, and AdamW for the rest."""

    def groups(mixing: bool) -> list[dict]:
        weights = [one for one in network.parameters() if one.requires_grad]
        weights = [one for one in weights if mixing == (one.ndim == 4 and min(one.shape[:2]) > 7)]
        pretrained = set(network.encoder.parameters())
        return [
            {"params": [one for one in weights if (one in pretrained) == is_old], "rate": rate}
            for is_old, rate in ((True, recipe.encoder_rate), (False, recipe.decoder_rate))
        ]

    return [
        Muon(groups(True), weight_decay=0.04),
        torch.optim.AdamW(groups(False), weight_decay=0.01, fused=True),
    ]


def _train(recipe: Recipe, result: Path, device: torch.device, workers: Workers) -> None:
    torch.manual_seed(0)
    network = recipe.network().to(device, memory_format=torch.channels_last)
    average, optimisers = copy.deepcopy(network).eval(), _optimisers(network, recipe)
    parts, checkpoint, done = [network, average, *optimisers], result.with_suffix(".pt"), 0
    if checkpoint.exists():
        done, *states = torch.load(checkpoint, device, weights_only=True)
        for part, state in zip(parts, states, strict=True):
            part.load_state_dict(state)
    pairs = zip(average.state_dict().values(), network.state_dict().values(), strict=True)
    averaged, current = zip(*(pair for pair in pairs if pair[0].is_floating_point()), strict=True)
    course = Course(recipe.lesson, recipe.network.batched, recipe.batch, recipe.samples)
    steps = -(-recipe.samples // recipe.batch)

    while done < steps:
        # Begun anew at each checkpoint, so that a resumed run sees the samples that an unbroken one would.
        span, started, scores = (
            range(done, done := min(done + recipe.save_every, steps)),
            time.monotonic(),
            [],
        )
        attempts = workers.attempts(network, course, span.start, [step / steps for step in span])
        for step, attempt in zip(span, attempts, strict=True):
            error, iou = recipe.loss(*attempt)
            network.zero_grad()
            error.backward()
            pace = min((step + 1) / steps / recipe.warm_up, 1, (1 - step / steps) / (1 - recipe.steady))
            for optimiser in optimisers:
                for group in optimiser.param_groups:
                    group["lr"] = group["rate"] * pace
                optimiser.step()
            scores.append(torch.stack([error.detach(), iou]))
            if step % 4 == 0:
                torch._foreach_lerp_(averaged, current, max(0.01, 20 / (step + 20)))
        rate = len(scores) * recipe.batch / (time.monotonic() - started)
        export(average, result.with_suffix(".onnx"))
        torch.save([done, *(part.state_dict() for part in parts)], draft := result.with_suffix(".next"))
        draft.replace(checkpoint)
        with torch.no_grad():
            checks = workers.attempts(average, course._replace(held_out=True), 0, [0] * (1 + len(span) // 30))
            check = torch.stack([recipe.loss(*attempt)[1] for attempt in checks]).mean()
        error, iou = torch.stack(scores).mean(0)
        print(
            f"{done * recipe.batch:,}: loss {error:.3f}, IoU {iou:.3f}, held out {check:.3f}; {rate:.0f}/s",
            flush=True,
        )
