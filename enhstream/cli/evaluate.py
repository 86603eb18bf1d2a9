"""The command that scores a config on labelled data."""

import json
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Literal

from typer import Argument, Option

from enhstream.cli.console import progress_bar
from enhstream.cli.run import ConfigName, Jobs, Overwrite, Scheduler, Settings
from enhstream.errors import UserError

if TYPE_CHECKING:
    from enhstream.offline.evaluation import Evaluation

DATASET = "A folder of labelled stills or videos."
LISTED = 50
"""The table has a row for each video, up to this many."""


def evaluate(
    config: ConfigName,
    dataset: Annotated[Path, Argument(metavar="DATASET", help=DATASET)],
    settings: Settings = None,
    first_mask: Annotated[
        bool, Option("--first-mask", help="Give each video's first true mask, and leave that frame out.")
    ] = False,
    box: Annotated[bool, Option("--box", help="Give the box around the first true mask.")] = False,
    protocol: Annotated[
        Literal["standard", "thesis"],
        Option(help="thesis: at the working size, the better of the two sides."),
    ] = "standard",
    limit: Annotated[
        int | None, Option(min=1, metavar="N", help="Only the first N stills or videos.")
    ] = None,
    as_json: Annotated[bool, Option("--json", help="Print one JSON object in place of the table.")] = False,
    csv: Annotated[Path | None, Option(metavar="FILE.csv", help="Write each item's figures.")] = None,
    sheet: Annotated[Path | None, Option(metavar="FILE.png", help="Draw the worst cases.")] = None,
    overwrite: Overwrite = False,
    jobs: Jobs = None,
    scheduler: Scheduler = None,
) -> None:
    """Score a pipeline's masks against true ones: IoU, boundary F, flicker and time."""
    from enhstream.api.configs import configure
    from enhstream.media.files import check_target, whole_file
    from enhstream.offline import evaluation
    from enhstream.offline.datasets import find_items

    if first_mask and box:
        raise UserError("give --first-mask or --box, not both")
    if sheet and sheet.suffix.lower() not in (".png", ".jpg", ".jpeg", ".pdf"):
        raise UserError(f"--sheet {sheet}: the name must end in .png, .jpg or .pdf")
    configured = configure(config, settings=settings)
    items = find_items(dataset)
    for path in filter(None, (csv, sheet)):
        check_target(path, overwrite)
        for file in (file for item in items if path.exists() for file in item.files()):
            check_target(path, overwrite, file)
    with progress_bar() as advance:
        result = evaluation.evaluate(
            configured,
            items[:limit],
            protocol=protocol,
            hint="first_mask" if first_mask else "box" if box else None,
            previews=sheet is not None,
            jobs=jobs,
            scheduler=scheduler,
            advance=advance,
        )
    if as_json:
        print(json.dumps(result.summary()))
    else:
        _print_table(result)
    for output, save in ((csv, result.save_csv), (sheet, result.save_sheet)):
        if output:
            with whole_file(output, overwrite) as draft:
                save(draft)


def _print_table(result: "Evaluation") -> None:
    from rich.box import SIMPLE_HEAD
    from rich.console import Console
    from rich.table import Column, Table

    from enhstream.offline.scoring import PROTOCOLS

    headings = ("frames", "IoU", "worst frame", "boundary F", "flicker", "ms a frame")
    table = Table("", *(Column(text, justify="right") for text in headings), box=SIMPLE_HEAD, show_edge=False)

    def add(name: str, frames: int, *figures: float | None, ms: float) -> None:
        table.add_row(name, str(frames), *("-" if f is None else f"{f:.3f}" for f in figures), f"{ms:.1f}")

    whole = result.summary()
    if whole["frames"] > whole["items"] and whole["items"] <= LISTED:
        for score in result.scores:
            add(
                score.name, score.frames, score.iou, score.worst, score.boundary_f, score.flicker, ms=score.ms
            )
    figures = (whole[key] for key in ("frames", "iou", "worst_frame_iou", "boundary_f", "flicker"))
    add(f"mean of {whole['items']}", *figures, ms=whole["ms_per_frame"])
    Console(markup=False, emoji=False).print(table)
    given = f", given the {result.hint.replace('_', ' ')}" if result.hint else ""
    print(f"Scored by {PROTOCOLS[result.protocol]}{given}.")
    if empty := whole["empty_frames"]:
        print(f"Of {empty} empty frames, {whole['clean_empty_frames']:.1%} are clean: under 0.1% is marked.")
    if whole["iou_standard_error"] is not None:
        print(f"The standard error of the mean IoU is {whole['iou_standard_error']:.3f}.")
