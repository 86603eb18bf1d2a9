"""A live run spares the processor while nothing shows or stores its frames."""

import numpy as np
import pytest

from enhstream import Frame, Pipeline, Source, Stage, Stream
from enhstream.stream import feeder
from enhstream.ui import screen

WEB = {"web": {"port": 0, "browser": False}}


class Camera(Source):
    def messages(self):
        yield Stream(live=True)
        yield from (Frame(np.eye(32, dtype=np.uint8)[..., None].repeat(3, 2) * 255, n) for n in range(10))


class Plugin(Stage):
    pass


def run(monkeypatch, *stages, watched_for=0, point=None):
    monkeypatch.setattr(screen, "WATCHED_SECONDS", watched_for)
    monkeypatch.setattr(feeder, "UNWATCHED_SECONDS", 1e9)
    pipeline = Pipeline.from_config({"stages": [{f"{__name__}:Camera": {"window": 10}}, "resize", *stages]})
    if point:
        pipeline.select(points=[point])
    return pipeline.run()


def test_only_the_first_and_the_last_frame_pass_and_none_counts_as_dropped(monkeypatch):
    stats = run(monkeypatch, WEB)
    assert (stats.frames, stats.unwatched, stats.dropped) == (2, 8, 0)


@pytest.mark.parametrize(
    ("stages", "how"),
    [
        ([WEB], {"watched_for": 1e9}),
        ([WEB, {"jsonl": {"path": "out.jsonl"}}], {}),
        ([f"{__name__}:Plugin", WEB], {}),
        ([{"segment": {"method": "guided", "points": [[5, 5]]}}, WEB], {}),
        ([{"segment": {"method": "guided"}}, WEB], {"point": (5, 5)}),
        ([], {}),
    ],
)
def test_a_viewer_a_recording_a_plugin_or_a_choice_gets_every_frame(monkeypatch, tmp_path, stages, how):
    monkeypatch.chdir(tmp_path)
    assert run(monkeypatch, *stages, **how).frames == 10
