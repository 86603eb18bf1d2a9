"""Folders of videos and stills, trees of them, and several inputs."""

import os
import signal
from collections import Counter
from pathlib import Path

import numpy as np
import pytest

import enhstream
from enhstream.api.configs import configure
from enhstream.errors import UserError
from enhstream.offline.archive import Archive, find_items, for_video
from enhstream.offline.batch import run_folder
from tests.offline.kit import cli, lines, make_video, pipeline, plugin, save, scene, start, wait_until

RECURSIVE = Archive(recursive=True)
WHITE = np.full((24, 32, 3), 255, np.uint8), scene()[1]


@pytest.fixture(autouse=True)
def _in_a_scratch_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def video(path, number=0, scenes=None):
    made = make_video(Path("made"), "a", scenes or [scene(number, shift) for shift in range(4)])
    Path(path).parent.mkdir(parents=True, exist_ok=True)
    (made / "videos/a.mkv").rename(path)


def job(*first, source="in", **sink):
    config = pipeline(*first, plugin("Threshold", level=0.6), {"folder": {"path": "out", **sink}})
    return config.with_setting("capture.source", source)


def tree(folder="out"):
    return sorted(str(path.relative_to(folder)) for path in Path(folder).rglob("*") if path.is_file())


def is_right(path, number=0):
    masks = [frame.image[..., 0] > 127 for frame in enhstream.read(path)]
    return np.array_equal(masks, [scene(number, shift)[1] for shift in range(4)])


def test_a_tree_keeps_its_shape_and_its_names_and_the_rest_is_counted():
    for number, name in enumerate(["a.mkv", "2024/a.mkv", "2024/été/b c.avi"]):
        video(f"in/{name}", number)
    save(Path("in/2024/a.png"), scene()[0])
    for name in ("notes.txt", ".DS_Store", "bad.mp4"):
        Path("in", name).write_text("nothing")
    Path("in/again").symlink_to(".")
    seen = []
    stats = run_folder(job(), 1, advance=lambda *progress: seen.append(progress), archive=RECURSIVE)
    assert tree() == ["2024/a.mkv", "2024/a.png", "2024/été/b c.mp4", "a.mkv"]
    assert is_right("out/a.mkv") and is_right("out/2024/a.mkv", 1) and is_right("out/2024/été/b c.mp4", 2)
    assert (stats.frames, len(stats.failures)) == (13, 1) and "bad.mp4" in stats.failures[0]
    assert stats.skipped == {"neither picture nor video": 1, "link to a folder": 1}
    assert seen[-1][0] == seen[-1][1] and "5 of 5 files" in seen[-1][2]
    Path("in/bad.mp4").unlink()
    assert run_folder(job(skip_existing=True), archive=RECURSIVE).skipped["done before"] == 4
    with pytest.raises(UserError, match=r"a\.mkv exists"):
        run_folder(job())


@pytest.mark.parametrize(
    ("name", "options", "video_format", "result"),
    [
        ("a.mp4", {}, None, "a.webm"),
        ("a.MOV", {}, None, "a.MOV"),
        ("a.mp4", {"render": "blur"}, None, "a.mp4"),
        ("a.mts", {"render": "blur"}, None, "a.mp4"),
        ("a.mp4", {"crop": {"canvas": [64, 64], "colour": "white"}}, None, "a.mp4"),
        ("a.mp4", {}, "mov", "a.mov"),
        ("a.mp4", {"format": "png"}, None, "a"),
    ],
)
def test_a_result_keeps_its_ending_if_that_can_hold_it(name, options, video_format, result):
    video(f"in/{name}")
    config = configure("ncut", input="in", outputs="out/", **options)
    (item,) = find_items(config, Archive(), Counter())
    assert for_video(config, item, video_format).build()["folder"].path == Path("out", result)


def test_the_output_may_lie_in_the_tree_but_no_result_among_the_inputs():
    save(Path("in/in/a.png"), scene()[0])
    save(Path("in/b.png"), scene()[0])
    for _ in range(2):
        assert run_folder(job(path="in/out", overwrite=True), 1, archive=RECURSIVE).frames == 2
    assert tree("in/out") == ["b.png", "in/a.png"]
    with pytest.raises(UserError, match="holds the input"):
        run_folder(job(path=".", overwrite=True), 1, archive=RECURSIVE)


def test_a_dead_worker_costs_only_its_file():
    video("in/deadly.mkv", scenes=[scene(), WHITE])
    video("in/good.mkv")
    for number in range(8):
        save(Path(f"in/{number}.png"), (WHITE if number == 1 else scene(number))[0])
    stats = run_folder(job(plugin("Deadly")), 1)
    assert [Path(failure).name for failure in stats.failures] == [
        f"{name}: a worker process died" for name in ("1.png", "deadly.mkv")
    ]
    assert is_right("out/good.mkv") and len(list(Path("out").glob("*.png"))) == 7 and not stats.interrupted


def test_ctrl_c_does_not_wait_for_a_video_and_skip_existing_carries_on(tmp_path):
    video("in/a.mkv")
    video("in/b.mkv")
    log = tmp_path / "log"
    log.with_suffix(".hold").touch()
    Path("job.yaml").write_text(job(plugin("Tally", log=log, hold_after=6)).to_yaml())
    with start("run", "job.yaml", "--jobs", 1) as process:
        wait_until(lambda: len(lines(log)) > 6)
        process.send_signal(signal.SIGINT)
        assert process.wait() == 130
    log.with_suffix(".hold").unlink()
    Path("out/b.partial.mkv").touch()
    status, _, said = cli("run", "job.yaml", "--skip-existing")
    assert (status, tree()) == (0, ["a.mkv", "b.mkv"]) and "1 skipped (done before)" in said
    assert is_right("out/b.mkv")


@pytest.mark.parametrize("command", ["segment --method job.yaml", "run job.yaml -i"])
def test_several_inputs_as_a_shell_gives_them(command):
    for name in ("mon/a.mkv", "mon/other.mkv", "tue/a.mkv"):
        video(name)
    Path("job.yaml").write_text(job().to_yaml())
    status, _, said = cli(
        *command.split(), "mon/a.mkv", "tue/a.mkv", "-o", "out/", "--format", "mov", "--jobs", 1
    )
    assert (status, tree()) == (0, ["mon/a.mov", "tue/a.mov"]), said


def test_what_a_run_to_another_output_leaves_alone_is_counted():
    save(Path("in/a.png"), scene()[0])
    video("in/b.mkv")
    os.mkdir("in/more")
    said = cli("segment", "in", "-o", "a.jsonl", "--method", "ncut")[2]
    assert "1 skipped (subfolder; add --recursive)" in said and "1 skipped (video;" in said


@pytest.mark.parametrize(
    ("archive", "config", "message"),
    [
        (Archive(), job(), "no pictures or videos; add --recursive"),
        (Archive(["in/sub/a.mkv", "gone.mkv"]), job(), "gone.mkv: no such file"),
        (RECURSIVE, job().with_stage("stdout", {}, "threshold"), "only folders as the outputs"),
        (Archive((), True, "mp4"), configure("ncut", input="in", outputs="out/"), "no transparency"),
    ],
)
def test_mistakes_are_refused_before_work_starts(archive, config, message):
    video("in/sub/a.mkv")
    with pytest.raises(UserError, match=message):
        run_folder(config, archive=archive)
    assert not os.path.exists("out")
