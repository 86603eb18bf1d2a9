"""An output that other people watch hides the room, unless the user has named a style for that output."""

import sys

import numpy as np
import pytest

from enhstream import Pipeline, Stream, UserError
from enhstream.api.configs import configure
from enhstream.stream.document import parse_yaml
from tests.plugins import stage
from tests.scenes import BLUE, disc, painted, wall
from tests.stages.driven import FED, SEEN, free_address, numbered, running

START = [{"capture": {"source": "demo"}}, {"use": "people"}]
OVERLAY = {"render": {"style": "overlay"}}


@pytest.fixture(params=["linux", "darwin"])
def _each_system(request, monkeypatch):
    configure("webcam", outputs="camera").build()  # libraries are loaded for the real system
    monkeypatch.setattr(sys, "platform", request.param)


def renderer(config, sink):
    return next(entry for entry in reversed(config.path_to(sink.name)) if entry.kind == "render")


def style_of_call(config):
    stages = config.build()
    (call,) = [entry for entry in config if entry.kind == "camera" or entry.values.get("for_call")]
    consoles = [entry for entry in config if entry.kind == "web" and entry is not call]
    assert all(renderer(config, console) != renderer(config, call) for console in consoles)
    return stages[renderer(config, call).name].style


def saved(config):
    return parse_yaml(config.to_yaml(), "settings.yaml")


@pytest.mark.usefixtures("_each_system")
@pytest.mark.parametrize("first", [["web"], ["web", "camera"], ["camera", "web"], ["a.png", "web"]])
@pytest.mark.parametrize("then", [["camera"], ["a.webm", "camera"]])
def test_saved_settings_do_not_lend_the_consoles_style(first, then):
    assert style_of_call(configure(saved(configure("webcam", outputs=first)), outputs=then)) == "blur"


@pytest.mark.usefixtures("_each_system")
@pytest.mark.parametrize("asked", [{"render": "overlay"}, {"settings": ["render.style=overlay"]}])
def test_a_style_that_is_named_for_the_call_holds_and_is_saved(asked):
    config = configure("webcam", outputs=["web", "camera"], **asked)
    assert style_of_call(config) == style_of_call(configure(saved(config))) == "overlay"
    assert style_of_call(configure(saved(config), outputs="camera")) == "overlay"


@pytest.mark.parametrize(
    ("rest", "outputs", "style"),
    [
        (["render", "camera"], None, "blur"),
        (["render", "web", "camera"], None, "blur"),
        (["render", "camera", "web"], None, "blur"),
        (["camera"], None, "blur"),
        (["measure"], "camera", "blur"),
        ([OVERLAY, "web", "camera"], None, "overlay"),
        ([OVERLAY, stage("Note"), "web"], "camera", "blur"),
        ([{"render": {"style": "cutout"}}, "web"], "camera", "blur"),
        ([{"render": {"style": "replace"}}, "web"], "camera", "replace"),
        ([{"combine": {"with": {"other": "resize"}}}, "web"], "camera", "blur"),
    ],
)
def test_a_config_of_ones_own(rest, outputs, style):
    assert style_of_call(configure({"stages": START + rest}, outputs=outputs)) == style


def test_the_room_does_not_reach_a_plugins_public_sink(tmp_path):
    room = np.random.default_rng(0).integers(150, 250, wall().shape, np.uint8)
    np.save(tmp_path / "room.npy", painted(room, (disc(160, 120, 50), BLUE)))
    source, shown = (str(tmp_path / name) for name in ("room.npy", "shown.npy"))
    stages = [stage("Load", path=source), {"use": "ncut"}, "render", stage("Broadcast", path=shown)]
    Pipeline.from_config({"stages": stages}).run()
    assert np.load(shown)[:40, :40].std() < room.std() / 5


@pytest.mark.parametrize("style", ["blur", "overlay", None])
def test_a_viewer_passes_on_only_a_hidden_room(style):
    address = free_address()
    source = configure({"stages": [{"receive": {"address": address}}, "web"]}, outputs="camera").source
    with (
        running(FED, {"send": {"address": address}}) as sender,
        running({"receive": dict(source.values)}, SEEN) as viewer,
    ):
        sender.put(Stream(live=True), numbered(0, rendered=style))
        viewer.take()
        if style == "blur":
            assert viewer.take().index == 0
        else:
            with pytest.raises(UserError, match="may show the room"):
                viewer.result()
