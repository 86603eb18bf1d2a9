"""Several pipelines in one process."""

import json
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest

import enhstream
from enhstream.cli.dispatch import dispatch
from enhstream.errors import UserError
from enhstream.models import network
from enhstream.stream.document import to_yaml
from tests.offline.kit import cli
from tests.plugins import stage

DEMO = {"capture": {"source": "demo", "width": 160, "height": 90}}
LIVE = {"capture": {**DEMO["capture"], "live": True, "fps": 5}}
WEB = {"web": {"port": 0, "browser": False}}


@pytest.fixture(autouse=True)
def _in_a_scratch_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def written(**configs):
    for name, stages in configs.items():
        Path(f"{name}.yaml").write_text(to_yaml({"stages": stages}))
    return [f"{name}.yaml" for name in configs]


def test_one_that_fails_leaves_the_others_running_and_the_status_says_so():
    configs = written(gone=[{"capture": {"source": "gone.mp4"}}], bad=[DEMO, stage("Fail")], good=[DEMO])
    outputs = "-o", "a.mkv", "-o", "b.mkv", "-o", "c.mkv"
    status, _, said = cli("run", *configs, *outputs, "--frames", 40, "--stats", "s.json")
    assert status == 1 and len(list(enhstream.read("c.mkv"))) == 40
    assert "error: gone: gone.mp4" in said and "error: bad: stage 'fail'" in said and "good: Done: 40" in said
    assert json.loads(Path("s.json").read_text())["good"]["frames"] == 40


@pytest.mark.parametrize(
    ("configs", "options", "message"),
    [
        (["video", "video"], {}, "video 2 writes to .*out.mp4, which video 1 uses too"),
        (["ncut", "video"], {"input": ["out.mp4", "demo"]}, "video writes to .*out.mp4, which ncut uses too"),
        (["ncut", "psc"], {"input": ["-", "-"]}, "cannot both read standard input"),
        (["ncut", "psc"], {"input": ["demo"]}, "2 configs take --input 2 times"),
        (["ncut", "kmeans"], {"settings": ["smooth.memory=0.5"]}, "kmeans: .*no stage 'smooth'"),
    ],
)
def test_a_mistake_starts_none(configs, options, message):
    Path("out.mp4").write_text("mine")
    with pytest.raises(UserError, match=message):
        dispatch(configs, [], None, None, None, None, overwrite=True, **options)


def test_a_network_that_is_asked_for_at_once_is_loaded_once(tmp_path):
    model = (network.WEIGHTS / "people.onnx").copy(tmp_path / "mine.onnx")
    with ThreadPoolExecutor(4) as pool:
        assert len(set(pool.map(network.load, [model] * 4))) == 1
