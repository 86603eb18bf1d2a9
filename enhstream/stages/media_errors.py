"""Pass the media package's errors on as the runtime's."""

from collections.abc import Iterator
from contextlib import contextmanager

from enhstream.media.errors import MediaError, WriteError
from enhstream.stream.errors import StageError, UserError


@contextmanager
def media_errors() -> Iterator[None]:
    """A refused input or output is the user's to mend; a failure to write is a failure of the run."""
    try:
        yield
    except WriteError as error:
        raise StageError(str(error)) from None
    except MediaError as error:
        raise UserError(str(error)) from None
