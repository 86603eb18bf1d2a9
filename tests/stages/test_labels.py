"""Objects as files. Each format is read back by another reader than ours."""

import json

import cv2
import numpy as np
import pytest
from PIL import Image
from pycocotools import mask as coco_mask
from pycocotools.coco import COCO
from ruamel.yaml import YAML

import enhstream
from enhstream.media import rle
from enhstream.media.indexed import read_objects
from tests.scenes import iou
from tests.stages.things import SHAPE, picture_at, stages, write_video

pytestmark = pytest.mark.filterwarnings("ignore::DeprecationWarning:pycocotools")


@pytest.fixture(scope="module")
def video(tmp_path_factory):
    return write_video(tmp_path_factory.mktemp("things") / "things.mkv", [*map(picture_at, range(6))])


@pytest.fixture(scope="module")
def frames(video):
    return [*pipeline(video).frames()]


def pipeline(source, *outputs, things=(), **options):
    config = ["capture", *stages(**dict(things)), "render"]
    return enhstream.Pipeline.from_config(config, input=source, outputs=outputs, **options)


@pytest.mark.parametrize("seed", range(20))
def test_run_lengths_are_those_of_pycocotools(seed):
    random = np.random.default_rng(seed)
    mask = np.kron(random.random((4, 5)) < seed / 19, np.ones(random.integers(1, 60, 2), bool))
    mask[random.integers(len(mask)), -(seed % 2)] = True
    x, y, width, height = cv2.boundingRect(mask.view(np.uint8))
    text = rle.as_text(rle.runs(mask[y : y + height, x : x + width], (x, y), mask.shape))
    assert text == coco_mask.encode(np.asfortranarray(mask, np.uint8))["counts"].decode()


def test_coco_holds_exact_masks_with_names_and_classes(video, frames, tmp_path):
    pipeline(video, tmp_path / "a.coco.json").run()
    coco = COCO(tmp_path / "a.coco.json")
    assert [one["name"] for one in coco.cats.values()] == ["dog", "toy"]
    for image, frame in zip(coco.imgs.values(), frames, strict=True):
        assert image["file_name"] == f"{frame.index:05d}.png"
        for label, one in zip(coco.imgToAnns[image["id"]], frame.objects, strict=True):
            assert np.array_equal(coco.annToMask(label), one.mask)
            assert label["area"] == coco_mask.area(label["segmentation"])
            assert label["bbox"] == coco_mask.toBbox(label["segmentation"]).tolist()
            assert (label["track_id"], label["name"]) == (one.id, one.name)
            assert coco.cats[label["category_id"]]["name"] == (one.kind or one.name)


def test_stills_keep_their_names_and_an_empty_one_is_listed(tmp_path):
    (folder := tmp_path / "in").mkdir()
    Image.fromarray(np.full((9, 9, 3), 128, np.uint8)).save(folder / "empty.png")
    Image.fromarray(picture_at(4)).save(folder / "shop é.png")
    pipeline(folder, tmp_path / "a.coco.json").run()
    coco = COCO(tmp_path / "a.coco.json")
    counts = {image["file_name"]: len(coco.imgToAnns[id]) for id, image in coco.imgs.items()}
    assert counts == {"empty.png": 0, "shop é.png": 3}
    with pytest.raises(enhstream.UserError, match="MOT is for one video"):
        pipeline(folder, tmp_path / "a.mot.txt")


def test_mot_counts_from_one(video, frames, tmp_path):
    pipeline(video, tmp_path / "a.mot.txt", start=1).run()
    rows = np.loadtxt(tmp_path / "a.mot.txt", int, delimiter=",")
    assert rows[:, :2].tolist() == [
        [frame.index + 1, one.id] for frame in frames[1:] for one in frame.objects
    ]
    assert (rows[-1, 2:] - [1, 1, *[0] * 6]).tolist() == [*frames[-1].objects[-1].box, 1, 2, -1, -1]
    names = json.loads((tmp_path / "a.mot.json").read_text())
    assert names["classes"] == {"1": "dog", "2": "toy"}
    assert names["objects"][-1] == {"id": 5, "name": "ring", "class": 2}


