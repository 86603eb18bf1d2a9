"""Streaming video segmentation with pluggable stages."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from enhstream.api.pipeline import Pipeline as Pipeline
    from enhstream.api.shortcuts import read as read
    from enhstream.api.shortcuts import segment as segment
    from enhstream.errors import StageError as StageError
    from enhstream.errors import UserError as UserError
    from enhstream.stages.find import Finder as Finder
    from enhstream.stages.methods.base import ManyWay as ManyWay
    from enhstream.stages.methods.base import TwoWay as TwoWay
    from enhstream.stream.frame import End as End
    from enhstream.stream.frame import Frame as Frame
    from enhstream.stream.frame import Stream as Stream
    from enhstream.stream.stage import Sink as Sink
    from enhstream.stream.stage import Source as Source
    from enhstream.stream.stage import Stage as Stage
    from enhstream.track.prompt import Prompt as Prompt

__version__ = "0.2.0"

_MODULES = {
    "api.pipeline": ("Pipeline",),
    "api.shortcuts": ("read", "segment"),
    "errors": ("StageError", "UserError"),
    "stages.methods.base": ("ManyWay", "TwoWay"),
    "stream.frame": ("End", "Frame", "Stream"),
    "stages.find": ("Finder",),
    "track.prompt": ("Prompt",),
    "stream.stage": ("Sink", "Source", "Stage"),
}
__all__ = [name for names in _MODULES.values() for name in names]


def __getattr__(name: str) -> Any:
    # Loaded on first use, so that `enhstream --help` imports no numerical library.
    for module, names in _MODULES.items():
        if name in names:
            return getattr(import_module(f"enhstream.{module}"), name)
    raise AttributeError(f"module 'enhstream' has no attribute {name!r}")


def __dir__() -> list[str]:
    return [*__all__, "__version__"]
