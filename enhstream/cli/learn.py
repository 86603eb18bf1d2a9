"""The command that teaches enhstream a subject."""

from pathlib import Path
from typing import Annotated

from typer import Option

from enhstream.cli.console import progress_bar
from enhstream.cli.evaluate import DATASET
from enhstream.cli.run import Overwrite


def learn(
    data: Annotated[Path, Option(metavar="DATASET", help=f"{DATASET} Five labelled pictures may do.")],
    out: Annotated[Path, Option(metavar="DIR", help="Gets best.yaml, model.npz and report.html.")],
    overwrite: Overwrite = False,
) -> None:
    """Learn a subject of your own from its masks, and leave a config that finds it live."""
    from enhstream.offline import learning
    from enhstream.offline.datasets import find_items

    with progress_bar() as advance:
        lesson = learning.learn(find_items(data), out.expanduser(), overwrite, advance)
    print("\n".join(lesson.account()))
    advice = f", and then: enhstream run {out / 'best.yaml'}" if lesson.helps else "."
    print(f"See {out / 'report.html'}{advice}")
