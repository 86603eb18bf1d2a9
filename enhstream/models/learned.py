"""A prior that is fitted to a user's own masks: a small classifier of pixels, over our networks' features."""

import io
import json
import logging
import warnings
import zipfile
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

import cv2
import numpy as np

from enhstream.errors import UserError
from enhstream.models import network
from enhstream.models.people import find_people
from enhstream.models.subject import KEY_SIDE, Query
from enhstream.vision.change import brightening
from enhstream.vision.resample import fitted, resized

log = logging.getLogger("enhstream")

FORMAT = 1
SIZE = 160
"""The longest side at which pictures are learnt and seen."""
_FEATURES_VERSION = 1
_PIXELS, _MOST_BYTES = 36_000, 200 << 20
_PARTS = ("mean", "scale", "hidden", "hidden_bias", "output", "output_bias")

Example = tuple[np.ndarray, np.ndarray]
"""An H×W×3 uint8 picture and its H×W uint8 mask, no larger than `SIZE`."""


def example(image: np.ndarray, truth: np.ndarray) -> Example:
    """The H×W×3 picture and its H×W bool mask, as a model keeps them.

    >>> [part.shape for part in example(np.zeros((400, 800, 3), np.uint8), np.zeros((400, 800), bool))]
    [(80, 160, 3), (80, 160)]
    """
    shape = fitted(image.shape, SIZE)
    return resized(image, shape), resized(truth * np.uint8(255), shape)


def features(picture: np.ndarray) -> np.ndarray:
    """H×W×F float32: what the small networks say, and colour, by itself and against what stands out.

    >>> features(np.zeros((30, 40, 3), np.uint8)).shape
    (30, 40, 52)
    """
    size, gain = picture.shape[1::-1], brightening(picture)
    query = Query(picture, np.zeros(picture.shape[:2], np.float32), gain)
    salient, keys = query.look(query.whole)
    people = network.chance_of(find_people(picture)[0])
    lab = cv2.cvtColor(cv2.convertScaleAbs(picture, alpha=gain), cv2.COLOR_RGB2Lab).astype(np.float32)
    shares = (picture[..., :2] + np.float32(4)) / (picture.sum(2, np.float32, keepdims=True) + 12)
    colours = np.dstack([lab, 400 * shares])
    either = np.maximum(salient, people)
    typical = [np.tensordot(weight, colours, 2) / (weight.sum() + 1) for weight in (either, 1 - either)]
    near = cv2.blur(lab, (7, 7))
    return np.dstack(
        [
            *(plane for chance in (salient, people) for plane in (chance, network.log_odds(chance))),
            cv2.blur(either, (15, 15)),
            colours,
            near,
            cv2.blur(np.abs(lab - near)[..., 0], (5, 5)),
            *(np.abs(colours - one)[..., [0, 3, 4]] for one in typical),
            cv2.resize(keys.reshape(KEY_SIDE, KEY_SIDE, -1), size),
        ]
    )


