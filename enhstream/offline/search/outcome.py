"""What a search found, and how sure one may be of it."""

import math
import statistics
from collections.abc import Sequence
from dataclasses import dataclass

from enhstream.offline.scoring import Score
from enhstream.offline.search.journal import Trial
from enhstream.offline.search.plan import Plan
from enhstream.offline.search.splits import Split


@dataclass(frozen=True)
class Estimate:
    """A mean, and half the width of its 95% interval."""

    mean: float
    margin: float

    @classmethod
    def of(cls, values: Sequence[float]) -> "Estimate":
        from scipy.special import stdtrit

        count = len(values)
        margin = stdtrit(count - 1, 0.975) * statistics.stdev(values) / count**0.5 if count > 1 else math.inf
        return cls(statistics.fmean(values), float(margin))

    def __str__(self) -> str:
        return f"{self.mean:.3f} ± {self.margin:.3f}"


def best_of(trials: Sequence[Trial]) -> Trial:
    """The earliest of the best trials."""
    return max(trials, key=lambda trial: -math.inf if trial.objective is None else trial.objective)


@dataclass(frozen=True)
class Outcome:
    plan: Plan
    split: Split
    trials: list[Trial]
    before: list[Score]
    """The starting config on each held-out item."""
    after: list[Score]
    """On the same items, the config that was chosen without them."""

    @property
    def best(self) -> Trial:
        return best_of(self.trials)

    @property
    def gains(self) -> list[float]:
        pairs = zip(*map(self.plan.objective.each, (self.before, self.after)), strict=True)
        return [after - before for before, after in pairs]

    def account(self) -> list[str]:
        """The result in a few sentences, the verdict last."""
        before, after = (
            Estimate.of(self.plan.objective.each(scores)) for scores in (self.before, self.after)
        )
        gain = Estimate.of(self.gains)
        failed = sum(trial.error is not None for trial in self.trials)
        if abs(gain.mean) <= gain.margin:
            verdict = (
                "The gain is within noise: these data do not show that best.yaml is better than the start."
            )
        elif gain.mean > 0:
            verdict = "The gain is larger than the noise."
        else:
            verdict = "The tuned config is worse on held-out data: keep the starting one."
        return [
            f"{len(self.trials)} trials{f', of which {failed} failed,' if failed else ''} on {self.split}.",
            f"Held-out {self.plan.objective}: {before} at the start, {after} tuned; "
            f"a gain of {gain} (95% intervals).",
            verdict,
        ]
