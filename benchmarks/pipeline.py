"""Through Python, on one core: the default method, every other one, the render styles and the runtime."""

import time
from collections.abc import Iterator
from functools import partial
from itertools import islice

import cv2
import numpy as np

import enhstream
from benchmarks.table import DATA, Row, best_time, grabcut
from enhstream import Frame, Pipeline, Source, Stage, Stream
from enhstream.media.reader import read_picture
from enhstream.stages.render import Render
from enhstream.stream import registry

STYLES = ("mask", "overlay", "cutout", "blur", "replace", "labels", "confidence")


def rows() -> Iterator[Row]:
    photos = [read_picture(path) for path in sorted((DATA / "msra10k-val/images").iterdir())[::20]]
    ours = best_time(lambda: [enhstream.segment(photo).mask for photo in photos]) / len(photos)
    peer = best_time(lambda: [grabcut(photo) for photo in photos], 1) / len(photos)
    yield Row("`guided`, a 400 px still", "GrabCut", ours, peer, 50)
    yield from _video_rows()
    yield _call_row()
    yield from _method_rows(photos[0])
    yield from _style_rows()
    yield _runtime_row()


def _video_rows() -> Iterator[Row]:
    for camera, clip in (("moving", "davis/videos/hike.mp4"), ("still", "gloves/videos/blue-on-crowded.mp4")):
        pictures = [frame.image for frame in islice(enhstream.read(DATA / clip), 60)]
        seconds = best_time(partial(_step_through, pictures)) / len(pictures)
        yield Row(f"`guided`, a 480p frame, {camera} camera", "15 ms", seconds, 0.015, 1)


def _call_row() -> Row:
    frames = islice(enhstream.read(DATA / "clips/glove_1080p.mp4"), 60)
    pictures = [cv2.resize(frame.image, (1280, 720), interpolation=cv2.INTER_AREA) for frame in frames]
    with Pipeline.from_config(
        {"stages": ["capture", {"benchmarks.selfie:Selfie": {"task": "landscape"}}]}
    ) as peer:
        theirs = min(sum(peer.step(picture).info["cpu_seconds"] for picture in pictures) for _ in range(3))
    ours = best_time(partial(_step_through, pictures, "webcam"))
    return Row("`people`, a 720p frame", "MediaPipe's landscape model", ours / 60, theirs / 60, 1)


def _step_through(pictures: list[np.ndarray], config: str = "guided") -> None:
    with Pipeline.from_config(config, render="mask") as pipeline:
        for picture in pictures:
            pipeline.step(picture)


def _method_rows(photo: np.ndarray) -> Iterator[Row]:
    thumbnail, large = (
        cv2.resize(photo, (128, 96), interpolation=cv2.INTER_AREA),
        cv2.resize(photo, (4000, 3000)),
    )
    jpeg = cv2.imencode(".jpg", large)[1]
    peers = (
        ("thumbnail", thumbnail, "GrabCut", best_time(lambda: grabcut(thumbnail))),
        (
            "12 megapixels",
            large,
            "decoding its JPEG",
            best_time(lambda: cv2.imdecode(jpeg, cv2.IMREAD_COLOR)),
        ),
    )
    for name, picture, against, peer in peers:
        for method in sorted({*registry.methods("segment"), "quality"} - {"sam"}):
            yield Row(
                f"`{method}`, {name}", against, best_time(partial(enhstream.segment, picture, method)), peer
            )


def _style_rows() -> Iterator[Row]:
    frame = enhstream.segment(next(enhstream.read(DATA / "clips/glove_1080p.mp4")).image)
    weights = frame.alpha / np.float32(255)
    blend = best_time(lambda: cv2.blendLinear(frame.image, frame.image, weights, 1 - weights), 10)
    for style in STYLES:
        render = Render.model_validate({"style": style})
        yield Row(
            f"Render `{style}`, 1080p",
            "OpenCV's blendLinear",
            best_time(partial(render.process, frame), 10),
            blend,
        )


class Repeat(Source):
    def messages(self) -> Iterator[Stream | Frame]:
        picture = np.zeros((1080, 1920, 3), np.uint8)
        yield Stream()
        yield from (Frame(picture, index) for index in range(2000))


class Pass(Stage):
    pass


def _runtime_row() -> Row:
    config = {"stages": [{f"{__name__}:Repeat": {"window": 1}}, *[f"{__name__}:Pass"] * 8]}
    seconds = best_time(Pipeline.from_config(config).run, clock=time.perf_counter) / 2000
    return Row("Eight pass-through stages, 1080p, one frame at a time", "1 ms", seconds, 0.001, 1)
