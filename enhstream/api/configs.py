"""Find a config by path or by name, and change it as the command line's options do."""

import os
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from functools import cache
from pathlib import Path
from typing import Any

from enhstream.api.objects import check_ids_survive, with_finder, with_output_for_each
from enhstream.api.outputs import with_crop, with_outputs
from enhstream.api.pictures import Pictures, is_picture
from enhstream.api.privacy import with_room_hidden
from enhstream.errors import UserError, suggest
from enhstream.stream import registry
from enhstream.stream.config import Config
from enhstream.stream.document import parse_yaml
from enhstream.stream.entry import Entry, entry_of, free_name
from enhstream.stream.listing import locate, shipped, split_address
from enhstream.stream.stage import Sink, Source
from enhstream.track.prompt import NO_PROMPTS, PARAMETERS, PROMPT

DEFAULT_METHOD = "guided"

PathLike = str | os.PathLike[str]
ConfigLike = Config | Mapping[str, Any] | list[Any] | PathLike
Inputs = PathLike | Iterable[Any] | None
"""One input or a list of them. Each is a name, or an iterable of pictures."""


def load(config: ConfigLike) -> Config:
    """A config from a path, a shipped name, a dict of the YAML's shape, or its list of stages."""
    config = {"stages": config} if isinstance(config, list) else config
    if isinstance(config, Config | Mapping):
        return config if isinstance(config, Config) else Config.parse(config)
    loaded = Config.read(locate(config))
    is_method = not any(issubclass(entry.cls, Source | Sink) for entry in loaded)
    return _shown(loaded) if is_method else loaded


def _shown(method: Config) -> Config:
    """A method by itself shows the demo in a browser."""
    demo = Entry(free_name("capture", method), "capture", {"source": "demo"})
    config = Config((demo, *(replace(entry, after=entry.after or demo.name) for entry in method)))
    if not any(entry.kind == "render" for entry in config):
        is_two_way = any("scores" in entry.build().gives for entry in method)
        config = config.with_stage("render", {} if is_two_way else {"style": "labels"}, config.last.name)
    return config.with_stage("web", {}, config.last.name)


def for_method(method: PathLike) -> Config:
    """A shipped config by its name, or a file. A plugin's method takes the place of the default one."""
    if method in shipped():
        return _shipped(str(method))
    if Path(method).suffix.lower() in (".yaml", ".yml"):
        return load(method)
    registry.find("segment", str(method))
    return _shipped(DEFAULT_METHOD).with_values("segment", {"method": method})


@cache
def _shipped(name: str) -> Config:
    return load(shipped()[name])


def parse_settings(assignments: Iterable[str]) -> dict[str, Any]:
    """Turn `STAGE.PARAMETER=VALUE` strings, whose values are YAML, into a dict."""
    settings = {}
    for assignment in assignments:
        address, equals, value = str(assignment).partition("=")
        if not equals:
            raise UserError(f"--set {assignment}: write STAGE.PARAMETER=VALUE, such as resize.size=100")
        literal = value == "-" or value.startswith("#")  # standard input or a colour, not a list or a comment
        settings[address.strip()] = value if literal else parse_yaml(value, f"--set {address}")
    return settings


def configure(
    config: ConfigLike,
    *,
    input: Inputs = None,
    outputs: PathLike | Sequence[PathLike] | None = None,
    settings: Mapping[str, Any] | Iterable[str] | None = None,
    render: str | Sequence[str] | None = None,
    crop: Mapping[str, Any] | None = None,
    find: Any = None,
    follow: bool = False,
    **options: Any,
) -> Config:
    """`config` with other sources, other sinks and other parameters. Options that are None are not given."""
    config = _with_inputs(load(config), inputs := _each_input(input))
    settings = settings if isinstance(settings, Mapping) else parse_settings(_listed(settings))
    if any(split_address(address)[0] == "saliency" for address in settings):
        config = _with_saliency(config)
    if find:
        config = with_finder(config, find)
    if follow:
        config = _with_follow(config)
    # The sinks for `outputs` depend on the style, and may have settings of their own.
    early = {entry.name for entry in (config.without_sinks() if outputs else config)}
    for address in (address for address in settings if split_address(address)[0] in early):
        config = config.with_setting(address, settings[address], f"--set {address}")
    if inputs:
        _refuse_stand_ins(config, len(inputs), settings)
    named = _listed(render)
    render, styles = next(iter(named), None), named if len(named) > 1 else []
    if styles and len(styles) != len(_listed(outputs)):
        raise UserError("give --render once for all outputs, or once for each, in the outputs' order")
    if crop is not None and not (outputs or any("style" in e.values for e in config if e.kind == "render")):
        render = render or "cutout"
    if render:
        config = _with_render(config, render)
    styled = {entry.name for entry in config if render or f"{entry.name}.style" in settings}
    written, format = config, str(options.get("format")).lower()
    config = with_outputs(config, _listed(outputs), styles, crop is not None, format) if outputs else config
    if format == "yolo" and any(entry.kind == "yolo" for entry in config):
        del options["format"]
    config = with_room_hidden(config, config if styles else written, styled)
    if crop is not None:
        config = with_crop(config, dict(crop))
    for address in (address for address in settings if split_address(address)[0] not in early):
        config = config.with_setting(address, settings[address], f"--set {address}")
    for name, value in options.items():
        if value is not None:
            config = _with_option(config, name, value)
    check_ids_survive(config)
    return with_output_for_each(config)


