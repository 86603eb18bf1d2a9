"""The tables in the docs. Each follows a comment with its name, and only a benchmark writes it."""

import re
from collections.abc import Iterable, Sequence
from pathlib import Path

ROOT = Path(__file__).parents[1]
Cells = Sequence[object]


def formatted(heading: Cells, rows: Iterable[Cells], words: int = 1) -> str:
    """Markdown. The first `words` columns are set left, and floats get three decimals."""
    lines = [
        f"| {' | '.join(f'{cell:.3f}' if isinstance(cell, float) else str(cell) for cell in cells)} |\n"
        for cells in (heading, *rows)
    ]
    return "".join([lines[0], "|" + "---|" * words + "--:|" * (len(heading) - words) + "\n", *lines[1:]])


def publish(name: str, heading: Cells, rows: Iterable[Cells], words: int = 1) -> None:
    """Print a table, and put it in its place."""
    print(table := formatted(heading, rows, words), flush=True)
    page, found = _place(name)
    page.write_text(found.string[: found.start(1)] + table + found.string[found.end(1) :], encoding="utf-8")


def published(name: str) -> str:
    return _place(name)[1][1]


def cell(name: str, row: str, column: str) -> str:
    """From the first row and column whose titles start so."""
    heading, _, *rows = (
        [part.strip() for part in line.split("|")[1:-1]] for line in published(name).splitlines()
    )
    index = next(index for index, title in enumerate(heading) if title.startswith(column))
    return next(cells[index] for cells in rows if cells[0].startswith(row))


def _place(name: str) -> tuple[Path, re.Match[str]]:
    for page in (ROOT / "README.md", *ROOT.glob("docs/*.md")):
        if found := re.search(rf"<!-- {name} -->\n\n((?:\|.*\n)+)", page.read_text(encoding="utf-8")):
            return page, found
    raise LookupError(f"no page has the table '{name}'")
