"""Find stages by name. Built-in and third-party stages share one entry-point group."""

import os
import sys
from functools import cache
from importlib.metadata import EntryPoint, entry_points

from enhstream.errors import UserError, suggest
from enhstream.stream.stage import Stage

GROUP = "enhstream.stages"


@cache
def installed() -> dict[str, EntryPoint]:
    """Every installed stage by name. A stage's methods are named `STAGE.METHOD`."""
    return {point.name: point for point in entry_points(group=GROUP)}


@cache
def methods(kind: str) -> tuple[str, ...]:
    """The values of `method` that the stage `kind` takes; none for most stages."""
    return tuple(name.partition(".")[2] for name in installed() if name.startswith(f"{kind}."))


@cache
def find(kind: str, method: str | None = None) -> type[Stage]:
    """Import the class for a stage name or `module:Class`, or for one of that stage's methods."""
    name = method or kind
    if ":" in name:
        if os.getcwd() not in sys.path:
            sys.path.append(os.getcwd())  # a console script does not look beside the user's files
        return _load(EntryPoint(name, name, GROUP))
    if method and method not in methods(kind):
        raise UserError(f"unknown method '{method}'. {suggest(method, methods(kind))}")
    if kind not in installed():
        known = (name for name in installed() if "." not in name)
        raise UserError(f"unknown stage '{kind}'. {suggest(kind, known)}")
    return _load(installed()[f"{kind}.{method}" if method else kind])


def _load(point: EntryPoint) -> type[Stage]:
    try:
        found = point.load()
    except Exception as error:
        raise UserError(f"cannot load the stage '{point.value}': {type(error).__name__}: {error}") from error
    if not (isinstance(found, type) and issubclass(found, Stage)):
        raise UserError(f"'{point.value}' is not a subclass of enhstream.Stage")
    return found
