"""A change from the console is on trial until a frame has passed. One that a stage fails on is undone."""

import logging
from collections.abc import Callable, Sequence
from typing import Any

from enhstream.errors import StageError
from enhstream.stream import registry
from enhstream.stream.commands import Command, Set
from enhstream.stream.config import Config
from enhstream.stream.packet import Packet

log = logging.getLogger("enhstream")


class Trial:
    def __init__(self, config: Config) -> None:
        self.refusals: list[str] = []
        """Why the last few changes were undone."""
        self._proven = config
        self._unproven: list[Set] = []
        self._undoing = False

    def judge(self, receipts: Sequence[Packet], command: Callable[[Command], None]) -> StageError | None:
        """Hear what became of a frame. Returns an error if undoing has not helped."""
        settings = receipts[0].settings
        self._unproven += settings
        refusal = next((receipt.refusal for receipt in receipts if receipt.refusal), "")
        if not refusal:
            for setting in self._unproven:
                self._proven = self._proven.obeying(setting)
            self._unproven, self._undoing = [], False
        elif not self._undoing:
            self._undoing = True
            self.refusals = [*self.refusals[-9:], f"Undone: {refusal}"]
            log.warning("a change was undone: %s", refusal)
            for setting in reversed(self._unproven):
                if setting.parameter in ("method", *self._proven[setting.stage].cls.model_fields):
                    command(Set(setting.stage, setting.parameter, self._proven_value(setting)))
        elif settings and all(setting.value == self._proven_value(setting) for setting in settings):
            return StageError(refusal)
        return None

    def _proven_value(self, setting: Set) -> Any:
        entry = self._proven[setting.stage]
        if setting.parameter in entry.cls.model_fields:
            return getattr(entry.build(), setting.parameter)
        return next(m for m in registry.methods(entry.kind) if registry.find(entry.kind, m) is entry.cls)
