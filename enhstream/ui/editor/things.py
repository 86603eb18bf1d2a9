"""The list of objects, as the user has named them."""

from itertools import count

from pydantic import BaseModel, ConfigDict

from enhstream.errors import UserError
from enhstream.track.prompt import MOST_OBJECTS, SUBJECT, Name


class Thing(BaseModel):
    model_config = ConfigDict(frozen=True)

    id: int
    name: Name
    kind: Name | None = None
    hidden: bool = False


Things = tuple[Thing, ...]

FIRST: Things = (Thing(id=1, name=SUBJECT),)
"""The list before any edit."""


def named(things: Things, name: str) -> Thing:
    if not (thing := next((one for one in things if one.name == name), None)):
        raise UserError(f"there is no object '{name}'")
    return thing


def with_another(things: Things, kind: str | None = None) -> Things:
    """The new one is the last. It has the lowest free id, and a name such as `object-2`."""
    if len(things) >= MOST_OBJECTS:
        raise UserError(f"there can be no more than {MOST_OBJECTS} objects")
    id = next(id for id in count(1) if all(one.id != id for one in things))
    names = (f"{kind or 'object':.50}-{number}" for number in count(id))
    return *things, Thing(id=id, name=next(name for name in names if not _has(things, name)), kind=kind)


def with_changed(things: Things, new: Thing) -> Things:
    if _has(tuple(one for one in things if one.id != new.id), new.name):
        raise UserError(f"another object is called '{new.name}' already")
    return tuple(new if one.id == new.id else one for one in things)


def _has(things: Things, name: str) -> bool:
    """Names become files', which many systems compare without their case."""
    return any(one.name.casefold() == name.casefold() for one in things)
