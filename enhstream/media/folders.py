"""Find and name the pictures in a folder."""

import os
import re
import unicodedata
from collections import Counter
from collections.abc import Sequence
from pathlib import Path

from enhstream.errors import UserError
from enhstream.media.errors import cause

_PICTURE = re.compile(
    r"[^.].*\.(a?png|avif|bmp|gif|hei[cf]|hif|jfif|jp2|jpe?g|jpe|mpo|p[abgnp]m|qoi|tga|tiff?|webp)",
    re.I | re.S,
)


def list_pictures(folder: Path | str) -> list[Path]:
    """The pictures directly in `folder`, with 2 before 10, and without hidden files."""
    try:
        with os.scandir(folder) as entries:
            names = [entry.name for entry in entries if _PICTURE.fullmatch(entry.name) and not entry.is_dir()]
    except OSError as error:
        raise UserError(f"{folder}: {cause(error)}") from None
    return [Path(folder, name) for name in sorted(names, key=_natural)]


def result_names(pictures: Sequence[Path]) -> dict[Path, str]:
    """A different name for each picture's result: its stem, or its whole name where stems are shared.

    >>> list(result_names([Path("a.jpg"), Path("a.png"), Path("b.jpg")]).values())
    ['a.jpg', 'a.png', 'b']
    """
    stems = Counter(_folded(path.stem) for path in pictures)
    taken = set(stems)
    names = {}
    for path in pictures:
        name = path.stem
        if stems[_folded(name)] > 1:
            name = path.name
            while _folded(name) in taken:
                name += "_"
            taken.add(_folded(name))
        names[path] = name
    return names


def _folded(name: str) -> str:
    """Many file systems ignore case, and how an accent is encoded."""
    return unicodedata.normalize("NFC", name).casefold()


def _natural(name: str) -> tuple[list[str | int], str]:
    parts = re.split(r"([0-9]+)", _folded(name.rpartition(".")[0]))
    return [int(part) if index % 2 else part for index, part in enumerate(parts)], name
