"""One stage of a config."""

import threading
from collections.abc import Iterable, Mapping
from copy import copy
from dataclasses import dataclass, field, replace
from typing import Any

from enhstream.errors import UserError, host_only
from enhstream.stream import registry
from enhstream.stream.document import plain
from enhstream.stream.parameters import ParameterError, assign, validate
from enhstream.stream.stage import DECLARATIONS, Stage


@dataclass(frozen=True)
class Entry:
    name: str
    kind: str
    """A registered name, or `module:Class`."""
    values: Mapping[str, Any] = field(default_factory=dict)
    after: str | None = None
    """The stage that it reads from; None for a source."""
    worker: str | None = None
    sides: Mapping[str, str] = field(default_factory=dict)
    """For each of its side inputs, the stage that is sampled."""
    places: Mapping[str, str] = field(default_factory=dict, compare=False)
    """Where each value was written, and under "" the stage itself, for error messages."""
    made: Stage | type[Stage] | None = field(default=None, compare=False)
    """The object or the class that a Python program gave in place of a name."""

    def error(self, problem: object, key: str = "") -> UserError:
        place = self.places.get(key, self.places.get(""))
        return UserError(f"{place + ': ' if place else ''}stage '{self.name}': {problem}")

    @property
    def cls(self) -> type[Stage]:
        if self.made:
            return type(self.made) if isinstance(self.made, Stage) else self.made
        method = self.values.get("method") if registry.methods(self.kind) else None
        try:
            return registry.find(self.kind, None if method is None else str(method))
        except UserError as error:
            raise self.error(error, "method") from error.__cause__

    def changed(self, values: Mapping[str, Any], place: str = "") -> Entry:
        """A copy with some other parameters; `place` says where they were typed."""
        places = {**self.places, **dict.fromkeys(values, place)}
        return replace(self, values={**self.values, **plain(dict(values))}, places=places)

    def without_secrets(self) -> Entry:
        hidden = {name: host_only(self.values[name]) for name in self.cls.secret_urls if name in self.values}
        return replace(self, values={**self.values, **hidden})

    def build(self) -> Stage:
        """A new stage object with this entry's parameters."""
        values, cls = dict(self.values), self.cls
        if registry.methods(self.kind):
            values.pop("method", None)
        try:
            stage = (
                self.applied_to(_copy(self.made)) if isinstance(self.made, Stage) else validate(cls, values)
            )
        except ParameterError as error:
            raise self.error(error, error.parameter) from None
        except Exception as error:
            raise self.error(f"it cannot be made: {error}") from error
        for declaration in DECLARATIONS:
            if isinstance(text := getattr(stage, declaration), str):
                raise self.error(f'`{declaration}` should be a tuple. Write ("{text}",), with the comma')
        return stage

    def applied_to(self, stage: Stage) -> Stage:
        """Ready a program's own object for a run, with the parameters that have been changed here."""
        stage._stopping = threading.Event()
        assign(stage, {name: value for name, value in self.values.items() if name in self.places})
        return stage


def entry_of(made: Stage | type[Stage]) -> Entry:
    """An entry for a stage object or class, under its registered name if it has one."""
    cls = type(made) if isinstance(made, Stage) else made
    path = f"{cls.__module__}:{cls.__name__}"
    kinds = (name for name, point in registry.installed().items() if point.value == path and "." not in name)
    kind = next((name for name in kinds if not registry.methods(name)), path)
    values = {name: getattr(made, name) for name in made.model_fields_set} if isinstance(made, Stage) else {}
    return Entry(default_name(kind), kind, values, made=made)


def objects_of(entries: Iterable[Entry]) -> dict[str, Stage]:
    """The program's own objects by name. One that stands in several places runs in the first."""
    firsts = {id(e.made): (e, e.made) for e in reversed(list(entries)) if isinstance(e.made, Stage)}
    return {entry.name: entry.applied_to(stage) for entry, stage in firsts.values()}


def _copy(stage: Stage) -> Stage:
    """With containers of its own, so that what it forgets, the original does not."""
    twin = copy(stage)
    for place in (twin.__pydantic_private__ or {}, twin.__dict__):
        place.update({name: copy(one) for name, one in place.items() if isinstance(one, list | dict | set)})
    return twin


def own_sources(stage: Stage) -> dict[str, Entry]:
    """For each of a stage's `own_sides`, a source whose name is the same wherever it is sampled."""
    return {side: Entry(f"{kind} {values}", kind, values) for side, (kind, values) in stage.own_sides.items()}


def default_name(kind: str) -> str:
    return kind.rpartition(":")[2].lower()


def free_name(base: str, entries: Iterable[Entry]) -> str:
    """`base`, or else the first of `base2`, `base3`… that is not taken."""
    taken = {entry.name for entry in entries}
    names = (base, *(f"{base}{number}" for number in range(2, len(taken) + 2)))
    return next(name for name in names if name not in taken)
