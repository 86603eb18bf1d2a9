"""Word the failures of reading and writing."""

from collections.abc import Iterator
from contextlib import contextmanager

from enhstream.errors import StageError


def cause(error: Exception) -> str:
    """The system's or FFmpeg's reason alone: the full text holds the URL, with any password."""
    reason = getattr(error, "strerror", None) or type(error).__name__
    return reason[0].lower() + reason[1:]


@contextmanager
def writing(name: object, *also: type[Exception]) -> Iterator[None]:
    """Turn an OSError, or one of `also`, into a StageError that names the output."""
    failures: tuple[type[Exception], ...] = (OSError, *also)
    try:
        yield
    except failures as error:
        raise StageError(f"{name}: cannot write: {cause(error)}") from error
