"""The command that scores a config on labelled data."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, Literal

from typer import Argument, Option

from enhstream.cli.console import progress_bar
from enhstream.cli.run import Jobs, Overwrite, Scheduler, Settings
from enhstream.errors import UserError

if TYPE_CHECKING:
    from enhstream.offline.comparison import Comparison
    from enhstream.offline.evaluation import Evaluation

DATASET = "A folder of labelled stills or videos."
LISTED = 50
"""The table has a row for each video, up to this many."""


def evaluate(
    configs: Annotated[
        list[str], Argument(metavar="CONFIG...", help="YAML files, or names of shipped configs.")
    ],
    dataset: Annotated[Path, Argument(metavar="DATASET", help=DATASET)],
    settings: Settings = None,
    first_mask: Annotated[
        bool,
        Option(
            "--first-mask", help="Give each video's or object's first true mask, and leave that frame out."
        ),
    ] = False,
    box: Annotated[bool, Option("--box", help="Give the box around the first true mask.")] = False,
    clicks: Annotated[
        int | None, Option(min=1, max=100, metavar="N", help="Give the IoU after each of N simulated clicks.")
    ] = None,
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
    """Score a pipeline's masks against true ones: IoU, boundary F, flicker and time. Several are compared."""
    from enhstream.api.configs import configure
    from enhstream.media.files import check_target, whole_file
    from enhstream.offline import evaluation
    from enhstream.offline.clicks import evaluate_clicks
    from enhstream.offline.comparison import Comparison
    from enhstream.offline.datasets import find_items
    from enhstream.stream.document import as_json as to_json
    from enhstream.stream.inputs import files_read

    if first_mask and box:
        raise UserError("give --first-mask or --box, not both")
    if sheet and sheet.suffix.lower() not in (".png", ".jpg", ".jpeg", ".pdf"):
        raise UserError(f"--sheet {sheet}: the name must end in .png, .jpg or .pdf")
    configured = [configure(config, settings=settings) for config in configs]
    read = [file for config in configured for file in files_read(config)]
    items = find_items(dataset)
    if clicks:
        if first_mask or box or csv or sheet or protocol != "standard":
            raise UserError("--clicks goes with none of --first-mask, --box, --protocol, --csv and --sheet")
        with progress_bar() as advance:
            each = [
                evaluate_clicks(config, items[:limit], clicks, jobs, scheduler, advance)
                for config in configured
            ]
        named = {
            "configs": [{"config": name, **figures} for name, figures in zip(configs, each, strict=True)]
        }
        print(to_json(named if each[1:] else each[0]).decode() if as_json else _clicks_table(configs, each))
        return
    for path in filter(None, (csv, sheet)):
        check_target(
            path, overwrite, *read, *(file for item in items if path.exists() for file in item.files())
        )
    hint: Any = "first_mask" if first_mask else "box" if box else None
    with progress_bar() as advance:
        options: dict[str, Any] = {
            "previews": sheet is not None,
            "jobs": jobs,
            "scheduler": scheduler,
            "advance": advance,
        }
        results = [
            evaluation.evaluate(config, items[:limit], protocol=protocol, hint=hint, **options)
            for config in configured
        ]
    result = Comparison(configs, results) if results[1:] else results[0]
    if as_json:
        print(to_json(result.summary()).decode())
    elif isinstance(result, Comparison):
        _print_comparison(result)
    else:
        _print_table(result)
    for output, save in ((csv, result.save_csv), (sheet, result.save_sheet)):
        if output:
            with whole_file(output, overwrite) as draft:
                save(draft)


def _clicks_table(names: list[str], each: list[dict[str, Any]]) -> str:
    width = max(5, *map(len, names))
    columns = zip(*(figures["iou_after_clicks"] for figures in each), strict=True)
    rows = [
        ["clicks", *names],
        *([str(n), *(f"{iou:.3f}" for iou in ious)] for n, ious in enumerate(columns, 1)),
    ]
    lines = (f"{first:>6}" + "".join(f"  {cell:>{width}}" for cell in cells) for first, *cells in rows)
    return "\n".join((*lines, f"Mean IoU of {each[0]['targets']} targets."))


def _of_objects(whole: dict[str, Any]) -> str:
    figures = f"J {whole['j']:.3f}, F {whole['f']:.3f}, changes of id {whole['id_changes']}"
    return f"Over {len(whole['objects'])} objects: {figures}."


def _of_mattes(whole: dict[str, Any]) -> str:
    return f"The soft matte's error is {whole['alpha_error']:.2f} thousand pixels a picture."


def _print_comparison(comparison: Comparison) -> None:
    width = max(map(len, comparison.names))
    print(f"{'':{width}}    IoU  boundary F  ms a frame  against the first  better / worse")
    for number, (row, (gain, better, worse)) in enumerate(
        zip(comparison.summary()["configs"], comparison.differences(), strict=True)
    ):
        against = f"  {gain!s:>17}  {better:6} / {worse}" * (number > 0)
        figures = f"{row['iou']:.3f}  {row['boundary_f']:10.3f}  {row['ms_per_frame']:10.1f}"
        print(f"{row['config']:{width}}  {figures}{against}")
    for row in (row for row in comparison.summary()["configs"] if "objects" in row):
        print(f"{row['config']:{width}}  {_of_objects(row)}")
    for row in (row for row in comparison.summary()["configs"] if "alpha_error" in row):
        print(f"{row['config']:{width}}  {_of_mattes(row)}")
    print("Differences are paired, item by item, with their 95% intervals.")


def _print_table(result: Evaluation) -> None:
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
    if objects := result.objects():
        columns = (Column(text, justify="right") for text in ("object", "J", "F", "changes of id"))
        table = Table("", *columns, box=SIMPLE_HEAD, show_edge=False)
        for name, one in objects * (len(objects) <= 3 * LISTED):
            table.add_row(name, str(one.id), f"{one.j:.3f}", f"{one.f:.3f}", str(one.id_changes))
        Console(markup=False, emoji=False).print("", table if table.rows else "", _of_objects(whole))
    if "alpha_error" in whole:
        print(_of_mattes(whole))
    given = f", given the {result.hint.replace('_', ' ')}" if result.hint else ""
    print(f"Scored by {PROTOCOLS[result.protocol]}{given}.")
    if empty := whole["empty_frames"]:
        print(f"Of {empty} empty frames, {whole['clean_empty_frames']:.1%} are clean: under 0.1% is marked.")
    if whole["iou_standard_error"] is not None:
        print(f"The standard error of the mean IoU is {whole['iou_standard_error']:.3f}.")
