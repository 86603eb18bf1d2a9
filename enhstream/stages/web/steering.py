"""What the page may change, and the commands that its requests stand for."""

from dataclasses import asdict
from functools import cache
from typing import Annotated, Any, Literal

from pydantic import BaseModel, ConfigDict, Field, TypeAdapter, ValidationError

from enhstream.errors import UserError
from enhstream.stages.subject.choice import Select, takes_selection
from enhstream.stream.commands import Command, Reset, Set
from enhstream.stream.frame import Frame
from enhstream.stream.parameters import tunable
from enhstream.stream.stage import Control

_tunable = cache(tunable)


class _Request(BaseModel):
    model_config = ConfigDict(extra="forbid", strict=True, allow_inf_nan=False)


class _Set(_Request):
    type: Literal["set"]
    stage: str
    parameter: str
    value: bool | int | float | str


class _Click(_Request):
    type: Literal["click"]
    x: float
    y: float
    subject: bool


class _Reset(_Request):
    type: Literal["reset"]


_REQUEST: TypeAdapter[_Set | _Click | _Reset] = TypeAdapter(
    Annotated[_Set | _Click | _Reset, Field(discriminator="type")]
)


def controls(control: Control) -> dict[str, list[dict[str, Any]]]:
    """The parameters that the page may change, for each stage that has any."""
    return {
        name: [asdict(parameter) for parameter in parameters.values()]
        for name, stage in control.stages.items()
        if (parameters := _tunable(type(stage)))
    }


def values(control: Control) -> dict[str, dict[str, Any]]:
    """The present values of those parameters."""
    return {
        name: {parameter: getattr(stage, parameter) for parameter in _tunable(type(stage))}
        for name, stage in control.stages.items()
    }


def methods(control: Control) -> dict[str, list[str]]:
    """For each stage whose method the page may switch: those methods, the present one first."""
    return {name: found for name in control.stages if len(found := control.methods(name)) > 1}


def takes_clicks(control: Control) -> bool:
    return takes_selection(control.stages.values())


def parse(body: bytes, control: Control, shown: Frame | None) -> Command:
    """The command in a request from the page. Raises UserError for one that the page does not offer."""
    try:
        request = _REQUEST.validate_json(body)
    except ValidationError as error:
        raise UserError(f"not a command: {error.errors()[0]['msg']:.200}") from None
    if isinstance(request, _Reset):
        return Reset()
    if isinstance(request, _Set):
        offered = values(control).get(request.stage, {})
        is_method = request.parameter == "method" and request.value in methods(control).get(request.stage, ())
        if request.parameter not in offered and not is_method:
            raise UserError(f"{request.stage:.80}.{request.parameter:.80} cannot be changed from the page")
        return Set(request.stage, request.parameter, request.value)
    if not takes_clicks(control):
        raise UserError("no stage of this pipeline takes clicks")
    height, width = shown.image.shape[:2] if shown else (0, 0)
    if not (0 <= request.x < width and 0 <= request.y < height):
        raise UserError("the click is outside the picture")
    point = ((request.x, request.y),)
    choice = Select(points=point, correct=True) if request.subject else Select(not_points=point, correct=True)
    return choice.requests()[0]
