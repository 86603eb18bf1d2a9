"""Ask hyperopt for a trial's values. Its `Trials` are rebuilt each time, so the journal is the only state."""

from collections.abc import Mapping, Sequence
from functools import partial
from typing import Any

import numpy as np
from hyperopt import JOB_STATE_DONE, STATUS_OK, Domain, Trials, hp, rand, tpe

from enhstream.offline.search import gaussian
from enhstream.offline.search.plan import Algorithm
from enhstream.offline.search.space import Choice, Space, locate


def propose(
    space: Space,
    algorithm: Algorithm,
    seed: int,
    tried: Sequence[Mapping[str, Any]],
    objectives: Sequence[float | None],
) -> dict[str, Any]:
    """The values to try after `tried`. The first of those have `objectives`, and the rest are running."""
    labels = {
        name: hp.choice(name, range(len(axis.choices)))
        if isinstance(axis, Choice)
        else hp.uniform(name, 0, 1)
        for name, axis in space.items()
    }
    domain, trials = Domain(None, labels), Trials()
    worst = min((objective for objective in objectives if objective is not None), default=0)
    for number, values in enumerate(tried):
        point = locate(space, values)
        if point is None or (algorithm == "tpe" and number >= len(objectives)):
            continue
        (trial,) = trials.new_trial_docs(
            [number], [None], [domain.new_result()], [gaussian.misc(space, number, point)]
        )
        if number < len(objectives):
            objective = objectives[number]  # a failure counts as the worst, so that the search moves away
            loss = -(worst if objective is None else objective)
            trial.update(state=JOB_STATE_DONE, result={"status": STATUS_OK, "loss": loss})
        trials.insert_trial_doc(trial)
    trials.refresh()
    algo = {
        "gp": partial(gaussian.suggest, space=space, design_seed=seed),
        "tpe": partial(tpe.suggest, n_startup_jobs=gaussian.opening(space), verbose=False),
        "random": rand.suggest,
    }[algorithm]
    own_seed = int(np.random.SeedSequence([seed, len(tried)]).generate_state(1)[0])
    (trial,) = algo([len(tried)], domain, trials, own_seed)
    return {name: axis.value(trial["misc"]["vals"][name][0]) for name, axis in space.items()}
