"""What the page may change, and the commands that its requests stand for."""

from collections.abc import Mapping
from contextlib import suppress
from dataclasses import asdict, replace
from functools import cache
from itertools import groupby
from typing import Annotated, Any, Literal, Self

from pydantic import BaseModel, ConfigDict, Field, TypeAdapter, ValidationError

from enhstream.errors import UserError
from enhstream.stages.follow import window_in
from enhstream.stream.commands import Request, Reset, Set
from enhstream.stream.config import Config
from enhstream.stream.entry import Entry
from enhstream.stream.frame import Frame, Stream
from enhstream.stream.parameters import tunable
from enhstream.stream.stage import Control, Sink, Source
from enhstream.track.prompt import PARAMETERS, PROMPT, SUBJECT, UNDO, Box, Name, Prompt, merged

_tunable = cache(tunable)


class PageRequest(BaseModel):
    model_config = ConfigDict(extra="forbid", strict=True, allow_inf_nan=False, frozen=True)


class Click(PageRequest):
    type: Literal["click"]
    x: float
    y: float
    subject: bool
    afresh: bool = False
    object: Name = SUBJECT

    def on_input(self, shown: Frame | None) -> Self:
        x, y, *_ = _on_input((self.x, self.y, 0, 0), shown)
        return self.model_copy(update={"x": x, "y": y})

    def prompt(self) -> Prompt:
        side = "points" if self.subject else "not_points"
        afresh = self.afresh and self.subject
        return Prompt.model_validate({"object": self.object, side: [(self.x, self.y)], "afresh": afresh})


class Drag(PageRequest):
    type: Literal["box"]
    box: tuple[float, float, float, float]
    object: Name = SUBJECT

    def on_input(self, shown: Frame | None) -> Self:
        return self.model_copy(update={"box": _on_input(self.box, shown)})

    def prompt(self) -> Prompt:
        return Prompt(object=self.object, box=self.box, afresh=True)


def _on_input(box: Box, shown: Frame | None) -> Box:
    """From the picture's pixels, which `follow` may have enlarged."""
    if not (shown and (window := window_in(shown.info))):
        return box
    scale = window[3] / len(shown.image)
    return window[0] + scale * box[0], window[1] + scale * box[1], scale * box[2], scale * box[3]


class _Set(PageRequest):
    type: Literal["set"]
    stage: str
    parameter: str
    value: bool | int | float | str


class _Plain(PageRequest):
    type: Literal["reset", "undo"]


_REQUEST: TypeAdapter[_Set | Click | Drag | _Plain] = TypeAdapter(
    Annotated[_Set | Click | Drag | _Plain, Field(discriminator="type")]
)


def parsed[T](adapter: TypeAdapter[T], body: bytes) -> T:
    try:
        return adapter.validate_json(body)
    except ValidationError as error:
        first = error.errors()[0]
        is_typed = first["type"] == "value_error"  # such as a name
        raise UserError(
            str(first["ctx"]["error"]) if is_typed else f"not a command: {first['msg']:.200}"
        ) from None


