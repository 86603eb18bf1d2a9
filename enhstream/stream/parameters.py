"""Describe and validate a stage's parameters. Its pydantic fields are the only source."""

import re
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Literal

from pydantic import BaseModel, ValidationError

from enhstream.errors import UserError, suggest
from enhstream.stream.stage import Sink, Source, Stage

Kind = Literal["number", "integer", "boolean", "choice", "other"]


@dataclass(frozen=True)
class Parameter:
    """What the reference, the browser's controls and the search need to know of one field."""

    name: str
    kind: Kind
    default: Any
    description: str
    required: bool = False
    low: float | None = None
    high: float | None = None
    log: bool = False
    """Whether a slider or a search should move through the range by ratios."""
    choices: tuple[Any, ...] = ()


def parameters(stage: type[Stage]) -> dict[str, Parameter]:
    """Every parameter of a stage class, in the order declared."""
    schema = stage.model_json_schema()
    return {
        name: _describe(name, field, name in schema.get("required", ()), schema.get("$defs", {}))
        for name, field in schema.get("properties", {}).items()
    }


def tunable(stage: type[Stage]) -> dict[str, Parameter]:
    """What a page may change: the numbers, switches and choices of stages between source and sinks."""
    if issubclass(stage, Source | Sink):
        return {}
    return {name: parameter for name, parameter in parameters(stage).items() if parameter.kind != "other"}


def _describe(name: str, field: dict[str, Any], required: bool, definitions: dict[str, Any]) -> Parameter:
    field = {**definitions.get(field.get("$ref", "").rpartition("/")[2], {}), **field}
    low = field.get("minimum", field.get("exclusiveMinimum"))
    high = field.get("maximum", field.get("exclusiveMaximum"))
    kind: Any = "choice" if "enum" in field else field.get("type")
    return Parameter(
        name=name,
        kind=kind if kind in ("number", "integer", "boolean", "choice") else "other",
        default=field.get("default"),
        description=field.get("description", ""),
        required=required,
        low=low,
        high=high,
        log=low is not None and high is not None and 0 < 100 * low <= high,
        choices=tuple(field.get("enum", ())),
    )


def is_url(value: object) -> bool:
    return isinstance(value, str) and bool(re.match(r"\s*[a-z][a-z0-9+.-]+://", value, re.IGNORECASE))


class ParameterError(UserError):
    """A bad or unknown parameter; `parameter` lets the caller point at its line."""

    parameter = ""


def validate[Model: BaseModel](model: type[Model], values: Mapping[str, Any]) -> Model:
    """Build `model` from a user's values, or say what is wrong with the first bad one."""
    try:
        built = model.model_validate(dict(values))
    except ValidationError as invalid:
        raise _refusal(model, values, invalid.errors()) from None
    for name, value in values.items():
        if isinstance(getattr(built, name, None), Path) and is_url(value):
            raise _refusal(model, values, [{"loc": [name], "msg": "it is a URL, not a path"}])
    return built


def assign(stage: Stage, values: Mapping[str, Any]) -> None:
    """As `validate`, for an object that is there already."""
    for name, value in values.items():
        if name not in type(stage).model_fields:
            raise _refusal(type(stage), values, [{"loc": [name], "msg": ""}])
        try:
            setattr(stage, name, value)
        except ValidationError as invalid:
            raise _refusal(type(stage), values, invalid.errors()) from None


def _refusal(model: type[BaseModel], values: Mapping[str, Any], problems: list[Any]) -> ParameterError:
    problem = min(problems, key=lambda problem: problem.get("type") != "extra_forbidden")
    name = str(problem["loc"][0]) if problem["loc"] else ""
    reason = problem["msg"].removeprefix("Value error, ").replace("Input should", "it should")
    if name and name not in model.model_fields:
        reason = f"unknown parameter '{name}'. {suggest(name, model.model_fields)}"
    elif name in values:
        reason = f"{name} cannot be {values[name]!r:.200}: {reason}"
    elif name:
        reason = f"the parameter '{name}' is required"
    error = ParameterError(reason)
    error.parameter = name
    return error
