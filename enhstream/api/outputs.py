"""Replace a config's sinks with those that a list of outputs stands for."""

import os
from typing import Any

from enhstream.stream.config import Config

_TRANSPARENT = (".png", ".webm", ".mov")


def with_outputs(config: Config, outputs: list[str]) -> Config:
    last = config.last
    old_sinks = {entry.kind: entry.values for entry in config}
    config = config.without_sinks()
    render = config[last.name] if last.kind == "render" else None
    undrawn = str(render.after) if render else last.name
    styled: dict[str, str] = {}
    for output in outputs:
        kind, values = _sink_for(output)
        after = last.name
        if kind == "jsonl":
            config, after = _measured(config, undrawn)
        elif render and "style" not in render.values:
            style = "cutout" if kind == "file" and output.lower().endswith(_TRANSPARENT) else "overlay"
            if style not in styled:  # one more branch for each style
                if styled:
                    config = config.with_stage("render", render.values, undrawn, sides=render.sides)
                styled[style] = config.entries[-1].name if styled else render.name
                config = config.with_values(styled[style], {"style": style})
            after = styled[style]
        kept = old_sinks.get(kind, {}) if kind in ("web", "send") else {}  # such as a port, or keys
        config = config.with_stage(kind, {**kept, **values}, after)
    # A picture that nobody takes need not be drawn, unless its side input needs a reader.
    for entry in config:
        in_use = config.children(entry.name) or config.samplers(entry.name) or entry.sides
        if entry.kind == "render" and not in_use:
            config = Config(tuple(other for other in config if other.name != entry.name))
    return config


def _measured(config: Config, name: str) -> tuple[Config, str]:
    """The stage whose frames have the measurements, and what plugins above `name` have put in `info`."""
    path = config.path_to(name)
    measures = [entry for entry in config.below(config.source.name) if entry.kind == "measure"]
    if measures:
        return config, name if measures[0] in path else measures[0].name
    if config.source.kind == "receive" or not any("mask" in entry.build().gives for entry in path):
        return config, name
    config = config.with_stage("measure", {}, name)
    return config, config.entries[-1].name


def _sink_for(output: str) -> tuple[str, dict[str, Any]]:
    if output in ("web", "-"):
        return "web" if output == "web" else "stdout", {}
    if output.startswith(("tcp://", "ipc://")):
        return "send", {"address": output}
    if output.endswith(("/", os.sep)) or os.path.isdir(output):
        return "folder", {"path": output}
    return "jsonl" if output.lower().endswith(".jsonl") else "file", {"path": output}
