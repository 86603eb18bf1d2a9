"""What a search maximises."""

import statistics
from collections.abc import Sequence

from pydantic import BaseModel, ConfigDict, Field

from enhstream.offline.labelled import Hint
from enhstream.offline.scoring import Protocol, Score


class Objective(BaseModel):
    """Mean IoU, less any penalties."""

    model_config = ConfigDict(extra="forbid", allow_inf_nan=False)

    protocol: Protocol = "standard"
    given: Hint = None
    flicker: float = Field(0, ge=0)
    """Flicker times this is subtracted."""
    max_ms: float | None = Field(None, gt=0)
    overtime: float = Field(0.1, ge=0)
    """Subtracted for each `max_ms` by which a frame's time exceeds `max_ms`."""

    def each(self, scores: Sequence[Score]) -> list[float]:
        """Each item's part. They share the median time, since one item's may include loading a kernel."""
        late = max(0, statistics.median(score.ms for score in scores) / self.max_ms - 1) if self.max_ms else 0
        return [
            self._iou(score) - self.flicker * (score.flicker or 0) - self.overtime * late for score in scores
        ]

    def _iou(self, score: Score) -> float:
        """Objects that are each given their own prompt are each to keep their own pixels."""
        return statistics.fmean(one.j for one in score.objects) if self.given and score.objects else score.iou

    def __call__(self, scores: Sequence[Score]) -> float:
        return statistics.fmean(self.each(scores))

    def __str__(self) -> str:
        flicker = f" − {self.flicker:g} × flicker" if self.flicker else ""
        late = f" − {self.overtime:g} × time over {self.max_ms:g} ms, as a share of it" if self.max_ms else ""
        return f"mean IoU{flicker}{late}"
