"""Write files whole or not at all, and never over something by accident."""

import io
import logging
import os
import secrets
import shutil
import sys
import time
import zlib
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from itertools import count
from pathlib import Path
from typing import Any, BinaryIO

from enhstream.errors import StageError, UserError
from enhstream.media.errors import cause, writing

log = logging.getLogger("enhstream")

LONGEST_NAME = 255
"""In bytes, on most file systems."""
_PAUSES = (0.01, 0.03, 0.1, 0.3, 1, 3)


def same_file(one: Path, other: Path | int | None) -> bool:
    """Whether both exist and are one file or folder, under any name or link. A number is an open file's."""
    try:
        return other is not None and os.path.samestat(os.stat(one), os.stat(other))
    except OSError, ValueError:
        return False


def check_folder(folder: Path) -> None:
    """Refuse a folder that can neither be written in nor made."""
    nearest = next(path for path in (folder, *folder.absolute().parents) if os.path.lexists(path))
    if not os.path.isdir(nearest):
        raise UserError(f"{nearest} is not a folder; choose another output")
    if not os.access(nearest, os.W_OK | os.X_OK):
        raise UserError(f"{nearest}: no permission to write in this folder; choose another output")


def check_target(path: Path, overwrite: bool, *inputs: Path | int | None) -> None:
    """Refuse a path that must not or cannot be written. None of `inputs` is ever replaced."""
    if len(os.fsencode(path.name)) > LONGEST_NAME:
        raise UserError(f"{path}: the name is too long; choose another output")
    if os.path.exists(path) and any(same_file(path, source) for source in inputs):
        raise UserError(f"{path} is the input, which is never overwritten; choose another output")
    if os.path.exists(path) and not path.is_file():
        raise UserError(f"{path} is not an ordinary file; choose another output")
    if os.path.lexists(path) and not overwrite:
        raise UserError(f"{path} exists; choose another output, or replace it with --overwrite")
    check_folder(path.parent)


@contextmanager
def whole_file(path: Path, overwrite: bool = False) -> Iterator[Path]:
    """Give a hidden path to write to, which becomes `path` only if the block succeeds.

    with whole_file(Path("out/report.html")) as draft:
        draft.write_text(report)
    """
    check_target(path, overwrite)
    draft = path.with_name(f".{secrets.token_hex(8)}{path.suffix}")
    with writing(path):
        path.parent.mkdir(parents=True, exist_ok=True)
        try:
            yield draft
            publish(draft, path, overwrite)
        finally:
            discard(draft)


def write_whole(path: Path, data: bytes, overwrite: bool = False) -> None:
    """As `whole_file`, but on Linux a new file has no name until it is whole, so a kill leaves no draft."""
    check_target(path, overwrite)
    if hasattr(os, "O_TMPFILE") and not os.path.lexists(path):
        with suppress(OSError):  # not every file system can; any real fault will show again below
            path.parent.mkdir(parents=True, exist_ok=True)
            with open(os.open(path.parent, os.O_TMPFILE | os.O_WRONLY, 0o666), "wb") as file:
                file.write(data)
                file.flush()
                return os.link(f"/proc/self/fd/{file.fileno()}", path, src_dir_fd=file.fileno())
    with whole_file(path, overwrite) as draft:
        draft.write_bytes(data)


def partial_name(path: Path) -> Path:
    """NAME.partial.EXT, or NAME.2.partial.EXT if an earlier run left that."""
    stem = shortened(path.stem, LONGEST_NAME - 20)
    names = (path.with_stem(f"{stem}{f'.{number}' * (number > 1)}.partial") for number in count(1))
    return next(name for name in names if not os.path.lexists(name))


def shortened(stem: str, most: int) -> str:
    """At most so many bytes, and still unlike any other stem."""
    if len(data := os.fsencode(stem)) <= most:
        return stem
    return f"{data[: most - 9].decode(errors='ignore')}-{zlib.crc32(data):08x}"


class Partial(io.RawIOBase):
    """A file that grows. It is held in memory until `show`, so that what is on disk can always be opened."""

    def __init__(self, target: Path) -> None:
        self._target = target
        self._file: BinaryIO = io.BytesIO()
        self.path: Path | None = None

    def holds(self, marker: bytes) -> bool:
        return not isinstance(self._file, io.BytesIO) or marker in self._file.getvalue()

    def show(self) -> Path:
        """Put it on disk, if it is not there yet."""
        if isinstance(held := self._file, io.BytesIO):
            self._target.parent.mkdir(parents=True, exist_ok=True)
            self.path = partial_name(self._target)
            self._file = self.path.open("xb", buffering=0)
            self.write(held.getvalue())
            self._file.seek(held.tell())
        assert self.path
        return self.path

    def write(self, data: Any) -> int:
        left = memoryview(data)
        while left:
            left = left[self._file.write(left) :]
        return len(data)

    def seek(self, offset: int, whence: int = os.SEEK_SET) -> int:
        return self._file.seek(offset, whence)

    def seekable(self) -> bool:
        return True

    def writable(self) -> bool:
        return True

    def close(self) -> None:
        self._file.close()

    def abandon(self, is_live: bool) -> None:
        """Give up after a failure. Only a live recording is kept, since it cannot be made again."""
        self.close()
        if self.path and is_live and self.path.stat().st_size:
            log.warning("what was recorded is in %s", self.path)
        elif self.path:
            discard(self.path)

    def finish(self, complete: bool, overwrite: bool) -> Path:
        """Returns where it now is: under its own name if `complete`, and else still partial."""
        with writing(self._target):
            partial = self.show()
            self.close()
        try:
            if complete:
                publish(partial, self._target, overwrite)
        except UserError as error:
            raise StageError(f"{error}; the result is in {partial}") from error
        return self._target if complete else partial


def publish(draft: Path, path: Path, overwrite: bool) -> None:
    """Give a finished file its name, in one step."""
    with writing(path):
        if overwrite and path.exists():
            with draft.open("rb+") as file:
                os.fsync(file.fileno())  # or a power cut could lose both the old file and the new
            shutil.copymode(path, draft)
        elif not overwrite:
            with suppress(OSError):  # unlike renaming, linking never replaces; but not every file system can
                os.link(draft, path)
                return discard(draft)
            if os.path.lexists(path):
                raise UserError(f"{path} appeared while it was being written, and is left as it is")
        _patiently(lambda: draft.replace(path))


def discard(path: Path) -> None:
    """Remove a file that is of no more use. Failing to is no reason to fail a job."""
    try:
        _patiently(lambda: path.unlink(missing_ok=True))
    except OSError as error:
        log.warning("%s is left over, and can be deleted: %s", path, cause(error))


def _patiently(change: Callable[[], object]) -> None:
    """On Windows, a virus scanner or an indexer holds a new file for a moment."""
    for pause in _PAUSES if sys.platform == "win32" else ():
        with suppress(PermissionError):
            change()
            return
        time.sleep(pause)
    change()
