"""The commands that run a pipeline."""

import re
import sys
from collections.abc import Callable
from inspect import Signature, signature
from pathlib import Path
from typing import Annotated, Any

from typer import Argument, Option

from enhstream.cli.choices import parse_choices
from enhstream.errors import UserError

SOURCES = (
    "A video, a still, a folder, camera[:N or :NAME], an rtsp:// or http:// URL, - (standard input) or demo."
)
SINKS = (
    "A video or picture file, a folder/, NAME.jsonl, NAME.coco.json, NAME.mot.txt, tcp://HOST:PORT, web, "
    "camera or - (Y4M). With {object} in its path, one for each object. Repeatable."
)

ConfigName = Annotated[str, Argument(metavar="CONFIG", help="A YAML file, or the name of a shipped config.")]
Inputs = Annotated[
    list[str] | None, Option("--input", "-i", metavar="SRC", help=f"{SOURCES} Repeat it for side sources.")
]
Outputs = Annotated[list[str] | None, Option("--output", "-o", metavar="DST", help=SINKS)]
Settings = Annotated[
    list[str] | None, Option("--set", metavar="STAGE.PARAM=VALUE", help="Change a parameter. Repeatable.")
]
Render = Annotated[
    list[str] | None,
    Option(
        metavar="STYLE",
        help="mask, alpha, overlay, cutout, blur, replace, hide, ids, labels or confidence. "
        "One for all outputs, or one for each.",
    ),
]
Choke = Annotated[float | None, Option(metavar="PX", help="Draw the outline in, or out if negative.")]
Feather = Annotated[float | None, Option(metavar="PX", help="Soften the outline.")]
Invert = Annotated[bool, Option("--invert", help="Keep everything but the subject.")]
Follow = Annotated[bool, Option("--follow", help="Keep the subject framed, as a camera operator would.")]
Live = Annotated[bool, Option("--live", help="Play a file at camera pace, and treat it as a camera.")]
Sequence = Annotated[bool, Option("--sequence", help="A folder is the frames of one video.")]
Recursive = Annotated[bool, Option("--recursive", help="Subfolders too. The output keeps their tree.")]
Frames = Annotated[int | None, Option(min=1, metavar="N", help="Stop after N frames.")]
Start = Annotated[
    str | None, Option(metavar="FRAME|TIME", help="Begin at a frame, such as 120, or a time: 4.5s, 1:30.")
]
StatsFile = Annotated[Path | None, Option(metavar="FILE.json", help="Write rates, latencies and times.")]
FirstMask = Annotated[Path | None, Option(metavar="PNG", help="The subject's mask in the first frame.")]
Boxes = Annotated[
    list[str] | None,
    Option(
        metavar="[NAME=][FRAME:]X,Y,W,H",
        help="An object is in this box, in input pixels. Frames count from 0.",
    ),
]
Points = Annotated[
    list[str] | None,
    Option(metavar="[NAME=][FRAME:]X,Y", help="A point on an object. Each name is an object of its own."),
]
NotPoints = Annotated[
    list[str] | None, Option(metavar="[NAME=][FRAME:]X,Y", help="A point off an object. Repeatable.")
]
Masks = Annotated[
    list[str] | None, Option(metavar="[NAME=]FRAME:FILE", help="An object's mask in that frame. Repeatable.")
]
Objects = Annotated[
    list[str] | None,
    Option(metavar="[FRAME:]FILE", help="An indexed picture: each value but 0 is an object."),
]
Find = Annotated[
    list[str] | None,
    Option(metavar="CLASS", help="Each person, car… gets an object as it appears. Repeatable."),
]
Format = Annotated[
    str | None,
    Option(
        metavar="KIND",
        help="In a folder: png, webp, jpg, tiff or yolo; for videos also mp4, mov, mkv or webm.",
    ),
]
Crop = Annotated[str | None, Option(metavar="MARGIN", help="Crop to the subject, with a margin such as 5%.")]
Canvas = Annotated[
    str | None,
    Option(metavar="WxH[:COLOUR]", help="Centre the subject on a canvas, such as 1000x1000:white."),
]
Overwrite = Annotated[bool, Option("--overwrite", help="Replace existing outputs.")]
SkipExisting = Annotated[bool, Option("--skip-existing", help="Leave a folder's finished results alone.")]
Jobs = Annotated[int | None, Option(min=1, metavar="N", help="Processes to use. The default is all cores.")]
Scheduler = Annotated[str | None, Option(metavar="ADDRESS", help="Use this Dask scheduler's workers.")]