class Steering:
    def __init__(self, control: Control, sink: str) -> None:
        """`sink` is the name of the stage that shows the page."""
        self._control, self._sink = control, sink
        self._choices: list[Prompt] = []
        self._left_behind: dict[str, dict[str, Any]] = {}  # by stage, the values that only another method has

    @property
    def renderer(self) -> str | None:
        """The stage whose `style` is the page's."""
        above = reversed(self._control.config.path_to(self._sink))
        return next((entry.name for entry in above if "style" in _tunable(entry.cls)), None)

    def controls(self) -> dict[str, Any]:
        """What the page is built from."""
        stages = self._control.stages
        return {
            "stages": {name: offered for name in stages if (offered := self._parameters(name))},
            "methods": self._methods(),
            "renderer": self.renderer,
            "clicks": self._chooser() is not None,
            "resets": not all(isinstance(stage, Source | Sink) for stage in stages.values()),
        }

    def state(self) -> dict[str, Any]:
        return {"stats": self._control.stats(), "values": self._values(), "choices": len(self._choices)}

    def obey(self, body: bytes, shown: Frame | None) -> None:
        """Raises UserError for a request that the page does not offer."""
        request = parsed(_REQUEST, body)
        if isinstance(request, _Set):
            self._set(request)
        elif isinstance(request, _Plain) and request.type == "reset":
            self._reset()
        elif isinstance(request, _Plain):
            if self._choices:
                self._control.command(Request(UNDO, {}))
                self._choices.pop()
        elif self._chooser() is None:
            raise UserError("no stage of this pipeline takes clicks")
        else:
            choice = request.on_input(shown).prompt()
            choice.check(*(shown.image.shape[1::-1] if shown else (0, 0)))
            self._control.command(choice.requests()[0])
            self._choices.append(choice.changed(frame=shown.index if shown else 0))

    def settings(self, stream: Stream) -> str:
        """The config as it now stands, with the choices in a file."""
        config, chooser = Config(tuple(map(_lasting, self._control.config))), self._chooser()
        if not (self._choices and chooser):
            return config.to_yaml()
        if not stream.path:
            return (
                "# Clicks are not saved: this source will not show the same frames again.\n"
                + config.to_yaml()
            )
        frames = groupby(self._choices, lambda prompt: prompt.frame)
        clicks = [prompt.written() for _, same in frames for prompt in merged(same)]
        choices = [*(config[chooser].values.get("choices") or ()), *clicks]
        return config.with_values(chooser, {"choices": choices}).to_yaml()

    def _set(self, request: _Set) -> None:
        offered = self._values().get(request.stage, {})
        is_method = request.parameter == "method" and request.value in self._methods().get(request.stage, ())
        if request.parameter not in offered and not is_method:
            raise UserError(f"{request.stage:.80}.{request.parameter:.80} cannot be changed from the page")
        before = self._control.config[request.stage].values
        self._control.command(Set(request.stage, request.parameter, request.value))
        if is_method:
            self._choices.clear()
            self._carry_over(request.stage, before)

    def _carry_over(self, stage: str, before: Mapping[str, Any]) -> None:
        """A method that comes back has the values that it had."""
        entry, kept = self._control.config[stage], self._left_behind.setdefault(stage, {})
        kept |= {name: value for name, value in before.items() if name not in entry.values}
        for name in kept.keys() & entry.cls.model_fields.keys():
            self._control.command(Set(stage, name, kept.pop(name)))

    def _reset(self) -> None:
        """The config's own choices go too, or Settings and another method would bring them back."""
        if chooser := self._chooser():
            entry = self._control.config[chooser]
            for name in filter(entry.values.get, PARAMETERS):
                self._control.command(Set(chooser, name, entry.cls.model_fields[name].default))
        self._control.command(Reset())
        self._choices.clear()

    def _chooser(self) -> str | None:
        return next((name for name, stage in self._control.stages.items() if PROMPT in stage.serves), None)

    def _values(self) -> dict[str, dict[str, Any]]:
        """The present values of the parameters that make a difference."""
        return {
            name: {one: getattr(stage, one) for one in _tunable(type(stage)) if one not in stage.idle}
            for name, stage in self._control.stages.items()
        }

    def _parameters(self, stage: str) -> list[dict[str, Any]]:
        config, parameters = self._control.config, _tunable(type(self._control.stages[stage]))
        return [
            asdict(parameter)
            | {"choices": [c for c in parameter.choices if _allows(config, Set(stage, name, c))]}
            for name, parameter in parameters.items()
            if name in self._values()[stage]
        ]

    def _methods(self) -> dict[str, list[str]]:
        """For each stage whose method the page may switch: those methods, the present one first."""
        return {name: found for name in self._control.stages if len(found := self._control.methods(name)) > 1}


def _lasting(entry: Entry) -> Entry:
    """Without cleared choices, and without leave to overwrite, which was given for one run."""
    gone = (
        {"overwrite"}
        if issubclass(entry.cls, Sink)
        else {name for name in PARAMETERS if entry.values.get(name) in (None, [])}
    )
    return replace(entry, values={name: value for name, value in entry.values.items() if name not in gone})


def _allows(config: Config, setting: Set) -> bool:
    with suppress(UserError):
        return bool(config.with_command(setting))
    return False
