import csv
import json
import shutil

import numpy as np
import pytest
from PIL import Image

from enhstream.errors import UserError
from enhstream.offline.datasets import find_items
from enhstream.offline.evaluation import evaluate
from tests.offline.kit import cli, make_stills, make_video, pipeline, plugin, save, scene

EXACT = pipeline(plugin("Threshold", level=0.6))


def score(root, config=EXACT, **options):
    return evaluate(config, find_items(root), jobs=1, **options).summary()


@pytest.mark.parametrize(
    ("pictures", "masks"),
    [
        ("images", "masks"),
        ("images", "ground_truth_mask"),
        ("MSRA10K_Imgs_GT/Imgs", "MSRA10K_Imgs_GT/Imgs"),
        ("DUTS-TE/DUTS-TE-Image", "DUTS-TE/DUTS-TE-Mask"),
    ],
)
def test_layouts_of_stills(tmp_path, pictures, masks):
    make_stills(tmp_path, 11, pictures, masks, suffix=".bmp")
    assert [item.name for item in find_items(tmp_path)] == [str(number) for number in range(11)]
    figures = score(tmp_path)
    assert (figures["iou"], figures["boundary_f"], figures["flicker"], figures["frames"]) == (1, 1, None, 11)


def test_davis_with_palette_masks_and_its_lists(tmp_path):
    root = tmp_path / "DAVIS"
    for name in ("bear", "boat"):
        for index in range(3):
            picture, mask = scene(shift=index)
            save(root / f"JPEGImages/480p/{name}/{index:05d}.png", picture)
            save(root / f"JPEGImages/1080p/{name}/{index:05d}.png", picture * 0)
            save(path := root / f"Annotations/480p/{name}/{index:05d}.png", mask)
            objects = Image.fromarray((mask * (1 + np.arange(32) // 16)).astype(np.uint8))
            objects.putpalette([0, 0, 0, 128, 0, 0, 0, 128, 0])
            objects.save(path)
    figures = score(tmp_path)
    assert (figures["iou"], figures["flicker"], figures["items"], figures["frames"]) == (1, 0, 2, 6)
    (root / "ImageSets/480p").mkdir(parents=True)
    for text in ("boat\n", "/JPEGImages/480p/boat/00000.jpg /Annotations/480p/boat/00000.png \r\n"):
        (root / "ImageSets/480p/val.txt").write_text(text)
        assert [item.name for item in find_items(root / "ImageSets/480p/val.txt")] == ["boat"]


def test_masks_of_zero_and_one(tmp_path):
    make_stills(tmp_path, 1)
    save(tmp_path / "masks/0.png", scene()[1].astype(np.uint8))
    assert score(tmp_path)["iou"] == 1


def test_the_mean_is_over_frames_and_then_over_videos(tmp_path):
    picture, mask = scene()
    make_video(tmp_path, "long", [(picture, mask)] * 6)
    make_video(tmp_path, "short", [(picture, mask), (picture * 0, mask)])
    figures = score(tmp_path)
    assert (figures["iou"], figures["flicker"]) == (0.75, 0.5)


def test_only_labelled_frames_are_scored_with_the_worst_and_the_clean(tmp_path):
    picture, mask = scene()
    nobody = np.zeros_like(mask)
    frames = [(picture, mask), (picture * 0, mask), (picture * 0, nobody), (picture, nobody), (picture, mask)]
    make_video(tmp_path, "clip", frames)
    for index in (1, 4):
        (tmp_path / f"masks/clip/{index:05d}.png").unlink()
    figures = score(tmp_path)
    assert (figures["frames"], figures["iou"], figures["worst_frame_iou"]) == (3, pytest.approx(2 / 3), 0)
    assert (figures["empty_frames"], figures["clean_empty_frames"], figures["flicker"]) == (2, 0.5, 1)


def test_a_first_mask_is_given_and_its_frame_left_out(tmp_path):
    make_video(tmp_path, "clip", [scene(), scene(shift=6)])
    told = pipeline(plugin("Told"))
    assert score(tmp_path, told, hint="first_mask")["iou"] == pytest.approx(1 / 3)
    assert score(tmp_path, told, hint="box")["iou"] == pytest.approx(2 / 3)
    with pytest.raises(UserError, match="takes a first mask"):
        score(tmp_path, hint="first_mask")
    with pytest.raises(UserError, match="leaves none to score"):
        score(make_stills(tmp_path, 1), told, hint="first_mask")


def test_only_the_thesis_protocol_takes_the_better_side(tmp_path):
    backwards = pipeline(plugin("Threshold", level=0.6, side="dark"))
    assert score(make_stills(tmp_path, 2), backwards)["iou"] == 0
    assert score(tmp_path, backwards, protocol="thesis")["iou"] == 1


@pytest.mark.parametrize(
    ("spoil", "message"),
    [
        (lambda root: (root / "masks/1.png").unlink(), r"masks.1\.png is missing"),
        (
            lambda root: save(root / "masks/1.png", np.ones((5, 6), bool)),
            r"1\.png is 6×5, but 1\.png is 32×24",
        ),
        (lambda root: (root / "images/1.png").write_bytes(b"no"), r"images.1\.png"),
        (lambda root: shutil.rmtree(root / "masks/clip"), r"00000\.png is missing"),
        (lambda root: save(root / "masks/clip/00003.png", scene()[1]), r"00003\.png has no frame"),
        (lambda root: (root / "masks").rename(root / "other"), "no labelled data here"),
    ],
)
def test_faulty_data_is_named(tmp_path, spoil, message):
    spoil(make_video(make_stills(tmp_path, 2), "clip", [scene()] * 3))
    with pytest.raises(UserError, match=message):
        score(tmp_path)


def test_command_line(tmp_path):
    data, config = make_stills(tmp_path / "data", 6), tmp_path / "config.yaml"
    for folder in ("images", "masks"):
        (data / folder / "0.png").rename(data / folder / "=$[b]^$.png")
    config.write_text(EXACT.to_yaml())
    common = ("eval", config, data, "--set", "threshold.level=0.3", "--csv", tmp_path / "items.csv")
    status, out, _ = cli(*common, "--json", "--jobs", 2, "--sheet", tmp_path / "worst.png")
    expected = score(data, pipeline(plugin("Threshold", level=0.3)))["iou"]
    assert (status, json.loads(out)["iou"]) == (0, expected)
    rows = list(csv.DictReader((tmp_path / "items.csv").read_text().splitlines()))
    assert rows[-1]["name"] == "'=$[b]^$"
    assert np.mean([float(row["iou"]) for row in rows]) == pytest.approx(expected, abs=1e-5)
    assert np.asarray(Image.open(tmp_path / "worst.png")).std() > 10

    status, _, err = cli(*common)
    assert (status, "--overwrite" in err) == (2, True)
    status, out, _ = cli(*common, "--overwrite", "--limit", 2, "--jobs", 1, "--protocol", "thesis")
    assert (status, "mean of 2" in out, "thesis's protocol" in out) == (0, True, True)
