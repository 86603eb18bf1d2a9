import threading

import cv2
import numpy as np
import pytest

import enhstream
from enhstream import Pipeline, StageError, UserError
from enhstream.api.configs import configure, for_method, parse_settings
from enhstream.stream.listing import SHIPPED
from tests.plugins import stage
from tests.scenes import BLUE, disc, iou, painted, wall

SMALL_DEMO = {"capture.width": 256, "capture.height": 144}
COUNTER = {"stages": [stage("Count", frames=10**9), stage("Add", name="add"), stage("Fail", at=-1)]}


@pytest.mark.parametrize("config", ["guided", "ncut"])
def test_threads_workers_and_the_callers_loop_give_identical_masks(config):
    def masks(pipeline):
        with pipeline.frames(limit=12) as frames:
            return [frame.alpha for frame in frames]

    pipeline = Pipeline.from_config(config, settings=SMALL_DEMO)
    document = pipeline.config.to_document()
    document["stages"][1]["resize"]["worker"] = "one"
    next(item for item in document["stages"] if "segment" in item)["segment"]["worker"] = "two"
    source = enhstream.read("demo", width=256, height=144)
    stepped = [pipeline.step(next(source).image).alpha for _ in range(12)]
    assert np.any(stepped)
    assert np.array_equal(masks(pipeline), stepped)
    assert np.array_equal(masks(Pipeline.from_config(document)), stepped)


def test_leaving_the_loop_stops_every_thread():
    before = set(threading.enumerate())
    with Pipeline.from_config(COUNTER).frames() as frames:
        assert next(frames).index == 0
    assert set(threading.enumerate()) <= before


def test_a_run_in_the_background_gives_a_future():
    pipeline = Pipeline.from_config(COUNTER)
    outcome = pipeline.start()
    with pytest.raises(UserError, match="already running"):
        pipeline.start()
    pipeline.stop()
    assert not outcome.result().failures and pipeline.start(limit=3).result().frames == 3
    pipeline.set("fail.at", 1)
    assert isinstance(pipeline.start().exception(), StageError)


def test_set_takes_effect_between_frames_and_lasts():
    pipeline = Pipeline.from_config(COUNTER, settings={"count.window": 1})
    with pipeline.frames(limit=3) as frames:
        totals = [int(next(frames)["total"][0])]
        pipeline.set("add.step", 10)
        totals += [int(frame["total"][0]) for frame in frames]
    assert totals == [1, 11, 21]
    assert pipeline.step(wall())["total"] == 10
    pipeline.set("add.step", 3)
    assert pipeline.step(wall())["total"] == 13
    pipeline.reset()
    assert pipeline.step(wall())["total"] == 3
    with pytest.raises(UserError, match="less than or equal to 100"):
        pipeline.set("add.step", 101)


def test_a_stages_failure_reaches_the_loop():
    with Pipeline.from_config(COUNTER, settings={"fail.at": 2}).frames() as frames:
        assert [next(frames).index, next(frames).index] == [0, 1]
        with pytest.raises(StageError, match="stage 'fail'") as raised:
            next(frames)
    assert isinstance(raised.value.__cause__, ZeroDivisionError)


def test_step_begins_anew_when_the_size_changes():
    with Pipeline.from_config(COUNTER) as pipeline:
        frames = [pipeline.step(wall(shape)) for shape in [(8, 8), (8, 8), (9, 8)]]
    assert [(frame.index, int(frame["total"][0])) for frame in frames] == [(0, 1), (1, 2), (0, 1)]


@pytest.mark.parametrize("method", ["guided", "ncut"])
def test_segment_takes_an_array_or_a_path(method, tmp_path):
    truth = disc(160, 120, 60)
    picture = painted(wall(), (truth, BLUE))
    cv2.imwrite(str(tmp_path / "disc.png"), picture[..., ::-1])
    result = enhstream.segment(picture, method=method, size=60, render="cutout")
    assert iou(result.mask, truth) > 0.95
    assert (result["small"].shape, result.picture.shape) == ((45, 60, 3), (240, 320, 4))
    assert np.array_equal(enhstream.segment(tmp_path / "disc.png", method, size=60).mask, result.mask)


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"method": "nkut"}, "Did you mean 'ncut'"),
        ({"sise": 50}, "Did you mean 'size'"),
        ({"method": "ncut", "points": [(1, 1)]}, "only the 'guided' method"),
        ({"points": (1, 1)}, r"a list of \(x, y\)"),
        ({"points": [(320, 1)]}, "outside the 320×240 picture"),
        ({"box": (400, 0, 10, 10)}, "covers none"),
        ({"first_mask": np.ones((5, 6), bool)}, "the first mask is 6×5, but the picture is 320×240"),
    ],
)
def test_segment_refuses_with_the_reason(arguments, message):
    with pytest.raises(UserError, match=message):
        enhstream.segment(wall(), **arguments)


