"""The method and the settings of a project, which it keeps until others are given."""

import json
from collections.abc import Sequence
from pathlib import Path
from typing import Literal

from pydantic import BaseModel

from enhstream.api.configs import DEFAULT_METHOD, configure, for_method, parse_settings
from enhstream.stream.config import Config
from enhstream.ui.editor.stored import load, store


class Method(BaseModel):
    format: Literal[1] = 1
    name: str = DEFAULT_METHOD
    """Or a config's path."""
    settings: list[str] = []
    """As `--set` takes them."""

    @classmethod
    def for_project(cls, folder: Path, name: str | None, settings: Sequence[str]) -> Method:
        """What the project has, changed by these options. Another method begins with its own defaults."""
        if name and Path(name).suffix.lower() in (".yaml", ".yml"):
            name = str(Path(name).expanduser().absolute())  # the project may be opened from anywhere
        kept = load(folder / "method.json", cls) or cls._from_config(folder)
        earlier = kept.settings if name in (None, kept.name) else []
        latest = {tuple(parse_settings([setting])): setting for setting in (*earlier, *settings)}
        return cls(name=name or kept.name, settings=[*latest.values()])

    def __str__(self) -> str:
        return ", ".join([self.name, *self._lasting()])

    def config(self) -> Config:
        config = for_method(self.name)
        config = config if "web" in config else config.with_stage("web", {}, config.last.name)
        return configure(config, settings=self.settings)

    def keep(self, folder: Path) -> None:
        store(folder / "method.json", Method(name=self.name, settings=self._lasting()))

    def _lasting(self) -> list[str]:
        """Who may reach the page is said anew each time."""
        return [setting for setting in self.settings if not setting.strip().startswith("web.")]

    @classmethod
    def _from_config(cls, folder: Path) -> Method:
        """Release 0.2.0 left the method only in a clip's config."""
        if not all((folder / name).exists() for name in ("edits.json", "config.yaml")):
            return cls()
        config = Config.read(folder / "config.yaml")
        name = config["segment"].values.get("method", DEFAULT_METHOD)
        usual = {entry.name: entry.values for entry in for_method(name).trunk()}
        settings = [
            f"{entry.name}.{parameter}={json.dumps(value)}"
            for entry in config.trunk()
            for parameter, value in entry.values.items()
            if entry.name in usual and parameter != "choices" and usual[entry.name].get(parameter) != value
        ]
        return cls(name=name, settings=settings)
