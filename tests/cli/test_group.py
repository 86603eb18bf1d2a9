"""Several pipelines in one process."""

import json
import re
import signal
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from pathlib import Path
from urllib.error import HTTPError
from urllib.request import urlopen

import pytest
from playwright.sync_api import expect

import enhstream
from enhstream.cli.dispatch import dispatch
from enhstream.errors import UserError
from enhstream.models import network
from enhstream.stream.document import to_yaml
from tests.offline.kit import cli, start, wait_until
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


@contextmanager
def serving(**configs):
    with start("run", *written(**configs)) as process:
        try:
            yield (
                process,
                next(found[0] for line in process.stderr if (found := re.search(r"http://\S+", line))),
            )
        finally:
            process.kill()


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


def test_one_server_has_a_console_for_each_behind_secrets_of_their_own():
    def get(address):
        with urlopen(address) as response:
            return json.load(response)

    with serving(door=[LIVE, "resize", WEB], yard=[LIVE, stage("Add"), WEB]) as (process, address):
        wait_until(lambda: all(tile["fps"] for tile in get(f"{address}state")))
        root = address.rsplit("/", 2)[0]
        controls = [get(f"{root}{tile['console']}controls") for tile in get(f"{address}state")]
        assert [list(one["stages"]) for one in controls] == [["resize"], ["add"]]
        assert len({one["watch"]["address"] for one in controls}) == 2
        with pytest.raises(HTTPError, match="404"):
            get(controls[0]["watch"]["address"].replace("/picture", "/state"))
        process.send_signal(signal.SIGINT)
        assert process.wait() == 0 and process.stderr.read().count("Done: ") == 2


def test_one_page_shows_them_all(page):
    configs = {"door": [LIVE, WEB], "<b>": [LIVE, stage("Fail", at=0), WEB], "log": [LIVE]}
    with serving(**configs) as (_, address):
        page.goto(address)
        expect(page.locator("#tiles b")).to_have_text(list(configs), timeout=60_000)
        expect(page.locator("#status")).to_have_text("2 of 3 running", timeout=60_000)
        expect(page.locator("[data-tile=failed]")).to_contain_text("stage 'fail' failed")
        page.locator("#tiles canvas[data-width='160']").click()
        expect(page.locator("#status")).to_have_text("Live", timeout=60_000)
