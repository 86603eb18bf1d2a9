"""Which items guide a search, and which are kept from it to judge the result."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from enhstream.errors import UserError
from enhstream.offline.datasets import Item

FEW = 200
"""With fewer items than this, one held-out part would say too little, so each is held out in turn."""
FOLDS = 5
HOLDOUT = 0.2


@dataclass(frozen=True)
class Split:
    searched: list[Item]
    """The items that every trial runs on."""
    folds: list[list[Item]]
    """The items that each fold holds out. A lone fold's are not among the searched."""

    def __str__(self) -> str:
        kind = "stills" if all(item.still for item in self.searched) else "videos"
        if len(self.folds) > 1:
            return f"{len(self.searched)} {kind}, cross-validated in {len(self.folds)} folds"
        return f"{len(self.searched)} {kind} searched and {len(self.folds[0])} held out"


def shuffled(items: Sequence[Item]) -> list[Item]:
    """In an order that owes nothing to the search's seed, so that searches can be compared."""
    return [items[index] for index in np.random.default_rng(0).permutation(len(items))]


def split(items: Sequence[Item], holdout: float | None, folds: int | None) -> Split:
    """Divide shuffled items. A video is one item, so its frames stay together."""
    if len(items) < (folds or 2):
        raise UserError(f"this search needs at least {folds or 2} stills or videos, to hold some out")
    if folds or (not holdout and len(items) < FEW):
        runs = np.array_split(range(len(items)), folds or min(FOLDS, len(items)))
        return Split(list(items), [[items[index] for index in run] for run in runs])
    held = min(len(items) - 1, max(1, round((holdout or HOLDOUT) * len(items))))
    return Split(list(items[held:]), [list(items[:held])])