class Learned(NamedTuple):
    """It keeps its examples, so that it can be fitted again when our networks have changed."""

    weights: dict[str, np.ndarray]
    examples: Sequence[Example]

    @classmethod
    def fitted_to(cls, examples: Sequence[Example], samples: Sequence[np.ndarray] | None = None) -> Learned:
        """`samples` are those of each example, if they are at hand."""
        from sklearn.exceptions import ConvergenceWarning
        from sklearn.neural_network import MLPClassifier

        table = np.concatenate(samples or [sampled(one, len(examples)) for one in examples])
        known, truth = table[:, :-1], table[:, -1] > 127
        if truth.all() or not truth.any():
            raise UserError("the masks are all empty or all full, so there is nothing to learn")
        mean, scale = known.mean(0), 1 / (known.std(0) + 1e-3)
        scale[-32:] *= 0.4  # the keys are many, and would otherwise outweigh the rest
        model = MLPClassifier(
            (24,), alpha=0.1, batch_size=256, learning_rate_init=0.004, max_iter=12, random_state=0
        )
        with warnings.catch_warnings(action="ignore", category=ConvergenceWarning):
            model.fit((known - mean) * scale, truth)
        layers = [part for layer in zip(model.coefs_, model.intercepts_, strict=True) for part in layer]
        return cls(dict(zip(_PARTS, map(np.float32, (mean, scale, *layers)), strict=True)), examples)  # type: ignore[arg-type]

    @classmethod
    def read(cls, path: Path) -> Learned:
        try:
            path.open("rb").close()
        except OSError as error:
            raise UserError(f"{path}: {error.strerror}") from None
        try:
            with zipfile.ZipFile(path) as archive:
                if sum(member.file_size for member in archive.infolist()) > _MOST_BYTES:
                    raise UserError(f"{path}: larger than the limit of {_MOST_BYTES >> 20} MiB for a model")
            with np.load(path, allow_pickle=False) as stored:
                about = json.loads(str(stored["about"]))
                if about["format"] > FORMAT:
                    raise UserError(f"{path}: format {about['format']} needs a newer enhstream")
                examples = [(stored[f"picture{n}"], stored[f"mask{n}"]) for n in range(about["examples"])]
                if about["features"] == _features_name():
                    return cls({name: stored[name] for name in _PARTS}, examples)
        except UserError:
            raise
        except Exception:  # each library on the way has errors of its own
            raise UserError(f"{path}: damaged, or not a model from 'enhstream learn'") from None
        log.info("%s was learnt with other networks; fitting it again takes a moment.", path)
        return cls.fitted_to(examples)

    def as_bytes(self) -> bytes:
        """A NumPy .npz file."""
        about = {"format": FORMAT, "features": _features_name(), "examples": len(self.examples)}
        arrays = {
            f"{name}{n}": part
            for n, one in enumerate(self.examples)
            for name, part in zip(("picture", "mask"), one, strict=True)
        }
        np.savez_compressed(file := io.BytesIO(), about=json.dumps(about), **self.weights, **arrays)  # type: ignore[arg-type]
        return file.getvalue()

    def chance(self, small: np.ndarray) -> np.ndarray:
        """At the size of an H×W×3 picture."""
        mean, scale, hidden, hidden_bias, output, output_bias = (self.weights[name] for name in _PARTS)
        known = features(resized(small, fitted(small.shape, SIZE)))
        units = known.reshape(-1, len(mean)) @ (hidden * scale[:, None]) + (
            hidden_bias - (mean * scale) @ hidden
        )
        odds = (np.maximum(units, 0) @ output + output_bias).reshape(known.shape[:2])
        return network.chances(odds, small.shape)


def sampled(one: Example, among: int) -> np.ndarray:
    """Rows of features and then the mask's level, from an example in several lights, and mirrored.

    Each of `among` examples gets an equal share of the rows.

    >>> sampled((np.zeros((30, 40, 3), np.uint8), np.eye(30, 40, dtype=np.uint8) * 255), among=100).shape
    (360, 53)
    """
    (picture, mask), random = one, np.random.default_rng(int(one[0].sum()))
    rows, lights = [], max(2, min(8, 100 // among))
    for light in range(lights):
        gains = np.exp(random.normal(0, 0.25) + random.normal(0, 0.06, 3)) ** bool(light)
        seen, truth = (
            cv2.flip(part, 1) if light % 2 else part for part in (cv2.multiply(picture, (*gains, 0)), mask)
        )
        # The outline is where mistakes are made, so it is drawn from more often.
        odds = 1 + cv2.absdiff(cv2.blur(truth, (15, 15)), truth).ravel() / 25 + truth.ravel() / 255
        drawn = random.choice(odds.size, max(100, _PIXELS // among // lights), p=odds / odds.sum())
        rows.append(np.dstack([features(seen), truth]).reshape(odds.size, -1)[drawn])
    return np.concatenate(rows)


def _features_name() -> str:
    return f"{_FEATURES_VERSION} {network.digest()}"
