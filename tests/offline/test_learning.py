"""`learn`, `eval` of several configs, and `eval --clicks`."""

import json
import subprocess

import cv2
import numpy as np
import pytest

from enhstream import Pipeline, UserError
from enhstream.models import learned
from enhstream.offline.datasets import find_items
from enhstream.offline.learning import learn
from tests.media.kit import ENHSTREAM
from tests.scenes import BLUE, RED, YELLOW, disc, iou, painted, wall


def scene(seed):
    """A large red disc stands out, but the subject is a small yellow one."""
    x, y = np.random.default_rng(seed).integers(60, 110, 2)
    small, large = disc(x + 170, y + 40, 28), disc(x, y + 30, 60)
    return painted(wall(seed=seed), (large, RED), (small, YELLOW), (disc(x, y, 15), BLUE)), small, large


def data_set(folder, count):
    for part in ("images", "masks"):
        (folder / part).mkdir(parents=True)
    for seed in range(count):
        picture, truth, _ = scene(seed)
        cv2.imwrite(folder / f"images/{seed}.png", picture[..., ::-1])
        cv2.imwrite(folder / f"masks/{seed}.png", np.uint8(255 * truth))
    return folder


def run(*arguments):
    return subprocess.run(
        [*ENHSTREAM, *map(str, arguments)], capture_output=True, text=True, check=True
    ).stdout


@pytest.fixture(scope="module")
def taught(tmp_path_factory):
    folder = tmp_path_factory.mktemp("learn")
    assert "Learning helps" in run("learn", "--data", data_set(folder / "data", 5), "--out", folder / "out")
    return folder


def mask_by(config, picture):
    with Pipeline.from_config(config) as pipeline:
        return pipeline.step(picture).mask


def test_five_pictures_teach_a_subject_that_does_not_stand_out(taught):
    picture, truth, _ = scene(99)
    assert iou(mask_by(taught / "out/best.yaml", picture), truth) > 0.9
    report = (taught / "out/report.html").read_text(encoding="utf-8")
    assert "Cross-validated IoU" in report and report.count('alt="after"') == 5


def test_a_model_outlives_our_networks(taught, monkeypatch, caplog):
    monkeypatch.setattr(learned, "_features_name", lambda: "later ones")
    picture, truth, _ = scene(98)
    with caplog.at_level("INFO", "enhstream"):
        assert iou(mask_by(taught / "out/best.yaml", picture), truth) > 0.9
    assert "fitting it again" in caplog.text


@pytest.mark.parametrize(
    ("about", "words"), [('{"format": 2}', "needs a newer"), (np.array([{}]), "damaged")]
)
def test_a_model_is_plain_data_with_a_version(tmp_path, about, words):
    np.savez(tmp_path / "model.npz", about=about)
    with pytest.raises(UserError, match=words):
        learned.Learned.read(tmp_path / "model.npz")


def test_a_model_that_is_damaged_anywhere_is_read_whole_or_said_to_be(tmp_path):
    weights = dict.fromkeys(learned._PARTS, np.arange(40, dtype=np.float32))
    whole, path = learned.Learned(weights, []).as_bytes(), tmp_path / "model.npz"
    for at in range(0, len(whole), 3):
        path.write_bytes(whole[:at] + bytes([whole[at] ^ 0x55]) + whole[at + 1 :])
        try:
            np.testing.assert_equal(learned.Learned.read(path).weights, weights)
        except UserError as error:
            assert "damaged" in str(error) or "larger than the limit" in str(error)


def test_too_few_pictures_and_an_earlier_result_are_refused(taught, tmp_path):
    with pytest.raises(UserError, match="needs 5"):
        learn(find_items(data_set(tmp_path / "few", 4)), tmp_path / "out")
    with pytest.raises(UserError, match="exists"):
        learn(find_items(taught / "data"), taught / "out")


def test_configs_are_compared_item_by_item(taught, tmp_path):
    outputs = "--json", "--jobs", 1, "--sheet", tmp_path / "a.png", "--csv", tmp_path / "a.csv"
    first, second = json.loads(run("eval", "ncut", taught / "out/best.yaml", taught / "data", *outputs))[
        "configs"
    ]
    assert second["difference"] == pytest.approx(second["iou"] - first["iou"]) and second["better"] == 5
    assert cv2.imread(tmp_path / "a.png").any() and len((tmp_path / "a.csv").read_text().splitlines()) == 6


def test_simulated_clicks_go_to_each_numbered_thing(tmp_path):
    (data_set(tmp_path, 2) / "instances").mkdir()
    for seed in range(2):
        cv2.imwrite(tmp_path / f"instances/{seed}.png", np.uint8(scene(seed)[1] + 2 * scene(seed)[2]))
    figures = json.loads(run("eval", "guided", tmp_path, "--clicks", 3, "--json", "--jobs", 1))
    assert (
        figures["targets"] == 4
        and len(figures["iou_after_clicks"]) == 3
        and figures["iou_after_clicks"][2] > 0.9
    )
