"""The one training loop."""

import copy
import time
from collections import defaultdict, deque
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import torch
from torch import Tensor

from training import dice
from training.data import Library
from training.export import export
from training.lessons import Lesson, Reply, Sample
from training.losses import Loss, of_masks
from training.muon import Muon
from training.networks.parts import Network

WAITING = 2  # batches of lessons that wait their turn, so that neighbouring batches share none


@dataclass(frozen=True)
class Recipe:
    network: Callable[[], Network]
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

    def train(self, result: Path, device: torch.device) -> None:
        """Write `result` as ONNX, and a checkpoint beside it, from which a stopped run goes on."""
        _train(self, result, device)


class Lessons:
    """Those that are under way, each with the sample that it waits to have answered."""

    def __init__(self, recipe: Recipe, library: Library) -> None:
        self._recipe, self._library = recipe, library
        self._waiting: dict[tuple[int, ...], deque[tuple[Lesson, Sample]]] = defaultdict(deque)

    def attempt(self, network: Network, progress: float) -> tuple[Tensor, float]:
        """The network's loss and mean IoU on the next batch."""
        size, device = self._recipe.batch, next(network.parameters()).device
        while len(queue := max(self._waiting.values(), key=len, default=())) < (1 + WAITING) * size:
            self._resume(self._recipe.lesson(self._library, progress), None)
        lessons, samples = zip(*(queue.popleft() for _ in range(size)), strict=True)
        inputs = network.batched([{k: torch.from_numpy(v) for k, v in one.inputs.items()} for one in samples])
        with torch.autocast(device.type, torch.bfloat16):
            answer = network(**{name: one.to(device) for name, one in inputs.items()})
        odds = answer.fine.detach().float().cpu().split([len(sample.targets) for sample in samples])
        keys = [None] * size if answer.keys is None else answer.keys.detach().float().cpu().numpy()
        for lesson, own_odds, own_keys in zip(lessons, odds, keys, strict=True):
            self._resume(lesson, Reply(own_odds.numpy(), own_keys))
        return self._recipe.loss(answer, [target for sample in samples for target in sample.targets])

    def _resume(self, lesson: Lesson, reply: Reply | None) -> None:
        try:
            sample = lesson.send(reply)
        except StopIteration:
            return
        self._waiting[next(iter(sample.inputs.values())).shape].append((lesson, sample))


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


def _train(recipe: Recipe, result: Path, device: torch.device) -> None:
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
    library, held_out = (Library(held_out, recipe.samples) for held_out in (False, True))
    steps = -(-recipe.samples // recipe.batch)

    while done < steps:
        # Begun anew at each checkpoint, so that a resumed run sees the samples that an unbroken one would.
        dice.seed(done)
        lessons, started, scores = Lessons(recipe, library), time.monotonic(), []
        for step in range(done, done := min(done + recipe.save_every, steps)):
            error, iou = lessons.attempt(network, step / steps)
            network.zero_grad()
            error.backward()
            pace = min((step + 1) / steps / recipe.warm_up, 1, (1 - step / steps) / (1 - recipe.steady))
            for optimiser in optimisers:
                for group in optimiser.param_groups:
                    group["lr"] = group["rate"] * pace
                optimiser.step()
            scores.append((error.item(), iou))
            if step % 4 == 0:
                torch._foreach_lerp_(averaged, current, max(0.01, 20 / (step + 20)))
        rate = len(scores) * recipe.batch / (time.monotonic() - started)
        export(average, result.with_suffix(".onnx"))
        torch.save([done, *(part.state_dict() for part in parts)], draft := result.with_suffix(".next"))
        draft.replace(checkpoint)
        dice.seed(0)
        with torch.no_grad():
            checks = Lessons(recipe, held_out)
            check = np.mean([checks.attempt(average, 0)[1] for _ in range(1 + len(scores) // 30)])
        error, iou = np.mean(scores, axis=0)
        print(
            f"{done * recipe.batch:,}: loss {error:.3f}, IoU {iou:.3f}, held out {check:.3f}; {rate:.0f}/s",
            flush=True,
        )
