"""A user's own ONNX model, checked against what it declares."""

import logging
from collections.abc import Mapping
from difflib import SequenceMatcher
from pathlib import Path
from typing import Any, Literal, NamedTuple

import numpy as np

from enhstream.errors import UserError, suggest
from enhstream.models.network import available_providers, chance_of, load
from enhstream.vision.resample import resized

log = logging.getLogger("enhstream")

Device = Literal["cpu", "cuda", "coreml", "directml", "auto"]
Scale = Literal["auto", "logits", "classes"] | float
"""What a map holds. A number is the value that means certainty, where 0 means none."""

_PROVIDERS = {
    "cuda": ("CUDAExecutionProvider", "install onnxruntime-gpu in place of onnxruntime, and CUDA"),
    "coreml": ("CoreMLExecutionProvider", "it needs macOS"),
    "directml": ("DmlExecutionProvider", "on Windows, install onnxruntime-directml in place of onnxruntime"),
    "cpu": ("CPUExecutionProvider", ""),
}
_PICTURE_TYPES = {"tensor(float)": np.float32, "tensor(float16)": np.float16, "tensor(uint8)": np.uint8}
_TYPES = _PICTURE_TYPES | {"tensor(double)": np.float64, "tensor(int32)": np.int32, "tensor(int64)": np.int64}
_OVERSHOOT = 0.2
"""How far a resampled map may stray beyond its range, as a share of it."""


class Memory(NamedTuple):
    """What a recurrent model carries to the next frame, and the size of the picture that it came from."""

    size: tuple[int, ...]
    inputs: Mapping[str, np.ndarray]


