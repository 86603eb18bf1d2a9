"""The command that opens the editor."""

import threading
from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from enhstream.api.interrupts import on_interrupt
from enhstream.cli.console import say
from enhstream.cli.run import Sequence, Settings


def edit(
    source: Annotated[
        Path, Argument(metavar="SRC", help="A video, a still, a folder of stills, or a job's to-review.txt.")
    ],
    out: Annotated[
        Path | None,
        Option(
            "--out",
            "-o",
            metavar="DIR",
            help="Where choices, masks and exports go. The default is NAME-edit.",
        ),
    ] = None,
    method: Annotated[
        str | None,
        Option(
            metavar="NAME",
            help="guided, quality, people, sam or a config's path. The default is the project's, or guided.",
        ),
    ] = None,
    settings: Settings = None,
    sequence: Sequence = False,
) -> None:
    """Choose and correct objects in a browser; then export a clip, or keep a folder's labels."""
    from enhstream.ui.editor.editor import Editor, open_job
    from enhstream.ui.editor.method import Method
    from enhstream.ui.sink import Web

    folder = (out or Path(f"{source.absolute().stem}-edit")).expanduser()
    chosen = Method.for_project(folder, method, settings or ())
    config = chosen.config()
    web = config["web"].build()
    assert isinstance(web, Web)
    stopped = threading.Event()
    job = open_job(config, source.expanduser(), folder, sequence)
    with Editor(job, web.host, web.port, web.token_file) as editor, on_interrupt(stopped.set):
        chosen.keep(folder)
        say(f"Editor: {editor.address}\nMethod: {chosen}")
        say(f"Everything is saved in {folder} as you go. Ctrl-C ends.")
        if web.browser:
            editor.open_browser()
        while not stopped.wait(0.2):  # on Windows, an endless wait would not hear Ctrl-C
            pass
