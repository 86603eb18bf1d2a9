"""Run an ONNX network through OpenCV. `docs/model.md` describes ours."""

import threading
from pathlib import Path

import cv2
import numpy as np

from enhstream.vision.resample import resized

WEIGHTS = Path(__file__).with_name("subject.onnx")
SIDE = 160
CHANNELS = 5

_loaded = threading.local()  # a network holds its own work space, so threads cannot share one


def infer(inputs: np.ndarray, model: Path = WEIGHTS) -> np.ndarray:
    """The model's first output plane for C×H×W float32 inputs."""
    networks = _loaded.__dict__
    key = f"{model} {model.stat().st_mtime_ns} {inputs.shape}"
    if key not in networks:
        networks[key] = cv2.dnn.readNetFromONNX(np.fromfile(model, np.uint8))
    networks[key].setInput(inputs[None])
    output = networks[key].forward()
    return output.reshape(-1, *output.shape[-2:])[0].astype(np.float32)


def planes(picture: np.ndarray, side: int = SIDE, channels: int = CHANNELS) -> np.ndarray:
    """A picture as a network's input: square, red, green and blue from 0 to 1, then planes of zeros."""
    inputs = np.zeros((channels, side, side), np.float32)
    np.multiply(np.moveaxis(_squared(picture, side), 2, 0), np.float32(1 / 255), out=inputs[:3])
    return inputs


def follow(image: np.ndarray, rough: np.ndarray, motion: np.ndarray | None) -> np.ndarray:
    """The chance that each pixel is on the object that `rough` hints at. The planes are of working size.

    The network looks at a window around the hint, cut from the full image, so it sees small things closely.
    """
    chance = np.zeros(rough.shape, np.float32)
    x, y, width, height = cv2.boundingRect((rough > 0.3).view(np.uint8))
    if not width:
        return chance
    even = np.sqrt(width * height)
    spans = [
        _span(
            start + length / 2, max(1.5 * np.sqrt(length * even), 1.25 * length, max(rough.shape) / 5), limit
        )
        for start, length, limit in ((y, height, rough.shape[0]), (x, width, rough.shape[1]))
    ]
    window = tuple(spans)
    scales = np.divide(image.shape[:2], rough.shape)
    inputs = planes(
        image[tuple(slice(round(s.start * k), round(s.stop * k)) for s, k in zip(spans, scales, strict=True))]
    )
    for plane, hint in zip(inputs[3:], (rough, motion), strict=True):
        if hint is not None:
            plane[:] = cv2.resize(hint[window], (SIDE, SIDE))
    chance[window] = resized(infer(inputs), chance[window].shape)
    return chance


def _span(middle: float, length: float, limit: int) -> slice:
    size = min(limit, max(1, round(length)))
    start = min(max(round(middle - size / 2), 0), limit - size)
    return slice(start, start + size)


def _squared(picture: np.ndarray, side: int) -> np.ndarray:
    # Interpolating to twice the size and halving is close to area averaging, at a fraction of its cost.
    if min(picture.shape[:2]) > 1.5 * side:
        picture = cv2.resize(picture, (2 * side, 2 * side))
    return cv2.resize(picture, (side, side))
