"""Train the network and export it: `make weights`. It resumes from its checkpoint if stopped."""

import argparse
import copy
import os
import time
from pathlib import Path

import cv2
import numpy as np
import onnx
import torch
from model import CHANNELS, SIDE, Network
from onnx import numpy_helper
from samples import Sampler, load
from torch import Tensor, nn
from torch.nn import functional as F

BATCH = 16
ENCODER_RATE, DECODER_RATE = 6e-4, 2.5e-3
HELD_OUT = 20  # every 20th picture is kept back, for checking progress and tuning the cut


def loss(logits: Tensor, target: Tensor) -> Tensor:
    """Cross-entropy, heavier near edges, plus soft IoU."""
    target = F.avg_pool2d(target, SIDE // logits.shape[-1])
    logits = logits.float()
    weight = 1 + 4 * (F.avg_pool2d(target, 5, 1, 2, count_include_pad=False) - target).abs()
    chance = logits.sigmoid()
    shared = (chance * target).sum((1, 2, 3))
    slack = target[0].numel() / 400
    iou = (shared + slack) / ((chance + target).sum((1, 2, 3)) - shared + slack)
    return F.binary_cross_entropy_with_logits(logits, target, weight) + 1 - iou.mean()


def tensors(samples: list[tuple[np.ndarray, np.ndarray]]) -> tuple[Tensor, Tensor]:
    inputs, targets = (torch.from_numpy(np.stack(part)) for part in zip(*samples, strict=True))
    return inputs.permute(0, 3, 1, 2), targets[:, None]


@torch.no_grad()
def held_out_iou(network: Network, pictures: list[np.ndarray]) -> float:
    scores = []
    for picture in pictures:
        small = cv2.resize(picture, (SIDE, SIDE)).astype(np.float32) / 255
        inputs, target = tensors([(np.pad(small[..., :3], ((0, 0), (0, 0), (0, 2))), small[..., 3])])
        found, true = F.interpolate(network(inputs)[0], SIDE, mode="bilinear") > 0, target > 0.5
        scores.append(float((found & true).sum() / (found | true).sum().clamp(min=1)))
    return float(np.mean(scores))


class Exported(nn.Module):
    def __init__(self, network: Network) -> None:
        super().__init__()
        self.network = network

    def forward(self, inputs: Tensor) -> Tensor:
        return self.network(inputs)[0].sigmoid()


def export(network: Network, path: Path) -> None:
    """Write ONNX with the convolutions' weights stored in half precision."""
    example = (torch.zeros(1, CHANNELS, SIDE, SIDE),)
    names = {"input_names": ["picture"], "output_names": ["prior"]}
    torch.onnx.export(Exported(network).eval(), example, path, dynamo=False, opset_version=17, **names)
    model = onnx.load(path)
    for weights in model.graph.initializer:
        if len(weights.dims) == 4 and np.prod(weights.dims) > 1000:
            name = weights.name
            half = numpy_helper.to_array(weights).astype(np.float16)
            weights.CopyFrom(numpy_helper.from_array(half, f"{name}.half"))
            cast = onnx.helper.make_node("Cast", [weights.name], [name], to=onnx.TensorProto.FLOAT)
            model.graph.node.insert(0, cast)
    onnx.save(model, path)


def train(data: Path, run: Path, minutes: float) -> None:
    msra, duts = load(data / "msra10k-train"), load(data / "duts-train")
    held_out = (msra + duts)[::HELD_OUT]
    kept_back = set(map(id, held_out))
    # The smaller set counts twice, so that the two are nearly even.
    pictures = [picture for picture in 2 * msra + duts if id(picture) not in kept_back]

    torch.manual_seed(0)
    network = Network().to(memory_format=torch.channels_last)
    average = copy.deepcopy(network).eval()
    decoder = [weights for name, weights in network.named_parameters() if not name.startswith("encoder")]
    groups = [{"params": network.encoder.parameters()}, {"params": decoder}]
    optimiser = torch.optim.AdamW(groups, weight_decay=0.02, fused=True)
    parts = {"network": network, "average": average, "optimiser": optimiser}
    step, spent = 0, 0.0
    checkpoint = run / "checkpoint.pt"
    if checkpoint.exists():
        saved = torch.load(checkpoint, weights_only=True)
        step, spent = saved["step"], saved["spent"]
        for name, part in parts.items():
            part.load_state_dict(saved[name])
    sampler = Sampler(pictures, seed=step)
    pairs = zip(average.state_dict().values(), network.state_dict().values(), strict=True)
    averaged, current = zip(*(pair for pair in pairs if pair[0].is_floating_point()), strict=True)

    while spent < 60 * minutes:
        started, losses = time.monotonic() - spent, []
        pause = min(spent + 300, 60 * minutes)
        while (spent := time.monotonic() - started) < pause:
            step += 1
            pace = min(step / 150, 1, 1.4 * (1 - spent / (60 * minutes)) + 0.005)
            for group, rate in zip(optimiser.param_groups, (ENCODER_RATE, DECODER_RATE), strict=True):
                group["lr"] = rate * pace
            inputs, targets = tensors([sampler.sample() for _ in range(BATCH)])
            with torch.autocast("cpu", torch.bfloat16):
                fine, coarse = network(inputs)
            total = loss(fine, targets) + 0.3 * loss(coarse, targets)
            optimiser.zero_grad()
            total.backward()
            optimiser.step()
            losses.append(total.item())
            if step % 4 == 0:
                torch._foreach_lerp_(averaged, current, max(0.01, 20 / (step + 20)))
        state = {name: part.state_dict() for name, part in parts.items()}
        torch.save({**state, "step": step, "spent": spent}, run / "next.pt")
        os.replace(run / "next.pt", checkpoint)
        export(average, run / "subject.onnx")
        score = held_out_iou(average, held_out[::2])
        print(f"{spent / 60:.0f} min, step {step}: loss {np.mean(losses):.3f}, IoU {score:.3f}", flush=True)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument(
        "--data", type=Path, default=Path(os.getenv("ENHSTREAM_SHARED", "../shared")) / "data"
    )
    parser.add_argument("--run", type=Path, default=Path("training/run"))
    parser.add_argument("--minutes", type=float, default=105)
    parser.add_argument("--threads", type=int, default=1)
    arguments = parser.parse_args()
    torch.set_num_threads(arguments.threads)
    torch.set_flush_denormal(True)
    cv2.setNumThreads(1)
    arguments.run.mkdir(parents=True, exist_ok=True)
    train(arguments.data, arguments.run, arguments.minutes)
