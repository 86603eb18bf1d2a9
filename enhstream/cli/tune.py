"""The command that searches for a pipeline's best parameters."""

from pathlib import Path
from typing import Annotated, Literal

from typer import Argument, Option

from enhstream.cli.console import progress_bar, say
from enhstream.cli.evaluate import DATASET
from enhstream.cli.run import Jobs, Scheduler, Settings


def tune(
    data: Annotated[Path, Option(metavar="DATASET", help=DATASET)],
    out: Annotated[Path, Option(metavar="DIR", help="For best.yaml, trials.jsonl and report.html.")],
    search: Annotated[
        str, Argument(metavar="[SEARCH]", help="A search file, or the name of a shipped one.")
    ] = "tune",
    trials: Annotated[int | None, Option(min=1, metavar="N", help="Trials in all, with any done.")] = None,
    algorithm: Annotated[
        Literal["gp", "tpe", "random"] | None, Option(help="The default is gp, a Gaussian process.")
    ] = None,
    seed: Annotated[int | None, Option(min=0, metavar="N", help="Seeds the proposals.")] = None,
    limit: Annotated[int | None, Option(min=2, metavar="N", help="Use a random N of the items.")] = None,
    settings: Settings = None,
    cache_mb: Annotated[int, Option(min=0, metavar="MB", help="Each worker's memory for frames.")] = 256,
    jobs: Jobs = None,
    scheduler: Scheduler = None,
) -> None:
    """Search for the parameters that score best on labelled data. The same command resumes a search."""
    from enhstream.api.configs import parse_settings
    from enhstream.offline.datasets import find_items
    from enhstream.offline.search import study
    from enhstream.offline.search.plan import read_plan
    from enhstream.stream.listing import locate

    plan = read_plan(
        locate(search), parse_settings(settings or ()), trials=trials, algorithm=algorithm, seed=seed
    )
    items, out = find_items(data), out.expanduser()
    try:
        with progress_bar() as advance:
            outcome = study.tune(
                plan,
                items,
                out,
                limit=limit,
                jobs=jobs,
                scheduler=scheduler,
                cache_mb=cache_mb,
                advance=advance,
            )
    except KeyboardInterrupt:
        say("Interrupted. The same command resumes the search.")
        raise
    for name, value in outcome.best.values.items():
        print(f"{name}: {value}  (was {outcome.trials[0].values[name]})")
    advice = f", and run {out / study.BEST}" if outcome.is_better else ""
    print(*outcome.account(), f"See {out / study.REPORT}{advice}.", sep="\n")
