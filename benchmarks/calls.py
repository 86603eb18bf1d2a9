"""`webcam` against MediaPipe's landscape selfie model, on real footage at 720p."""

from collections.abc import Iterator
from itertools import islice
from time import process_time

import numpy as np

import enhstream
from benchmarks.table import DATA, Row
from enhstream import Pipeline
from enhstream.vision.composite import covering

TALKERS = ("talkers/videos/lbax4n.mp4", "talkers/videos/d18.mp4", "talkers/videos/swiz3n.mp4")
WAVING = ("talkers/videos/help.mp4", "clips/glove_1080p.mp4")
MOVING_CAMERA = ("davis/videos/hike.mp4",)
FRAMES = 60


def rows() -> Iterator[Row]:
    for work, clips, style in (
        ("The mask of a talker", TALKERS, "mask"),
        ("The mask of someone who waves", WAVING, "mask"),
        ("The mask from a moving camera", MOVING_CAMERA, "mask"),
        ("A blurred talker", TALKERS, "blur"),
        ("A blurred person who waves", WAVING, "blur"),
    ):
        ours, theirs = np.mean([_times(clip, style) for clip in clips], axis=0)
        yield Row(work, ours, "MediaPipe" + " and OpenCV" * (style == "blur"), theirs)


def _times(clip: str, style: str) -> np.ndarray:
    """Our CPU seconds a frame, and theirs. The clip is played there and back, to each in turn."""
    pictures = [covering(frame.image, (720, 1280)) for frame in islice(enhstream.read(DATA / clip), FRAMES)]
    selfie = {"benchmarks.selfie:Selfie": {"task": "blur" if style == "blur" else "landscape"}}
    with (
        Pipeline.from_config("webcam", render=style) as ours,
        Pipeline.from_config({"stages": ["capture", selfie]}) as peer,
    ):
        ours.step(pictures[0]), peer.step(pictures[0])
        rounds = []
        for shown in (pictures, pictures[::-1]) * 2:
            started = process_time()
            for picture in shown:
                ours.step(picture)
            rounds.append((process_time() - started, sum(peer.step(p).info["cpu_seconds"] for p in shown)))
    return np.median(rounds, axis=0) / len(pictures)
