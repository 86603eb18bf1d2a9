"""One stage of a config."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field, replace
from typing import Any

from enhstream.errors import UserError
from enhstream.stream import registry
from enhstream.stream.document import plain
from enhstream.stream.parameters import ParameterError, validate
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

    def changed(self, values: Mapping[str, Any], place: str = "") -> Entry:
        """A copy with some other parameters; `place` says where they were typed."""
        places = {**self.places, **dict.fromkeys(values, place)}
        return replace(self, values={**self.values, **plain(dict(values))}, places=places)

    def build(self) -> Stage:
        """A new stage object with this entry's parameters."""
        values, cls = dict(self.values), self.cls
        if registry.methods(self.kind):
            values.pop("method", None)
        try:
            stage = validate(cls, values)
        except ParameterError as error:
            raise self.error(error, error.parameter) from None
        except Exception as error:
            raise self.error(f"it cannot be made: {error}") from error
        for declaration in DECLARATIONS:
            if isinstance(text := getattr(stage, declaration), str):
                raise self.error(f'`{declaration}` should be a tuple. Write ("{text}",), with the comma')
        return stage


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
