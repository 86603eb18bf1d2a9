"""Run a search's trials on a pool, record them, and test the result on items that it has not seen."""

import itertools
import secrets
from collections import deque
from collections.abc import Iterator, Mapping, Sequence
from concurrent.futures import Future
from dataclasses import asdict
from functools import partial
from pathlib import Path
from typing import Any

from enhstream.errors import PoolError, StageError, UserError
from enhstream.media.errors import writing
from enhstream.media.files import check_folder, whole_file
from enhstream.offline.datasets import Item
from enhstream.offline.evaluation import Evaluation
from enhstream.offline.labelled import DataError, has_objects
from enhstream.offline.pool import Advance, Pool, first_done, open_pool
from enhstream.offline.scoring import Score, Scorer, batches, scored_stages
from enhstream.offline.search.journal import Journal, Trial, fingerprint, fingerprint_files
from enhstream.offline.search.outcome import Outcome, best_of
from enhstream.offline.search.plan import Plan
from enhstream.offline.search.splits import shuffled, split
from enhstream.stream.listing import split_address

JOURNAL, BEST, REPORT = "trials.jsonl", "best.yaml", "report.html"


def tune(
    plan: Plan,
    items: Sequence[Item],
    out: Path,
    *,
    limit: int | None = None,
    jobs: int | None = None,
    scheduler: str | None = None,
    cache_mb: int,
    advance: Advance = lambda done, total, words: None,
) -> Outcome:
    """Search on `limit` of the items, or resume the search in `out`, and leave its three files there."""
    study = _Study(plan, shuffled(items)[:limit], out, cache_mb)
    with open_pool(jobs, scheduler) as pool:
        return study.run(pool, advance)


