"""The list of a folder job's pictures that deserve a look, which `enhstream edit` opens."""

import logging
import os
from collections.abc import Mapping
from pathlib import Path

import numpy as np

from enhstream.errors import UserError

log = logging.getLogger("enhstream")

NAME = "to-review.txt"
_HEADING = "# These deserve a look. Give this file to: enhstream edit"
_MOST_DOUBT = 0.25


def doubt(scores: np.ndarray) -> float:
    """From 0 to 1: of what may be the subject, the share that is not surely so.

    >>> doubt(np.array([0] * 50 + [0.5] * 4 + [1] * 15))
    0.25
    """
    return 1 - int(np.count_nonzero(scores > 0.9)) / (int(np.count_nonzero(scores > 0.1)) + 1)


def reason_to_look(scores: np.ndarray) -> str | None:
    if scores.max() <= 0.5:
        return "no subject was found"
    return f"{share:.0%} of the subject is in doubt" if (share := doubt(scores)) > _MOST_DOUBT else None


def update_list(folder: Path, reasons: Mapping[Path, str | None]) -> None:
    """Note which of the pictures just done deserve a look. What an earlier run said of others stays."""
    path = folder / NAME
    if path.exists() and not is_list(path):
        log.warning("%s is not a list of ours, so it is left as it is", path)
        return
    listed = (_read(path) if path.exists() else {}) | {one.resolve(): why for one, why in reasons.items()}
    lines = [f"{_relative(one, folder)}\t{why}" for one, why in sorted(listed.items()) if why]
    if lines:
        path.write_text("\n".join([_HEADING, *lines, ""]), encoding="utf-8", errors="surrogateescape")
        log.info("%d of the pictures may need correcting: enhstream edit %s", len(lines), path)
    else:
        path.unlink(missing_ok=True)


def is_list(path: Path) -> bool:
    if path.suffix != ".txt" or not path.is_file():
        return False
    with path.open(encoding="utf-8-sig", errors="replace") as file:
        return file.read(len(_HEADING)) == _HEADING


def listed_pictures(path: Path) -> list[Path]:
    """Those that are still there, and in the folder of the first: the editor opens one folder."""
    pictures = [picture for picture in _read(path) if picture.is_file()]
    if not pictures:
        raise UserError(f"{path} names no picture that is still there")
    for other in sorted({picture.parent for picture in pictures} - {pictures[0].parent}):
        log.warning("%s also names pictures in %s; edit that folder next", path, other)
    return [picture for picture in pictures if picture.parent == pictures[0].parent]


def _read(path: Path) -> dict[Path, str | None]:
    lines = path.read_text(encoding="utf-8-sig", errors="surrogateescape").splitlines()[1:]
    pairs = (line.rsplit("\t", 1) if "\t" in line else (line, "added") for line in lines if line.strip())
    return {(path.parent / name).resolve(): why for name, why in pairs}


def _relative(picture: Path, folder: Path) -> str:
    return (
        os.path.relpath(picture, folder.resolve())
        if picture.drive == folder.resolve().drive
        else str(picture)
    )
