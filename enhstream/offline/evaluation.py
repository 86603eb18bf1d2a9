"""Score one config on a data set, and write the results."""

import csv
import math
import statistics
from collections.abc import Sequence
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any

from enhstream.offline.datasets import Item
from enhstream.offline.identities import ObjectScore
from enhstream.offline.labelled import Hint
from enhstream.offline.pool import Advance, open_pool
from enhstream.offline.previews import save_sheet
from enhstream.offline.scoring import Protocol, Score, Scorer, batches, mean, scored_stages
from enhstream.stream.config import Config

WORST = 12


@dataclass(frozen=True)
class Estimate:
    """A mean, and half the width of its 95% interval."""

    mean: float
    margin: float

    @classmethod
    def of(cls, values: Sequence[float]) -> Estimate:
        from scipy.special import stdtrit

        count = len(values)
        margin = stdtrit(count - 1, 0.975) * statistics.stdev(values) / count**0.5 if count > 1 else math.inf
        return cls(statistics.fmean(values), float(margin))

    def __str__(self) -> str:
        return f"{self.mean:.3f} ± {self.margin:.3f}"


@dataclass(frozen=True)
class Evaluation:
    scores: list[Score]
    protocol: Protocol = "standard"
    hint: Hint = None

    def summary(self) -> dict[str, Any]:
        """Means over the items, each of which is a mean over its frames; the time is a median."""
        ious = [score.iou for score in self.scores]
        clean = [frame for score in self.scores for frame in score.clean]
        return (
            {
                "iou": statistics.fmean(ious),
                "iou_standard_error": statistics.stdev(ious) / len(ious) ** 0.5 if len(ious) > 1 else None,
                "worst_frame_iou": min(score.worst for score in self.scores),
                "empty_frames": len(clean),
                "clean_empty_frames": mean(clean),
                "boundary_f": mean(score.boundary_f for score in self.scores),
                "flicker": mean(score.flicker for score in self.scores),
                "ms_per_frame": statistics.median(score.ms for score in self.scores),
                "items": len(self.scores),
                "frames": sum(score.frames for score in self.scores),
                "protocol": self.protocol,
                "given": self.hint,
            }
            | self._of_objects()
            | self._of_mattes()
        )

    def _of_mattes(self) -> dict[str, float]:
        error = mean(score.alpha_error for score in self.scores)
        return {} if error is None else {"alpha_error": error}

    def objects(self) -> list[tuple[str, ObjectScore]]:
        """Each with its item's name, if any masks number several. An item with one thing is then one."""
        return [
            (score.name, one)
            for score in self.scores
            for one in score.objects or [ObjectScore(1, score.iou, score.boundary_f)]
        ] * any(score.objects for score in self.scores)

    def _of_objects(self) -> dict[str, Any]:
        if not (objects := self.objects()):
            return {}
        return {
            "j": mean(one.j for _, one in objects),
            "f": mean(one.f for _, one in objects),
            "id_changes": sum(one.id_changes for _, one in objects),
            "objects": [{"item": name, **asdict(one)} for name, one in objects],
        }

    def save_csv(self, path: Path) -> None:
        with path.open("w", newline="", encoding="utf-8", errors="backslashreplace") as file:
            writer, has_objects = csv.writer(file), bool(self.objects())
            writer.writerow(
                (
                    "name",
                    "frames",
                    "iou",
                    "boundary_f",
                    "flicker",
                    "ms_per_frame",
                    "worst_frame_iou",
                    "clean_empty_frames",
                    *(("j", "f", "id_changes") if has_objects else ()),
                    *self._of_mattes(),
                )
            )
            for score in self.scores:
                figures = (
                    score.iou,
                    score.boundary_f,
                    score.flicker,
                    score.ms,
                    score.worst,
                    mean(score.clean),
                )
                cells = ["" if figure is None else f"{figure:.6f}" for figure in figures]
                if has_objects:
                    own = Evaluation([score])._of_objects()
                    cells += (
                        [f"{own['j']:.6f}", f"{own['f']:.6f}", own["id_changes"]]
                        if own
                        else [*cells[:2], "0"]
                    )
                if self._of_mattes():
                    cells.append("" if score.alpha_error is None else f"{score.alpha_error:.6f}")
                writer.writerow((as_cell(score.name), score.frames, *cells))

    def save_sheet(self, path: Path) -> None:
        worst = sorted(self.scores, key=lambda score: score.iou)[:WORST]
        title = f"The worst {len(worst)} of {len(self.scores)} by IoU, {self.protocol} protocol"
        save_sheet(path, title, [(f"{s.name:.24}  {s.iou:.3f}", s.preview) for s in worst if s.preview])


def as_cell(name: str) -> str:
    """A spreadsheet would run a name that starts like a formula."""
    return f"'{name}" if name.startswith(tuple("=+-@")) else name


def evaluate(
    config: Config,
    items: Sequence[Item],
    *,
    protocol: Protocol = "standard",
    hint: Hint = None,
    previews: bool = False,
    jobs: int | None = None,
    scheduler: str | None = None,
    advance: Advance = lambda done, total, words: None,
) -> Evaluation:
    """Run the config's stages on each item. The contact sheet needs `previews`."""
    scorer = Scorer(
        *scored_stages(config, protocol, hint, items), protocol, hint, previews="worst" if previews else None
    )
    scores: list[Score] = []
    with open_pool(jobs, scheduler, most=len(items)) as pool:
        advance(0, len(items), "")
        for batch in pool.map(scorer, batches(items, pool.size)):
            scores += batch
            advance(len(scores), len(items), f"IoU {mean(score.iou for score in scores):.3f}")
    return Evaluation(scores, protocol, hint)
