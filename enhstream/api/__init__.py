"""The names that `import enhstream` gives."""

from enhstream.api.pipeline import Pipeline
from enhstream.api.shortcuts import read, segment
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