def test_yolo_polygons_keep_holes_and_a_folder_its_classes(video, frames, tmp_path):
    (tmp_path / "data.yaml").write_text("train: images\nnames: [cat, toy]\n")
    pipeline(video, f"{tmp_path}/", format="yolo").run()
    names = YAML().load(tmp_path / "data.yaml")["names"]
    assert names == {0: "cat", 1: "toy", 2: "dog"}
    for frame in frames:
        assert Image.open(tmp_path / f"images/things-{frame.index:05d}.jpg").size == SHAPE[::-1]
        lines = (tmp_path / f"labels/things-{frame.index:05d}.txt").read_text().splitlines()
        for (number, *shares), one in zip(map(str.split, lines), frame.objects, strict=True):
            corners = np.int32(np.float32(shares).reshape(-1, 2) * SHAPE[::-1])
            assert iou(cv2.fillPoly(np.zeros(SHAPE, np.uint8), [corners], 1) > 0, one.mask) > 0.98
            assert names[int(number)] == (one.kind or one.name)
    with pytest.raises(enhstream.UserError, match="--overwrite"):
        pipeline(video, f"{tmp_path}/", format="yolo").run()


def test_ids_are_indexed_pngs_as_in_davis(video, frames, tmp_path):
    pipeline(video, f"{tmp_path}/out/", tmp_path / "ids.mkv", render="ids").run()
    for frame, stored in zip(frames, enhstream.read(tmp_path / "ids.mkv"), strict=True):
        picture = Image.open(tmp_path / f"out/{frame.index:05d}.png")
        assert picture.mode == "P" and picture.getpalette()[:9] == [0, 0, 0, 128, 0, 0, 0, 128, 0]
        assert np.array_equal(picture, frame["ids"]) and np.array_equal(stored.image[..., 0], frame["ids"])


def test_high_ids_are_kept_whole(video, tmp_path):
    pipeline(video, f"{tmp_path}/", render="ids", things={"ids": [1, 255, 4000]}).run()
    assert np.unique(read_objects(tmp_path / "00005.png")).tolist() == [0, 1, 255, 4000]


@pytest.mark.parametrize(("output", "options"), [("a.mp4", {}), ("a/", {"format": "jpg"})])
def test_ids_are_not_stored_with_loss(video, output, options):
    with pytest.raises(enhstream.UserError, match="would change the objects' numbers"):
        pipeline(video, output, render="ids", **options)


def test_each_object_gets_a_video_and_a_late_one_lines_up(video, frames, tmp_path):
    pipeline(video, tmp_path / "{object}.mov", things={"names": ["dog", "Dog", "ring"]}).run()
    assert sorted(path.name for path in tmp_path.iterdir()) == ["Dog-2.mov", "dog.mov", "ring.mov"]
    for name, id in (("dog", 1), ("Dog-2", 2), ("ring", 5)):
        for layer, frame in zip(enhstream.read(tmp_path / f"{name}.mov"), frames, strict=True):
            assert layer.time == frame.time and iou(layer["opacity"] > 127, frame["ids"] == id) > 0.98


def test_each_object_gets_a_folder_in_the_style_that_is_asked_for(video, frames, tmp_path):
    run = pipeline(video, f"{tmp_path}/{{object}}/", render="mask").run
    run()
    for frame in frames:
        assert np.array_equal(Image.open(tmp_path / f"ring/{frame.index:05d}.png"), 255 * (frame["ids"] == 5))
    with pytest.raises(enhstream.UserError, match="--overwrite"):
        run()


def test_each_object_of_a_still_is_cropped_by_itself(tmp_path):
    Image.fromarray(picture_at(3)).save(tmp_path / "in.png")
    pipeline(tmp_path / "in.png", tmp_path / "{object}.png", crop={"margin": 0}).run()
    assert Image.open(tmp_path / "ball.png").size == pytest.approx((43, 43), abs=5)
    with pytest.raises(enhstream.UserError, match="is the input"):
        things = {"names": ["in", "b", "c"]}
        pipeline(tmp_path / "in.png", tmp_path / "{object}.png", things=things, overwrite=True).run()