class _Study:
    def __init__(self, plan: Plan, items: Sequence[Item], out: Path, cache_mb: int) -> None:
        self.plan, self.out = plan, out
        self.split = split(items, plan.options.holdout, plan.options.folds)
        _, stages = scored_stages(plan.config, plan.objective.protocol, plan.objective.given, items)
        varied = {split_address(address)[0] for address in plan.space}
        shared = next(index for index, entry in enumerate(stages) if entry.name in varied)
        if any(entry.sides for entry in stages):
            shared = (
                0  # the cache holds a frame as it leaves one stage, without what other branches made of it
            )
        self.scorer = partial(
            Scorer,
            protocol=plan.objective.protocol,
            hint=plan.objective.given,
            outlines=False,
            shared=shared,
            cache=(secrets.token_hex(8), cache_mb),
        )
        check_folder(out)
        for path in (out / BEST, out / REPORT):
            if path.exists() and not (out / JOURNAL).exists():
                raise UserError(
                    f"{path} exists, and is not of a search that can resume; choose another --out"
                )
        built = [plan.config[entry.name].build() for entry in stages]
        parts: dict[str, object] = {
            "pipeline": [stage.fingerprint() for stage in built],
            "parameters": [(name, asdict(axis)) for name, axis in plan.space.items()],
            "objective": plan.objective.model_dump(exclude_defaults=True),
            "algorithm": plan.options.algorithm,
            "seed": plan.options.seed,
            "folds or holdout": (plan.options.folds, plan.options.holdout),
        }
        if plan.objective.given and plan.objective.protocol == "standard" and any(map(has_objects, items)):
            parts["objective"] = (
                parts["objective"],
                "each object",
            )  # not to be mixed with scores of their union
        data = fingerprint_files(file for item in items for file in item.files())
        with writing(out / JOURNAL):
            prints = {name: fingerprint(part) for name, part in parts.items()}
            self.journal = Journal(out / JOURNAL, {**prints, "data set": data})
        self.trials = self.journal.trials
        self._turns = itertools.count()

    def run(self, pool: Pool, advance: Advance) -> Outcome:
        total = max(self.plan.options.trials, len(self.trials))
        held_out = [item for fold in self.split.folds for item in fold]
        advance(len(self.trials), total, "")
        pending = self._submit(pool, self.plan.start(), held_out, previews="middle")
        # These libraries take a second to load, which the workers can use.
        from enhstream.offline.search.report import report

        before = _gather(pending)  # first, so that a bad held-out file or starting config shows at once
        for trial in self._search(pool, total):
            with writing(self.out / JOURNAL):
                self.journal.append(trial)
            if best_of(self.trials) is trial:
                self._save_best()
            advance(len(self.trials), total, f"best {best_of(self.trials).objective:.4f}")
        self._save_best()
        advance(total, total, "scoring the held-out items")
        picks = [self._pick(fold) for fold in range(len(self.split.folds))]
        tests = [
            self._submit(pool, pick.values, fold, previews="middle")
            for pick, fold in zip(picks, self.split.folds, strict=True)
        ]
        after = [score for pending in tests for score in _gather(pending)]
        outcome = Outcome(self.plan, self.split, self.trials, before, after)
        self._save(REPORT, report(outcome))
        return outcome

    def _search(self, pool: Pool, total: int) -> Iterator[Trial]:
        """Yield the trials in order, with the next few running so that no worker waits for a proposal.

        A proposal sees only the results that are `ahead` trials old, so it does not depend on timing.
        """
        ahead = max(2, -(-2 * pool.size // len(self.split.searched)))
        tried = [trial.values for trial in self.trials]
        running: deque[Iterator[Trial]] = deque()
        for number in range(len(tried), total):
            if len(running) == ahead:
                yield from running.popleft()
            tried.append(self._propose(tried, self.trials[: max(0, number - ahead + 1)]))
            running.append(self._begin(pool, number, tried[-1]))
        for trial in running:
            yield from trial

    def _propose(self, tried: list[dict[str, Any]], known: list[Trial]) -> dict[str, Any]:
        """The folds take turns to propose, each from the scores of the items that it does not hold out."""
        from enhstream.offline.search.proposals import propose

        if not tried:
            return self.plan.start()
        fold = len(tried) % len(self.split.folds)
        objectives = [trial.by_fold[fold] if trial.by_fold else None for trial in known]
        return propose(
            self.plan.space, self.plan.options.algorithm, self.plan.options.seed, tried, objectives
        )

    def _begin(self, pool: Pool, number: int, values: dict[str, Any]) -> Iterator[Trial]:
        """Start a trial. What is returned waits for it."""
        try:
            pending = self._submit(pool, values, self.split.searched)
        except UserError as error:
            return iter([Trial(trial=number, values=values, error=str(error))])
        return self._finish(number, values, pending)

    def _finish(
        self, number: int, values: dict[str, Any], pending: list[Future[list[Score]]]
    ) -> Iterator[Trial]:
        try:
            scores = _gather(pending)
        except Exception as error:
            if number == 0 or isinstance(error, DataError | PoolError):
                raise
            said = isinstance(error, UserError | StageError)
            yield Trial(trial=number, values=values, error=str(error) if said else repr(error))
            return
        objective, by_item = self.plan.objective, list(zip(self.split.searched, scores, strict=True))
        folds = map(set, self.split.folds)
        by_fold = [objective([score for item, score in by_item if item not in fold]) for fold in folds]
        summary = Evaluation(scores).summary()
        figures = {key: summary[key] for key in ("iou", "flicker", "ms_per_frame")}
        yield Trial(trial=number, values=values, objective=objective(scores), by_fold=by_fold, **figures)

    def _submit(
        self, pool: Pool, values: Mapping[str, Any], items: Sequence[Item], **how: Any
    ) -> list[Future[list[Score]]]:
        objective = self.plan.objective
        scored = scored_stages(self.plan.with_values(values), objective.protocol, objective.given, ())
        scorer, parts = self.scorer(*scored, **how), batches(items, pool.size)
        # Too few for all the workers: then the trials take turns at them.
        keyed = enumerate(parts, 0 if len(parts) >= pool.size else len(parts) * next(self._turns))
        return [pool.submit(partial(scorer, batch), key) for key, batch in keyed]

    def _pick(self, fold: int) -> Trial:
        """A fold's best trial, among those proposed without the scores of the items that it holds out."""
        from enhstream.offline.search.gaussian import opening

        blind = len(self.trials) if self.plan.options.algorithm == "random" else opening(self.plan.space)
        own = (t for t in self.trials if t.trial <= blind or t.trial % len(self.split.folds) == fold)
        return max((trial for trial in own if trial.by_fold), key=lambda trial: trial.by_fold[fold])

    def _save_best(self) -> None:
        self._save(BEST, self.plan.with_values(best_of(self.trials).values).to_yaml())

    def _save(self, name: str, text: str) -> None:
        with whole_file(self.out / name, overwrite=True) as draft:
            draft.write_text(text, encoding="utf-8", errors="backslashreplace")


def _gather(pending: list[Future[list[Score]]]) -> list[Score]:
    return [score for batch in pending for score in first_done([batch]).result()]
