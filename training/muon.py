"""Muon (Jordan and others, 2024): momentum, with each convolution's step made orthogonal."""

import torch
from torch import Tensor

from enhstream.models.precision import has_bfloat16


def orthogonal(matrix: Tensor) -> Tensor:
    """About the nearest semi-orthogonal matrix, by a Newton-Schulz iteration."""
    if len(matrix) > matrix.shape[1]:
        return orthogonal(matrix.T).T
    x = (matrix / (matrix.norm() + 1e-7)).contiguous()
    x = x.bfloat16() if has_bfloat16(x.device.type) else x
    for _ in range(5):
        gram = x @ x.T
        x = torch.addmm(x, torch.addmm(gram, gram, gram, beta=-4.775, alpha=2.0315), x, beta=3.4445)
    return x


class Muon(torch.optim.Optimizer):
    """PyTorch's own takes only matrices. Steps are of AdamW's size, so the two share learning rates."""

    def __init__(self, groups: list[dict], weight_decay: float) -> None:
        super().__init__(groups, {"lr": 0, "weight_decay": weight_decay})

    @torch.no_grad()
    def step(self) -> None:
        for group in self.param_groups:
            for weights in group["params"]:
                momentum = self.state[weights].setdefault("momentum", torch.zeros_like(weights))
                ahead = weights.grad.lerp(momentum.lerp_(weights.grad, 0.05), 0.95).flatten(1)
                weights.mul_(1 - group["lr"] * group["weight_decay"])
                size = 0.2 * group["lr"] * max(ahead.shape) ** 0.5
                weights.sub_(orthogonal(ahead).reshape(weights.shape), alpha=size)
