"""Tiny labelled data, configs, and the command line in a process of its own."""

import os
import subprocess
import sys
import threading
from pathlib import Path

import av
import numpy as np
from PIL import Image

from enhstream.stream.config import Config
from enhstream.stream.document import to_yaml

ROOT = Path(__file__).parents[2]
ENVIRONMENT = {**os.environ, "PYTHONPATH": str(ROOT)}


def scene(number=0, shift=0):
    """A picture and its mask. Thresholds at 0.6 find the subject exactly, and others ever less."""
    mask = np.zeros((24, 32), bool)
    mask[4 : 16 + number % 5, 10 + shift : 22 + shift] = True
    ramp = (np.arange(mask.size).reshape(mask.shape) * 37 + number) % 100
    grey = np.where(mask, 155 + ramp, ramp * 1.5).astype(np.uint8)
    return np.dstack([grey] * 3), mask


def save(path, pixels):
    path.parent.mkdir(parents=True, exist_ok=True)
    Image.fromarray(pixels * np.uint8(255) if pixels.dtype == bool else pixels).save(path)


def make_stills(root, count, pictures="images", masks="masks", suffix=".png"):
    for number in range(count):
        picture, mask = scene(number)
        save(root / pictures / f"{number}{suffix}", picture)
        save(root / masks / f"{number}.png", mask)
    return root


def make_video(root, name, scenes):
    (root / "videos").mkdir(parents=True, exist_ok=True)
    with av.open(str(root / "videos" / f"{name}.mkv"), "w") as container:
        track = container.add_stream("ffv1", rate=10, width=32, height=24, pix_fmt="bgr0")
        for index, (picture, mask) in enumerate(scenes):
            container.mux(track.encode(av.VideoFrame.from_ndarray(picture, format="rgb24")))
            save(root / "masks" / name / f"{index:05d}.png", mask)
        container.mux(track.encode())
    return root


def plugin(name, **values):
    return {f"tests.offline.stages:{name}": values}


def pipeline(*stages):
    return Config.parse({"stages": ["capture", *stages]})


def write_search(folder, *stages, parameters=("threshold.level",), **keys):
    config, search = folder / "pipeline.yaml", folder / "search.yaml"
    config.write_text(pipeline(*(stages or [plugin("Threshold")])).to_yaml())
    search.write_text(to_yaml({"pipeline": config, "parameters": parameters, **keys}))
    return search


def start(*arguments, module="enhstream", **options):
    command = [sys.executable, "-m", module, *map(str, arguments)]
    options = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, **options}
    return subprocess.Popen(command, text=True, env=ENVIRONMENT, start_new_session=True, **options)


def cli(*arguments):
    process = start(*arguments)
    out, err = process.communicate()
    return process.returncode, out, err


def lines(path):
    return path.read_text().splitlines() if path.exists() else []


def wait_until(condition):
    """Poll for something that another process does. The test's own time limit ends a vain wait."""
    while not condition():
        threading.Event().wait(0.02)
