"""Side inputs: other sources, and slow branches."""

import queue
import threading
from fractions import Fraction
from pathlib import Path

import numpy as np
import pytest

import enhstream
from enhstream import Frame, Pipeline, Source, Stage, StageError, Stream, UserError
from enhstream.stream.commands import Set
from enhstream.stream.config import Config
from tests.offline.kit import make_video, wait_until
from tests.plugins import stage
from tests.stages.driven import FED, SEEN, numbered, running
from tests.stream.test_runner import runner_of

SHOTS = queue.SimpleQueue()
WORKERS = pytest.mark.parametrize("worker", [None, "w"])


def own(name, /, **values):
    return {f"{__name__}:{name}": values}


class Tens(Source):
    """Ten frames a second, for 0.3 seconds."""

    def messages(self):
        yield from (Frame(np.zeros((2, 2, 3), np.uint8), index, Fraction(index, 10)) for index in range(3))


class Camera(Source):
    """Shows the frames whose indices are put in SHOTS."""

    def messages(self):
        yield Stream(live=True)
        for index in iter(SHOTS.get, None):
            yield Frame(np.zeros((2, 2, 3), np.uint8), index, Fraction(1000 + index))


class Look(Stage):
    """Notes which frame its side input shows."""

    needs_sides = ("other",)

    def process(self, frame):
        other = frame.sides.get("other")
        return frame.with_info(saw=other and other.index, total=other and other.layers.get("total"))


class Thirds(Stage):
    def process(self, frame):
        return None if frame.index % 3 else frame


class Broken(Stage):
    def process(self, frame):
        raise OSError


class Gate(Stage):
    """Finishes frame N once the file N exists, and says that it has begun."""

    folder: Path

    def process(self, frame):
        (self.folder / f"began{frame.index}").touch()
        wait_until(lambda: (self.folder / str(frame.index)).exists() or self.stopping.is_set())
        return frame


def look(name, **values):
    return own("Look", **{"with": {"other": name}}, **values)


def seen(frames, key="saw"):
    return [frame.info[key] for frame in frames]


@WORKERS
def test_a_file_gives_its_last_frame_at_or_before_the_clock(worker):
    side = own("Tens"), stage("Add", worker=worker)
    runner, keep = runner_of(
        *side, stage("Count", frames=12), look("add", worker=worker), commands=[Set("add", "step", 2)]
    )
    runner.run()
    assert seen(keep.frames) == [0, 0, 0, 1, 1, 1, 2, 2, 2, 2, 2, 2]
    assert list(keep.frames[-1].info["total"]) == [6]


def test_step_samples_as_a_run_does_and_a_new_stream_starts_the_side_again():
    with Pipeline.from_config({"stages": [own("Tens"), stage("Count"), look("tens")]}) as pipeline:
        frames = [pipeline.step(np.zeros((size, 4, 3), np.uint8)) for size in [4] * 7 + [5] * 4]
    assert seen(frames) == [0, 0, 0, 1, 1, 1, 2, 0, 0, 0, 1]


def test_a_live_side_gives_its_newest_frame_and_is_never_waited_for():
    with running(own("Camera"), FED, look("camera"), SEEN) as run:
        run.put(Stream(), numbered(0))
        assert run.take() == Stream() and run.take().info["saw"] is None
        for index in (1, 2, 3):
            SHOTS.put(index)
        wait_until(lambda: run.put(numbered(0)) or run.take().info["saw"] == 3)
    SHOTS.put(None)


def test_a_failing_side_source_ends_the_run():
    runner, keep = runner_of(stage("Count", name="side", fail_at=4), stage("Count"), look("side"))
    with pytest.raises(StageError, match="stage 'side' failed: OSError: unplugged"):
        runner.run()
    assert not keep._seen[-1].complete


@WORKERS
def test_a_file_waits_for_its_branch_and_keeps_the_last_result(worker):
    stages = stage("Count", frames=7), own("Thirds", worker=worker), look("thirds", after="count")
    runner, keep = runner_of(*stages)
    runner.run()
    with Pipeline.from_config({"stages": list(stages)}) as pipeline:
        stepped = [pipeline.step(frame.image) for frame in keep.frames]
    assert seen(keep.frames) == seen(stepped) == [0, 0, 0, 3, 3, 3, 6]


