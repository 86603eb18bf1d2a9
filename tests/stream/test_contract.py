"""What a plugin may do, and how it is told when it does something else."""

import numpy as np
import pytest

import enhstream
from enhstream import Frame, Pipeline, Stage, StageError, UserError
from enhstream.stream.commands import Reset, Set
from tests.plugins import Keep, stage
from tests.scenes import BLUE, RED, disc, iou, painted, through, wall
from tests.stream.test_runner import runner_of, totals

WORKERS = pytest.mark.parametrize("worker", [None, "w"])
SPOILERS = {
    "nan": lambda scores: scores * np.nan,
    "infinite": lambda scores: scores + np.inf,
    "uint8": lambda scores: scores.astype(np.uint8),
    "transposed": lambda scores: scores.T,
    "smaller": lambda scores: scores[::2, ::2],
    "three channels": lambda scores: np.dstack([scores] * 3),
    "float64": lambda scores: scores.astype(np.float64),
}


def own(name, /, **values):
    return {f"{__name__}:{name}": values}


class Spoil(Stage):
    needs = gives = ("scores",)
    how: str

    def process(self, frame):
        return frame.with_layers(scores=SPOILERS[self.how](frame["scores"]))


class Stray(Stage):
    how: str

    def process(self, frame):
        return {
            "index": lambda: frame["total"],
            "in": lambda: "total" in frame,
            "get": lambda: frame.layers.get("total"),
            "picture": lambda: frame.picture,
            "write": lambda: frame.with_layers(total=np.zeros(1)),
            "state": lambda: setattr(self, "count", 0),
            "array": lambda: frame.image,
            "grey": lambda: Frame(frame.image[..., 0]),
            "info": lambda: frame.with_info(file=open),
        }[self.how]()


class Fresh(Stage):
    def process(self, frame):
        return Frame(255 - frame.image, info={"cut": False})


class Dim(Stage):
    needs = gives = ("prior",)

    def process(self, frame):
        return frame.with_layers(prior=frame["prior"] * 0.999)


class Odd(Stage):
    def process(self, frame):
        return frame if frame.index % 2 else None


class Idle(Stage):
    gives = ("scores",)


class NoComma(Stage):
    needs = "scores"


class Halves(enhstream.TwoWay):
    level: int

    def sides(self, image):
        return image[..., 0].ravel() - float(self.level)


def cut_then(*stages):
    return through([{"resize": {"size": 40}}, {"segment": {"method": "ncut"}}, *stages], [wall()])[0]


@pytest.mark.parametrize(
    ("how", "message"),
    [
        ("nan", "with NaN or infinity in it"),
        ("infinite", "with NaN or infinity in it"),
        ("uint8", r"as uint8 of shape \(30, 40\), but it should be float32 of shape \(30, 40\)"),
        ("transposed", r"as float32 of shape \(40, 30\), but"),
        ("smaller", r"as float32 of shape \(15, 20\), but"),
        ("three channels", r"as float32 of shape \(30, 40, 3\), but"),
    ],
)
def test_a_bad_layer_is_blamed_on_the_stage_that_gave_it(how, message):
    with pytest.raises(StageError, match=f"^stage 'spoil' gave the layer 'scores' {message}"):
        cut_then(own("Spoil", how=how), "upscale")


def test_wider_floats_are_taken_as_float32():
    assert cut_then(own("Spoil", how="float64"))["scores"].dtype == np.float32


@pytest.mark.parametrize(
    ("how", "worker", "message"),
    [
        ("index", None, "reads the layer 'total' without declaring it"),
        ("index", "w", "reads the layer 'total' without declaring it"),
        ("in", None, "reads the layer 'total' without declaring it"),
        ("get", None, "reads the layer 'total' without declaring it"),
        ("picture", None, "reads the layer 'picture' without declaring it"),
        ("write", None, "gave the layer 'total' without declaring it"),
        ("state", None, "sets self.count, but state starts with an underscore: self._count"),
        ("array", None, "returned ndarray"),
        ("grey", None, r"gave an image as uint8 of shape \(4, 6\)"),
        ("info", None, r"gave info\['file'\], which is not JSON-able"),
    ],
)
def test_a_broken_contract_is_explained(how, worker, message):
    runner, _ = runner_of(stage("Count"), stage("Add"), own("Stray", how=how, worker=worker))
    with pytest.raises(StageError, match=f"^stage 'stray' {message}"):
        runner.run()


def test_a_promise_that_is_not_kept_names_who_made_it():
    with pytest.raises(StageError, match="needs the layer 'scores', which stage 'idle' did not give"):
        through([own("Idle"), "smooth"], [wall()])


def test_a_missing_comma_is_explained():
    with pytest.raises(UserError, match=r'`needs` should be a tuple. Write \("scores",\)'):
        through([own("NoComma")], [wall()])


@WORKERS
def test_a_new_frame_swallows_no_command_layer_or_time(worker):
    stages = stage("Count", frames=3), stage("Add"), own("Fresh", worker=worker), stage("Add", name="below")
    runner, keep = runner_of(*stages, commands=[Set("below", "step", 5), Reset()])
    runner.run()
    assert totals(keep) == [5, 10, 15]
    assert [(f.index, f.time * 30, f.image[0, 0, 0]) for f in keep.frames] == [
        (n, n, 255 - n) for n in range(3)
    ]
    assert keep.frames[0].info["cut"] and "add" in keep.frames[0].info["ms"]


def test_adjusting_the_prior_leaves_tracking_on():
    movers = [disc(60 + 5 * n, 150, 30) for n in range(20)]
    pictures = [painted(wall(), (disc(250, 70, 35), RED), (mover, BLUE)) for mover in movers]
    stages = ["resize", "motion", "saliency", own("Dim"), {"segment": {"subject": "moving"}}, "upscale"]
    # The red disc stands out, so only tracking leaves it out.
    assert through(stages[:4], pictures)[-1]["prior"][44, 156] > 0.5
    assert iou(through(stages, pictures)[-1].mask, movers[-1]) > 0.9


@WORKERS
def test_a_dropped_frame_goes_no_further_but_its_commands_do(worker):
    stages = stage("Count", frames=6), own("Odd", worker=worker), stage("Add")
    runner, keep = runner_of(*stages, commands=[Set("add", "step", 2)])
    assert runner.run().dropped_by == {"odd": 3}
    assert ([frame.index for frame in keep.frames], totals(keep)) == ([1, 3, 5], [2, 4, 6])


def test_step_gives_none_for_a_dropped_frame():
    with Pipeline.from_config({"stages": [stage("Count"), own("Odd")]}) as pipeline:
        assert [pipeline.step(wall()) is None for _ in range(3)] == [True, False, True]


def test_a_two_way_plugin_may_have_a_required_parameter():
    picture = painted(wall(), (disc(160, 120, 60), BLUE))
    (frame,) = through(["resize", own("Halves", level=100), "upscale"], [picture])
    assert iou(frame.mask, disc(160, 120, 60)) > 0.95


def test_a_recomputed_frame_starts_from_the_state_before_it():
    class Console(Keep):
        steers = True

    console = Console()
    stages = stage("Count", frames=2), stage("Add", worker="w"), stage("Keep", name="console")
    runner, _ = runner_of(*stages, own={"console": console})
    steps = [1, 10]

    def watch():
        if runner.feeder.holding and steps and len(console.frames) + len(steps) == 4:
            runner.command(Set("add", "step", steps.pop()))
        if len(console.frames) == 4:
            runner.stop()

    runner.run(watch)
    assert totals(console) == [1, 2, 11, 2]
