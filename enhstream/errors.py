"""The two ways a run fails, and helpers for wording them."""

import re
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from difflib import get_close_matches

_PASSWORD = re.compile(r"(://[^/:\s]*:)\S*@|([?&](?:password|passwd|pwd|pass|token)=)[^&\s'\"]*", re.I)
_ADDRESS = re.compile(r"\s*(\w+://)(?:([^/?#]*@)?([^/?#@]*)([^@]*)|.*)", re.S)
HIDDEN = "***"


def redact(text: str) -> str:
    """Hide the passwords of any URLs in `text`."""
    return _PASSWORD.sub(lambda found: f"{found[1]}***@" if found[1] else f"{found[2]}***", text)


def host_only(url: object) -> str:
    """A URL whose every other part may be a secret, such as a stream key.

    >>> host_only("rtmp://me:secret@example.org:1935/live/key"), host_only("srt://example.org:9000")
    ('rtmp://example.org:1935/***', 'srt://example.org:9000')
    """
    if not (found := _ADDRESS.fullmatch(str(url))):
        return HIDDEN
    scheme, user, host, rest = found.groups()
    return f"{scheme}{HIDDEN}" if host is None else f"{scheme}{host}" + f"/{HIDDEN}" * bool(user or rest)


def suggest(word: object, known: Iterable[str]) -> str:
    """The sentence that follows "unknown X": the nearest known word, or else all of them."""
    words = sorted(known)
    if near := get_close_matches(str(word).lower(), words, n=1):
        return f"Did you mean '{near[0]}'?"
    return f"Choose from: {', '.join(words)}." if words else "There are none."


class UserError(ValueError):
    """A mistake in usage, config or input. The message names the cause and the remedy."""

    def __init__(self, message: str) -> None:
        super().__init__(redact(message))


def missing_extra(need: str, extra: str) -> UserError:
    """The project is on no package index, and a tool that uv has installed has no pip."""
    return UserError(
        f"{need}. In enhstream's folder, run uv tool install --python 3.14 '.[{extra}]', "
        f"or in an environment of your own, pip install '.[{extra}]'"
    )


class StageError(RuntimeError):
    """A stage failed while running. The message names the stage."""

    def __init__(self, message: str) -> None:
        super().__init__(redact(message))


class PoolError(StageError):
    """The workers of an offline job have failed, through no fault of the work."""


class WorkerDied(StageError):
    """A worker of an offline job has died in a call, perhaps of it."""


class Misuse(Exception):
    """A stage has broken its contract. The message goes on from the stage's name."""


def blamed(stage: str, error: BaseException) -> UserError | StageError:
    """`error` itself if it is one of ours, or else a StageError that names `stage`."""
    if isinstance(error, UserError | StageError):
        return error
    what = error if isinstance(error, Misuse) else f"failed: {type(error).__name__}: {error}"
    named = StageError(f"stage '{stage}' {what}")
    named.__cause__ = error
    return named


@contextmanager
def blame(stage: str) -> Iterator[None]:
    try:
        yield
    except (Exception, SystemExit) as error:
        raise blamed(stage, error)  # noqa: B904 (`blamed` has set the cause)
