"""Several configs on one data set, side by side."""

import csv
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from enhstream.offline.evaluation import Estimate, Evaluation, as_cell
from enhstream.offline.previews import save_sheet

ROWS = 8


@dataclass(frozen=True)
class Comparison:
    names: list[str]
    results: list[Evaluation]

    def differences(self) -> Iterator[tuple[Estimate, int, int]]:
        """For each config: its IoU less the first's, item by item, and on how many it is better and worse."""
        for result in self.results:
            gains = [
                own.iou - first.iou for own, first in zip(result.scores, self.results[0].scores, strict=True)
            ]
            yield Estimate.of(gains), sum(gain > 0 for gain in gains), sum(gain < 0 for gain in gains)

    def summary(self) -> dict[str, Any]:
        rows = zip(self.names, self.results, self.differences(), strict=True)
        return {
            "configs": [
                {"config": name, **result.summary(), "difference": gain.mean, "margin": gain.margin}
                | {"better": better, "worse": worse}
                for name, result, (gain, better, worse) in rows
            ]
        }

    def save_csv(self, path: Path) -> None:
        with path.open("w", newline="", encoding="utf-8", errors="backslashreplace") as file:
            writer = csv.writer(file)
            writer.writerow(("name", *map(as_cell, self.names)))
            for scores in zip(*(result.scores for result in self.results), strict=True):
                writer.writerow((as_cell(scores[0].name), *(f"{score.iou:.6f}" for score in scores)))

    def save_sheet(self, path: Path) -> None:
        items = zip(*(result.scores for result in self.results), strict=True)
        apart = sorted(items, key=lambda scores: min(s.iou for s in scores) - max(s.iou for s in scores))[
            :ROWS
        ]
        previews = [
            (f"{Path(name).stem:.14}: {score.name:.14}  {score.iou:.3f}", score.preview or b"")
            for scores in apart
            for name, score in zip(self.names, scores, strict=True)
        ]
        save_sheet(path, f"The {len(apart)} on which the configs differ most", previews, len(self.names))
