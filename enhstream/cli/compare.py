"""The command that sets the methods side by side."""

from contextlib import closing
from itertools import islice
from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from enhstream.cli.console import say
from enhstream.cli.run import Overwrite
from enhstream.errors import UserError


def compare(
    source: Annotated[str, Argument(metavar="SRC", help="A still, a video, camera:N, a URL or demo.")],
    output: Annotated[Path, Option("--output", "-o", metavar="FIGURE.png", help="The figure to write.")],
    frame: Annotated[int, Option(min=0, metavar="N", help="Which frame of a video, from 0.")] = 0,
    overwrite: Overwrite = False,
) -> None:
    """Draw one figure of a picture, each method's result, the confidence map and the seeds."""
    from enhstream.api.shortcuts import read
    from enhstream.media.files import check_target, whole_file
    from enhstream.offline.compare import panels, save_figure

    if output.suffix.lower() not in (".png", ".jpg", ".jpeg", ".pdf"):
        raise UserError(f"{output}: the figure's name must end in .png, .jpg or .pdf")
    check_target(output, overwrite, 0 if source == "-" else Path(source))
    with closing(read(source)) as frames:
        chosen = next(islice(frames, frame, None), None)
    if chosen is None:
        raise UserError(f"{source} has no frame {frame}; give a smaller --frame")
    pictures = dict(panels(chosen.image))
    with whole_file(output, overwrite) as draft:
        save_figure(draft, pictures)
    say(f"Wrote {output}.")
