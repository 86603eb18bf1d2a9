"""The user's stages, as the editor runs them."""

from collections.abc import Iterable, Sequence
from dataclasses import replace
from importlib.util import find_spec
from pathlib import Path

from enhstream.api.configs import configure
from enhstream.api.objects import with_finder
from enhstream.errors import UserError
from enhstream.stages.find import Finder
from enhstream.stages.segment import Segment
from enhstream.stream.config import Config
from enhstream.stream.entry import Entry
from enhstream.stream.frame import Frame, Stream
from enhstream.track.prompt import NO_PROMPTS, PARAMETERS, Prompt
from enhstream.ui.editor.edits import Options
from enhstream.ui.editor.painter import Painter

VIEWS = {
    "overlay": {"style": "overlay"},
    "cutout": {"style": "cutout"},
    "black": {"style": "replace", "background": "black"},
    "white": {"style": "replace", "background": "white"},
    "matte": {"style": "alpha"},
    "mask": {"style": "mask"},
    "blur": {"style": "blur"},
    "replace": {"style": "replace"},
}
"""What each stands for in `render`."""


class Stages:
    def __init__(self, method: Config, source: Path) -> None:
        self.segment = next((entry.name for entry in method.trunk() if issubclass(entry.cls, Segment)), "")
        """The name of the one that takes prompts."""
        if not self.segment:
            raise UserError(NO_PROMPTS)
        self._method = method if "render" in method else method.with_stage("render", {}, method.last.name)
        self._finder = next((entry for entry in method if issubclass(entry.cls, Finder)), None)
        self.plain = self._reading(source)
        """Down to `render`, with no prompts."""

    @property
    def finds(self) -> str | None:
        """What "Find all" needs: `classes`, or `nothing`. None if there is no finder."""
        if self._finder:
            return "classes" if self._finder.kind == "find" else "nothing"
        return "classes" if find_spec("transformers") else None

    def drawing(self, view: str, options: Options, prompts: Iterable[Prompt] = ()) -> Config:
        """The stages that make these masks, and draw them so."""
        config = self.plain.with_values("render", VIEWS[view])
        if choices := [prompt.written() for prompt in prompts]:
            config = config.with_values(self.segment, {"choices": choices})
        if options.first:
            config = config.with_values("capture", {"start": options.first})
        return configure(config, **options.model_dump(exclude={"first", "last"}))

    def found(self, frame: Frame, classes: Sequence[str]) -> list[Prompt]:
        """By the method's finder, or else by the detector. It may take seconds."""
        if not (classes or self._finder):
            raise UserError("say what to find, such as person")
        config = with_finder(self._method, classes) if classes else self._method
        finder = next(entry for entry in config if issubclass(entry.cls, Finder))
        with Painter(config, config.feeding(finder.name), Stream(still=True)) as painter:
            return [Prompt(**one) for one in painter.drawn(frame).info["prompts"]]

    def _reading(self, source: Path) -> Config:
        values = {"source": str(source)} | ({"sequence": True} if source.is_dir() else {})
        entries, heirs = [Entry("capture", "capture", values)], dict[str | None, str]()
        for entry in self._method.feeding("render"):
            above = heirs.get(entry.after, "capture")
            # Without smoothing, a frame's picture follows from its own masks alone, so a preview is exact.
            # A finder is asked only by "Find all".
            heirs[entry.name] = (
                above if entry.kind == "smooth" or issubclass(entry.cls, Finder) else entry.name
            )
            if heirs[entry.name] == entry.name:
                chosen = PARAMETERS if entry.name == self.segment else ()
                own = {name: value for name, value in entry.values.items() if name not in chosen}
                sides = {side: name for side, name in entry.sides.items() if heirs.get(name) == name}
                entries.append(replace(entry, values=own, after=above, sides=sides, worker=None))
        return Config(tuple(entries))
