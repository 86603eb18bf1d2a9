"""Sort the salient-object pictures by whether their subject is people. A detector decides: model-labelled."""

import json
from pathlib import Path

import cv2
import numpy as np
import torch
from data import DATA, RUN
from transformers import DetrForObjectDetection

DETECTOR = "facebook/detr-resnet-50"
SIDE, BATCH = 224, 8
MEAN, DEVIATION = np.float32([0.485, 0.456, 0.406]), np.float32([0.229, 0.224, 0.225])


def kind(mask: np.ndarray, chances: np.ndarray, boxes: np.ndarray) -> str:
    """`people` if their boxes hold the subject and it fills them, `nobody` if none is seen, else `mixed`."""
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
def sort(folders: list[Path], result: Path) -> None:
    detector = DetrForObjectDetection.from_pretrained(DETECTOR).eval()
    detector = detector.to(torch.bfloat16).to(memory_format=torch.channels_last)
    paths = [path for folder in folders for path in sorted((folder / "images").iterdir())]
    kinds = {}
    for start in range(0, len(paths), BATCH):
        batch = paths[start : start + BATCH]
        pictures = [cv2.resize(cv2.imread(str(path), cv2.IMREAD_COLOR_RGB), (SIDE, SIDE)) for path in batch]
        inputs = torch.from_numpy((np.stack(pictures) / np.float32(255) - MEAN) / DEVIATION)
        found = detector(inputs.permute(0, 3, 1, 2).bfloat16())
        chances = found.logits.float().softmax(-1)[..., detector.config.label2id["person"]]
        for path, chance, boxes in zip(batch, chances.numpy(), found.pred_boxes.float().numpy(), strict=True):
            mask = cv2.imread(str(path.parent.with_name("masks") / f"{path.stem}.png"), cv2.IMREAD_GRAYSCALE)
            kinds[path.stem] = kind(mask > 127, chance, boxes)
    result.write_text(json.dumps(kinds))


if __name__ == "__main__":
    RUN.mkdir(parents=True, exist_ok=True)
    sort([DATA / "msra10k-train", DATA / "duts-train"], RUN / "kinds.json")
