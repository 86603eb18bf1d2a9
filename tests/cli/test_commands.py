import json
import os
import signal
import subprocess
import sys
from contextlib import contextmanager
from importlib.metadata import version
from pathlib import Path

import cv2
import psutil
import pytest

import enhstream
from enhstream.stream.document import to_yaml
from tests.plugins import stage
from tests.scenes import BLUE, disc, iou, painted, wall

ROOT = Path(__file__).parents[2]
COMMAND = [sys.executable, "-m", "enhstream"]
DEMO = {"capture": {"source": "demo", "width": 160, "height": 90}}


@pytest.fixture(autouse=True)
def _in_a_scratch_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("PYTHONPATH", str(ROOT))


def run(*arguments):
    return subprocess.run([*COMMAND, *arguments], capture_output=True, text=True, stdin=subprocess.DEVNULL)


@contextmanager
def running(*stages, arguments=()):
    """The process, and that of the Announce stage, once frames have reached it."""
    Path("run.yaml").write_text(to_yaml({"stages": stages}))
    with subprocess.Popen(
        [*COMMAND, "run", "run.yaml", *arguments], stderr=subprocess.PIPE, text=True
    ) as process:
        try:
            line = next(line for line in process.stderr if line.startswith("announce"))
            yield process, psutil.Process(int(line.split()[1]))
        finally:
            process.kill()


def test_a_photo_becomes_a_cutout():
    truth = disc(160, 120, 60)
    cv2.imwrite("photo.jpg", painted(wall(), (truth, BLUE)))
    result = run("segment", "photo.jpg", "-o", "cutout.png", "--method", "ncut")
    assert (result.returncode, result.stdout) == (0, "")
    assert result.stderr.splitlines()[-1].startswith("Done: 1 frame in")
    assert iou(cv2.imread("cutout.png", cv2.IMREAD_UNCHANGED)[..., 3] > 127, truth) > 0.95


def test_a_video_with_a_point_and_stats():
    size = ["--set", "capture.width=320", "--set", "capture.height=180"]
    result = run(
        "segment", "demo", "-o", "out.mp4", "--frames", "9", "--stats", "s.json", "--point", "160,110", *size
    )
    assert result.returncode == 0, result.stderr
    stats = json.loads(Path("s.json").read_text())
    assert (stats["frames"], stats["dropped"], len(list(enhstream.read("out.mp4")))) == (9, 0, 9)
    assert stats["fps"] > 0 and 0 < stats["latency_ms"]["p50"] <= stats["latency_ms"]["p95"]
    assert stats["stages_ms"]["segment"] > 0


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("run webcm", "Did you mean 'webcam'?"),
        ("run webcam --input camera:99", "--input demo"),
        ("segment gone.mp4 -o out.mp4", "gone.mp4"),
        ("segment demo -o out.mp4 --render cutout", ".webm"),
        (
            "segment demo -o out.mp4 --set resize.size=1",
            "--set resize.size: stage 'resize': size cannot be 1",
        ),
        ("segment demo -o out.mp4 --box 1,2,3", "write X,Y,W,H"),
        ("segment demo -o out.mp4 --point 5000,1", "outside the 1280×720 picture"),
        ("segment demo -o out.mp4 --stats gone/s.json", "does not exist"),
        ("run video -i demo -i demo", "give only folders as the outputs"),
        ("run inset -i demo -i demo -i demo", "3 inputs for 2 sources"),
        ("segment demo -o out.mp4 --box 1,2,3,4 --box 5,6,7,8", "--box is given twice"),
        ("segment . -o out/ --set capture.every=0", "stage 'capture': every cannot be 0"),
        ("stages smoth", "Did you mean 'smooth'?"),
    ],
)
def test_a_mistake_gets_one_message_and_leaves_nothing(arguments, message):
    result = run(*arguments.split())
    (line,) = [line for line in result.stderr.splitlines() if not line.startswith("Compiling")]
    assert (result.returncode, os.listdir()) == (2, [])
    assert message in line


def test_stats_replace_only_earlier_stats():
    Path("labels.json").write_text("[1]")
    Path("count.yaml").write_text(to_yaml({"stages": [stage("Count")]}))
    statuses = [
        run("run", "count.yaml", "--stats", name).returncode for name in ("s.json", "s.json", "labels.json")
    ]
    assert (statuses, Path("labels.json").read_text()) == ([0, 0, 2], "[1]")


def test_check_draws_the_tree():
    Path("tree.yaml").write_text(
        to_yaml({"stages": [DEMO, {"resize": {"worker": "w"}}, {"web": {"after": "capture"}}]})
    )
    assert run("check", "tree.yaml").stdout.splitlines()[1:] == ["├─ resize [worker w] -> small", "└─ web"]


def test_stages_shows_parameters_and_the_reference_is_current():
    assert "memory: 0.7  (0 to 0.99)" in run("stages", "smooth").stdout
    assert run("stages", "--markdown").stdout == (ROOT / "docs/stages.md").read_text(), "run: make docs"


