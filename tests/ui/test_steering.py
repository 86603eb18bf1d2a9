"""The console's commands and its Settings, on real pipelines."""

import json

import cv2
import pytest

from enhstream.api.configs import configure
from enhstream.stream.config import Config
from enhstream.stream.document import parse_yaml
from tests.scenes import BLUE, RED, disc, painted, wall
from tests.stages.driven import PATIENCE, running
from tests.ui.test_server import request


@pytest.fixture
def pair(tmp_path):
    cv2.imwrite(tmp_path / "pair.png", painted(wall(), (disc(85, 120, 50), RED), (disc(235, 120, 45), BLUE)))
    return tmp_path / "pair.png"


def started(config, **options):
    settings = {"web.port": 0, "web.browser": False}
    return running(*configure(config, settings=settings, **options).to_document()["stages"])


def command(run, type, **more):
    """Returns the next frame."""
    screen = run.stages["web"]._screen
    shot = screen.after(None).result(PATIENCE)
    assert request(run.stages["web"].address + "command", {"type": type, **more}) == (200, b"{}")
    return screen.after(shot).result(PATIENCE).frame


def settings(run):
    return Config.parse(parse_yaml(request(run.stages["web"].address + "settings.yaml")[1].decode(), "saved"))


def test_settings_hold_neither_cleared_choices_nor_leave_to_overwrite(pair, tmp_path):
    options = {"points": [[85, 120]], "choices": [{"not_points": [[235, 120]]}], "overwrite": True}
    with started("guided", input=pair, outputs=["web", tmp_path / "out.png"], **options) as run:
        assert settings(run)["segment"].values["points"] == [[85, 120]]
        command(run, "reset")
        saved = settings(run)
        assert saved["segment"].values == {"method": "guided"}
        assert "overwrite" not in saved["file"].values
        assert not run.runner.stats()["refusals"]


def test_methods_take_turns_and_each_keeps_its_own_parameters(pair):
    with started("people", input=pair) as run:
        for parameter, value in (("key_every", 7), ("rest", 2), ("patches", 300), ("method", "guided")):
            frame = command(run, "set", stage="segment", parameter=parameter, value=value)
        assert frame.mask[120, 85]
        assert settings(run)["segment"].values == {"method": "guided", "patches": 300}
        offered = json.loads(request(run.stages["web"].address + "controls")[1])["methods"]
        assert offered == {"segment": ["guided", "people"]}
        command(run, "set", stage="segment", parameter="method", value="people")
        assert settings(run)["segment"].values == {
            "method": "people",
            "patches": 300,
            "key_every": 7,
            "rest": 2,
        }
        assert not run.runner.stats()["refusals"]
