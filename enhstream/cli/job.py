"""Carry out a configured pipeline for the command line: progress, signals, summary and exit status."""

import gc
import json
import os
from pathlib import Path
from time import monotonic
from typing import Any

import typer

from enhstream.api.interrupts import give_up, on_interrupt
from enhstream.cli.console import INTERRUPTED, progress_bar, say
from enhstream.errors import StageError, UserError
from enhstream.offline.archive import Archive
from enhstream.offline.batch import count_skipped, is_folder_job, run_folder
from enhstream.stream.config import Config
from enhstream.stream.runner import Runner
from enhstream.stream.stats import Stats


def carry_out(
    config: Config,
    limit: int | None = None,
    stats_path: Path | None = None,
    jobs: int | None = None,
    scheduler: str | None = None,
    archive: Archive | None = None,
) -> None:
    gc.freeze()  # the libraries are loaded, and no collection need go through them again
    check_stats_path(stats_path)
    if archive and limit:
        raise UserError("--frames is for one input, without --recursive or a video's --format")
    if archive or (limit is None and is_folder_job(config)):
        with progress_bar() as advance:
            stats = run_folder(config, jobs, scheduler, advance, archive or Archive())
    elif scheduler:
        raise UserError("--scheduler is for a whole folder, with a folder as the output")
    else:
        stats = _stream(config, limit, stats_path)
        count_skipped(config, stats.skipped)
    save_stats(stats.summary(), stats_path)
    raise typer.Exit(report(stats))


def report(stats: Stats, name: str = "") -> int:
    """Tell how a run went, and return its exit status."""
    stats.failures += [] if stats.interrupted else stats.all_dropped()
    for failure in stats.failures:
        say(f"error: {name}{failure}")
    say(f"{name}{stats}")
    return INTERRUPTED if stats.interrupted else 1 if stats.failures else 0


def _stream(config: Config, limit: int | None, stats_path: Path | None) -> Stats:
    runner = Runner(config, limit)
    feeder, stats = runner.feeder, runner.totals
    next_update, told = 0.0, False

    def stop() -> None:
        if not runner.started.is_set():
            give_up()  # nothing is written yet, and a compiler cannot be asked to stop
        runner.stop()

    with on_interrupt(stop), progress_bar() as advance:

        def watch() -> None:
            nonlocal next_update, told
            if monotonic() < next_update or not feeder.stream or told:
                return
            next_update = monotonic() + 0.25
            many = feeder.source.streams() > 1
            total = feeder.source.streams() if many else feeder.stream.frames
            advance(stats.frames, total, f"{stats.frames / max(stats.seconds, 0.001):.0f} fps")
            if feeder.holding:
                told = True
                save_stats(stats.summary(), stats_path)
                say("The input has ended. The page keeps its last frame until Ctrl-C.")

        return runner.run(watch)


def check_stats_path(path: Path | None) -> None:
    if not path:
        return
    if path.suffix.lower() != ".json" or path.is_dir():
        raise UserError(f"--stats {path}: the name must be a file's, ending in .json")
    if not os.access(path.parent, os.W_OK):
        raise UserError(f"--stats {path}: the folder does not exist or cannot be written to")
    if path.is_file() and path.stat().st_size and b'"latency_ms"' not in path.read_bytes():
        raise UserError(f"--stats {path}: the file exists, and holds something else; choose another name")


def save_stats(figures: dict[str, Any], path: Path | None) -> None:
    try:
        if path:
            path.write_text(json.dumps(figures, indent=2) + "\n", encoding="utf-8")
    except OSError as error:
        raise StageError(f"{path}: {error.strerror}") from None
