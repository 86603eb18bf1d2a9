"""What may be asked of a running pipeline. Commands travel beside the next frame, in order."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

RESET = "reset"
"""The request that tells a `Reset` from a scene cut."""


@dataclass(frozen=True)
class Set:
    """Give one stage's parameter a new JSON-able value."""

    stage: str
    parameter: str
    value: Any


@dataclass(frozen=True)
class Reset:
    """Make every stage forget the past."""

    scene_only: bool = False
    """True if it is only the scene that has cut, so that what the user asked for may last."""


@dataclass(frozen=True, eq=False)
class Request:
    """Something for the stages to do with this frame. Its arguments are JSON-able values or arrays."""

    name: str
    arguments: Mapping[str, Any]


Command = Set | Reset | Request
