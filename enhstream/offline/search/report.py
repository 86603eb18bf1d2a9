"""`report.html`: one page that needs no other file."""

import json
from base64 import b64encode
from collections.abc import Iterable, Iterator
from html import escape

import numpy as np

from enhstream.offline.evaluation import Evaluation
from enhstream.offline.previews import LEGEND
from enhstream.offline.scoring import PROTOCOLS, Score
from enhstream.offline.search import charts
from enhstream.offline.search.outcome import Estimate, Outcome
from enhstream.offline.search.space import Choice, Range

PAIRS = 8
_HEAD = """<!doctype html>
<html lang="en"><meta charset="utf-8"><meta name="viewport" content="width=device-width">
<meta http-equiv="Content-Security-Policy"
      content="default-src 'none'; img-src data:; style-src 'unsafe-inline'">
<title>Parameter search</title>
<style>
body { font: 16px/1.5 system-ui, sans-serif; color: #222; background: #fff; max-width: 860px; margin: auto;
       padding: 1em; overflow-wrap: anywhere }
table { border-collapse: collapse; margin: 1em 0 }
th, td { text-align: left; padding: .2em 1.5em .2em 0; border-bottom: 1px solid #ddd }
img { max-width: 100% }
figure { display: inline-block; width: 410px; max-width: 100%; margin: 0 1em 1em 0; vertical-align: top }
figure img { width: 49%; margin-right: 1%; max-height: 200px; object-fit: contain }
figcaption { font-size: 14px }
pre { background: #f4f4f4; padding: 1em; overflow: auto }
</style>"""


def report(outcome: Outcome) -> str:
    return "\n".join([_HEAD, *_body(outcome), "</html>\n"])


def _body(outcome: Outcome) -> Iterator[str]:
    plan, trials, best = outcome.plan, outcome.trials, outcome.best
    *facts, verdict = outcome.account()
    yield _text("h1", f"Parameter search: {plan.options.pipeline}")
    yield _text("p", " ".join(facts))
    yield f"<p>{_text('strong', verdict)}</p>"
    rows = (_figures("Start", outcome.before), _figures("Tuned", outcome.after))
    yield _table(("Held out", "IoU", "Flicker", "ms a frame"), rows)
    yield _text("p", f"Scored by {PROTOCOLS[plan.objective.protocol]}.")
    if len(outcome.split.folds) > 1:
        yield _text("p", "Each item's tuned score and picture are of the trial chosen without its fold.")

    yield _text("h2", f"Best values: trial {best.trial}")
    values = (
        (name, _range(axis), trials[0].values[name], best.values[name]) for name, axis in plan.space.items()
    )
    yield _table(("Parameter", "Searched", "Start", "Best"), values)

    yield _text("h2", "Convergence")
    yield _text(
        "p",
        f"Algorithm {plan.options.algorithm}, seed {plan.options.seed}. The square is the start, and the "
        "orange dot the best. These scores are on the searched items, so they flatter the best.",
    )
    yield _image(charts.convergence(trials), "svg+xml", "The objective of each trial")

    yield _text("h2", "Each parameter's effect")
    yield _text(
        "p", "Dots are trials. The line is a model's estimate, with the other parameters at their best."
    )
    yield from (_image(svg, "svg+xml", name) for name, svg in charts.effects(plan.space, trials).items())

    yield _text("h2", "Before and after")
    yield _text("p", f"Held-out items at even steps from the largest gain to the largest loss. {LEGEND}")
    ranked = np.argsort(outcome.gains)[::-1]
    for index in ranked[np.unique(np.linspace(0, len(ranked) - 1, PAIRS).round().astype(int))]:
        before, after = outcome.before[index], outcome.after[index]
        pair = _image(before.preview or b"", "jpeg", "before") + _image(after.preview or b"", "jpeg", "after")
        caption = _text("figcaption", f"{before.name}: IoU {before.iou:.3f} → {after.iou:.3f}")
        yield f"<figure>{pair}{caption}</figure>"

    if failed := [(t.trial, json.dumps(t.values), t.error) for t in trials if t.error is not None]:
        yield _text("h2", "Failed trials")
        yield _table(("Trial", "Values", "Error"), failed)
    yield _text("h2", "best.yaml")
    yield _text("pre", plan.with_values(best.values).to_yaml())


def _figures(label: str, scores: list[Score]) -> tuple[object, ...]:
    whole = Evaluation(scores).summary()
    flicker = "–" if whole["flicker"] is None else f"{whole['flicker']:.3f}"
    return label, Estimate.of([score.iou for score in scores]), flicker, f"{whole['ms_per_frame']:.1f}"


def _range(axis: Range | Choice) -> str:
    if isinstance(axis, Choice):
        return ", ".join(map(str, axis.choices))
    return f"{axis.low:g} to {axis.high:g}{', logarithmic' if axis.log else ''}"


def _text(tag: str, text: object) -> str:
    return f"<{tag}>{escape(str(text))}</{tag}>"


def _table(headings: Iterable[str], rows: Iterable[Iterable[object]]) -> str:
    lines = [[_text("th", text) for text in headings], *([_text("td", cell) for cell in row] for row in rows)]
    return f"<table>{''.join('<tr>' + ''.join(cells) + '</tr>' for cells in lines)}</table>"


def _image(data: bytes, kind: str, description: str) -> str:
    return f'<img alt="{escape(description)}" src="data:image/{kind};base64,{b64encode(data).decode()}">'
