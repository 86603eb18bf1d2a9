"""Write files whole or not at all, and never over something by accident."""

import os
import secrets
import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from itertools import count
from pathlib import Path

from enhstream.errors import UserError
from enhstream.media.errors import writing


def same_file(one: Path, other: Path | None) -> bool:
    """Whether both exist and are one file or folder, under any name or link."""
    return other is not None and os.path.exists(one) and os.path.exists(other) and one.samefile(other)


def check_folder(folder: Path) -> None:
    """Refuse a folder that can neither be written in nor made."""
    nearest = next(path for path in (folder, *folder.absolute().parents) if os.path.lexists(path))
    if not os.path.isdir(nearest):
        raise UserError(f"{nearest} is not a folder; choose another output")
    if not os.access(nearest, os.W_OK | os.X_OK):
        raise UserError(f"{nearest}: no permission to write in this folder; choose another output")


def check_target(path: Path, overwrite: bool, *inputs: Path | None) -> None:
    """Refuse a path that must not or cannot be written. None of `inputs` is ever replaced."""
    if any(same_file(path, source) for source in inputs):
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
            draft.unlink(missing_ok=True)


def new_partial(path: Path) -> Path:
    """Create NAME.partial.EXT, or NAME.2.partial.EXT if an earlier run left that, for a file that grows."""
    numbers = count(2)
    partial = path.with_stem(f"{path.stem}.partial")
    with writing(path):
        path.parent.mkdir(parents=True, exist_ok=True)
        while not _claim(partial):
            partial = path.with_stem(f"{path.stem}.{next(numbers)}.partial")
    return partial


def publish(draft: Path, path: Path, overwrite: bool) -> None:
    """Give a finished file its name, in one step."""
    with writing(path):
        if overwrite and path.exists():
            with draft.open("rb+") as file:
                os.fsync(file.fileno())  # or a power cut could lose both the old file and the new
            shutil.copymode(path, draft)
        elif not overwrite and not _claim(path):
            raise UserError(f"{path} appeared while it was being written, and is left as it is")
        draft.replace(path)


def _claim(path: Path) -> bool:
    try:
        path.touch(exist_ok=False)
    except FileExistsError:
        return False
    return True
