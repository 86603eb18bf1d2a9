"""A pipeline's description: a tree of stages with one source, checked before anything runs."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

from enhstream.stream import registry
from enhstream.stream.commands import Set
from enhstream.stream.document import line_of, plain, read_yaml, to_yaml
from enhstream.stream.errors import UserError, redact, suggest
from enhstream.stream.parameters import ParameterError, validate
from enhstream.stream.stage import Sink, Source, Stage

FORMAT = 1
_RESERVED = ("name", "after", "worker")


@dataclass(frozen=True)
class Entry:
    """One stage of a config."""

    name: str
    kind: str
    """A registered name, or `module:Class`."""
    values: Mapping[str, Any] = field(default_factory=dict)
    after: str | None = None
    """The stage that it reads from; None for the source."""
    worker: str | None = None
    places: Mapping[str, str] = field(default_factory=dict, compare=False)
    """Where each value was written, and under "" the stage itself, for error messages."""

    def error(self, problem: object, key: str = "") -> UserError:
        place = self.places.get(key, self.places.get(""))
        return UserError(f"{place + ': ' if place else ''}stage '{self.name}': {problem}")

    @property
    def cls(self) -> type[Stage]:
        method = self.values.get("method") if registry.methods(self.kind) else None
        try:
            return registry.find(self.kind, None if method is None else str(method))
        except UserError as error:
            raise self.error(error, "method") from error.__cause__

    def build(self) -> Stage:
        """A new stage object with this entry's parameters."""
        values = dict(self.values)
        if registry.methods(self.kind):
            values.pop("method", None)
        try:
            return validate(self.cls, values)
        except ParameterError as error:
            raise self.error(error, error.parameter) from None


@dataclass(frozen=True)
class Config:
    """An immutable pipeline description. Each stage comes after the one that it reads from."""

    entries: tuple[Entry, ...]

    @classmethod
    def read(cls, path: Path) -> "Config":
        return cls.parse(read_yaml(path), str(path))

    @classmethod
    def parse(cls, document: Any, origin: str = "config") -> "Config":
        """Check the shape of a parsed YAML document. `build` checks the rest."""
        if not isinstance(document, Mapping):
            raise UserError(f"{origin}: a config starts with 'stages:', and lists the stages below it")
        for key in document.keys() - {"stages", "format"}:
            place = _place(origin, document, key)
            raise UserError(f"{place}: unknown key '{key}'. {suggest(key, ['stages', 'format'])}")
        if document.get("format", FORMAT) != FORMAT:
            raise UserError(f"{origin}: format {document['format']} needs a newer enhstream")
        items = document.get("stages")
        if not isinstance(items, list) or not items:
            raise UserError(f"{origin}: 'stages' must be a list, with one '- stage' to a line")
        entries: list[Entry] = []
        for index in range(len(items)):
            entries.append(_parse_entry(items, index, origin, [entry.name for entry in entries]))
        return cls(tuple(entries))

    def __iter__(self) -> Iterator[Entry]:
        return iter(self.entries)

    def __getitem__(self, name: str) -> Entry:
        for entry in self:
            if entry.name == name:
                return entry
        raise UserError(f"the pipeline has no stage '{name}'. {suggest(name, (e.name for e in self))}")

    @property
    def source(self) -> Entry:
        return self.entries[0]

    def children(self, name: str) -> list[Entry]:
        return [entry for entry in self if entry.after == name]

    def below(self, name: str) -> list[Entry]:
        """The stage `name` and every stage that its frames reach."""
        return [self[name], *(entry for child in self.children(name) for entry in self.below(child.name))]

    def path_to(self, name: str) -> list[Entry]:
        """The stages from the source down to `name`."""
        entry = self[name]
        return [*(self.path_to(entry.after) if entry.after else ()), entry]

    def trunk(self, layer: str | None = None) -> list[Entry]:
        """The processing stages, without source and sinks, that lead to the first sink.

        With `layer`, only as far as the last of them that gives it.
        """
        last = next((entry for entry in self if issubclass(entry.cls, Sink)), self.entries[-1])
        while children := self.children(last.name):
            last = children[0]
        path = [entry for entry in self.path_to(last.name) if not issubclass(entry.cls, Source | Sink)]
        while layer and path and layer not in path[-1].build().gives:
            path.pop()
        if layer and not path:
            raise UserError(f"no stage of the pipeline gives the layer '{layer}'")
        return path

    def with_values(self, name: str, values: Mapping[str, Any], place: str = "") -> "Config":
        """A copy with some parameters of the stage `name` changed; `place` says where they were typed."""
        old = self[name]
        places = {**old.places, **dict.fromkeys(values, place)}
        new = replace(old, values={**old.values, **plain(dict(values))}, places=places)
        return Config(tuple(new if entry is old else entry for entry in self))

    def with_setting(self, address: str, value: Any, place: str = "") -> "Config":
        """A copy with the parameter `STAGE.PARAMETER` changed."""
        name, parameter = split_address(address)
        return self.with_values(name, {parameter: value}, place)

    def with_command(self, command: Set) -> "Config":
        """A copy as it stands once a running pipeline has obeyed `command`."""
        cls = self[command.stage].cls
        if issubclass(cls, Source | Sink) or command.parameter == "method":
            raise UserError(f"{command.stage}.{command.parameter} cannot change while the pipeline runs")
        changed = self.with_values(command.stage, {command.parameter: command.value})
        changed.build()
        return changed

    def without_sinks(self) -> "Config":
        """A copy in which whatever read from a sink reads from the stage above it."""
        kept = [entry for entry in self if not issubclass(entry.cls, Sink)]

        def above(entry: Entry) -> str | None:
            return next((e.name for e in reversed(self.path_to(entry.name)[:-1]) if e in kept), None)

        return Config(tuple(replace(entry, after=above(entry)) for entry in kept))

    def with_stage(self, kind: str, values: Mapping[str, Any], after: str) -> "Config":
        """A copy with one more branch."""
        name = _free_name(kind, [entry.name for entry in self])
        return Config((*self.entries, Entry(name, kind, plain(dict(values)), after)))

    def build(self) -> dict[str, Stage]:
        """New stage objects by name. Raises UserError unless they fit together."""
        stages = {entry.name: entry.build() for entry in self}
        layers: dict[str | None, set[str]] = {None: set()}
        for entry in self:
            stage = stages[entry.name]
            if entry is self.source and not isinstance(stage, Source):
                raise entry.error("a pipeline starts with a source, such as 'capture'")
            if entry is not self.source and isinstance(stage, Source):
                raise entry.error("a pipeline has one source, and it comes first")
            if entry.worker and (isinstance(stage, Source) or (isinstance(stage, Sink) and stage.steers)):
                raise entry.error("it runs in the main process; remove 'worker'", "worker")
            for layer in stage.needs:
                if layer not in layers[entry.after]:
                    raise entry.error(f"it needs the layer '{layer}'. {_who_gives(layer)}")
            try:
                stage.check(layers[entry.after])
            except UserError as error:
                raise entry.error(error) from None
            layers[entry.name] = layers[entry.after] | set(stage.gives)
        return stages

    def to_document(self) -> dict[str, Any]:
        """Plain data that `parse` turns back into this config."""
        items: list[Any] = []
        for above, entry in zip((None, *self.entries), self.entries, strict=False):
            reserved = {
                "name": entry.name if entry.name != _default_name(entry.kind) else None,
                "after": entry.after if above and entry.after != above.name else None,
                "worker": entry.worker,
            }
            values = {**{key: value for key, value in reserved.items() if value}, **entry.values}
            items.append({entry.kind: values} if values else entry.kind)
        return {"format": FORMAT, "stages": items}

    def to_yaml(self) -> str:
        """The config as a file, with any passwords hidden."""
        return redact(to_yaml(self.to_document()))


