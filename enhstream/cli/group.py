"""Carry out several pipelines in one process, where they share the networks and one web server."""

import os
from collections.abc import Iterator, Mapping
from concurrent.futures import FIRST_COMPLETED, Future, wait
from contextlib import nullcontext
from pathlib import Path
from typing import NoReturn

import typer

from enhstream.api.interrupts import on_interrupt
from enhstream.cli.console import INTERRUPTED, say
from enhstream.cli.job import check_stats_path, report, save_stats
from enhstream.errors import UserError, blamed
from enhstream.stream.config import Config
from enhstream.stream.inputs import files_read
from enhstream.stream.runner import Runner
from enhstream.stream.stage import Sink
from enhstream.stream.stats import Stats
from enhstream.ui.sink import Web
from enhstream.ui.wall import Wall


def carry_out_all(configs: Mapping[str, Config], limit: int | None, stats_path: Path | None) -> NoReturn:
    """A mistake in any config starts none. After that, one that fails leaves the others running."""
    check_stats_path(stats_path)
    _refuse_clashes(configs)
    stages = {name: config.build() for name, config in configs.items()}
    runners = {name: Runner(config, limit, own=stages[name]) for name, config in configs.items()}
    consoles = {name: [one for one in stages[name].values() if isinstance(one, Web)] for name in configs}
    statuses: list[int] = []
    fates: dict[str, str] = {}

    def stop() -> None:
        for runner in runners.values():
            runner.stop()

    def save() -> None:
        save_stats({name: runner.totals.summary() for name, runner in runners.items()}, stats_path)

    with Wall(runners, consoles, fates) if any(consoles.values()) else nullcontext(), on_interrupt(stop):
        running, has_told = {runner.start(): name for name, runner in runners.items()}, False
        while running:
            for outcome in wait(running, 0.25, FIRST_COMPLETED).done:
                name = running.pop(outcome)
                status, fates[name] = _ended(name, outcome)
                statuses.append(status)
            if running and not has_told and all(runners[name].feeder.holding for name in running.values()):
                has_told = True
                save()
                say("The inputs have ended. The page keeps their last frames until Ctrl-C.")
    save()
    raise typer.Exit(1 if 1 in statuses else INTERRUPTED if INTERRUPTED in statuses else 0)


def _ended(name: str, outcome: Future[Stats]) -> tuple[int, str]:
    """Tell how it went. Returns its exit status, and its last words."""
    if error := outcome.exception():
        say(f"error: {name}: {blamed(name, error)}")
        return 1, f"Failed: {blamed(name, error)}"
    return report(outcome.result(), f"{name}: "), str(outcome.result())


def _refuse_clashes(configs: Mapping[str, Config]) -> None:
    """Each pipeline guards its own files, but knows nothing of the others'."""
    users: dict[object, str] = {}
    for name, config in configs.items():
        for file in files_read(config):
            place = os.path.realpath(file) if isinstance(file, Path) else "standard input"
            if users.setdefault(place, name) != name and not isinstance(file, Path):
                raise UserError(f"{users[place]} and {name} cannot both read standard input")
    for name, config in configs.items():
        for place in _places_written(config):
            if users.setdefault(place, name) != name:
                raise UserError(f"{name} writes to {place}, which {users[place]} uses too; give each its own")


def _places_written(config: Config) -> Iterator[str]:
    for entry in config:
        if isinstance(sink := entry.build(), Sink) and isinstance(path := getattr(sink, "path", None), Path):
            yield os.path.realpath(path.expanduser())
        elif entry.kind in ("stdout", "camera"):
            yield str(getattr(sink, "device", None) or entry.kind)
