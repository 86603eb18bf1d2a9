"""`report.html` of a search."""

import json
from collections.abc import Iterator

import numpy as np

from enhstream.offline import html
from enhstream.offline.evaluation import Estimate, Evaluation
from enhstream.offline.identities import ObjectScore
from enhstream.offline.previews import LEGEND
from enhstream.offline.scoring import PROTOCOLS, Score
from enhstream.offline.search import charts
from enhstream.offline.search.outcome import Outcome
from enhstream.offline.search.space import Choice, Range

PAIRS = 8


def report(outcome: Outcome) -> str:
    return html.page("Parameter search", _body(outcome))


def _body(outcome: Outcome) -> Iterator[str]:
    plan, trials, best = outcome.plan, outcome.trials, outcome.best
    *facts, verdict = outcome.account()
    yield html.text("h1", f"Parameter search: {plan.options.pipeline}")
    yield html.text("p", " ".join(facts))
    yield f"<p>{html.text('strong', verdict)}</p>"
    if outcome.is_better:
        yield html.text("pre", "enhstream run best.yaml --input YOUR_INPUT")
    rows = [_figures("Start", outcome.before), _figures("Tuned", outcome.after)][: 2 - outcome.is_the_start]
    yield html.table(("Held out", "IoU", "Flicker", "ms a frame"), rows)
    yield from _objects(outcome)
    yield html.text("p", f"Scored by {PROTOCOLS[plan.objective.protocol]}.")
    if len(outcome.split.folds) > 1 and not outcome.is_the_start:
        yield html.text("p", "Each item's tuned score and picture are of the trial chosen without its fold.")

    yield html.text("h2", f"Best values: trial {best.trial}")
    values = (
        (name, _range(axis), trials[0].values[name], best.values[name]) for name, axis in plan.space.items()
    )
    yield html.table(("Parameter", "Searched", "Start", "Best"), values)

    yield html.text("h2", "Convergence")
    yield html.text(
        "p",
        f"Algorithm {plan.options.algorithm}, seed {plan.options.seed}. The square is the start, and the "
        "orange dot the best. These scores are on the searched items, so they flatter the best.",
    )
    yield html.image(charts.convergence(trials), "svg+xml", "The objective of each trial")

    yield html.text("h2", "Each parameter's effect")
    yield html.text(
        "p", "Dots are trials. The line is a model's estimate, with the other parameters at their best."
    )
    yield from (html.image(svg, "svg+xml", name) for name, svg in charts.effects(plan.space, trials).items())

    if not outcome.is_the_start:
        yield from _pairs(outcome)

    if failed := [(t.trial, json.dumps(t.values), t.error) for t in trials if t.error is not None]:
        yield html.text("h2", "Failed trials")
        yield html.table(("Trial", "Values", "Error"), failed)
    yield html.text("h2", "best.yaml")
    yield html.text("pre", plan.with_values(best.values).to_yaml())


def _objects(outcome: Outcome) -> Iterator[str]:
    if before := Evaluation(outcome.before).objects():
        rows = (
            (f"{name}: {start.id}", *(cell for one in (start, tuned) for cell in _cells(one)))
            for (name, start), (_, tuned) in zip(before, Evaluation(outcome.after).objects(), strict=True)
        )
        yield html.table(
            ("Object", "J at the start", "F", "Changes of id", "J tuned", "F", "Changes of id"), rows
        )


def _cells(one: ObjectScore) -> tuple[object, ...]:
    return f"{one.j:.3f}", "–" if one.f is None else f"{one.f:.3f}", one.id_changes


def _pairs(outcome: Outcome) -> Iterator[str]:
    yield html.text("h2", "Before and after")
    yield html.text("p", f"Held-out items at even steps from the largest gain to the largest loss. {LEGEND}")
    ranked = np.argsort(outcome.gains)[::-1]
    for index in ranked[np.unique(np.linspace(0, len(ranked) - 1, PAIRS).round().astype(int))]:
        yield html.pair(outcome.before[index], outcome.after[index])


def _figures(label: str, scores: list[Score]) -> tuple[object, ...]:
    whole = Evaluation(scores).summary()
    flicker = "–" if whole["flicker"] is None else f"{whole['flicker']:.3f}"
    return label, Estimate.of([score.iou for score in scores]), flicker, f"{whole['ms_per_frame']:.1f}"


def _range(axis: Range | Choice) -> str:
    if isinstance(axis, Choice):
        return ", ".join(map(str, axis.choices))
    return f"{axis.low:g} to {axis.high:g}{', logarithmic' if axis.log else ''}"
