"""The command line: argument parsing and printing only. Each command imports what it needs when it runs."""

import gc
import io
import os
import sys
from collections.abc import Callable
from functools import wraps
from typing import Annotated

import typer

from enhstream.api.interrupts import give_up, on_interrupt
from enhstream.cli import cameras, compare, describe, edit, evaluate, keygen, learn, run, tune
from enhstream.cli.console import abort, say, show_log
from enhstream.errors import StageError, UserError
from enhstream.stream import threads, watchdog


def _abortable(command: Callable[..., None]) -> Callable[..., None]:
    @wraps(command)
    def wrapped(**options: object) -> None:
        try:
            with on_interrupt(give_up):  # unless the command has an orderly way to stop
                threads.keep_budget()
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
    edit.edit,
    run.view,
    cameras.cameras,
    evaluate.evaluate,
    compare.compare,
    tune.tune,
    learn.learn,
    describe.stages,
    describe.check,
    keygen.keygen,
):
    app.command("eval" if command is evaluate.evaluate else None)(_abortable(command))


def _print_version(asked: bool) -> None:
    if asked:
        from enhstream import __version__

        print(f"enhstream {__version__}")
        raise typer.Exit


@app.callback()
def _options(
    version: Annotated[
        bool,
        typer.Option("--version", callback=_print_version, is_eager=True, help="Show the version and exit."),
    ] = False,
) -> None:
    pass


def _unraisable(event: sys.UnraisableHookArgs) -> None:
    """Python would only print a Ctrl-C that falls in a finaliser, and carry on."""
    if isinstance(event.exc_value, KeyboardInterrupt):
        abort(str(event.exc_value))
    sys.__unraisablehook__(event)


def main() -> None:
    threads.set_budget()
    # After an abort, multiprocessing's helper process tidies up, and need not say so.
    os.environ.setdefault("PYTHONWARNINGS", "ignore::UserWarning:multiprocessing.resource_tracker")
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="replace")  # the locale may lack our tree's lines, or a file's name
    show_log()
    sys.unraisablehook = _unraisable
    watchdog.watch()
    try:
        app(prog_name="enhstream")
    except (UserError, StageError) as error:
        if os.environ.get("ENHSTREAM_DEBUG"):
            raise
        say(f"error: {error}")
        sys.exit(2 if isinstance(error, UserError) else 1)
    finally:
        # What is left after this is the libraries' own, and Python would spend 0.2 s on searching it at exit.
        gc.collect()
        gc.freeze()
