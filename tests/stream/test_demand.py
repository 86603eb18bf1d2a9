"""Work is done only if someone reads it."""

import numpy as np
import pytest

from enhstream import Pipeline, Sink, Stage, Stream
from enhstream.api.configs import configure
from enhstream.stream.commands import Set
from enhstream.stream.config import Config
from enhstream.stream.demand import read_below
from enhstream.vision import tracks
from tests.offline.kit import wait_until
from tests.plugins import stage
from tests.stages.driven import FED, numbered, running

DEMO = {"capture": {"source": "demo", "width": 160, "height": 90}}
SHOWN = []


class Show(Sink):
    layers: tuple[str, ...] = ()

    @property
    def wants(self):
        return self.layers

    def process(self, frame):
        SHOWN.append(frame)


class Tally(Stage):
    gives = ("tally",)
    only_gives = True

    _count: int = 0

    def reset(self):
        self._count = 0

    def process(self, frame):
        self._count += 1
        return frame.with_layers(tally=np.array([self._count]))


class Pick(Stage):
    layer: str = "none"

    @property
    def wants(self):
        return (self.layer,)

    def process(self, frame):
        return frame.with_info(picked=frame.layers.get(self.layer))


def own(name, **values):
    return {f"{__name__}:{name}": values}


def shown(*stages, limit=4):
    SHOWN.clear()
    Pipeline.from_config({"stages": list(stages)}).run(limit)
    return list(SHOWN)


@pytest.mark.parametrize(
    ("options", "is_read"),
    [
        ({"outputs": ["web", "camera", "a.mp4"]}, False),
        ({"outputs": "web", "render": "labels"}, True),
        ({"outputs": ["camera", "a.jsonl"]}, True),
    ],
)
def test_who_reads_the_ids_of_parts(options, is_read):
    assert ("labels" in read_below(configure("webcam", **options), "align")) == is_read


def test_a_blurred_call_finds_no_parts_and_looks_the_same(monkeypatch):
    call = DEMO, {"use": "guided"}, {"render": {"style": "blur"}}
    with_ids = shown(*call, own("Show", layers=["labels"]))
    assert all(frame["labels"].any() for frame in with_ids)
    monkeypatch.delattr(tracks, "regions")
    assert np.array_equal([f.picture for f in shown(*call, own("Show"))], [f.picture for f in with_ids])


def test_a_stage_that_only_gives_is_passed_over_but_a_plugin_is_not():
    (frame,) = shown(stage("Count"), own("Tally"), stage("Add"), own("Show"), limit=1)
    assert set(frame.info["ms"]) == {"count", "add"}


@pytest.mark.parametrize("worker", [None, "w"])
def test_a_layer_is_there_from_the_frame_in_which_a_setting_asks_for_it(worker):
    SHOWN.clear()
    with running(FED, own("Tally", worker=worker), own("Pick"), own("Show")) as run:
        run.put(Stream())
        for index, layer in enumerate(["none", "tally", "tally", "none", "tally"]):
            run.runner.command(Set("pick", "layer", layer))
            run.put(numbered(index))
            wait_until(lambda: len(SHOWN) > index)  # noqa: B023
    assert [np.ravel(frame.info.get("picked"))[0] for frame in SHOWN] == [None, 1, 2, None, 1]


def test_a_branch_that_is_sampled_or_ends_in_no_sink_is_read_whole():
    sampler = {"combine": {"after": "count", "with": {"other": "tally"}}}
    for rest in ([], [sampler, own("Show")]):
        assert "*" in read_below(Config.parse({"stages": [stage("Count"), own("Tally"), *rest]}), "tally")
