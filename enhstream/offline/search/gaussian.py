"""The thesis's search (3.3) as a hyperopt `algo`: a Latin hypercube, then expected improvement."""

import warnings
from collections.abc import Callable
from typing import Any

import numpy as np
from hyperopt import STATUS_OK, Domain, Trials
from scipy.optimize import minimize
from scipy.stats import norm, qmc
from sklearn.exceptions import ConvergenceWarning
from sklearn.gaussian_process import GaussianProcessRegressor
from sklearn.gaussian_process.kernels import ConstantKernel, Matern, WhiteKernel

from enhstream.offline.search.space import Choice, Space, features, spread

CANDIDATES = 1000
STEPS = (0.2, 0.05)
"""The spreads of further candidates, each round about the best so far."""
LENGTH, LENGTH_SPREAD = 0.5, 1.0
"""A log-normal prior on the kernel's length scales, which a few trials alone cannot settle."""


def opening(space: Space) -> int:
    """How many trials, after the starting config, are laid out before any result is used."""
    return len(space) + 5


def suggest(
    new_ids: list[int], domain: Domain, trials: Trials, seed: int, *, space: Space, design_seed: int
) -> list[dict[str, Any]]:
    """One new trial. Trials without a result are taken to be running."""
    (number,) = new_ids
    done = [trial for trial in trials if trial["result"]["status"] == STATUS_OK]
    rng = np.random.default_rng(seed)
    if number <= opening(space):
        design = qmc.LatinHypercube(len(space), rng=design_seed).random(opening(space))
        point = spread(space, design)[number - 1]
    elif len(done) < 2:
        point = spread(space, rng.random((1, len(space))))[0]
    else:
        running = [trial for trial in trials if trial["result"]["status"] != STATUS_OK]
        points = np.array([[trial["misc"]["vals"][name][0] for name in space] for trial in done + running])
        point = _most_promising(space, points, np.array([trial["result"]["loss"] for trial in done]), rng)
    return trials.new_trial_docs([number], [None], [domain.new_result()], [misc(space, number, point)])


def misc(space: Space, number: int, point: Any) -> dict[str, Any]:
    """A point as hyperopt records it."""
    pairs = zip(space.items(), point, strict=True)
    values = {name: [int(at) if isinstance(axis, Choice) else float(at)] for (name, axis), at in pairs}
    return {"tid": number, "cmd": None, "idxs": {name: [number] for name in space}, "vals": values}


def fit(inputs: np.ndarray, targets: np.ndarray) -> GaussianProcessRegressor:
    """A Gaussian process whose kernel is a smooth part, `kernel_.k1`, plus noise."""
    smooth = ConstantKernel(1, (0.05, 50)) * Matern(np.full(inputs.shape[1], LENGTH), (0.03, 30), nu=2.5)
    kernel = smooth + WhiteKernel(0.01, (1e-5, 1))
    with warnings.catch_warnings(action="ignore", category=ConvergenceWarning):  # a bound is a fine answer
        return GaussianProcessRegressor(kernel, optimizer=_most_probable, normalize_y=True).fit(
            inputs, targets
        )


def _most_probable(
    loss: Callable[..., Any], start: np.ndarray, bounds: np.ndarray
) -> tuple[np.ndarray, float]:
    def with_prior(theta: np.ndarray) -> tuple[float, np.ndarray]:
        value, gradient = loss(theta)
        off = np.pad(theta[1:-1] - np.log(LENGTH), 1) / LENGTH_SPREAD
        return value + off @ off / 2, gradient + off / LENGTH_SPREAD

    found = minimize(with_prior, start, jac=True, bounds=bounds, method="L-BFGS-B", options={"ftol": 1e-3})
    return found.x, found.fun


def _most_promising(
    space: Space, points: np.ndarray, losses: np.ndarray, rng: np.random.Generator
) -> np.ndarray:
    """`points` has a row for each loss, and then one for each running trial."""
    inputs = features(space, points)
    losses = np.minimum(losses, np.quantile(losses, 0.75))  # a cliff must not flatten the slopes near the top
    first = fit(inputs[: len(losses)], losses)
    # Running trials are believed to score as predicted, so the next one looks elsewhere.
    believed = (first.predict(inputs) - losses.mean()) / (losses.std() or 1)
    model = GaussianProcessRegressor(first.kernel_.k1, alpha=1e-6, optimizer=None).fit(inputs, believed)

    def improvement(shares: np.ndarray) -> np.ndarray:
        mean, deviation = model.predict(features(space, spread(space, shares)), return_std=True)
        z = (believed.min() - mean) / np.maximum(deviation, 1e-9)
        return deviation * (z * norm.cdf(z) + norm.pdf(z))

    candidates = rng.random((CANDIDATES, len(space)))
    for step in STEPS:
        leaders = candidates[np.argsort(-improvement(candidates))[:10]]
        around = leaders + rng.normal(0, step, (CANDIDATES // 20, *leaders.shape))
        candidates = np.vstack([leaders, np.clip(around, 0, 1).reshape(-1, len(space))])
    return spread(space, candidates)[np.argmax(improvement(candidates))]
