"""The examples, run as the docs say."""

import json
import os
import re
import subprocess
import sys
from pathlib import Path
from urllib.request import Request, urlopen

import pytest

from enhstream import Pipeline
from enhstream.media.demo import demo_frame
from tests.offline.kit import save, wait_until

ROOT = Path(__file__).parents[1]
PLUGIN = ROOT / "examples/plugin"


def test_hand_tracking(tmp_path):
    size = {"capture.width": 320, "capture.height": 180}
    config = {"stages": [{"capture": {"source": "demo"}}]}
    Pipeline.from_config(config, outputs=tmp_path / "wave.mp4", settings=size).run(limit=30)
    command = [sys.executable, ROOT / "examples/track_hands.py", tmp_path / "wave.mp4"]
    lines = subprocess.check_output(command, text=True).splitlines()
    assert len(lines) > 20 and len({line.split()[3] for line in lines[-15:]}) == 1


@pytest.mark.parametrize(
    ("page", "example"),
    [
        ("writing-a-stage.md", "plugin/enhstream_grow.py"),
        ("python.md", "track_hands.py"),
        ("objects.md", "find_red.py"),
    ],
)
def test_the_docs_show_the_examples_as_they_are(page, example):
    assert (ROOT / "examples" / example).read_text() in (ROOT / "docs" / page).read_text()


@pytest.fixture(scope="module")
def with_plugin(tmp_path_factory):
    """Starts enhstream with the example package installed."""
    site = tmp_path_factory.mktemp("site")
    install = ["install", "--quiet", "--no-build-isolation", "--no-index", "--target", site, PLUGIN]
    subprocess.run([sys.executable, "-m", "pip", *install], check=True)
    options = {"env": {**os.environ, "PYTHONPATH": str(site)}, "cwd": site, "text": True}
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE}
    return lambda *arguments: subprocess.Popen(
        [sys.executable, "-m", "enhstream", *arguments], **options, **pipes
    )


def test_the_plugin_is_listed(with_plugin):
    assert re.search("^grow +Widen the subject", with_plugin("stages").communicate()[0], re.M)


def test_the_plugin_runs_in_a_worker_and_is_steered_from_the_page(with_plugin, tmp_path):
    save(tmp_path / "hand.png", demo_frame(0, 320, 180)[0])
    arguments = "--input", tmp_path / "hand.png", "--render", "mask", "--set", "web.browser=false"
    with with_plugin("run", PLUGIN / "grow.yaml", *arguments) as process:
        try:
            address = next(found[0] for line in process.stderr if (found := re.search(r"http://\S+", line)))
            next(line for line in process.stderr if "has ended" in line)
            wide = urlopen(address + "snapshot.png").read()
            assert "pixels" in urlopen(address + "controls").read().decode()
            command = json.dumps(
                {"type": "set", "stage": "grow", "parameter": "pixels", "value": -2}
            ).encode()
            urlopen(Request(address + "command", command, {"Content-Type": "application/json"}))
            wait_until(lambda: urlopen(address + "snapshot.png").read() != wide)
        finally:
            process.terminate()
            process.communicate()
    assert process.returncode == 0


def test_the_plugin_is_tuned(with_plugin, tmp_path):
    for number in range(6):
        for folder, pixels in zip(("images", "masks"), demo_frame(number / 3, 320, 180), strict=True):
            save(tmp_path / folder / f"{number}.png", pixels)
    (tmp_path / "search.yaml").write_text(f"pipeline: {PLUGIN / 'grow.yaml'}\nparameters: [grow.pixels]\n")
    search = (
        tmp_path / "search.yaml",
        "--data",
        tmp_path,
        "--out",
        tmp_path / "study",
        "--trials",
        "10",
        "--jobs",
        "1",
    )
    process = with_plugin("tune", *search)
    assert process.communicate() and process.returncode == 0
    assert abs(int(re.search(r"pixels: (-?\d)", (tmp_path / "study/best.yaml").read_text())[1])) <= 1
