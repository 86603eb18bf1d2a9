"""What the editor's page may ask for. Each command names the place that the user sees."""

from typing import Annotated, Literal

from pydantic import Field, TypeAdapter

from enhstream.errors import UserError
from enhstream.track.prompt import SUBJECT, Name, Prompt
from enhstream.track.strokes import Stroke
from enhstream.ui.editor.album import Album
from enhstream.ui.editor.edits import Options
from enhstream.ui.editor.job import Job
from enhstream.ui.editor.things import named, with_another, with_changed
from enhstream.ui.steering import Click, Drag, PageRequest


class _Placed(PageRequest):
    index: int
    object: Name = SUBJECT


class _Click(Click, _Placed):
    pass


class _Drag(Drag, _Placed):
    pass


class _Paint(_Placed):
    type: Literal["stroke"]
    stroke: Stroke

    def prompt(self) -> Prompt:
        return Prompt(object=self.object, strokes=(self.stroke,), afresh=False)


class _Plain(_Placed):
    type: Literal["undo", "redo", "clear", "accept", "leave", "add", "delete"]


class _Change(_Placed):
    type: Literal["change"]
    name: Name | None = None
    hidden: bool | None = None


class _Adjust(_Placed):
    type: Literal["adjust"]
    options: Options


class Find(_Placed):
    type: Literal["find"]
    classes: list[Name] = []


class Export(_Placed):
    type: Literal["export"]
    format: str
    style: str
    each: bool = False


class Cancel(_Placed):
    type: Literal["cancel"]


_Editing = _Click | _Drag | _Paint | _Plain | _Change | _Adjust
ANY: TypeAdapter[_Editing | Find | Export | Cancel] = TypeAdapter(
    Annotated[_Editing | Find | Export | Cancel, Field(discriminator="type")]
)


def obey(job: Job, command: _Editing) -> int | None:
    """Returns the place to show, if that is another."""
    index = command.index
    things = job.edits.objects(job.place(index))
    match command:
        case _Click() | _Drag() | _Paint():
            job.choose(index, command.prompt())
        case _Adjust():
            job.adjust(job.edits.options.model_copy(update=command.options.model_dump(exclude_unset=True)))
        case _Change():
            changes = command.model_dump(include={"name", "hidden"}, exclude_none=True)
            job.relist(index, with_changed(things, named(things, command.object).model_copy(update=changes)))
        case _Plain(type="add"):
            job.relist(index, with_another(things))
        case _Plain(type="delete"):
            gone = named(things, command.object)
            job.relist(index, tuple(one for one in things if one is not gone))
        case _Plain(type="clear"):
            job.clear(index, command.object)
        case _Plain(type="undo" | "redo"):
            return job.step(-1 if command.type == "undo" else 1)
        case _Plain(type="accept") if isinstance(job, Album):
            job.accept(index)
        case _Plain(type="leave") if isinstance(job, Album):
            job.leave_out(index)
        case _:
            raise UserError("only a still can be accepted or left out")
    return None
