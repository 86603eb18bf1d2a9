"""Read a search file: the pipeline, the parameters to vary and the objective."""

from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Literal

from pydantic import BaseModel, ConfigDict, Field

from enhstream.api import configs
from enhstream.errors import UserError, suggest
from enhstream.offline.scoring import leading_to_score
from enhstream.offline.search.objective import Objective
from enhstream.offline.search.space import Choice, Range, Space
from enhstream.stream.config import Config
from enhstream.stream.document import check_format, line_of, plain, read_yaml
from enhstream.stream.entry import Entry
from enhstream.stream.listing import split_address
from enhstream.stream.parameters import Parameter, ParameterError, parameters, validate

Algorithm = Literal["gp", "tpe", "random"]


class Options(BaseModel):
    """A search file's keys."""

    model_config = ConfigDict(extra="forbid", allow_inf_nan=False)

    format: Any = 1
    pipeline: str
    set: dict[str, Any] | None = None
    parameters: Any
    objective: dict[str, Any] | None = None
    algorithm: Algorithm = "gp"
    trials: int = Field(50, ge=1)
    seed: int = Field(0, ge=0)
    holdout: float | None = Field(None, gt=0, lt=1)
    folds: int | None = Field(None, ge=2)


class _Written(BaseModel):
    """One parameter's keys."""

    model_config = ConfigDict(extra="forbid", allow_inf_nan=False)

    low: int | float | None = None
    high: int | float | None = None
    log: bool | None = None
    choices: list[Any] | None = Field(None, min_length=2)


@dataclass(frozen=True)
class Plan:
    config: Config
    space: Space
    objective: Objective
    options: Options

    def start(self) -> dict[str, Any]:
        """The searched parameters' values in the starting config."""
        pairs = {address: split_address(address) for address in self.space}
        return {
            address: self.config[stage].build().model_dump(mode="json")[name]
            for address, (stage, name) in pairs.items()
        }

    def with_values(self, values: Mapping[str, Any]) -> Config:
        return configs.configure(self.config, settings=values)


def read_plan(path: Path, settings: Mapping[str, Any] | None = None, **options: Any) -> Plan:
    """`settings` change the starting config, and `options` that are not None replace the file's."""
    document = read_yaml(path)
    if not isinstance(document, Mapping) or "stages" in document:
        raise UserError(f"{path}: a search file has 'pipeline: CONFIG', and 'parameters:' to vary in it")
    with _at(path, document, "format"):
        check_format(document.get("format", 1), 1)
    written = _model(Options, path, document)
    given = {name: value for name, value in options.items() if value is not None}
    chosen = validate(Options, {**dict(written), **given})
    if chosen.holdout and chosen.folds:
        with _at(path, document, "folds"):
            raise UserError("give 'holdout' or 'folds', not both")
    objective = _model(Objective, path, document.get("objective") or {})
    with _at(path, document, "pipeline"):
        config = configs.load(chosen.pipeline)
    for address, value in (chosen.set or {}).items():
        with _at(path, document["set"], address):
            config = config.with_setting(address, value)
            config[split_address(address)[0]].build()
    config = configs.configure(config, settings=settings)
    config.build()
    scored = leading_to_score(config, objective.protocol)
    return Plan(config, _space(path, document, config, scored), objective, chosen)


@contextmanager
def _at(path: Path, container: Any, key: Any) -> Iterator[None]:
    """Give any mistake the line of `key`, or that of the parameter which it names."""
    try:
        yield
    except UserError as error:
        line = line_of(container, getattr(error, "parameter", None) if key is None else key)
        raise UserError(f"{path}{f', line {line}' if line else ''}: {error}") from None


def _model[Model: BaseModel](model: type[Model], path: Path, written: Mapping[str, Any]) -> Model:
    with _at(path, written, None):
        return validate(model, {str(key): plain(value) for key, value in written.items()})


def _space(path: Path, document: Any, config: Config, scored: list[Entry]) -> Space:
    listed = document["parameters"]
    if not listed or not isinstance(listed, Mapping | list):
        with _at(path, document, "parameters"):
            raise UserError("below 'parameters', write one 'STAGE.PARAMETER: {low: A, high: B}' to a line")
    space: dict[str, Range | Choice] = {}
    for key in listed if isinstance(listed, Mapping) else range(len(listed)):
        item = {key: listed[key]} if isinstance(listed, Mapping) else listed[key]
        with _at(path, listed, key):
            for address, written in (plain(item) if isinstance(item, Mapping) else {str(item): None}).items():
                stage, name = split_address(str(address))
                if config[stage] not in scored:
                    raise UserError(f"'{stage}' is not among the stages that make the mask which is scored")
                if address in space:
                    raise UserError(f"'{address}' is listed twice")
                space[address] = _axis(config[stage], name, written)
    return space


def _axis(entry: Entry, name: str, written: Any) -> Range | Choice:
    known = parameters(entry.cls)
    if name not in known:
        raise UserError(f"'{entry.name}' has no parameter '{name}'. {suggest(name, known)}")
    field = known[name]
    numeric = field.kind in ("number", "integer")
    if isinstance(written, list) and (len(written) == 2 or not numeric):
        written = {"low": written[0], "high": written[1]} if numeric else {"choices": written}
    if not isinstance(written, dict | None):
        raise UserError(f"write {name}'s values as {{low: A, high: B}} or {{choices: [A, B, C]}}")
    given = validate(_Written, {str(key): value for key, value in (written or {}).items()})
    for value in (value for value in (given.low, given.high, *(given.choices or ())) if value is not None):
        if refusal := _refusal(entry, name, value):
            raise refusal
    ranged = given.model_fields_set & {"low", "high", "log"}
    choices = given.choices or field.choices or ((False, True) if field.kind == "boolean" else ())
    if choices and ranged:
        raise UserError(f"{name} is a choice, so it takes no '{min(ranged)}'")
    return Choice(tuple(choices)) if choices else _range(entry, field, given)


def _range(entry: Entry, field: Parameter, given: _Written) -> Range:
    low = field.low if given.low is None else given.low
    high = field.high if given.high is None else given.high
    if low is None or high is None:
        raise UserError(
            f"{field.name} has no range of its own; give {{low: A, high: B}} or {{choices: [A, B]}}"
        )
    if low >= high:
        raise UserError(f"{field.name}'s low, {low:g}, must be below its high, {high:g}")
    integer = field.kind == "integer" or (
        field.kind == "other" and bool(_refusal(entry, field.name, low + 0.5))
    )
    step = 1 if integer else (high - low) / 1000  # a field's own bounds may be exclusive
    low += step * bool(_refusal(entry, field.name, low))
    high -= step * bool(_refusal(entry, field.name, high))
    if given.log and low <= 0:
        raise UserError(f"a logarithmic range of {field.name} needs a low above 0")
    return Range(low, high, (field.log and low > 0) if given.log is None else given.log, integer)


def _refusal(entry: Entry, name: str, value: Any) -> ParameterError | None:
    """Why the field itself refuses the value. A bad combination with other fields only fails its trial."""
    try:
        validate(entry.cls, {**dict(entry.build()), name: value})
    except ParameterError as error:
        return error if error.parameter == name else None
    return None
