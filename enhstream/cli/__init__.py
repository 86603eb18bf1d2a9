"""The command line: argument parsing and printing only. Each command imports what it needs when it runs."""

import io
import os
import sys
from collections.abc import Callable
from functools import wraps

import typer

from enhstream.api.interrupts import give_up, on_interrupt
from enhstream.cli import compare, describe, evaluate, keygen, run, tune
from enhstream.cli.console import abort, say, show_log
from enhstream.errors import StageError, UserError
from enhstream.stream import watchdog


def _abortable(command: Callable[..., None]) -> Callable[..., None]:
    @wraps(command)
    def wrapped(**options: object) -> None:
        try:
            with on_interrupt(give_up):  # unless the command has an orderly way to stop
                command(**options)
        except KeyboardInterrupt as interrupt:
            abort(str(interrupt))

    return wrapped


app = typer.Typer(
    help="A steady mask of the subject in live video, on an ordinary CPU. Try: enhstream run demo",
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
    context_settings={"help_option_names": ["-h", "--help"]},
)
for command in (
    run.run,
    run.segment,
    run.view,
    evaluate.evaluate,
    compare.compare,
    tune.tune,
    describe.stages,
    describe.check,
    keygen.keygen,
):
    app.command("eval" if command is evaluate.evaluate else None)(_abortable(command))


def main() -> None:
    # Stages already run side by side, so the libraries' own thread pools would only compete with them.
    for pool in ("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS", "OPENCV_FOR_THREADS_NUM"):
        os.environ.setdefault(pool, "1")
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="replace")  # the locale may lack our tree's lines, or a file's name
    show_log()
    watchdog.watch()
    try:
        app(prog_name="enhstream")
    except (UserError, StageError) as error:
        if os.environ.get("ENHSTREAM_DEBUG"):
            raise
        say(f"error: {error}")
        sys.exit(2 if isinstance(error, UserError) else 1)