class UserModel:
    """Takes one RGB picture, with its channels first or last, and gives a map for each class.

    A further input is a constant if it is one number, and else memory, which its last outputs give back.
    """

    def __init__(self, path: Path, threads: int = 1, device: Device = "cpu") -> None:
        self._path = path
        self._session = self._load(threads, device)
        inputs, outputs = self._session.get_inputs(), [one.name for one in self._session.get_outputs()]
        self._input = next(filter(_is_picture, inputs), None)
        self._constants = [one for one in inputs if one.shape in ([], [1])]
        self._memory = [one for one in inputs if one is not self._input and one not in self._constants]
        if not self._input or len(outputs) <= len(self._memory) or any(i.type not in _TYPES for i in inputs):
            takes = ", ".join(f"{each.type} of shape {each.shape}" for each in inputs)
            raise self._error(
                f"it takes {takes}, but should take one RGB picture, as 1×3×H×W or 1×H×W×3, "
                "and otherwise only numbers, and memory that it also gives"
            )
        self._results = outputs[: len(outputs) - len(self._memory)]
        self._renewed = _paired([one.name for one in self._memory], outputs[len(self._results) :])
        shape = self._input.shape
        self._channels_last = shape[1] != 3
        self.size = [side if _is_fixed(side) else None for side in shape[2 - self._channels_last :][:2]]
        """The height and width that it declares; None where it takes any."""
        self._low, self._high, self._is_whole = 0.0, 0.0, True  # of all the maps so far
        self._has_warned = False

    def maps(
        self,
        picture: np.ndarray,
        side: int,
        mean: np.ndarray,
        deviation: np.ndarray,
        constants: Mapping[str, float],
        memory: Memory | None = None,
    ) -> tuple[np.ndarray, Memory]:
        """C×H×W, as the model gives them, and its memory for the next frame. Colours run from 0 to 1."""
        assert self._input
        size = tuple(own or side for own in self.size)
        pixels, dtype = resized(picture, size), _TYPES[self._input.type]
        colours = pixels if dtype is np.uint8 else (pixels / np.float32(255) - mean) / deviation
        colours = np.ascontiguousarray(colours if self._channels_last else np.moveaxis(colours, 2, 0), dtype)
        past = memory.inputs if memory and memory.size == size else {m.name: _zeros(m) for m in self._memory}
        feed = {self._input.name: colours[None], **past, **self._numbers(constants, max(size))}
        try:
            outputs = self._session.run([*self._results, *self._renewed.values()], feed)
        except Exception as error:
            raise self._error(f"it fails on a picture of shape {colours.shape} ({_reason(error)})") from None
        results, renewed = outputs[: len(self._results)], outputs[len(self._results) :]
        maps = self._as_maps(np.asarray(results[0]))
        if len(maps) == 3:  # a matting model may give the subject's colours first
            mattes = (one[0] for one in results[1:] if np.shape(one) == (1, 1, *maps.shape[1:]))
            maps = next(map(self._as_maps, mattes), maps)
        return maps, Memory(size, dict(zip(self._renewed, renewed, strict=True)))

    def chances(self, maps: np.ndarray, plane: int | None, scale: Scale) -> np.ndarray:
        """The map of `plane`, by default the only one or the second of two, from 0 to 1."""
        if (plane is None and len(maps) > 2) or (plane or 0) >= len(maps):
            raise self._error(
                f"it gives {len(maps)} maps; set saliency.plane to the subject's, counting from 0"
            )
        chosen, scale = (
            len(maps) - 1 if plane is None else plane,
            self._scale(maps) if scale == "auto" else scale,
        )
        maps = maps.astype(np.float32, copy=False)
        if scale == "classes":
            return (maps[chosen] > 0.5).astype(np.float32)
        if scale != "logits":
            return (maps[chosen] / np.float32(scale)).clip(0, 1)
        rivals = np.logaddexp.reduce(np.delete(maps, chosen, axis=0)) if len(maps) > 1 else 0
        return chance_of(maps[chosen] - rivals)

    def _scale(self, maps: np.ndarray) -> Literal["logits", "classes"] | float:
        """Judged by all the maps so far, since one of an empty room or a full frame says little."""
        low, high = self._low, self._high = (
            min(self._low, float(maps.min())),
            max(self._high, float(maps.max())),
        )
        self._is_whole = self._is_whole and (maps.dtype.kind != "f" or not (maps % 1).any())
        is_bytes = 255 * (1 - _OVERSHOOT) < high < 255 * (1 + _OVERSHOOT) and low > -255 * _OVERSHOOT / 2
        if low > -_OVERSHOOT and high < 1 + _OVERSHOOT:
            return 1
        if is_bytes or maps.dtype == np.uint8:
            return 255
        if maps.dtype.kind != "f" or (self._is_whole and low == 0 and len(maps) == 1):
            return "classes"
        if low <= -_OVERSHOOT or len(maps) > 1:
            return "logits"
        advice = "Set saliency.scale to the value that means the subject, or to logits or classes"
        if high > 255:
            raise self._error(f"its map runs from 0 to {high:.4g}. {advice}")
        if not self._has_warned:
            log.warning("%s", self._error(f"its map has reached only {high:.3g} of an assumed 255. {advice}"))
        self._has_warned = True
        return 255

    def _load(self, threads: int, device: Device) -> Any:
        offered = [name for name, (provider, _) in _PROVIDERS.items() if provider in available_providers()]
        provider, remedy = _PROVIDERS[offered[0] if device == "auto" else device]
        try:
            self._path.open("rb").close()
            session = load(self._path, threads, provider) if device in ("auto", *offered) else None
        except OSError as error:
            raise self._error(error.strerror) from None
        except Exception as error:  # ONNX Runtime's have no common base
            raise self._error(f"not an ONNX model that can be run ({_reason(error)})") from None
        # Without its libraries, a provider gives way to the CPU's.
        if not session or (device != "auto" and provider not in session.get_providers()):
            raise self._error(f"this ONNX Runtime cannot use the device {device}: {remedy}")
        return session

    def _numbers(self, given: Mapping[str, float], side: int) -> dict[str, np.ndarray]:
        names = [one.name for one in self._constants]
        for name in given.keys() - set(names):
            raise self._error(f"it takes no number '{name}'. {suggest(name, names)}")
        values = {"downsample_ratio": min(1, 512 / side), **given}  # as Robust Video Matting advises
        for name in set(names) - values.keys():
            raise self._error(f"it also takes a number; set saliency.constants to {{{name}: NUMBER}}")
        return {one.name: np.full(one.shape, values[one.name], _TYPES[one.type]) for one in self._constants}

    def _as_maps(self, output: np.ndarray) -> np.ndarray:
        maps = output[0] if output.ndim == 4 else output[None] if output.ndim == 2 else output
        if maps.ndim == 3 and maps.shape[2] < min(maps.shape[:2]):
            maps = np.moveaxis(maps, 2, 0)
        if maps.ndim != 3 or min(maps.shape[1:]) < 2:
            raise self._error(
                f"its first output has the shape {output.shape}, which is no map of the picture"
            )
        if not np.isfinite(maps).all():
            raise self._error("it gives NaN or infinity; check saliency.mean and saliency.deviation")
        return maps

    def _error(self, problem: object) -> UserError:
        return UserError(f"saliency.model {self._path}: {problem}")


def _is_picture(declared: Any) -> bool:
    shape = declared.shape
    return len(shape) == 4 and 3 in (shape[1], shape[3]) and declared.type in _PICTURE_TYPES


def _is_fixed(side: object) -> bool:
    return isinstance(side, int) and side > 0


def _zeros(declared: Any) -> np.ndarray:
    """A model that leaves its memory's size open spreads a single zero over it."""
    return np.zeros([side if _is_fixed(side) else 1 for side in declared.shape], _TYPES[declared.type])


def _paired(inputs: list[str], outputs: list[str]) -> dict[str, str]:
    """Each input with the output whose name is most like its own, or else with the next.

    >>> _paired(["r1i", "r2i"], ["r2o", "r1o"])
    {'r1i': 'r1o', 'r2i': 'r2o'}
    """
    pairs: dict[str, str] = {}
    for name in inputs:
        free = [output for output in outputs if output not in pairs.values()]
        pairs[name] = max(free, key=lambda output: SequenceMatcher(None, name, output).ratio())
    return pairs


def _reason(error: Exception) -> str:
    return f"{str(error).strip().partition(chr(10))[0]:.200}"
