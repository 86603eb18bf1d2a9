"""Run ONNX networks. `docs/model.md` describes ours."""

import hashlib
from functools import cache
from pathlib import Path
from typing import Any

import cv2
import numpy as np

WEIGHTS = Path(__file__).with_name("weights")


def load(model: Path) -> Any:
    """An ONNX Runtime session on one thread, since stages already run side by side. Threads may share it."""
    import onnxruntime

    onnxruntime.disable_telemetry_events()
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = 1
    options.log_severity_level = 4  # errors are raised, and need not be printed too
    return onnxruntime.InferenceSession(model, options, providers=["CPUExecutionProvider"])


@cache
def ours(name: str) -> Any:
    """The session of `people` or `subject`."""
    return load(WEIGHTS / f"{name}.onnx")


def digest(name: str) -> str:
    """Tells one version of a network's weights from another."""
    return hashlib.sha256((WEIGHTS / f"{name}.onnx").read_bytes()).hexdigest()


def logits(name: str, planes: np.ndarray) -> np.ndarray:
    """One of our networks' log-odds, at half the size of its H×W×C uint8 input."""
    return ours(name).run(None, {"planes": planes})[0]


def chances(log_odds: np.ndarray, shape: tuple[int, ...]) -> np.ndarray:
    """At the height and width of `shape`. Enlarging the log-odds first keeps outlines between pixels."""
    return chance_of(cv2.resize(log_odds, (shape[1], shape[0])))


def log_odds(chance: np.ndarray, floor: float = 0.01) -> np.ndarray:
    return np.log((chance + np.float32(floor)) / (np.float32(1 + floor) - chance))


def chance_of(odds: np.ndarray) -> np.ndarray:
    return 0.5 + 0.5 * np.tanh(odds / 2)


def squeezed(picture: np.ndarray, shape: tuple[int, ...]) -> np.ndarray:
    """A picture at a network's height and width, whatever its own proportions."""
    # Interpolating to twice the size and halving is close to area averaging, at a fraction of its cost.
    if picture.shape[0] > 1.5 * shape[0] and picture.shape[1] > 1.5 * shape[1]:
        picture = cv2.resize(picture, (2 * shape[1], 2 * shape[0]))
    return cv2.resize(picture, (shape[1], shape[0]))
