"""Run ONNX networks. `docs/model.md` describes ours."""

import hashlib
import math
import os
import threading
from collections.abc import Sequence
from functools import cache
from pathlib import Path
from typing import Any
from weakref import WeakValueDictionary

import cv2
import numpy as np

WEIGHTS = Path(__file__).with_name("weights")
SHAPES = ((160, 256), (160, 224), (192, 192), (224, 160), (256, 160))
QUICK_SHAPES = ((128, 192), (128, 160), (160, 160), (160, 128), (192, 128))
"""The heights and widths at which `people` and `stills` were trained."""

_sessions: WeakValueDictionary[object, Any] = WeakValueDictionary()
_loading = threading.Lock()


def _runtime() -> Any:
    os.environ.setdefault("ORT_DISABLE_TELEMETRY", "1")  # or importing it starts an uploader
    import onnxruntime

    onnxruntime.disable_telemetry_events()  # for the builds that ignore that
    return onnxruntime


def available_providers() -> list[str]:
    """ONNX Runtime's names for the devices that this build of it can use."""
    return _runtime().get_available_providers()


def load(model: Path, threads: int = 1, provider: str = "CPUExecutionProvider") -> Any:
    """An ONNX Runtime session, which threads may share. Ours have one, as stages already run side by side.

    >>> [one.name for one in load(WEIGHTS / "stills.onnx").get_inputs()]
    ['picture']
    """
    key = model.resolve(), model.stat().st_mtime_ns, threads, provider
    with _loading:  # pipelines that start together load it once
        if (session := _sessions.get(key)) is None:
            options = _runtime().SessionOptions()
            options.intra_op_num_threads = threads
            options.enable_mem_pattern = provider != "DmlExecutionProvider"  # which DirectML does not support
            options.log_severity_level = 4  # errors are raised, and need not be printed too
            session = _sessions[key] = _runtime().InferenceSession(model, options, providers=[provider])
    return session


@cache
def ours(name: str) -> Any:
    """The session of one of the networks in `weights/`.

    >>> ours("people") is ours("people")
    True
    """
    return load(WEIGHTS / f"{name}.onnx")


@cache
def digest() -> str:
    """Tells one version of our networks from another."""
    return hashlib.sha256(b"".join(path.read_bytes() for path in sorted(WEIGHTS.glob("*.onnx")))).hexdigest()


def nearest_shape(picture: np.ndarray, shapes: Sequence[tuple[int, int]]) -> tuple[int, int]:
    """Of some heights and widths, those whose proportions are most like the picture's.

    >>> nearest_shape(np.zeros((720, 1280, 3)), SHAPES)
    (160, 256)
    """
    rows, columns = picture.shape[:2]
    return min(shapes, key=lambda shape: abs(math.log(shape[0] * columns / (shape[1] * rows))))


def chances(log_odds: np.ndarray, shape: tuple[int, ...]) -> np.ndarray:
    """At the height and width of `shape`. Enlarging the log-odds first keeps outlines between pixels.

    >>> (chances(np.array([[-1, 9]], np.float32), (1, 4)) > 0.5).tolist()
    [[False, True, True, True]]
    """
    return chance_of(cv2.resize(log_odds, (shape[1], shape[0])))


def log_odds(chance: np.ndarray, floor: float = 0.01) -> np.ndarray:
    """Of chances from 0 to 1, with `floor` added to both sides so that certainty stays finite.

    >>> log_odds(np.array([0, 0.5, 1])).round(1).tolist()
    [-4.6, 0.0, 4.6]
    """
    return np.log((chance + np.float32(floor)) / (np.float32(1 + floor) - chance))


def chance_of(odds: np.ndarray) -> np.ndarray:
    """The logistic function: from log-odds to chances from 0 to 1.

    >>> chance_of(np.array([-99, 0, 99])).tolist()
    [0.0, 0.5, 1.0]
    """
    return 0.5 + 0.5 * np.tanh(odds / 2)


def as_bytes(chance: np.ndarray) -> np.ndarray:
    """Chances from 0 to 1 as uint8.

    >>> as_bytes(np.array([[0, 0.2, 1]], np.float32)).tolist()
    [[0, 51, 255]]
    """
    return cv2.convertScaleAbs(chance, alpha=255)
