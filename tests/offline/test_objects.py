import numpy as np
import pytest
from PIL import Image

from enhstream import Stage
from enhstream.media.indexed import PALETTE
from enhstream.offline.datasets import find_items
from enhstream.offline.evaluation import evaluate
from enhstream.offline.labelled import has_objects
from enhstream.offline.search.objective import Objective
from enhstream.track.objects import Layer, with_objects
from tests.offline.kit import cli, make_video, pipeline, save, write_search


class Keeps(Stage):
    """Each object stays where it was prompted. From frame `swap` on, they have one another's places."""

    gives = ("scores", "prior", "shares")
    serves = ("prompt",)
    swap: int = 99
    _given: dict = {}

    def reset(self):
        self._given = {}

    def obey(self, request):
        self._given[int(request.arguments["object"])] = request.arguments["mask"] * np.uint8(255)

    def process(self, frame):
        masks = [*self._given.values()][:: -1 if frame.index >= self.swap else 1]
        layers = [Layer(id, str(id), None, mask) for id, mask in zip(self._given, masks, strict=True)]
        return with_objects(frame, layers)


class Bright(Stage):
    gives = ("scores", "prior")

    def process(self, frame):
        return frame.with_layers(**dict.fromkeys(self.gives, frame.image[..., 0] > 0))


def numbers(index):
    """Object 7 comes in frame 2."""
    plane = np.zeros((24, 32), np.uint8)
    plane[4:12, 2:10], plane[10:22, 18:30] = 3, 7 * (index >= 2)
    return plane


def two_objects(root, name="two"):
    return make_video(root, name, [(np.dstack([30 * numbers(n)] * 3), numbers(n)) for n in range(7)])


def test_each_object_is_given_its_own_first_mask_and_a_swap_shows(tmp_path):
    config = pipeline({f"{__name__}:Keeps": {"swap": 5}}, "upscale")
    result = evaluate(config, find_items(two_objects(tmp_path)), hint="first_mask", jobs=1)
    whole = result.summary()
    figures = [(one["id"], one["j"], one["f"], one["id_changes"]) for one in whole["objects"]]
    assert figures == [(3, 4 / 6, 4 / 6, 1), (7, 2 / 4, 2 / 4, 1)]
    assert (whole["iou"], whole["j"], whole["id_changes"]) == (1, pytest.approx(7 / 12), 2)
    assert Objective(given="first_mask")(result.scores) == pytest.approx(7 / 12)
    assert Objective()(result.scores) == 1


def test_without_a_hint_ids_are_paired_with_objects(tmp_path):
    (tmp_path / "c.yaml").write_text(pipeline(f"{__name__}:Bright", "align", "upscale").to_yaml())
    data, table = two_objects(tmp_path / "data"), tmp_path / "items.csv"
    status, out, _ = cli("eval", tmp_path / "c.yaml", data, "--jobs", 1, "--csv", table)
    assert status == 0 and "Over 2 objects: J 1.000, F 1.000, changes of id 0." in out
    assert table.read_text().splitlines()[1].endswith(",1.000000,1.000000,0")


def test_a_search_scores_and_reports_each_object(tmp_path):
    for name in "abcd":
        two_objects(tmp_path / "data", name)
    stages = {f"{__name__}:Keeps": {"swap": 5}}, "upscale"
    keys = {"objective": {"given": "first_mask"}, "trials": 5, "algorithm": "random", "folds": 2}
    search = write_search(tmp_path, *stages, parameters={"keeps.swap": {"choices": [5, 50]}}, **keys)
    status, out, err = cli(
        "tune", search, "--data", tmp_path / "data", "--out", tmp_path / "out", "--jobs", 1
    )
    assert status == 0 and "keeps.swap: 50" in out, err
    assert "Changes of id" in (tmp_path / "out/report.html").read_text()


@pytest.mark.parametrize("kind", ["palette", "colours", "outlined", "white", "ones", "soft"])
def test_only_masks_that_number_things_have_objects(tmp_path, kind):
    plane = numbers(5)
    soft = np.uint8(255 * (plane > 0))
    soft[4, 2:10], soft[5, 2:10] = 60, 190
    outlined = np.where(np.indices(plane.shape)[0] == 3, np.uint8(255), plane)
    planes = {"colours": PALETTE[plane], "white": plane > 0, "ones": np.uint8(plane > 0), "soft": soft}
    save(tmp_path / "images/a.png", np.dstack([plane] * 3))
    save(tmp_path / "masks/a.png", (planes | {"outlined": outlined}).get(kind, plane))
    if kind == "palette":
        (picture := Image.fromarray(plane)).putpalette(PALETTE.tobytes())
        picture.save(tmp_path / "masks/a.png")
    assert has_objects(*find_items(tmp_path)) == (kind in ("palette", "colours", "outlined"))


@pytest.mark.parametrize("depth", [np.uint8, np.uint16])
def test_a_soft_matte_is_scored_against_its_true_alpha(tmp_path, depth):
    truth = np.zeros((40, 100))
    truth[:, 50:], truth[:, 40:50] = 1, 0.2
    save(tmp_path / "images/a.png", np.dstack([np.uint8(255 * (truth == 1))] * 3))
    save(tmp_path / "masks/a.png", truth > 0.5)
    save(tmp_path / "alphas/a.png", depth(truth * np.iinfo(depth).max))
    (tmp_path / "c.yaml").write_text(pipeline(f"{__name__}:Bright", "upscale").to_yaml())
    status, out, _ = cli("eval", tmp_path / "c.yaml", tmp_path, "--jobs", 1, "--csv", tmp_path / "a.csv")
    assert status == 0 and "The soft matte's error is 0.08 thousand pixels" in out
    assert (tmp_path / "a.csv").read_text().splitlines()[1].endswith(",0.080000")
