"""What Python programs hand over and get back: pictures, stage objects, loops and readable results."""

import asyncio
import io
import threading

import numpy as np
import pytest
from PIL import Image

import enhstream
from enhstream import Pipeline, Sink, Stage, StageError, UserError
from enhstream.stages.render import Render
from tests.cli.test_outputs import swapped_profile
from tests.plugins import Add, stage
from tests.scenes import BLUE, disc, iou, painted, wall

SUBJECT = disc(100, 90, 50)
PHOTO = painted(wall(), (SUBJECT, BLUE))
ENDLESS = [stage("Count", frames=10**9), stage("Add")]


def flat(level, rows=4):
    return np.full((rows, 6, 3), level, np.uint8)


def taken(config, **options):
    return list(Pipeline.from_config(config, **options).frames())


@pytest.mark.parametrize("kind", ["bytes", "file", "pillow"])
@pytest.mark.parametrize(("mode", "name"), [("RGB", "a.jpg"), ("P", "a.png"), ("RGBA", "a.png")])
def test_a_picture_in_memory_is_read_as_its_file_is(tmp_path, kind, mode, name):
    exif, path = Image.Exif(), tmp_path / name
    exif[0x0112] = 6
    Image.fromarray(PHOTO).convert(mode).save(path, exif=exif, icc_profile=swapped_profile())
    with Image.open(path) as opened:
        given = {"bytes": path.read_bytes(), "file": io.BytesIO(path.read_bytes()), "pillow": opened}[kind]
        result, expected = enhstream.segment(given, "ncut"), enhstream.segment(path, "ncut")
    assert result.image.shape == (320, 240, 3) and iou(result.mask, expected.mask) > 0.98
    assert np.abs(result.image.astype(int) - expected.image).mean() < 1


def test_bytes_that_are_no_picture():
    with pytest.raises(UserError, match=r"^the bytes: "):
        enhstream.segment(b"hello")


@pytest.mark.parametrize("kind", [list, iter, np.stack])
def test_any_iterable_of_pictures_is_a_source(kind):
    frames = taken(["capture"], input=kind([flat(n) for n in range(3)]), settings={"capture.fps": 10})
    assert [(frame.image[0, 0, 0], frame.time * 10) for frame in frames] == [(0, 0), (1, 1), (2, 2)]


def test_memory_that_is_filled_again_and_a_change_of_size():
    def camera(buffer):
        for level in range(20):
            buffer[:] = level
            yield buffer
        yield flat(20, rows=8)

    frames = taken(["capture", stage("Add")], input=camera(flat(0)))
    assert [frame.image[0, 0, 0] for frame in frames] == list(range(21)) and frames[-1]["total"] == 1


def test_pictures_go_to_a_side_source_and_to_a_file(tmp_path):
    inputs = [[flat(10, 6)] * 3, (flat(200, 6) for _ in range(2))]
    Pipeline.from_config("side-by-side", input=inputs, outputs=tmp_path / "a.mkv").run()
    frames = taken(["capture"], input=enhstream.read(tmp_path / "a.mkv"))
    assert len(frames) == 3 and np.allclose(frames[2].image[3, [1, 10], 0], [10, 200], atol=6)


def test_the_very_objects_of_a_config_are_run_again_and_again():
    class Collect(Sink):
        seen: list = []

        def process(self, frame):
            self.seen.append(frame.info["scaled"])

    class Scale(Stage):
        factor: int = 1

        def __init__(self, function):
            super().__init__()
            self._function = function

        def process(self, frame):
            self.carry_on()
            return frame.with_info(scaled=self.factor * self._function(frame.index))

    collect, scale = Collect(), Scale(lambda index: index + 1)
    stages = [stage("Count", frames=2), scale, {Add: {"step": 2}}, {"use": collect, "after": "scale"}]
    pipeline = Pipeline.from_config(stages, settings={"scale.factor": 10})
    pipeline.run()
    with pipeline.frames() as frames:
        next(frames)
    pipeline.run()
    assert collect.seen == [10, 20, 10, 20] and pipeline.step(flat(0)).info["scaled"] == 10
    with pytest.raises(UserError, match="stage 'scale': factor cannot be 'x'"):
        Pipeline.from_config(["capture", Scale(abs)], settings={"scale.factor": "x"})
    with pytest.raises(UserError, match="a worker cannot have this object"):
        Pipeline.from_config([*stages, stage("Add", worker="w")]).run()


def test_a_built_in_object_is_known_by_its_name():
    (frame,) = taken(["capture", {"use": "ncut"}, Render(tint=1)], input=PHOTO, render="mask")
    assert iou(frame.picture > 0, SUBJECT) > 0.95


def test_leaving_a_bare_loop_stops_the_run():
    before, pipeline = set(threading.enumerate()), Pipeline.from_config(ENDLESS)
    for _ in pipeline.frames():
        break
    assert pipeline.run(limit=1).frames == 1
    assert all(thread.join(5) or not thread.is_alive() for thread in set(threading.enumerate()) - before)


def test_async_loops_share_one_thread_and_hear_of_failures():
    async def indices(*stages, limit=None):
        return [frame.index async for frame in Pipeline.from_config(list(stages)).frames(limit)]

    async def both():
        return await asyncio.gather(
            indices(*ENDLESS, limit=3), indices(*ENDLESS, stage("Fail")), return_exceptions=True
        )

    counted, failed = asyncio.run(both())
    assert counted == [0, 1, 2] and isinstance(failed, StageError)


def test_a_wait_that_times_out_blocks_nothing_and_loses_no_frame():
    go_on = threading.Event()

    def camera():
        go_on.wait()
        yield from (flat(1), flat(2))
        threading.Event().wait()

    async def watch():
        async with Pipeline.from_config(["capture"], input=camera()).frames() as frames:
            with pytest.raises(TimeoutError):
                await asyncio.wait_for(anext(frames), 0.05)
            go_on.set()
            return [(await anext(frames)).index for _ in range(2)]

    assert asyncio.run(watch()) == [0, 1]


def test_a_notebook_shows_a_cutout_or_the_picture():
    def shown(**options):
        return np.asarray(Image.open(io.BytesIO(enhstream.segment(PHOTO, "ncut", **options)._repr_png_())))

    assert iou(shown()[..., 3] > 127, SUBJECT) > 0.95 and iou(shown(render="mask") > 0, SUBJECT) > 0.95


def test_statistics_print_readably():
    stats = Pipeline.from_config(ENDLESS).run(limit=5)
    assert str(stats).startswith("Done: 5 frames in")
    assert [line.split()[0] for line in repr(stats).splitlines()] == ["Done:", "Latency:", "count", "add"]
