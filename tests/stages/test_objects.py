import cv2
import numpy as np
import pytest

import enhstream
from enhstream import Frame, Stage
from enhstream.api.configs import configure
from enhstream.stream.demand import read_below
from enhstream.vision.resample import nearest, resized
from tests.scenes import BLUE, RED, YELLOW, disc, iou, painted, through, wall
from tests.stages.things import SHAPE, masks_at, picture_at, stages


class Grow(Stage):
    layer: str = "scores"
    needs = ("scores",)
    changes = ("scores", "mask")

    def process(self, frame):
        plane = frame[self.layer]
        return frame.with_layers(
            **{self.layer: cv2.dilate(np.float32(plane), np.ones((5, 5))).astype(plane.dtype)}
        )


def test_a_frame_lists_its_objects():
    frame = through(stages(), map(picture_at, range(6)))[-1]
    names = [(one.id, one.name, one.kind) for one in frame.objects]
    assert names == [(1, "dog", None), (2, "ball", "toy"), (5, "ring", "toy")]
    assert np.unique(frame["labels"]).tolist() == [0, 1, 2, 5]
    for one, truth in zip(frame.objects, masks_at(5), strict=True):
        assert iou(one.mask, truth) > 0.9 and iou(one.alpha > 127, one.mask) > 0.98
        assert one.box == cv2.boundingRect(one.mask.astype(np.uint8))
    assert np.array_equal(frame["ids"] > 0, frame.mask)
    assert np.abs(sum(one.alpha.astype(int) for one in frame.objects) - frame.alpha).max() <= 2


def test_the_seam_follows_the_picture():
    (frame,) = through(stages(), [picture_at(6)])
    truth = sum(id * mask for id, mask in zip((1, 2, 5), masks_at(6), strict=True))
    blocky = nearest(frame["labels"], SHAPE)
    inside = (truth > 0) & (blocky > 0) & frame.mask
    assert (frame["ids"] != truth)[inside].sum() < 0.25 * (blocky != truth)[inside].sum()


@pytest.mark.parametrize(("place", "layer"), [(2, "scores"), (4, "scores"), (5, "mask")])
def test_what_a_plugin_adds_goes_to_the_nearest_object(place, layer):
    row = stages()
    row.insert(place, {f"{__name__}:Grow": {"layer": layer}})
    (plain,), (grown,) = (through(one, [picture_at(3)]) for one in (stages(), row))
    assert sum(one.mask.sum() for one in grown.objects) == grown.mask.sum() > plain.mask.sum()
    for before, after in zip(plain.objects, grown.objects, strict=True):
        assert after.mask[before.mask].mean() > 0.97 and after.mask.sum() > before.mask.sum()


def test_a_clicked_point_is_its_objects_whatever_its_colour():
    left = np.indices(SHAPE)[1] < 80
    picture = painted(wall(SHAPE), (left, RED), (~left, BLUE), (disc(78, 50, 2, SHAPE), BLUE))
    shares = resized(np.dstack([left, ~left]).astype(np.uint8) * 255, (30, 40))
    named = [{"id": id, "name": str(id), "kind": None} for id in (1, 2)]
    layers = {"scores": np.ones((30, 40), np.float32), "shares": shares}
    upscale = configure(["capture", "upscale"])["upscale"].build()
    frame = Frame(picture, info={"objects": named}, layers=layers)
    clicked = frame.with_info(clicked={"on": [(79, 50)], "off": []})
    assert [upscale.process(one)["ids"][50, 79] for one in (frame, clicked)] == [2, 1]


def test_shares_are_steadied_as_scores_are():
    class Flicker(Stage):
        gives = ("scores", "shares")

        def process(self, frame):
            first = np.full(SHAPE, (200, 100)[frame.index % 2], np.uint8)
            shares = {4: first, 9: 255 - first} if frame.index < 9 else {2: 0 * first + 30, 4: first}
            named = [{"id": id, "name": str(id), "kind": None} for id in shares]
            layers = {"scores": first / np.float32(255), "shares": np.dstack([*shares.values()])}
            return frame.with_layers(**layers).with_info(objects=named)

    *frames, last = through([Flicker, "smooth"], [wall(SHAPE)] * 10)
    for frame in frames:
        assert frame["shares"][0, 0, 0] == pytest.approx(255 * frame["scores"][0, 0], abs=1)
    assert last["shares"][0, 0].tolist() == pytest.approx([30, 255 * last["scores"][0, 0]], abs=1)


@pytest.mark.parametrize(
    ("style", "read"), [("blur", set()), ("overlay", {"shares"}), ("ids", {"labels", "shares"})]
)
def test_ids_are_worked_out_only_for_a_reader(style, read):
    config = configure("guided", outputs="out.mkv", render=style)
    assert read_below(config, "smooth") & {"labels", "shares"} == read
    assert ("ids" in read_below(config, "upscale")) == (style == "ids")