@pytest.mark.parametrize("path", sorted(p for p in SHIPPED.rglob("*.yaml") if p.parent.name != "searches"))
def test_every_shipped_config_is_valid(path):
    assert len(configure(path.stem).build()) >= 2


def test_each_output_gets_the_sink_and_the_style_that_suit_it():
    config = configure("webcam", outputs=["a.mp4", "b.PNG", "c/", "d.jsonl", "e.mov", "-"], overwrite=True)
    stages = config.build()
    sinks = [entry for entry in config if not config.children(entry.name)]
    assert [(entry.kind, getattr(stages[entry.after], "style", entry.after)) for entry in sinks] == [
        ("file", "overlay"),
        ("file", "cutout"),
        ("folder", "cutout"),
        ("jsonl", "measure"),
        ("file", "cutout"),
        ("stdout", "overlay"),
    ]
    assert stages["file2"].overwrite


def test_a_style_that_was_asked_for_holds_for_every_output():
    for asked in ({"render": "mask"}, {"settings": {"render.style": "mask"}}):
        assert configure("guided", outputs=["a.png"], **asked).build()["render"].style == "mask"


def test_settings_are_typed_as_yaml():
    typed = ["a.b=1e-3", "a.c=[[1, 2]]", "a.d=#00ff00", "a.e=-", "a.f=camera:1", "a.g=x=y"]
    assert list(parse_settings(typed).values()) == [0.001, [[1, 2]], "#00ff00", "-", "camera:1", "x=y"]


def test_a_keyword_goes_to_one_stage():
    assert configure("webcam", mirror=False).build()["capture"].mirror is False
    assert (
        configure("ncut", every=2, live=False, skip_existing=False, points=[]).build()["capture"].every == 2
    )
    with pytest.raises(UserError, match=r"'every' could mean 'capture\.every' or 'saliency\.every'"):
        configure("guided", every=2)


def test_settings_may_be_a_list_as_on_the_command_line():
    assert Pipeline.from_config("ncut", settings=["resize.size=30"]).config["resize"].values == {"size": 30}
    with pytest.raises(UserError, match=r"write STAGE\.PARAMETER=VALUE"):
        Pipeline.from_config("ncut", settings=[("resize.size", 30)])


def test_a_surplus_input_is_refused():
    with pytest.raises(UserError, match="2 inputs for 1 source"):
        configure("guided", input=["a.mp4", "b.mp4"])


@pytest.mark.parametrize(("config", "side"), [("side-by-side", "right"), ("inset", "presenter")])
def test_the_demo_stands_in_for_no_input_that_was_left_out(config, side):
    with pytest.raises(UserError, match=f"the source '{side}' has no input"):
        configure(config, input="a.mp4")
    assert configure(config, input=["a.mp4", "demo"]) == configure(
        config, input="a.mp4", settings=[f"{side}.source=demo"]
    )


@pytest.mark.parametrize("name", ["ncut", "kmeans", "quality"])
def test_a_method_is_the_same_by_its_path_wherever_that_is(name, tmp_path):
    copy = (SHIPPED / f"methods/{name}.yaml").copy(tmp_path / "mine.yaml")
    assert configure(copy, input="a.mp4") == configure(name, input="a.mp4")
    assert for_method(str(copy)) == for_method(name)


def test_the_method_can_change_between_frames():
    picture = painted(wall(), (disc(160, 120, 60), BLUE))
    with Pipeline.from_config("ncut") as pipeline:
        pipeline.step(picture)
        pipeline.set("segment.method", "psc")
        assert np.array_equal(pipeline.step(picture).mask, pipeline.step(picture).mask)
        pipeline.reset()
        assert np.array_equal(pipeline.step(picture)["scores"], enhstream.segment(picture, "psc")["scores"])
