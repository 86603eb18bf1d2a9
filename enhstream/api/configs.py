"""Find a config by path or by name, and change it as the command line's options do."""

import os
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from functools import cache
from pathlib import Path
from typing import Any

from enhstream.stream import registry
from enhstream.stream.config import Config, Entry, split_address
from enhstream.stream.document import parse_yaml
from enhstream.stream.errors import UserError, suggest

_PACKAGE = Path(__file__).parents[1]
SHIPPED = _PACKAGE / "configs" if (_PACKAGE / "configs").is_dir() else _PACKAGE.parent / "configs"
"""Inside the package in a wheel, and beside it in a checkout."""

DEFAULT_METHOD = "guided"
_TRANSPARENT = (".png", ".webm", ".mov")
NO_CHOICE = "only the 'guided' method lets you choose the subject"
_ONLY_FOR = dict.fromkeys(("box", "points", "not_points", "first_mask"), NO_CHOICE)
_ONLY_FOR["skip_existing"] = "--skip-existing needs a folder as the output, such as results/"

ConfigLike = Config | Mapping[str, Any] | str | os.PathLike[str]


def locate(name: str | os.PathLike[str]) -> Path:
    """The file that a path, or the bare name of a shipped file, stands for."""
    path = Path(name).expanduser()
    shipped = {file.stem: file for file in SHIPPED.glob("*.yaml")}
    if path.is_file():
        return path
    if str(name) in shipped:
        return shipped[str(name)]
    raise UserError(f"'{name}' is neither a file nor a shipped config. {suggest(path.stem, shipped)}")


def load(config: ConfigLike) -> Config:
    """A config from a path, a shipped name or a dict of the YAML's shape."""
    if isinstance(config, Config):
        return config
    return Config.parse(config) if isinstance(config, Mapping) else Config.read(locate(config))


@cache
def for_method(method: str) -> Config:
    """The shipped config of that name. A plugin's method takes the place of the default one."""
    if (SHIPPED / f"{method}.yaml").is_file():
        return Config.read(SHIPPED / f"{method}.yaml")
    registry.find("segment", method)
    return for_method(DEFAULT_METHOD).with_values("segment", {"method": method})


def parse_settings(assignments: Iterable[str]) -> dict[str, Any]:
    """Turn `STAGE.PARAMETER=VALUE` strings, whose values are YAML, into a dict."""
    settings = {}
    for assignment in assignments:
        address, equals, value = assignment.partition("=")
        if not equals:
            raise UserError(f"--set {assignment}: write STAGE.PARAMETER=VALUE, such as resize.size=100")
        literal = value == "-" or value.startswith("#")  # standard input or a colour, not a list or a comment
        settings[address.strip()] = value if literal else parse_yaml(value, f"--set {address}")
    return settings


def configure(
    config: ConfigLike,
    *,
    input: str | os.PathLike[str] | None = None,
    outputs: Sequence[str | os.PathLike[str]] = (),
    settings: Mapping[str, Any] | None = None,
    render: str | None = None,
    **options: Any,
) -> Config:
    """`config` with another source, other sinks and other parameters.

    Each of `options` that is set, such as `live` or `overwrite`, goes to every stage with that parameter.
    """
    config = load(config)
    if input is not None:
        config = _with_input(config, os.fspath(input))
    # The sinks for `outputs` depend on the style, and may have settings of their own.
    early = {entry.name for entry in (config.without_sinks() if outputs else config)}
    settings = settings or {}
    for address in (address for address in settings if split_address(address)[0] in early):
        config = config.with_setting(address, settings[address], f"--set {address}")
    if render:
        config = _with_render(config, render)
    if outputs:
        config = _with_outputs(config, [os.fspath(output) for output in outputs])
    for address in (address for address in settings if split_address(address)[0] not in early):
        config = config.with_setting(address, settings[address], f"--set {address}")
    for name, value in options.items():
        if value:
            config = with_option(config, name, value)
    return config


def with_option(config: Config, name: str, value: Any) -> Config:
    """Set the parameter `name` in every stage that has it."""
    takers = [entry.name for entry in config if name in entry.cls.model_fields]
    if not takers and name in _ONLY_FOR:
        raise UserError(_ONLY_FOR[name])
    if not takers and name != "overwrite":
        known = {field for entry in config for field in entry.cls.model_fields}
        raise UserError(f"no stage of this pipeline takes '{name}'. {suggest(name, known)}")
    for taker in takers:
        config = config.with_values(taker, {name: value})
    return config


def _with_input(config: Config, source: str) -> Config:
    if "source" in config.source.cls.model_fields:
        return config.with_values(config.source.name, {"source": source})
    return Config((Entry(config.source.name, "capture", {"source": source}), *config.entries[1:]))


def _with_render(config: Config, style: str) -> Config:
    renders = [entry for entry in config if entry.kind == "render"]
    for entry in renders:
        config = config.with_values(entry.name, {"style": style}, "--render")
    if renders:
        return config
    last = (config.trunk() or [config.source])[-1].name
    added = Entry("render", "render", {"style": style}, last, places={"": "--render"})
    entries = [replace(entry, after=added.name) if entry.after == last else entry for entry in config]
    entries.insert(entries.index(config[last]) + 1, added)
    return Config(tuple(entries))


def _with_outputs(config: Config, outputs: list[str]) -> Config:
    last = (config.trunk() or [config.source])[-1]
    old_sinks = {entry.kind: entry.values for entry in config}
    config = config.without_sinks()
    render = last if last.kind == "render" else None
    styled: dict[str, str] = {}
    for output in outputs:
        kind, values = _sink_for(output)
        after = last.name
        if kind == "jsonl":
            measure = next((entry for entry in config if entry.kind == "measure"), None)
            if not measure and config.source.kind != "receive":
                config = config.with_stage("measure", {}, render.after or after if render else after)
                measure = config.entries[-1]
            after = measure.name if measure else after
        elif render and "style" not in render.values:
            style = "cutout" if kind == "file" and output.lower().endswith(_TRANSPARENT) else "overlay"
            if style not in styled:  # one more branch for each style
                config = (
                    config.with_stage("render", render.values, render.after or after) if styled else config
                )
                styled[style] = config.entries[-1].name if styled else render.name
                config = config.with_values(styled[style], {"style": style})
            after = styled[style]
        kept = old_sinks.get(kind, {}) if kind in ("web", "send") else {}  # such as a port, or keys
        config = config.with_stage(kind, {**kept, **values}, after)
    return Config(tuple(e for e in config if e.kind != "render" or config.children(e.name)))


def _sink_for(output: str) -> tuple[str, dict[str, Any]]:
    if output in ("web", "-"):
        return "web" if output == "web" else "stdout", {}
    if output.startswith(("tcp://", "ipc://")):
        return "send", {"address": output}
    if output.endswith(("/", os.sep)) or os.path.isdir(output):
        return "folder", {"path": output}
    return "jsonl" if output.lower().endswith(".jsonl") else "file", {"path": output}
