"""Streaming video segmentation with pluggable stages."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from enhstream.api import Pipeline, read, segment
    from enhstream.stream.errors import StageError, UserError
    from enhstream.stream.frame import End, Frame, Stream
    from enhstream.stream.stage import Sink, Source, Stage

__all__ = [
    "End",
    "Frame",
    "Pipeline",
    "Sink",
    "Source",
    "Stage",
    "StageError",
    "Stream",
    "UserError",
    "read",
    "segment",
]


def __getattr__(name: str) -> Any:
    # Loaded on first use, so that `enhstream --help` imports no numerical library.
    if name in __all__:
        return getattr(import_module("enhstream.api"), name)
    raise AttributeError(f"module 'enhstream' has no attribute {name!r}")
