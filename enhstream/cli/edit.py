"""The command that opens the editor."""

import threading
from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from enhstream.api.interrupts import on_interrupt
from enhstream.cli.console import say
from enhstream.cli.run import Sequence, Settings


def edit(
    source: Annotated[Path, Argument(metavar="SRC", help="A video, a still, or a folder of stills.")],
    out: Annotated[
        Path | None,
        Option(
            "--out",
            "-o",
            metavar="DIR",
            help="Where choices, masks and exports go. The default is NAME-edit.",
        ),
    ] = None,
    method: Annotated[str, Option(metavar="NAME", help="guided, quality, people or sam.")] = "guided",
    settings: Settings = None,
    sequence: Sequence = False,
) -> None:
    """Choose and correct the subject in a browser; then export a clip, or keep a folder's masks."""
    from enhstream.api.configs import configure, for_method
    from enhstream.ui.editor.editor import Editor, open_job

    config = configure(for_method(method), settings=settings)
    web = config["web"].build()
    folder = out or Path(f"{source.absolute().stem}-edit")
    stopped = threading.Event()
    job = open_job(config, source.expanduser(), folder.expanduser(), sequence)
    with Editor(job, web.host, web.port) as editor, on_interrupt(stopped.set):  # type: ignore[attr-defined]
        say(f"Editor: {editor.address}\nEverything is saved in {folder} as you go. Ctrl-C ends.")
        if web.browser:  # type: ignore[attr-defined]
            editor.open_browser()
        while not stopped.wait(0.2):  # on Windows, an endless wait would not hear Ctrl-C
            pass
