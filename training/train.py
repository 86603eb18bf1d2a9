"""Train a network and export it: `make weights`. It resumes from its checkpoint if stopped."""

import argparse
import copy
import os
import time
from pathlib import Path

import cv2
import numpy as np
import people
import stills
import subject
import torch
from data import DATA, RUN, load
from export import export, restore
from model import Network, PeopleNetwork, StillsNetwork, SubjectNetwork, scaled
from muon import Muon
from schedule import Cycle, position
from torch import Tensor
from torch.nn import functional as F

BATCH = 16
DECODER_RATE = 3e-3
SAVE_EVERY = 16_000  # samples


Batches = people.PeopleBatches | stills.StillsBatches | subject.SubjectBatches
RECIPES = {
    "people": (PeopleNetwork, people.PeopleBatches, people.CYCLES),
    "stills": (StillsNetwork, stills.StillsBatches, stills.CYCLES),
    "subject": (SubjectNetwork, subject.SubjectBatches, subject.CYCLES),
}


def loss(logits: Tensor, target: Tensor, weight: Tensor | None = None) -> Tensor:
    """Cross-entropy plus soft IoU."""
    chance = logits.sigmoid()
    shared = (chance * target).sum((1, 2, 3))
    slack = target[0].numel() / 400
    iou = (shared + slack) / ((chance + target).sum((1, 2, 3)) - shared + slack)
    return F.binary_cross_entropy_with_logits(logits, target, weight) + 1 - iou.mean()


def attempt(network: Network, batches: Batches, seen: int) -> tuple[Tensor, float]:
    """The loss and the mean IoU on a new batch."""
    inputs, masks = batches.batch(BATCH, seen)
    with torch.autocast("cpu", torch.bfloat16):
        fine, coarse, keys = network(*map(torch.from_numpy, inputs))
    known = [index for index, mask in enumerate(masks) if mask is not None]
    fine, *coarse = (answers.flatten(0, 1)[known, None] for answers in (fine, *coarse))
    masks = np.stack([masks[index] for index in known])
    logits = scaled(fine.float().contiguous(), 2.0)
    chances = (255 * logits.detach()[:, 0].sigmoid()).round().byte().numpy()
    batches.answered(chances, None if keys is None else keys.detach().numpy())
    edges = np.stack([cv2.absdiff(cv2.blur(mask, (9, 9)), mask) for mask in masks])
    small = np.stack(
        [cv2.resize(mask, coarse[0].shape[:1:-1], interpolation=cv2.INTER_AREA) for mask in masks]
    )
    target, edges, small = (torch.from_numpy(plane)[:, None] / 255 for plane in (masks, edges, small))
    found, true = chances > 127, masks > 127
    iou = ((found & true).sum((1, 2)) + 20) / ((found | true).sum((1, 2)) + 20)
    aside = sum(loss(one.float(), small) for one in coarse) / len(coarse)
    return loss(logits, target, 1 + 4 * edges) + 0.3 * aside, iou.mean()


def optimisers_of(network: Network) -> tuple[Muon, torch.optim.AdamW]:
    """Muon for the convolutions that mix channels. Each has a group for the encoder, and one for the rest."""

    def groups(mixing: bool) -> list[dict]:
        chosen = [
            (n, w)
            for n, w in network.named_parameters()
            if w.requires_grad and mixing == (w.ndim == 4 and min(w.shape[:2]) > 7)
        ]
        return [
            {"params": [w for n, w in chosen if n.startswith("encoder") == part]} for part in (True, False)
        ]

    return Muon(groups(True), weight_decay=0.04), torch.optim.AdamW(
        groups(False), weight_decay=0.01, fused=True
    )


def train(name: str, data: Path, run: Path, start: Path | None = None) -> None:
    design, source, cycles = RECIPES[name]
    torch.manual_seed(0)
    network = design().to(memory_format=torch.channels_last)
    if start:
        restore(network, start)
    average = copy.deepcopy(network).eval()
    optimisers = optimisers_of(network)
    parts = {"network": network, "average": average, "muon": optimisers[0], "adam": optimisers[1]}
    seen, total, checkpoint = 0, sum(cycle.length for cycle in cycles), run / f"{name}.pt"
    if checkpoint.exists():
        saved = torch.load(checkpoint, weights_only=True)
        seen = saved["seen"]
        for key, part in parts.items():
            part.load_state_dict(saved[key])
    pictures, held_out = load(data, run / "kinds.json"), load(data, run / "kinds.json", held_out=True)
    pairs = zip(average.state_dict().values(), network.state_dict().values(), strict=True)
    averaged, current = zip(*(pair for pair in pairs if pair[0].is_floating_point()), strict=True)

    while seen < total:
        # Made anew at each checkpoint, so that a resumed run sees the samples that an unbroken one would.
        batches, started, scores = source(pictures, seed=seen), time.monotonic(), []
        for _ in range(SAVE_EVERY // BATCH):
            pace = Cycle.pace(*position(cycles, seen))
            error, iou = attempt(network, batches, seen)
            network.zero_grad()
            error.backward()
            for optimiser in optimisers:
                for group, rate in zip(
                    optimiser.param_groups, (network.ENCODER_RATE, DECODER_RATE), strict=True
                ):
                    group["lr"] = rate * pace
                optimiser.step()
            scores.append((error.item(), iou))
            if (seen := seen + BATCH) % (4 * BATCH) == 0:
                torch._foreach_lerp_(averaged, current, max(0.01, 320 / (seen + 320)))
        state = {key: part.state_dict() for key, part in parts.items()}
        torch.save({**state, "seen": seen}, draft := run / f"{name}.next")
        os.replace(draft, checkpoint)
        export(average, run / f"{name}.onnx")
        with torch.no_grad():
            checks = source(held_out, seed=0)
            check = np.mean([attempt(average, checks, seen)[1] for _ in range(40)])
        (error, iou), rate = np.mean(scores, axis=0), SAVE_EVERY / (time.monotonic() - started)
        print(f"{seen:,}: loss {error:.3f}, IoU {iou:.3f}, held out {check:.3f}; {rate:.0f}/s", flush=True)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("network", choices=RECIPES)
    parser.add_argument(
        "--start", type=Path, help="an exported network to begin with, in place of ImageNet's"
    )
    arguments = parser.parse_args()
    torch.set_num_threads(1)
    torch.set_flush_denormal(True)
    cv2.setNumThreads(1)
    train(arguments.network, DATA, RUN, arguments.start)
