"""A user's own ONNX model, checked against what it declares."""

from pathlib import Path

import numpy as np

from enhstream.errors import UserError
from enhstream.models.network import chance_of, load
from enhstream.vision.resample import resized

_TYPES = {"tensor(float)": np.float32, "tensor(float16)": np.float16, "tensor(uint8)": np.uint8}


class UserModel:
    """Takes one RGB picture, with its channels first or last, and gives a map for each class."""

    def __init__(self, path: Path) -> None:
        self._path = path
        try:
            path.open("rb").close()
            self._session = load(path)
        except OSError as error:
            raise self._error(error.strerror) from None
        except Exception as error:  # ONNX Runtime's have no common base
            raise self._error(f"not an ONNX model that can be run ({_reason(error)})") from None
        inputs = self._session.get_inputs()
        shape = inputs[0].shape if len(inputs) == 1 else []
        if len(shape) != 4 or 3 not in (shape[1], shape[3]) or inputs[0].type not in _TYPES:
            takes = ", ".join(f"{each.type} of shape {each.shape}" for each in inputs)
            raise self._error(f"it takes {takes}, but should take one RGB picture, as 1×3×H×W or 1×H×W×3")
        self._input, self._channels_last = inputs[0], shape[1] != 3
        sides = shape[1:3] if self._channels_last else shape[2:]
        self.size: list[int | None] = [side if isinstance(side, int) and side > 0 else None for side in sides]
        """The height and width that it declares; None where it takes any."""

    def chances(
        self, picture: np.ndarray, side: int, mean: np.ndarray, deviation: np.ndarray, plane: int | None
    ) -> np.ndarray:
        """The map of `plane`, by default the only one or the second of two. Colours run from 0 to 1."""
        pixels, dtype = resized(picture, tuple(own or side for own in self.size)), _TYPES[self._input.type]
        inputs = pixels if dtype is np.uint8 else (pixels / np.float32(255) - mean) / deviation
        inputs = np.ascontiguousarray(inputs if self._channels_last else np.moveaxis(inputs, 2, 0), dtype)
        try:
            output = self._session.run(None, {self._input.name: inputs[None]})[0]
        except Exception as error:
            raise self._error(f"it fails on a picture of shape {inputs.shape} ({_reason(error)})") from None
        maps = self._maps(np.asarray(output))
        if (plane is None and len(maps) > 2) or (plane or 0) >= len(maps):
            raise self._error(
                f"it gives {len(maps)} maps; set saliency.plane to the subject's, counting from 0"
            )
        chosen = len(maps) - 1 if plane is None else plane
        if maps.min() > -0.01 and maps.max() < 1.01:
            return maps[chosen].clip(0, 1)
        rivals = np.logaddexp.reduce(np.delete(maps, chosen, axis=0)) if len(maps) > 1 else 0
        return chance_of(maps[chosen] - rivals)

    def _maps(self, output: np.ndarray) -> np.ndarray:
        """C×H×W float32."""
        maps = output[0] if output.ndim == 4 else output[None] if output.ndim == 2 else output
        if maps.ndim == 3 and maps.shape[2] < min(maps.shape[:2]):
            maps = np.moveaxis(maps, 2, 0)
        if maps.ndim != 3 or min(maps.shape[1:]) < 2:
            raise self._error(
                f"its first output has the shape {output.shape}, which is no map of the picture"
            )
        if not np.isfinite(maps).all():
            raise self._error("it gives NaN or infinity; check saliency.mean and saliency.deviation")
        return maps.astype(np.float32) if maps.dtype.kind == "f" else self._fractions(maps)

    def _fractions(self, maps: np.ndarray) -> np.ndarray:
        """Bytes are coverage, and wider integers number the classes, of which 0 is the background."""
        bytes_ = maps.dtype == np.uint8 and maps.max() > 1
        return maps / np.float32(255) if bytes_ else (maps > 0).astype(np.float32)

    def _error(self, problem: object) -> UserError:
        return UserError(f"saliency.model {self._path}: {problem}")


def _reason(error: Exception) -> str:
    return f"{str(error).strip().partition(chr(10))[0]:.200}"
