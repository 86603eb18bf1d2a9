"""A user's YOLO detector in ONNX."""

from collections.abc import Sequence
from pathlib import Path

import cv2
import numpy as np

from enhstream.errors import UserError
from enhstream.models.network import load
from enhstream.stream.document import parse_yaml
from enhstream.vision.resample import resized

_TYPES = {"tensor(float)": np.float32, "tensor(float16)": np.float16}
_USUAL_SIDE, _PADDING = 640, 114


class Yolo:
    """Its first output has a row or a column for each box, in one of these layouts:

    - x, y, width and height about the centre, then each class's score, as from YOLOv8 and 11;
    - the same with an objectness before the scores, as from YOLOv5 and 7;
    - left, top, right, bottom, score and class, as from YOLOv10 and 26, or with suppression built in.

    A segmenter's mask coefficients may follow.
    """

    def __init__(self, path: Path, names: Sequence[str] = (), threads: int = 1) -> None:
        self._path = path
        if not path.is_file():
            raise self._error("no such file")
        try:
            self._session = load(path, threads)
        except Exception as error:
            raise self._error(
                f"it is not an ONNX model that can be run ({str(error).strip():.200})"
            ) from None
        self._input, *others = self._session.get_inputs()
        shape = self._input.shape
        if others or self._input.type not in _TYPES or len(shape) != 4 or shape[1] != 3:
            raise self._error(
                f"it takes {self._input.type} of shape {shape}, but YOLO takes only 1×3×H×W floats"
            )
        self._size = [side if isinstance(side, int) and side > 0 else _USUAL_SIDE for side in shape[2:]]
        self.classes = [*names] or self._own_names()

    def detect(self, image: np.ndarray) -> np.ndarray:
        """K×6 for an H×W×3 picture: left, top, right, bottom, score and class."""
        scale = min(np.divide(self._size, image.shape[:2]))
        rows, columns = (max(1, round(side * scale)) for side in image.shape[:2])
        top, left = (self._size[0] - rows) // 2, (self._size[1] - columns) // 2
        margins = top, self._size[0] - rows - top, left, self._size[1] - columns - left
        boxed = cv2.copyMakeBorder(
            resized(image, (rows, columns)), *margins, cv2.BORDER_CONSTANT, value=[_PADDING] * 3
        )
        colours = (np.moveaxis(boxed, 2, 0)[None] / np.float32(255)).astype(
            _TYPES[self._input.type], order="C"
        )
        table, *rest = self._session.run(None, {self._input.name: colours})
        found = self._decoded(
            table.astype(np.float32), next((one.shape[1] for one in rest if one.ndim == 4), 0)
        )
        found[:, :4] = (found[:, :4] - (left, top, left, top)) / scale
        return found

    def _decoded(self, table: np.ndarray, coefficients: int) -> np.ndarray:
        shape, count = table.shape, len(self.classes)
        table = table[0] if table.ndim == 3 else table
        widths = [width + coefficients for width in (4 + count, 5 + count, 6)]
        is_across = table.ndim == 2 and table.shape[1] in widths
        if not (is_across or (table.ndim == 2 and len(table) in widths[:2])):
            raise self._error(f"it gives an array of shape {shape}, which is no YOLO's with {count} classes")
        table = table if is_across else table.T
        table = table[:, : table.shape[1] - coefficients]
        if is_across and table.shape[1] == 6 and (count > 2 or _holds_corners(table)):
            return table
        scores = table[:, -count:] * (table[:, 4:5] if table.shape[1] == 5 + count else 1)
        centres, halves = table[:, :2], table[:, 2:4] / 2
        return np.c_[centres - halves, centres + halves, scores.max(axis=1), scores.argmax(axis=1)]

    def _own_names(self) -> list[str]:
        """Exporters write a Python list or dict, which is YAML too."""
        text = self._session.get_modelmeta().custom_metadata_map.get("names", "")
        names = parse_yaml(text, f"the class names in {self._path}")
        if isinstance(names, dict):
            names = [names.get(number, names.get(str(number), number)) for number in range(len(names))]
        if not (names and isinstance(names, list)):
            raise self._error(
                "it does not name its classes. List them all, as in --set 'find.names=[cat, dog]'"
            )
        return [str(name) for name in names]

    def _error(self, problem: str) -> UserError:
        return UserError(f"find.model {self._path}: {problem}")


def _holds_corners(table: np.ndarray) -> bool:
    """With one or two classes, the other layouts are six wide too."""
    sure = table[table[:, 4] > 0.1]
    return bool(not (table[:, 5] % 1).any() and (sure[:, 2:4] >= sure[:, :2]).all())
