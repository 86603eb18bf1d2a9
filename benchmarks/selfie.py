"""MediaPipe's selfie models as a stage, so that the peer is scored by the same code on the same frames."""

import os
import struct
import subprocess
from pathlib import Path
from typing import Literal

import numpy as np

from enhstream import Frame, Stage

PYTHON = os.environ.get("MEDIAPIPE_PYTHON", Path(__file__).parents[1] / ".venv-mediapipe/bin/python")


class Selfie(Stage):
    gives = ("mask",)

    task: Literal["general", "landscape", "blur", "face"] = "general"

    def open(self) -> None:
        command = [PYTHON, Path(__file__).with_name("selfie_server.py"), self.task]
        pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "stderr": subprocess.DEVNULL}
        self._server = subprocess.Popen(command, **pipes)

    def process(self, frame: Frame) -> Frame:
        shape = frame.image.shape[:2]
        self._server.stdin.write(struct.pack("II", *shape) + frame.image.tobytes())
        self._server.stdin.flush()
        (seconds,) = struct.unpack("d", self._server.stdout.read(8))
        mask = np.frombuffer(self._server.stdout.read(shape[0] * shape[1]), bool).reshape(shape)
        return frame.with_layers(mask=mask).with_info(cpu_seconds=seconds)

    def close(self) -> None:
        self._server.communicate()
