"""The commands that describe stages and configs."""

import inspect
import textwrap
from collections.abc import Iterator
from typing import TYPE_CHECKING, Annotated

from typer import Argument, Option

from enhstream.cli.run import ConfigName, Settings
from enhstream.errors import UserError, redact

if TYPE_CHECKING:
    from enhstream.stream.config import Config
    from enhstream.stream.entry import Entry
    from enhstream.stream.stage import Stage


def stages(
    name: Annotated[str | None, Argument(help="A stage, a method or module:Class.")] = None,
    markdown: Annotated[bool, Option("--markdown", help="Print the whole reference as Markdown.")] = False,
) -> None:
    """List the installed stages, or show one stage's parameters."""
    from enhstream.stream import reference, registry

    if markdown:
        print(reference.markdown(), end="")
    elif name:
        stage = registry.find("segment", name) if name in registry.methods("segment") else registry.find(name)
        print(f"{inspect.getdoc(stage)}\n\n{reference.contract(stage)}\n".replace("`", ""))
        for parameter, default, values, meaning in reference.rows(stage):
            print(f"{parameter}: {default}" + (f"  ({values})" if values else ""))
            print(textwrap.fill(meaning, 100, initial_indent="    ", subsequent_indent="    "))
        if registry.methods(name):
            print(f"method: one of {', '.join(registry.methods(name))}; each has its own parameters")
    else:
        for installed in registry.installed():
            try:
                summary = (inspect.getdoc(registry.find(installed)) or "").partition("\n")[0]
            except UserError as error:
                summary = str(error)
            print(f"{installed:18} {summary}")


def check(config: ConfigName, settings: Settings = None) -> None:
    """Validate a config, and draw its pipeline."""
    from enhstream.api.configs import configure

    checked = configure(config, settings=settings)
    built = checked.build()
    print(redact("\n".join(line for source in checked.sources for line in _tree(checked, source, built))))


def _tree(config: Config, entry: Entry, built: dict[str, Stage]) -> Iterator[str]:
    words = [entry.name, *(f"{key}={value}" for key, value in entry.without_secrets().values.items())]
    words += [f"[{side} from {name}]" for side, name in entry.sides.items()]
    if entry.worker:
        words.append(f"[worker {entry.worker}]")
    if gives := built[entry.name].gives:
        words.append(f"-> {', '.join(gives)}")
    yield " ".join(words)
    children = config.children(entry.name)
    for child in children:
        first, rest = ("└─ ", "   ") if child is children[-1] else ("├─ ", "│  ")
        for number, line in enumerate(_tree(config, child, built)):
            yield (rest if number else first) + line
