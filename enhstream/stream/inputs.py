"""The files that a pipeline reads, which none of its outputs may replace."""

import os
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from enhstream.stream.config import Config
from enhstream.stream.stage import Sink, Source, Stage

STANDARD_INPUT = 0


def files_read(config: Config) -> list[Path | int]:
    """Whatever file a parameter names, in any stage but the sinks. A plugin need not declare them."""
    found: list[Path | int] = []
    for stage in (entry.build() for entry in config if not issubclass(entry.cls, Sink)):
        found += [STANDARD_INPUT] * ("-" in _texts(stage.model_dump()))
        for path in paths_named(stage):
            if path.is_file():
                found.append(path)
            elif isinstance(stage, Source) and path.is_dir() and not stage.many_streams:
                found += path.iterdir()
    return found


def paths_named(stage: Stage) -> list[Path]:
    """Those of its parameters that are the names of existing files or folders."""
    return [
        Path(path) for path in map(os.path.expanduser, _texts(stage.model_dump())) if os.path.exists(path)
    ]


def _texts(value: Any) -> Iterator[str]:
    if isinstance(value, str | Path):
        yield str(value)
    elif isinstance(value, dict | list | tuple):
        for item in value.values() if isinstance(value, dict) else value:
            yield from _texts(item)
