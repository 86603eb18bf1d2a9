"""A pipeline's description: trees of stages, checked before anything runs."""

from collections.abc import Callable, Iterator, Mapping
from contextlib import suppress
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from enhstream.errors import UserError, redact, suggest
from enhstream.stream import registry
from enhstream.stream.commands import Set
from enhstream.stream.document import read_yaml, to_yaml
from enhstream.stream.entry import Entry, default_name, free_name
from enhstream.stream.listing import FORMAT, parse_entries, split_address
from enhstream.stream.parameters import validate
from enhstream.stream.stage import Sink, Source, Stage


@dataclass(frozen=True)
class Config:
    """An immutable pipeline description. Each stage comes after those that it reads from and samples."""

    entries: tuple[Entry, ...]

    @classmethod
    def read(cls, path: Path) -> Config:
        return cls.parse(read_yaml(path), str(path))

    @classmethod
    def parse(cls, document: Any, origin: str = "config") -> Config:
        """Check the shape of a parsed YAML document. `build` checks the rest."""
        return cls(tuple(parse_entries(document, origin)))

    def __iter__(self) -> Iterator[Entry]:
        return iter(self.entries)

    def __contains__(self, name: str) -> bool:
        return any(entry.name == name for entry in self)

    def __getitem__(self, name: str) -> Entry:
        for entry in self.entries:
            if entry.name == name:
                return entry
        raise UserError(f"the pipeline has no stage '{name}'. {suggest(name, (e.name for e in self))}")

    # The shape

    @property
    def sources(self) -> list[Entry]:
        return [entry for entry in self if not entry.after]

    @property
    def source(self) -> Entry:
        """The clock."""
        return self.sources[-1]

    def children(self, name: str) -> list[Entry]:
        return [entry for entry in self if entry.after == name]

    def below(self, name: str) -> list[Entry]:
        """The stage `name` and every stage that its frames reach, in the config's order."""
        found = {name: self[name]}
        found.update((entry.name, entry) for entry in self if entry.after in found)
        return list(found.values())

    def path_to(self, name: str) -> list[Entry]:
        """The stages from a source down to `name`."""
        entry = self[name]
        return [*(self.path_to(entry.after) if entry.after else ()), entry]

    def root(self, name: str) -> Entry:
        return self.path_to(name)[0]

    def samplers(self, name: str) -> list[Entry]:
        return [entry for entry in self if name in entry.sides.values()]

    def is_aside(self, name: str) -> bool:
        """Whether the frames of the stage `name` end only in side inputs."""
        children = self.children(name)
        return all(self.is_aside(child.name) for child in children) if children else bool(self.samplers(name))

    def feeding(self, name: str) -> list[Entry]:
        """The processing stages of its tree that the result of the stage `name` depends on, and itself."""
        wanted = {name}
        for entry in reversed(self.entries):
            if entry.name in wanted:
                wanted.update(filter(None, (entry.after, *entry.sides.values())))
        tree = self.below(self.root(name).name)
        return [e for e in tree if e.name in wanted and not issubclass(e.cls, Source | Sink)]

    def side_tree(self, name: str) -> Config:
        """The tree that holds the stage `name` as a config of its own, with any trees that it samples."""
        roots = {self.root(name).name}
        for entry in reversed(self.entries):
            if self.root(entry.name).name in roots:
                roots.update(self.root(sampled).name for sampled in entry.sides.values())
        return Config(tuple(entry for entry in self if self.root(entry.name).name in roots))

    def trunk(self, layer: str | None = None) -> list[Entry]:
        """The processing stages, without source and sinks, that lead from the clock to the first sink.

        With `layer`, only as far as the last of them that gives it.
        """
        tree = self.below(self.source.name)
        main = [e for e in tree if not self.is_aside(e.name)] if any(e.sides for e in tree) else tree
        last = next((entry for entry in main if issubclass(entry.cls, Sink)), main[-1])
        while children := [entry for entry in main if entry.after == last.name]:
            last = children[0]
        path = [entry for entry in self.path_to(last.name) if not issubclass(entry.cls, Source | Sink)]
        while layer and path and layer not in path[-1].build().gives:
            path.pop()
        if layer and not path:
            raise UserError(f"no stage of the pipeline gives the layer '{layer}'")
        return path

    @property
    def last(self) -> Entry:
        """The stage whose frames are the pipeline's result."""
        return (self.trunk() or [self.source])[-1]

    # Changes

    def with_values(self, name: str, values: Mapping[str, Any], place: str = "") -> Config:
        """A copy with some parameters of the stage `name` changed; `place` says where they were typed."""
        return self.with_entry(self[name].changed(values, place))

    def with_entry(self, new: Entry) -> Config:
        return Config(tuple(new if entry.name == new.name else entry for entry in self))

    def with_setting(self, address: str, value: Any, place: str = "") -> Config:
        """A copy with the parameter `STAGE.PARAMETER` changed."""
        name, parameter = split_address(address)
        return self.with_values(name, {parameter: value}, place)

    def with_command(self, command: Set) -> Config:
        """A copy as it stands once a running pipeline has obeyed `command`."""
        if issubclass(self[command.stage].cls, Source | Sink):
            raise UserError(f"{command.stage}.{command.parameter} cannot change while the pipeline runs")
        changed = self.obeying(command)
        changed.build()
        return changed

    def obeying(self, command: Set) -> Config:
        """As `with_command`, unchecked. Another method leaves behind the parameters that it does not have."""
        before = self[command.stage]
        entry = before.changed({command.parameter: command.value})
        behind = before.cls.model_fields.keys() - entry.cls.model_fields.keys()
        values = {name: value for name, value in entry.values.items() if name not in behind}
        return self.with_entry(replace(entry, values=values))

    def without_sinks(self) -> Config:
        """A copy in which whatever read from a sink, or sampled one, takes the stage above it."""
        kept = {entry.name: entry for entry in self if not issubclass(entry.cls, Sink)}

        def nearest(name: str) -> str:
            return next(entry.name for entry in reversed(self.path_to(name)) if entry.name in kept)

        return Config(
            tuple(
                replace(
                    e, after=e.after and nearest(e.after), sides={k: nearest(n) for k, n in e.sides.items()}
                )
                for e in kept.values()
            )
        )

    def with_stage(self, kind: str, values: Mapping[str, Any], after: str, **more: Any) -> Config:
        """A copy with one more branch."""
        entry = Entry(free_name(default_name(kind), self), kind, after=after, **more)
        return Config((*self.entries, entry.changed(values)))

    # Checking and saving

    def build(self) -> dict[str, Stage]:
        """New stage objects by name. Raises UserError unless they fit together."""
        stages = {entry.name: entry.build() for entry in self}
        givers: dict[str | None, dict[str, Stage]] = {None: {}}  # below each stage, where each layer is from
        for entry in self:
            stage, above = stages[entry.name], givers[entry.after]
            self._check_place(entry, stage)
            self._check_sides(entry, stages)
            for layer in stage.needs:
                if layer not in above:
                    raise entry.error(f"it needs the layer '{layer}'. {_who_gives(layer)}")
            try:
                stage.check(set(above))
                if isinstance(stage, Sink):
                    source = stages[self.root(entry.name).name]
                    assert isinstance(source, Source)
                    source._keeps_sound |= stage.wants_sound and not stage.is_public
                    source._passes_sound |= stage.wants_sound and stage.is_public
                    source._keeps_depth |= "deep_image" in stage.reads()
                    stage.check_input(
                        source.many_streams, "picture" in above and above["picture"].draws_transparency
                    )
            except UserError as error:
                raise entry.error(error) from None
            givers[entry.name] = above | dict.fromkeys(stage.gives, stage)
        return stages

    def _check_place(self, entry: Entry, stage: Stage) -> None:
        if not entry.after and not isinstance(stage, Source):
            raise entry.error(
                f"a pipeline starts with a source. {_put_above(lambda one: isinstance(one, Source))}"
            )
        if entry.after and isinstance(stage, Source):
            raise entry.error("a source reads from no other stage; remove 'after'", "after")
        if entry.worker and (isinstance(stage, Source) or (isinstance(stage, Sink) and stage.steers)):
            raise entry.error("it runs in the main process; remove 'worker'", "worker")
        if isinstance(stage, Source) and entry is not self.source:
            tree = self.below(entry.name)
            sampled = [e for e in tree if any(sampler not in tree for sampler in self.samplers(e.name))]
            if len(sampled) != 1:
                raise entry.error(
                    "a pipeline has one source for its clock, the last. Sample any other at one stage of its "
                    f"tree, as in render: {{with: {{background: {tree[-1].name}}}}}"
                )
            if stage.many_streams:
                raise entry.error("a side input is one stream; for a folder of frames, add 'sequence: true'")

    def _check_sides(self, entry: Entry, stages: Mapping[str, Stage]) -> None:
        stage = stages[entry.name]
        known = (*stage.needs_sides, *stage.wants_sides)
        for side in entry.sides.keys() - set(known):
            raise entry.error(f"it has no side input '{side}'. {suggest(side, known)}", "with")
        for side in set(stage.needs_sides) - entry.sides.keys():
            raise entry.error(f"it needs a side input. Add with: {{{side}: STAGE}}")
        for name in entry.sides.values():
            if self.sources.index(self.root(name)) > self.sources.index(self.root(entry.name)):
                raise entry.error(f"it samples '{name}', whose source should come before its own", "with")

    def to_document(self) -> dict[str, Any]:
        """Plain data that `parse` turns back into this config. It uses no other file."""
        items: list[Any] = []
        for above, entry in zip((None, *self.entries), self.entries, strict=False):
            reserved = {
                "name": entry.name if entry.name != default_name(entry.kind) else None,
                "after": entry.after if above and entry.after != above.name else None,
                "worker": entry.worker,
                "with": dict(entry.sides),
            }
            values = {**{key: value for key, value in reserved.items() if value}, **entry.values}
            items.append({entry.kind: values} if values else entry.kind)
        return {"format": FORMAT, "stages": items}

    def to_yaml(self) -> str:
        """The config as a file, with any passwords and stream keys hidden."""
        return redact(to_yaml(Config(tuple(entry.without_secrets() for entry in self)).to_document()))


def _who_gives(layer: str) -> str:
    return _put_above(lambda stage: layer in stage.gives and layer not in stage.needs)


def _put_above(fits: Callable[[Stage], bool]) -> str:
    found = set()
    for name in registry.installed():
        with suppress(UserError):  # a stage with required parameters, or someone's broken plugin
            if fits(validate(registry.find(name), {})):
                found.add(f"'{name.partition('.')[0]}'")
    return f"Put {' or '.join(sorted(found))} above it." if found else "No stage above it gives that."
