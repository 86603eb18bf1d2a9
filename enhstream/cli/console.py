"""Messages and progress. They go to standard error, which leaves standard output for results."""

import logging
import os
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from typing import TYPE_CHECKING, NoReturn

from enhstream.errors import redact

if TYPE_CHECKING:
    from enhstream.offline.pool import Advance


INTERRUPTED = 130


def say(message: str) -> None:
    print(redact(message), file=sys.stderr, flush=True)


def abort(message: str) -> NoReturn:
    """End the process without waiting for its threads, one of which may hang."""
    os.write(2, (b"\x1b[?25h\n" if os.isatty(2) else b"") + message.encode() + b"\n")  # show the cursor again
    os._exit(INTERRUPTED)


class _Say(logging.Handler):
    def emit(self, record: logging.LogRecord) -> None:
        say(("warning: " if record.levelno >= logging.WARNING else "") + record.getMessage())


def show_log() -> None:
    log = logging.getLogger("enhstream")
    log.setLevel(logging.INFO)
    log.handlers = [_Say()]


@contextmanager
def progress_bar() -> Iterator[Advance]:
    """A bar on a terminal, which disappears at the end; nothing elsewhere."""
    if not sys.stderr.isatty():
        yield lambda done, total, words: None
        return
    from rich import progress
    from rich.console import Console

    columns = (
        progress.BarColumn(),
        progress.MofNCompleteColumn(),
        progress.TimeRemainingColumn(),
        progress.TextColumn("{task.description}", markup=False),
    )
    with progress.Progress(
        *columns, console=Console(stderr=True), transient=True, refresh_per_second=4, redirect_stdout=False
    ) as bar:
        task = bar.add_task("", total=None)
        yield lambda done, total, words: bar.update(task, completed=done, total=total, description=words)