def split_address(address: str) -> tuple[str, str]:
    """Split `STAGE.PARAMETER`."""
    name, _, parameter = address.rpartition(".")
    if not (name and parameter):
        raise UserError(f"'{address}' should be STAGE.PARAMETER, such as resize.size")
    return name, parameter


def _parse_entry(items: list[Any], index: int, origin: str, above: list[str]) -> Entry:
    item, place = items[index], _place(origin, items, index)
    if isinstance(item, str):
        item = {item: None}
    if not isinstance(item, Mapping) or len(item) != 1:
        raise UserError(
            f"{place}: write '- stage' or '- stage: {{key: value}}', or indent its parameters more"
        )
    ((kind, written),) = item.items()
    written = {} if written is None else written
    if not isinstance(written, Mapping):
        raise UserError(f"{place}: write the parameters of '{kind}' as {{key: value, ...}}")
    values = {str(key): plain(value) for key, value in written.items()}
    name, after, worker = (None if (v := values.pop(key, None)) is None else str(v) for key in _RESERVED)
    places = {"": place} | {
        str(key): _place(origin, written, key) for key in written if line_of(written, key)
    }
    name = name or _free_name(str(kind), above)
    entry = Entry(name, str(kind), values, after or (above[-1] if above else None), worker, places)
    if name in above:
        raise entry.error("two stages have this name", "name")
    if after and after not in above:
        raise entry.error(f"no stage '{after}' comes before it. {suggest(after, above)}", "after")
    return entry


def _place(origin: str, container: Any, key: Any) -> str:
    line = line_of(container, key)
    return f"{origin}, line {line}" if line else origin


def _default_name(kind: str) -> str:
    return kind.rpartition(":")[2].lower()


def _free_name(kind: str, taken: list[str]) -> str:
    base = _default_name(kind)
    names = (base, *(f"{base}{number}" for number in range(2, len(taken) + 2)))
    return next(name for name in names if name not in taken)


def _who_gives(layer: str) -> str:
    givers = set()
    for name in registry.installed():
        try:
            stage = validate(registry.find(name), {})
        except UserError:
            continue  # a stage with required parameters, or someone's broken plugin
        if layer in stage.gives and layer not in stage.needs and not isinstance(stage, Source):
            givers.add(f"'{name.partition('.')[0]}'")
    return f"Put {' or '.join(sorted(givers))} above it." if givers else "No stage above it gives that."
