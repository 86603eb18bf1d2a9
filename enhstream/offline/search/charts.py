"""The report's figures, as SVG."""

import io
from collections.abc import Sequence

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from enhstream.offline.search import gaussian
from enhstream.offline.search.journal import Trial
from enhstream.offline.search.outcome import best_of
from enhstream.offline.search.space import Choice, Range, Space, features, locate

SWEEP = 25
DOTS, LINE, START, BEST = "#9ab", "#1f5fbf", "#333", "#d9480f"


def convergence(trials: Sequence[Trial]) -> bytes:
    """Each trial's objective, and the best so far."""
    numbers, objectives = np.array([(t.trial, t.objective) for t in trials if t.objective is not None]).T
    figure, axes = _figure(8.6, "trial")
    axes.step(numbers, np.maximum.accumulate(objectives), where="post", color=LINE)
    axes.xaxis.get_major_locator().set_params(integer=True)  # type: ignore[call-arg]
    _dots(axes, trials, {trial.trial: trial.trial for trial in trials})
    return _svg(figure)


def effects(space: Space, trials: Sequence[Trial]) -> dict[str, bytes]:
    """For each parameter: the trials, and a Gaussian process's estimate with the others at their best."""
    placed = [(t, point) for t in trials if t.objective is not None and (point := locate(space, t.values))]
    points, objectives = np.array([point for _, point in placed]), np.array([t.objective for t, _ in placed])
    model = gaussian.fit(features(space, points), objectives) if len(placed) > len(space) + 1 else None
    drawn = {}
    for column, (name, axis) in enumerate(space.items()):
        figure, axes = _figure(4.2, name)
        sweep = np.unique(axis.spread(np.linspace(0, 1, SWEEP)))
        if isinstance(axis, Choice):
            axes.set_xticks(range(len(axis.choices)), [f"{c!s:.16}" for c in axis.choices], parse_math=False)
        elif axis.log:
            _log_scale(axes, axis)
        if model:
            varied = np.tile(points[np.argmax(objectives)], (len(sweep), 1))
            varied[:, column] = sweep
            along = sweep if isinstance(axis, Choice) else [axis.value(at) for at in sweep]
            style = "_" if isinstance(axis, Choice) else "-"
            axes.plot(along, model.predict(features(space, varied)), style, color=LINE, markersize=30)
        chosen = isinstance(axis, Choice)
        _dots(axes, trials, {t.trial: point[column] if chosen else t.values[name] for t, point in placed})
        drawn[name] = _svg(figure)
    return drawn


def _figure(width: float, label: str) -> tuple[Figure, Axes]:
    figure = Figure(figsize=(width, 2.7))
    axes = figure.add_axes((0.75 / width, 0.19, 1 - 0.9 / width, 0.77), ylabel="objective")
    axes.set_xlabel(label, parse_math=False)
    axes.spines[["top", "right"]].set_visible(False)
    axes.locator_params(nbins=5)
    return figure, axes


def _log_scale(axes: Axes, axis: Range) -> None:
    """With plain labels, since typeset powers of ten take longer to draw than the rest of the report."""
    axes.set_xscale("log")
    ticks = [float(f"{tick:.2g}") for tick in np.geomspace(axis.low, axis.high, 4)]
    axes.set_xticks(ticks, [f"{tick:g}" for tick in ticks])
    axes.minorticks_off()


def _dots(axes: Axes, trials: Sequence[Trial], places: dict[int, float]) -> None:
    for some, marker, colour in (
        (trials, ".", DOTS),
        (trials[:1], "s", START),
        ([best_of(trials)], "o", BEST),
    ):
        shown = [
            (places[t.trial], t.objective) for t in some if t.trial in places and t.objective is not None
        ]
        axes.plot(*np.reshape(np.array(shown), (-1, 2)).T, marker, color=colour)


def _svg(figure: Figure) -> bytes:
    file = io.BytesIO()
    figure.savefig(file, format="svg")
    return file.getvalue()