def with_keyword(config: Config, entries: Iterable[Entry], name: str, value: Any) -> Config:
    """Set the parameter `name` in the one of `entries` that has it."""
    entries = list(entries)
    takers = [entry.name for entry in entries if name in entry.cls.model_fields]
    if (
        not takers
        and name in registry.find("saliency").model_fields
        and (more := _with_saliency(config)) != config
    ):
        return more.with_values("saliency", {name: value})
    if not takers:
        known = {field for entry in entries for field in entry.cls.model_fields}
        raise UserError(f"no stage of this pipeline takes '{name}'. {suggest(name, known)}")
    if len(takers) > 1:
        addresses = " or ".join(f"'{taker}.{name}'" for taker in takers)
        raise UserError(
            f"'{name}' could mean {addresses}. Say which, as in settings={{'{takers[0]}.{name}': ...}}"
        )
    return config.with_values(takers[0], {name: value})


def _with_option(config: Config, name: str, value: Any) -> Config:
    """The command line's options each have their stages. Any other keyword must fit one stage alone."""
    tree = config.below(config.source.name)
    if name in ("overwrite", "skip_existing", "format"):
        tree = [entry for entry in config if issubclass(entry.cls, Sink)]
    elif name not in PARAMETERS:
        own = name in ("live", "sequence", "keys") and name in config.source.cls.model_fields
        unasked = name in ("live", "sequence") and not value and not own
        return config if unasked else with_keyword(config, [config.source] if own else tree, name, value)
    takers = [entry.name for entry in tree if name in entry.cls.model_fields]
    if not takers and value and name != "overwrite":
        raise UserError(
            NO_PROMPTS
            if name in PARAMETERS
            else f"--{name.replace('_', '-')} needs a folder as the output, such as results/"
        )
    for taker in takers:
        config = config.with_values(taker, {name: value})
    return config


def _listed(values: Any) -> list[str]:
    several = isinstance(values, Iterable) and not isinstance(values, str)
    return [] if values is None else [str(value) for value in (values if several else [values])]


def _each_input(given: Inputs) -> list[str | Pictures]:
    if given is None or isinstance(given, str | int | os.PathLike):
        return _listed(given)  # type: ignore[return-value]
    if is_picture(given):
        return [Pictures.of([given])]
    if not isinstance(given, Iterable):
        raise UserError(f"an input is a name, or an iterable of pictures, but not a {type(given).__name__}")
    if isinstance(given, list | tuple) and not (given and is_picture(given[0])):
        return [one for item in given for one in _each_input(item)]
    return [Pictures.of(given)]


def _with_inputs(config: Config, inputs: list[str | Pictures]) -> Config:
    """The first input is the clock's, and any others go to the side sources in their order."""
    sources = [config.source, *config.sources[:-1]]
    if len(inputs) > len(sources):
        raise UserError(
            f"there are {len(inputs)} inputs for {len(sources)} source{'s' * (len(sources) > 1)}. "
            "For two at once, run side-by-side or inset; for many stills, give their folder"
        )
    for entry, source in zip(sources, inputs, strict=False):
        if not issubclass(entry.cls, Source):
            raise entry.error("a config with sinks starts with a source. Put '- capture' above it")
        if isinstance(source, Pictures):
            config = config.with_entry(replace(entry_of(source), name=entry.name))
        else:
            capture = entry if "source" in entry.cls.model_fields else Entry(entry.name, "capture")
            config = config.with_entry(capture.changed({"source": source}))
    return config


def _refuse_stand_ins(config: Config, inputs: int, settings: Mapping[str, Any]) -> None:
    """The demo stands in for a side source only while no input at all is given."""
    for entry in config.sources[inputs - 1 : -1]:
        if entry.values.get("source") == "demo" and f"{entry.name}.source" not in settings:
            raise UserError(f"the source '{entry.name}' has no input. Add another --input, which may be demo")


def _with_saliency(config: Config) -> Config:
    """A method with a network of its own has no such stage, until the user asks for their own model."""
    if "saliency" in config or "segment" not in config or PROMPT not in config["segment"].cls.serves:
        return config
    entries, segment = [*config], config["segment"]
    place = entries.index(segment)
    entries[place : place + 1] = (
        Entry("saliency", "saliency", {}, segment.after),
        replace(segment, after="saliency"),
    )
    return Config(tuple(entries))


def _with_follow(config: Config) -> Config:
    if own := next((entry for entry in config if entry.kind == "follow"), None):
        return config.with_values(own.name, {"active": True})
    givers = [entry for entry in config.trunk() if "scores" in entry.build().gives]
    if not givers:
        raise UserError("--follow needs a method that finds a subject, such as people")
    return _inserted(config, Entry(free_name("follow", config), "follow", {}, givers[-1].name))


def _inserted(config: Config, added: Entry) -> Config:
    """Between the stage that it comes after, and that one's children."""
    entries = [replace(entry, after=added.name) if entry.after == added.after else entry for entry in config]
    entries.insert(entries.index(config[str(added.after)]) + 1, added)
    return Config(tuple(entries))


def _with_render(config: Config, style: str) -> Config:
    renders = [entry for entry in config.below(config.source.name) if entry.kind == "render"]
    for entry in renders:
        config = config.with_values(entry.name, {"style": style}, "--render")
    if renders:
        return config
    name, last = free_name("render", config), config.last.name
    return _inserted(config, Entry(name, "render", {"style": style}, last, places={"": "--render"}))