def test_parts_are_objects_too():
    masks = disc(40, 50, 26, SHAPE), disc(120, 60, 15, SHAPE)
    scores = resized(np.float32(masks[0] | masks[1]), (30, 40))
    picture = painted(wall(SHAPE), *zip(masks, (RED, BLUE), strict=True))
    (frame,) = through(["align", "upscale"], [(picture, {"scores": scores})])
    assert [(one.id, one.name, one.kind) for one in frame.objects] == [(1, "1", None), (2, "2", None)]
    assert all(iou(one.mask, mask) > 0.9 for one, mask in zip(frame.objects, masks, strict=True))


def test_each_object_is_measured_with_its_holes():
    parts = through([*stages(80), "measure"], [picture_at(6)])[0].info["parts"]
    assert {(part["id"], part["name"], part["class"]) for part in parts} == {
        (1, "dog", None), (2, "ball", "toy"), (5, "ring", "toy")
    }  # fmt: skip
    ring = next(part for part in parts if part["name"] == "ring")
    corners = np.array(ring["outline"], np.int32)
    assert cv2.contourArea(corners) == pytest.approx(ring["area"], rel=0.12)
    assert iou(cv2.fillPoly(np.zeros(SHAPE, np.uint8), [corners], 1) > 0, masks_at(6)[2]) > 0.85


def test_an_overlay_gives_each_object_a_colour_and_a_name():
    def drawn(index, **values):
        return through([*stages(**values), {"render": {"tint": 1}}], [picture_at(index)])[0].picture

    picture = drawn(3)
    assert len({tuple(picture[y, x] // 32) for x, y in ((30, 50), (80, 50), (128, 110))}) == 3
    assert (picture != drawn(3, names=["cat", "ball", "ring"])).any(2)[:30].any()


def test_one_unnamed_object_is_drawn_as_any_subject_is():
    picture = painted(wall(SHAPE), (disc(40, 50, 26, SHAPE), RED))
    (frame,) = through([*stages(names=["subject", "a", "b"]), "render"], [picture])
    assert np.array_equal(frame.picture, through(["render"], [(picture, {"alpha": frame.alpha})])[0].picture)


@pytest.mark.parametrize("scale", [1, 5])
def test_hide_leaves_nothing_to_read(scale):
    sign, texts = np.s_[100 : 100 + 30 * scale, 40 : 40 + 110 * scale], ("AB 1234", "BA 4321")
    alpha, results = np.zeros((360, 640), np.uint8), []
    alpha[sign][3:-3, 3:-3] = 100  # a faint mask, and too small
    for text in texts:
        picture = wall((360, 640))
        cv2.putText(picture[sign], text, (0, 24 * scale), cv2.FONT_HERSHEY_SIMPLEX, 0.8 * scale, 0, 2 * scale)
        frames = [(picture, {"alpha": one}) for one in (alpha, 0 * alpha)]
        first, dropped_out = (frame.picture for frame in through([{"render": {"style": "hide"}}], frames))
        assert np.array_equal(first, dropped_out) and np.array_equal(first[:70], picture[:70])
        results.append(first)
    assert all(len(np.unique(one[sign].reshape(-1, 3), axis=0)) <= 40 for one in results)


def test_a_config_that_hides_the_subject_is_not_turned_into_one_that_shows_it():
    config = ["capture", {"use": "people"}, {"render": {"style": "hide"}}, "web"]
    with pytest.raises(enhstream.UserError, match="--render hide"):
        configure(config, outputs="camera")
    assert configure(config, outputs="camera", render="hide")["render"].values["style"] == "hide"


def test_several_objects_are_chosen_in_one_still():
    masks = disc(70, 120, 45), disc(150, 120, 40), disc(260, 60, 30)
    picture = painted(wall(), *zip(masks, (RED, BLUE, YELLOW), strict=True))
    objects = {"left": {"points": [(60, 120)]}, "right": {"box": (108, 78, 84, 84), "kind": "ball"}}
    found = enhstream.segment(picture, objects=objects).objects
    assert [(one.id, one.name, one.kind) for one in found] == [(1, "left", None), (2, "right", "ball")]
    assert all(iou(one.mask, mask) > 0.85 for one, mask in zip(found, masks, strict=False))
    for bad in ({"a": [(1, 2)]}, {"a": {"dots": [(1, 2)]}}, {"a/b": {"points": [(1, 2)]}}):
        with pytest.raises(enhstream.UserError):
            enhstream.segment(picture, objects=bad)