def _run(
    configs: list[Any],
    output: list[str] | None,
    settings: Settings = None,
    render: Render = None,
    choke: Choke = None,
    feather: Feather = None,
    invert: Invert = False,
    follow: Follow = False,
    live: Live = False,
    sequence: Sequence = False,
    recursive: Recursive = False,
    start: Start = None,
    frames: Frames = None,
    stats: StatsFile = None,
    first_mask: FirstMask = None,
    mask: Masks = None,
    box: Boxes = None,
    point: Points = None,
    not_point: NotPoints = None,
    objects: Objects = None,
    find: Find = None,
    format: Format = None,
    crop: Crop = None,
    canvas: Canvas = None,
    overwrite: Overwrite = False,
    skip_existing: SkipExisting = False,
    jobs: Jobs = None,
    scheduler: Scheduler = None,
    **options: Any,
) -> None:
    from enhstream.cli.dispatch import dispatch

    masks = [f":{first_mask}"] * bool(first_mask) + (mask or [])
    texts = {"point": point, "not-point": not_point, "box": box, "mask": masks, "objects": objects}
    options["choices"] = parse_choices({option: given or [] for option, given in texts.items()}, sys.argv)
    options |= {"find": find, "choke": choke, "feather": feather, "invert": invert, "follow": follow}
    options |= {"render": render, "live": live, "sequence": sequence, "crop": _crop(crop, canvas)}
    options |= {"start": start, "format": format, "overwrite": overwrite, "skip_existing": skip_existing}
    given = {name: value for name, value in options.items() if value}  # a flag left out changes nothing
    dispatch(
        configs, output or [], frames, stats, jobs, scheduler, recursive=recursive, settings=settings, **given
    )


def _takes_job_options(command: Callable[..., None]) -> Callable[..., None]:
    """Show Typer the options of `_run` in place of the command's `**options`."""
    own, shared = (list(signature(function).parameters.values()) for function in (command, _run))
    command.__signature__ = Signature(own[:-1] + shared[2:-1])  # type: ignore[attr-defined]
    return command


@_takes_job_options
def run(
    configs: Annotated[
        list[str], Argument(metavar="CONFIG...", help="A YAML file, or the name of a shipped config.")
    ],
    input: Inputs = None,
    output: Outputs = None,
    **options: Any,
) -> None:
    """Run a pipeline from its source to its sinks, or several at once."""
    _run(configs, output, input=input, **options)


@_takes_job_options
def segment(
    input: Annotated[list[str], Argument(metavar="SRC...", help=f"{SOURCES} Or several files and folders.")],
    output: Annotated[list[str], Option("--output", "-o", metavar="DST", help=SINKS)],
    method: Annotated[str, Option(metavar="NAME", help="A method, or any shipped config.")] = "guided",
    **options: Any,
) -> None:
    """Segment a video, a still or a folder. Short for: run METHOD --input SRC --output DST."""
    from enhstream.api.configs import for_method

    _run([for_method(method)], output, input=input, **options)


def view(
    address: Annotated[str, Argument(help="Where a pipeline sends, such as tcp://HOST:5555.")],
    output: Outputs = None,
    frames: Frames = None,
    keys: Annotated[Path | None, Option(metavar="DIR", help="The keys from 'enhstream keygen'.")] = None,
    settings: Settings = None,
    stats: StatsFile = None,
    overwrite: Overwrite = False,
) -> None:
    """Watch or record what another pipeline sends."""
    config = {"stages": [{"receive": {"address": address}}, "web"]}
    _run([config], output, settings, frames=frames, stats=stats, keys=keys, overwrite=overwrite)


def _crop(margin: str | None, canvas: str | None) -> dict[str, Any]:
    values: dict[str, Any] = {}
    if margin is not None:
        if not (found := re.fullmatch(r"\s*([0-9]*\.?[0-9]+)\s*(%?)", margin)):
            raise UserError(
                f"--crop {margin}: write the margin as a share of the subject, such as 5% or 0.05"
            )
        values["margin"] = float(found[1]) / (100 if found[2] else 1)
    if canvas is not None:
        if not (found := re.fullmatch(r"\s*([0-9]+)\s*[xX×]\s*([0-9]+)(?::(.+))?", canvas)):
            raise UserError(
                f"--canvas {canvas}: write WIDTHxHEIGHT, or with a colour, such as 1000x1000:white"
            )
        values |= {"canvas": [int(found[1]), int(found[2])], "colour": found[3]}
    return values