@WORKERS
def test_a_slow_branch_of_a_live_stream_holds_nothing_back_and_takes_the_newest(worker, tmp_path):
    with running(FED, own("Gate", folder=tmp_path, worker=worker), look("gate", after="fed"), SEEN) as run:

        def show(index):
            run.put(numbered(index))
            return run.take().info["saw"]

        run.put(Stream(live=True))
        run.take()
        assert show(0) is None
        wait_until((tmp_path / "began0").exists)
        assert [show(index) for index in range(1, 30)] == [None] * 29  # while the branch is stuck on frame 0
        (tmp_path / "0").touch()
        wait_until(lambda: show(30) == 0)
        wait_until(lambda: len(list(tmp_path.glob("began*"))) == 2)
        assert not (tmp_path / "began1").exists()


@WORKERS
@pytest.mark.parametrize("live", [False, True])
def test_a_failing_branch_ends_the_run(worker, live):
    stages = (
        stage("Count", frames=10**9, live=live),
        own("Broken", worker=worker),
        look("broken", after="count"),
    )
    with pytest.raises(StageError, match="stage 'broken' failed"):
        runner_of(*stages)[0].run()


@pytest.mark.parametrize(
    ("stages", "message"),
    [
        (["capture", own("Look")], r"it needs a side input. Add with: \{other: STAGE\}"),
        (["capture", look("later"), {"resize": {"name": "later"}}], "no stage 'later' comes before it"),
        (["capture", "capture", own("Look", **{"with": {"otter": "capture"}})], "Did you mean 'other'"),
        (["capture", own("Look", **{"with": "capture"})], "write side inputs as"),
        (["capture", "capture", "resize"], "one source for its clock"),
        ([{"capture": {"source": "."}}, "capture", look("capture")], "a side input is one stream"),
    ],
)
def test_mistakes(stages, message):
    with pytest.raises(UserError, match=message):
        Config.parse({"stages": stages}).build()


def flat_video(folder, name, levels):
    make_video(folder, name, [(np.full((24, 32, 3), n, np.uint8), np.zeros((24, 32), bool)) for n in levels])
    return str(folder / "videos" / f"{name}.mkv")


def pictures(config, **options):
    before = set(threading.enumerate())
    with Pipeline.from_config(config, **options).frames() as frames:
        result = [frame.picture for frame in frames]
    assert set(threading.enumerate()) <= before
    return result


@pytest.mark.parametrize("as_side", [False, True])
def test_a_video_background_loops(tmp_path, as_side):
    beach, room = flat_video(tmp_path, "beach", [10, 20, 30]), flat_video(tmp_path, "room", [200] * 8)
    first = [{"capture": {"name": "beach", "source": beach, "loop": True}}] * as_side
    background = {"with": {"background": "beach"}} if as_side else {"background": beach}
    config = {"stages": [*first, "capture", {"use": "ncut"}, {"render": {"style": "replace", **background}}]}
    saved = Config.parse(Pipeline.from_config(config).config.to_document())
    assert [picture[5, 5, 0] for picture in pictures(saved, input=room)] == [10, 20, 30, 10, 20, 30, 10, 20]


def test_two_sources_side_by_side_and_one_inside_the_other(tmp_path):
    inputs = flat_video(tmp_path, "left", [10, 20, 30]), flat_video(tmp_path, "right", [110, 120])
    both = pictures("side-by-side", input=inputs)
    assert both[0].shape == (24, 64, 3)
    assert [(p[5, 31, 0], p[5, 32, 0]) for p in both] == [(10, 110), (20, 120), (30, 120)]
    inside = pictures(
        "side-by-side", input=inputs, settings=["combine.layout=top-right", "combine.scale=0.5"]
    )
    assert (inside[1][..., 0] == 120).sum() == 12 * 16 and (inside[1][3, 28, 0], inside[1][20, 3, 0]) == (
        120,
        20,
    )


def test_an_inset_cutout_leaves_its_background_out(tmp_path):
    slides = flat_video(tmp_path, "slides", [0, 0])
    last = pictures("inset", input=[slides, "demo"], settings={"combine.scale": 0.9})[-1]
    assert 0.01 < last.any(axis=2).mean() < 0.3


def test_read_loops_with_rising_times(tmp_path):
    frames = enhstream.read(flat_video(tmp_path, "clip", [1, 2]), loop=True)
    taken = [next(frames) for _ in range(5)]
    assert [(frame.time * 10, bool(frame.info.get("cut"))) for frame in taken] == [
        (n, n in (2, 4)) for n in range(5)
    ]
