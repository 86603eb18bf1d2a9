"""Hold a stage to its declarations: it sees only the layers that it names, and its results are checked."""

import json
from collections.abc import Collection, Mapping
from types import MappingProxyType
from typing import Any

import numpy as np

from enhstream.errors import Misuse
from enhstream.layers import IMAGE, LAYERS, Shape, read_only
from enhstream.stream.frame import Frame, jsonable
from enhstream.stream.stage import Stage

SIZING = frozenset(name for name, kind in LAYERS.items() if kind.sets_working_size)


class _Declared(dict[str, np.ndarray]):
    """Layers that refuse to say anything of one that is not declared, not even that it is absent."""

    __slots__ = ("names",)
    names: frozenset[str]

    @classmethod
    def of(cls, names: frozenset[str], layers: Mapping[str, np.ndarray]) -> Mapping[str, np.ndarray]:
        declared = cls(layers)
        declared.names = names
        return MappingProxyType(declared)

    def __contains__(self, name: object) -> bool:
        if name not in self.names:
            raise Misuse(f"reads the layer '{name}' without declaring it. Add it to `needs` or `wants`")
        return super().__contains__(name)

    def __missing__(self, name: str) -> np.ndarray:
        self.__contains__(name)
        raise KeyError(name)

    def get(self, name: str, default: Any = None) -> Any:
        return self[name] if name in self else default


class Contract:
    def __init__(self, stage: Stage) -> None:
        self.needs, self._reads = stage.needs, stage.reads()
        self._gives, self._changes = stage.gives, stage.changes
        self._no_layers = _Declared.of(self._reads, {})

    def shown(self, frame: Frame, sides: Mapping[str, Frame]) -> Frame:
        """The frame as the stage sees it."""
        frame = frame.altered(sides=sides) if sides else frame
        if "*" in self._reads:
            return frame
        layers = self._reads and {name: frame.layers[name] for name in self._reads if name in frame.layers}
        return frame.altered(layers=_Declared.of(self._reads, layers) if layers else self._no_layers)

    def merged(self, frame: Frame, shown: Frame, result: object) -> Frame:
        """`frame` with what the stage made of it. Whatever the stage left out is carried past it."""
        if not isinstance(result, Frame):
            raise Misuse(
                f"returned {type(result).__name__}, but `process` returns a Frame, or None to drop it"
            )
        seen, layers, size = dict(shown.layers), dict(frame.layers), result.image.shape[:2]
        made = {name: layer for name, layer in result.layers.items() if layer is not seen.get(name)}
        for name in made:
            if name not in self._gives and not (name in self._changes and name in seen):
                raise Misuse(f"gave the layer '{name}' without declaring it. Add it to `gives`")
        afresh, resized = made.keys() - seen.keys(), size != frame.image.shape[:2]
        changed = made.keys() | ({"image"} if result.image is not shown.image else ())
        for name, kind in LAYERS.items():
            if kind.outdated_by in afresh or kind.twin in changed or (resized and kind.size == "input"):
                layers.pop(name, None)
        # The working size is that of the layer that sets it, or of any other that the stage has worked from.
        working = [layer.shape[:2] for name, layer in (layers | made).items() if name in SIZING]
        working += [layer.shape[:2] for name, layer in seen.items() if name in LAYERS]
        layers |= checked(result.image, made, working)
        check_info({key: value for key, value in result.info.items() if value is not frame.info.get(key)})
        placed = result if result.index or result.time else frame
        parts = {"image": result.image, "index": placed.index, "time": placed.time}
        merged = frame.altered(**parts, layers=MappingProxyType(layers)).with_info(**result.info)
        return merged.with_info(cut=True) if frame.info.get("cut") else merged


def checked(
    image: np.ndarray, layers: Mapping[str, np.ndarray], working: Collection[Shape] = ()
) -> dict[str, np.ndarray]:
    """The layers, each known one as its type. Raises Misuse if any of them, or the image, does not fit."""
    result, what = dict(layers), "an image"
    try:
        IMAGE.fitted(image, ())
        for name in filter(LAYERS.__contains__, layers):
            what = f"the layer '{name}'"
            result[name] = read_only(LAYERS[name].fitted(layers[name], image.shape[:2], working))
    except ValueError as misfit:
        raise Misuse(f"gave {what} {misfit}") from None
    return result


def check_info(info: Mapping[str, Any]) -> None:
    for key, value in info.items():
        if not isinstance(key, str):
            raise Misuse(f"gave info[{key!r}], but its keys are strings")
        try:
            json.dumps(value, default=jsonable)
        except (TypeError, ValueError) as error:
            raise Misuse(f"gave info['{key}'], which is not JSON-able: {error}") from None
