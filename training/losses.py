"""How wrong a batch of answers is."""

from collections.abc import Callable

import torch
from torch import Tensor
from torch.nn import functional as F

from training.networks.parts import Answer, scaled

type Loss = Callable[[Answer, Tensor], tuple[Tensor, Tensor]]
"""From the answer and its targets: what is to be lessened, and the mean IoU."""


def of_masks(answer: Answer, targets: Tensor) -> tuple[Tensor, Tensor]:
    fine, *coarse = (planes[:, None].float() for planes in (answer.fine, *answer.coarse))
    target = targets[:, None] / 255
    reach = 2 * target.shape[2] // fine.shape[2]
    fine = fine if fine.shape == target.shape else scaled(fine, 2.0)
    edges = (F.avg_pool2d(target, 2 * reach + 1, 1, reach, count_include_pad=False) - target).abs()
    aside = sum(_of_odds(one, F.adaptive_avg_pool2d(target, one.shape[2:])) for one in coarse) / max(
        len(coarse), 1
    )
    found, true = (fine.detach() > 0).flatten(1), (target > 0.5).flatten(1)
    iou = ((found & true).sum(1) + 10) / ((found | true).sum(1) + 10)
    return _of_odds(fine, target, 1 + 4 * edges) + 0.3 * aside, iou.mean()


def _of_odds(odds: Tensor, target: Tensor, weight: Tensor | None = None) -> Tensor:
    """Cross-entropy plus soft IoU."""
    chance = odds.sigmoid()
    shared, slack = (chance * target).sum((1, 2, 3)), target[0].numel() / 400
    iou = (shared + slack) / ((chance + target).sum((1, 2, 3)) - shared + slack)
    return F.binary_cross_entropy_with_logits(odds, target, weight) + 1 - iou.mean()


def of_alphas(answer: Answer, targets: Tensor) -> tuple[Tensor, Tensor]:
    """The absolute error, and that of the slopes. Alpha may overshoot where clipping makes it right."""
    target = targets / 255
    clipped = answer.fine.clamp(0, 1)
    error = clipped - target
    beyond = (answer.fine - clipped) * error.detach().sign()
    slopes = error.diff(dim=1).abs().mean() + error.diff(dim=2).abs().mean()
    iou = (torch.minimum(clipped, target).sum() + 1) / (torch.maximum(clipped, target).sum() + 1)
    return 10 * ((error.abs() + error * error + 0.3 * beyond).mean() + 0.25 * slopes), iou.detach()
