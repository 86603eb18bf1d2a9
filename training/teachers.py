"""What larger models say of the pictures: model-labelled. A label is made when first needed, and kept."""

from functools import cache
from pathlib import Path
from typing import Literal

import cv2
import numpy as np
import torch
from platformdirs import user_cache_path

from training import dice
from training.data import Library, Shelf

type Kind = Literal["people", "nobody", "mixed"]

DETECTOR = "facebook/detr-resnet-50"
_SIDE = 224
_MEAN, _DEVIATION = np.float32([0.485, 0.456, 0.406]), np.float32([0.229, 0.224, 0.225])


def salient_of(library: Library, kind: Kind) -> np.ndarray:
    """Any picture whose subject is people, or else any with nobody in view."""
    shelf = library.salient
    return next(shelf[one] for one in dice.rng.integers(len(shelf), size=500) if kind_of(shelf, one) == kind)


@cache
def kind_of(shelf: Shelf, index: int) -> Kind:
    label = _label_file(shelf.paths[index])
    if not label.exists():
        label.parent.mkdir(parents=True, exist_ok=True)
        label.with_suffix(".next").write_text(_kind(shelf[index]))
        label.with_suffix(".next").replace(label)
    return label.read_text()


def _label_file(picture: Path) -> Path:
    return user_cache_path("enhstream") / "labels" / DETECTOR / picture.parent.parent.name / picture.stem


def _kind(picture: np.ndarray) -> Kind:
    """`people` if their boxes hold the subject and it fills them, `nobody` if none is seen, else `mixed`."""
    (chances, boxes), mask = _people_in(picture[..., :3]), picture[..., 3] > 127
    if chances.max() < 0.3:
        return "nobody"
    boxed = np.zeros(mask.shape, bool)
    for x, y, width, height in boxes[chances > 0.7] * np.tile(mask.shape[::-1], 2):
        window = np.s_[
            max(0, round(y - height / 2)) : round(y + height / 2) + 1,
            max(0, round(x - width / 2)) : round(x + width / 2) + 1,
        ]
        if mask[window].size > 0.015 * mask.size and mask[window].mean() < 0.25:
            return "mixed"  # somebody near the camera is not in the mask
        boxed[window] = True
    return "people" if (boxed & mask).sum() > 0.93 * mask.sum() else "mixed"


@torch.no_grad()
def _people_in(picture: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Each candidate's chance of being a person; and its middle and size, in shares of the picture."""
    seen = (cv2.resize(picture, (_SIDE, _SIDE)) / np.float32(255) - _MEAN) / _DEVIATION
    found = _detector()(torch.from_numpy(seen).permute(2, 0, 1)[None])
    chances = found.logits[0].softmax(-1)[:, _detector().config.label2id["person"]]
    return chances.numpy(), found.pred_boxes[0].numpy()


@cache
def _detector() -> torch.nn.Module:
    from transformers import DetrForObjectDetection  # which takes seconds

    return DetrForObjectDetection.from_pretrained(DETECTOR).eval()
