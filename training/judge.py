"""Fit the `adaptive` method's two judges: of a cut's IoU, and of the chance that a pixel is subject."""

import json
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import torch
from sklearn.linear_model import LogisticRegression

from enhstream.graph.candidates import SETTINGS, cuts, evidence, judged, measures
from enhstream.models.network import chance_of
from enhstream.stages.methods.adaptive import CUT_SIZE, vote
from enhstream.vision.resample import fitted, resized
from training import dice
from training.data import Library
from training.scenes.actors import Studio, draw
from training.scenes.calls import arms_alone
from training.scenes.camera import Camera
from training.scenes.places import any_wall

CUTS_EACH, PIXELS_EACH = 50, 200
SUBJECT_WEIGHT = 1.65  # min-cut shrinks what is in doubt, and IoU gains by keeping it


@dataclass(frozen=True)
class Judges:
    """A recipe for two regressions, which take minutes on a CPU and need no checkpoint."""

    samples: int

    def train(self, result: Path, device: torch.device, workers: int = 1) -> None:
        dice.seed(0)
        studio, seen, measured, ious = Studio(Library(samples=self.samples), (144, 192)), [], [], []
        for picture, is_video in (_picture(studio) for _ in range(self.samples)):
            small, tiny = (resized(picture, fitted(picture.shape, size)) for size in (130, CUT_SIZE))
            image, truth = np.ascontiguousarray(tiny[..., :3]), tiny[..., 3] > 127
            masks = np.concatenate([cuts(image, setting) for setting in SETTINGS])
            seen.append((small, image, masks, measures(masks, image), is_video))
            # Most cuts hold most of the border, and teach little.
            odds = (1.05 - (masks[:, [0, -1]].mean((1, 2)) + masks[..., [0, -1]].mean((1, 2))) / 2) ** 2
            drawn = dice.rng.choice(len(masks), CUTS_EACH, replace=False, p=odds / odds.sum())
            measured.append(seen[-1][3][drawn])
            ious.append((masks[drawn] & truth).sum((1, 2)) / (masks[drawn] | truth).sum((1, 2)).clip(1))
        of_cuts, measured, truths = _quadratic(measured, ious), [], []
        for small, image, masks, each, is_video in seen:
            worth = chance_of(judged(each, of_cuts))
            planes = evidence(small[..., :3], image, vote(masks, worth), worth.max(), is_video)
            drawn = dice.rng.integers(small[..., 3].size, size=PIXELS_EACH)
            measured.append(planes.reshape(-1, planes.shape[2])[drawn])
            truths.append(small[..., 3].ravel()[drawn] / 255)
        judges = {"cut": of_cuts.tolist(), "pixel": _quadratic(measured, truths, SUBJECT_WEIGHT).tolist()}
        result.with_suffix(".json").write_text(json.dumps(judges) + "\n")


def _picture(studio: Studio) -> tuple[np.ndarray, bool]:
    """RGBA, and whether it stands for a video's frame."""
    if dice.chance(0.3):
        picture = draw(arms_alone(studio)) if dice.chance(0.75) else any_wall(studio)
        return np.dstack([Camera(is_good=True).shoot(picture), picture[..., 3]]), True
    shelf = studio.library.evenly_salient if dice.chance(0.94) else studio.library.portraits
    return dice.one_of(shelf), dice.chance(0.15)


def _quadratic(measured: list[np.ndarray], shares: list[np.ndarray], weight: float = 1) -> np.ndarray:
    """Logistic regression on a share: each row counts once as right and once as wrong, in proportion."""
    rows, share = (
        np.pad(np.concatenate(measured), ((0, 0), (1, 0)), constant_values=1),
        np.concatenate(shares),
    )
    first, second = np.triu_indices(rows.shape[1])
    model = LogisticRegression(C=3, fit_intercept=False, solver="newton-cholesky")
    terms = np.tile(rows[:, first] * rows[:, second], (2, 1))
    model.fit(terms, np.repeat([1, 0], len(share)), np.concatenate([weight * share, 1 - share]))
    weights = np.zeros((rows.shape[1],) * 2)
    weights[first, second] = model.coef_[0]
    return weights.round(4)
