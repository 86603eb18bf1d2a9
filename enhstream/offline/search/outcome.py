"""What a search found, and how sure one may be of it."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

from enhstream.offline.evaluation import Estimate
from enhstream.offline.scoring import Score
from enhstream.offline.search.journal import Trial
from enhstream.offline.search.plan import Plan
from enhstream.offline.search.splits import Split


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
    def is_the_start(self) -> bool:
        """Whether `best.yaml` changes nothing, whatever single folds chose."""
        return self.best.values == self.trials[0].values

    @property
    def gains(self) -> list[float]:
        pairs = zip(*map(self.plan.objective.each, (self.before, self.after)), strict=True)
        return [after - before for before, after in pairs]

    @property
    def is_better(self) -> bool:
        """Whether `best.yaml` beats the start on held-out items, by more than noise."""
        gain = Estimate.of(self.gains)
        return not self.is_the_start and gain.mean > gain.margin

    def account(self) -> list[str]:
        """The result in a few sentences, the verdict last."""
        before, after = (
            Estimate.of(self.plan.objective.each(scores)) for scores in (self.before, self.after)
        )
        gain = Estimate.of(self.gains)
        failed = sum(trial.error is not None for trial in self.trials)
        searched = (
            f"{len(self.trials)} trials{f', of which {failed} failed,' if failed else ''} on {self.split}."
        )
        if self.is_the_start:
            verdict = (
                "No trial beat the start, so best.yaml is the config that you began with. Go on running that."
            )
            return [searched, f"Held-out {self.plan.objective}: {before} (a 95% interval).", verdict]
        if abs(gain.mean) <= gain.margin:
            verdict = (
                "The gain is within noise: these data do not show that best.yaml is better than the start."
            )
        elif self.is_better:
            verdict = "The gain is larger than the noise: run best.yaml."
        else:
            verdict = "The tuned config is worse on held-out data: keep the starting one."
        return [
            searched,
            f"Held-out {self.plan.objective}: {before} at the start, {after} tuned; "
            f"a gain of {gain} (95% intervals).",
            verdict,
        ]
