"""An output that other people watch hides the room, unless the user has named a style for that output."""

from collections.abc import Collection
from dataclasses import replace

from enhstream.errors import UserError
from enhstream.stream.config import Config
from enhstream.stream.entry import Entry, free_name
from enhstream.stream.stage import Sink

HIDING_STYLES = ("blur", "replace", "mask", "alpha")
"""They hide the room, and the first is the default. `hide` does the opposite."""


def is_public(entry: Entry) -> bool:
    return issubclass(entry.cls, Sink) and bool(entry.cls.is_public or entry.values.get("for_call"))


def with_room_hidden(config: Config, written: Config, styled: Collection[str]) -> Config:
    """`written` is `config` before its sinks were replaced. An option has given `styled` stages a style."""
    for sink in filter(is_public, config):
        path = _stages_above(config, sink)
        if any(entry.kind == "render" for entry in path):
            config = _with_own_render(config, sink.name, _render_for(sink, written, styled))
        elif mattes := [entry for entry in path if "alpha" in entry.build().gives]:
            config = _with_new_render(config, sink.name, mattes[-1])
        elif path[0].kind == "receive" and "styles" not in path[0].values:
            config = config.with_values(path[0].name, {"styles": HIDING_STYLES})
    return config


def _render_for(sink: Entry, written: Config, styled: Collection[str]) -> Entry:
    """The `render` that was written for this very output, or else the main one, if its style is fit."""
    same = (e for e in written if e.kind == sink.kind and is_public(e) and e.values == sink.values)
    own = next((render for entry in same if (render := _render_above(written, entry))), None)
    render = own or _render_above(written, written.last)
    assert render
    style = render.values.get("style")
    is_fit = style in HIDING_STYLES or (style and (own or render.name in styled))
    if style == "hide" and not is_fit:
        raise UserError(
            f"the config hides the subject, but the output '{sink.name}' hides the room unless it is given a "
            "style. Choose one: --render hide, --render blur, or --render mask to hide both"
        )
    return render if is_fit else render.changed({"style": HIDING_STYLES[0]})


def _with_own_render(config: Config, name: str, wanted: Entry) -> Config:
    """Draw the picture of the sink `name` as `wanted` does, where no console's buttons can change it."""
    path = _stages_above(config, config[name])
    render = _render_above(config, config[name])
    assert render
    own = replace(wanted, name=render.name, after=render.after)
    others = [e for e in config.below(render.name) if e.name != name and issubclass(e.cls, Sink)]
    is_steered = any(sink.cls.steers for sink in others)  # type: ignore[attr-defined]
    if not (others or config.samplers(render.name)) or (own == render and not is_steered):
        return config.with_entry(own)
    return _on_a_branch(config, name, [own, *path[path.index(render) + 1 :]])


def _with_new_render(config: Config, name: str, above: Entry) -> Config:
    path = _stages_above(config, config[name])
    render = Entry("render", "render", {"style": HIDING_STYLES[0]}, above.name)
    rest = path[path.index(above) + 1 :]
    drawing = [entry for entry in path[1:] if "picture" in entry.build().gives]
    if any("picture" not in entry.build().reads() for entry in drawing):
        return config  # a plugin draws the picture: that is the user's own style
    if not drawing:
        return _on_a_branch(config, name, [replace(render, after=path[-1].name)])
    return _on_a_branch(config, name, [render, *rest])


def _on_a_branch(config: Config, name: str, stages: list[Entry]) -> Config:
    """Move the sink `name` to the end of a new branch with copies of `stages`."""
    sink, after = config[name], stages[0].after
    entries = [replace(e, after=sink.after) if e.after == name else e for e in config if e.name != name]
    for stage in stages:
        entries.append(replace(stage, name=free_name(stage.name, [*entries, sink]), after=after))
        after = entries[-1].name
    return Config((*entries, replace(sink, after=after)))


def _stages_above(config: Config, entry: Entry) -> list[Entry]:
    return [above for above in config.path_to(entry.name) if not issubclass(above.cls, Sink)]


def _render_above(config: Config, entry: Entry) -> Entry | None:
    return next((above for above in reversed(config.path_to(entry.name)) if above.kind == "render"), None)