def test_help_imports_no_numerical_library():
    code = "import sys, enhstream.cli; print({'numpy', 'pydantic', 'zmq'} & set(sys.modules))"
    assert subprocess.check_output([sys.executable, "-c", code], text=True) == "set()\n"


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM])
@pytest.mark.parametrize(("live", "status", "name"), [(True, 0, "out.mp4"), (False, 130, "out.partial.mp4")])
def test_a_signal_finishes_the_output(number, live, status, name):
    source = stage("Count", frames=10**9, live=live)
    with running(source, stage("Announce"), arguments=["-o", "out.mp4"]) as (process, _):
        process.send_signal(number)
        assert process.wait() == status
    assert sorted(os.listdir()) == [name, "run.yaml"]
    assert len(list(enhstream.read(name))) >= 4


@pytest.mark.parametrize("worker", [None, "w"])
def test_a_second_signal_aborts_a_stuck_run_and_names_the_stage(worker):
    with running(DEMO, stage("Announce", stuck=True, worker=worker)) as (process, _):
        process.send_signal(signal.SIGINT)
        process.send_signal(signal.SIGTERM)
        assert process.wait() == 130
        said = process.stderr.read()
    assert "aborted" in said and "in stage 'announce'" in said


@pytest.mark.parametrize("how", [[], ["--frames", "99"]])
def test_a_stage_that_fails_on_one_still_loses_only_that_one(how):
    os.mkdir("in")
    for name, level in (("a", 9), ("b", 0), ("c", 9)):
        cv2.imwrite(f"in/{name}.png", wall(colour=(level,) * 3, texture=0))
    Path("job.yaml").write_text(to_yaml({"stages": ["capture", "tests.offline.stages:Picky"]}))
    result = run("run", "job.yaml", "-i", "in", "-o", "out/", *how)
    assert (result.returncode, sorted(os.listdir("out"))) == (1, ["a.png", "c.png"])
    assert "b.png: stage 'picky' failed" in result.stderr and "Done: 2 frames" in result.stderr


def test_a_plugins_own_info_reaches_the_jsonl():
    stages = [DEMO, {"use": "ncut"}, stage("Note"), "render"]
    Path("note.yaml").write_text(to_yaml({"stages": stages}))
    assert run("run", "note.yaml", "-o", "out.jsonl", "--frames", "1").returncode == 0
    line = json.loads(Path("out.jsonl").read_text())
    assert (line["levels"], line["width"], line["info.width"]) == ([0.5, None], 160, 7)
    assert line["parts"] and "ms" not in line


def test_a_stage_that_returns_nothing_fails_the_run():
    Path("none.yaml").write_text(to_yaml({"stages": [stage("Count"), stage("Note", returns=False)]}))
    result = run("run", "none.yaml")
    assert result.returncode == 1 and "stage 'note' dropped every frame" in result.stderr


def test_a_killed_worker_ends_the_run_with_its_name():
    stages = stage("Count", frames=10**9), stage("Announce", worker="heavy"), stage("Add", worker="light")
    with running(*stages) as (process, worker):
        worker.kill()
        assert (process.wait(), process.stderr.read()) == (
            1,
            "error: worker 'heavy' was killed by signal 9\n",
        )


def test_a_killed_parent_leaves_no_process_or_socket(tmp_path_factory, monkeypatch):
    sockets = tmp_path_factory.mktemp("s")
    monkeypatch.setenv("TMPDIR", str(sockets))
    with running(DEMO, stage("Announce", worker="w", stuck=True)) as (process, _):
        assert any(path.is_socket() for path in sockets.rglob("*"))
        process.kill()
        process.stderr.read()  # ends when the worker, which shares it, has gone
    assert not list(sockets.iterdir())


def test_the_version_and_the_public_names():
    assert run("--version").stdout == f"enhstream {version('enhstream')}\n"
    assert {"segment", "Pipeline", "Stage", "__version__"} <= set(dir(enhstream))


def test_the_thread_budget_holds_where_opencv_ignores_its_variable():
    program = "import cv2; from enhstream.stream.threads import *; cv2.setNumThreads(7); "
    program += "set_budget(); keep_budget(); print(cv2.getNumThreads())"
    assert subprocess.check_output([sys.executable, "-c", program], text=True) == "1\n"


def test_a_run_starts_no_telemetry(tmp_path, monkeypatch):
    for name in ("HOME", "XDG_CACHE_HOME"):
        monkeypatch.setenv(name, str(tmp_path))
    for name in ("ORT_DISABLE_TELEMETRY", "CI"):
        monkeypatch.delenv(name, raising=False)
    assert run("segment", "demo", "-o", "out.png", "--frames", "1").returncode == 0
    assert not list(tmp_path.rglob(".onnxruntime"))
