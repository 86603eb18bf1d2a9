"""An object keeps its identity: beside its like, behind another, after a cut, and when it has gone."""

from types import SimpleNamespace

import cv2
import numpy as np
import pytest

import enhstream
from enhstream import Pipeline
from enhstream.media.masks import read_mask
from enhstream.models.network import ours
from enhstream.track import tracker
from enhstream.track.cut import Cut
from tests.scenes import BLUE, RED, YELLOW, disc, iou, painted, wall

ROOM = wall()


def followed(pictures, method="guided", **objects):
    """Each frame's mask of each object, at the input's size. A keyword is an object's name and its choice."""
    with Pipeline.from_config(method) as pipeline:
        for name, choice in objects.items():
            pipeline.select(object=name, **choice)
        frames = [pipeline.step(picture) for picture in pictures]
    nothing = np.zeros(pictures[0].shape[:2], bool)
    masks = [{one.name: one.mask for one in frame.objects} for frame in frames]
    return {name: [found.get(name, nothing) for found in masks] for name in objects}


def worst(masks, truths):
    return min(iou(mask, truth) for mask, truth in zip(masks, truths, strict=True))


@pytest.mark.parametrize("method", ["guided", "people"])
def test_two_things_keep_their_names_while_one_hides_the_other(method):
    fronts = [disc(50 + 7 * n, 120, 40) for n in range(32)]
    backs = [disc(260 - 6 * n, 125, 28) for n in range(32)]
    pictures = [painted(ROOM, (back, BLUE), (front, RED)) for front, back in zip(fronts, backs, strict=True)]
    masks = followed(pictures, method, front={"points": [(50, 120)]}, back={"box": (228, 93, 64, 64)})
    assert worst(masks["front"], fronts) > 0.88
    assert masks["back"][16].sum() < 0.1 * backs[16].sum()
    assert worst(masks["back"][:10] + masks["back"][24:], backs[:10] + backs[24:]) > 0.85


def test_twins_that_pass_each_other_keep_their_own_names():
    ones, others = (
        [disc(x + step * n, y, 26) for n in range(30)] for x, step, y in ((50, 7, 100), (270, -7, 135))
    )
    rims = [painted(ROOM, (other, BLUE), (one, BLUE)) for one, other in zip(ones, others, strict=True)]
    masks = followed(rims, one={"mask": ones[0]}, other={"mask": others[0]})
    assert worst(masks["one"][22:], ones[22:]) > 0.85 and worst(masks["other"][22:], others[22:]) > 0.85


def test_a_look_alike_that_comes_near_does_not_join():
    chosen = [disc(80 + n, 120, 30) for n in range(30)]
    others = [disc(290 - 4 * n, 120, 30) | disc(90, 240 - 2 * n, 26) for n in range(30)]
    pictures = [painted(ROOM, (one | other, RED)) for one, other in zip(chosen, others, strict=True)]
    masks = followed(pictures, it={"points": [(80, 120)]})["it"]
    assert worst(masks, chosen) > 0.85


def test_when_a_thing_leaves_its_twin_is_not_taken_for_it():
    twin = disc(200, 120, 30)
    pictures = [painted(ROOM, (disc(100 - 8 * n, 120, 30) | twin, RED)) for n in range(45)]
    assert max(mask[twin].mean() for mask in followed(pictures, it={"points": [(100, 120)]})["it"]) < 0.05


def test_after_a_cut_with_the_places_swapped_the_same_thing_is_found():
    left, right = disc(80, 130, 45), disc(240, 130, 45)
    before = [painted(ROOM, (left, YELLOW), (right, BLUE))] * 6
    after = [painted(wall(colour=(70, 110, 80), texture=15, seed=2), (left, BLUE), (right, YELLOW))] * 6
    assert worst(followed(before + after, it={"box": (30, 80, 100, 100)})["it"][7:], [right] * 5) > 0.85


def test_a_lone_click_off_the_subject_lasts():
    reds, blues = ([disc(x + 2 * n, 120, 36) for n in range(20)] for x in (60, 200))
    with Pipeline.from_config("guided") as pipeline:
        pipeline.select(not_points=[(200, 120)])
        masks = [
            pipeline.step(painted(ROOM, (a, RED), (b, BLUE))).mask for a, b in zip(reds, blues, strict=True)
        ]
    assert worst(masks, reds) > 0.88


def test_a_click_that_removes_the_only_subject_lasts_and_leaves_room_for_another():
    poster = disc(250, 70, 35)
    movers = [disc(-60 + 8 * n, 160, 30) for n in range(24)]
    with Pipeline.from_config("guided") as pipeline:
        pipeline.select(not_points=[(250, 70)])
        masks = [pipeline.step(painted(ROOM, (poster, RED), (mover, BLUE))).mask for mover in movers]
    assert max(mask[poster].mean() for mask in masks) < 0.05 and iou(masks[-1], movers[-1]) > 0.85


def test_twenty_objects():
    colours = np.random.default_rng(0).permuted(np.tile([20, 110, 220], (20, 1)), axis=1)
    shape = 400, 500

    def discs(n):
        return [
            disc(55 + 95 * (k % 5) + n * (k % 3 - 1), 55 + 95 * (k // 5) + n, 28, shape) for k in range(20)
        ]

    pictures = [painted(wall(shape), *zip(discs(n), colours, strict=True)) for n in range(8)]
    masks = followed(pictures, **{f"disc {k}": {"mask": mask} for k, mask in enumerate(discs(0))})
    assert worst([own[-1] for own in masks.values()], discs(7)) > 0.8


@pytest.mark.parametrize("share_a_view", [True, False])
def test_of_two_objects_that_claim_one_thing_the_surer_gets_it(monkeypatch, share_a_view):
    picture = painted(ROOM, (thing := disc(160, 120, 40), RED))
    with Pipeline.from_config("guided") as pipeline:
        pipeline.select(mask=thing)
        pipeline.step(picture)
        (one,) = pipeline._walker.nodes["segment"].stage.state.objects

    eagerness = iter((6, 9))

    def greedy(names, inputs):
        logits, keys = ours("tracker").run(names, inputs)
        return np.stack([np.full_like(plane, next(eagerness)) for plane in logits]), keys

    monkeypatch.setattr(tracker, "ours", lambda name: SimpleNamespace(run=greedy))
    monkeypatch.setattr(tracker, "_MOST_SHRINKING", 4 * share_a_view)
    rivals = tracker.advanced([one, one._replace(id=2)], picture, one.share.shape, Cut(cut_weight=0))
    shares = [np.median(rival.share[one.share > 0.5]) for rival in rivals]
    assert shares == pytest.approx([0, 0.95], abs=0.06)


def test_a_thing_of_a_few_working_pixels_is_followed():
    shape = 720, 1280
    things, room = [disc(300 + 5 * n, 400, 18, shape) for n in range(12)], wall(shape, texture=10)
    masks = followed([painted(room, (thing, BLUE)) for thing in things], it={"box": (280, 380, 40, 40)})
    assert worst(masks["it"], things) > 0.7


def test_the_memory_of_an_object_is_bounded():
    picture = painted(ROOM, (disc(160, 120, 40), RED))
    with Pipeline.from_config("guided") as pipeline:
        for n in range(12):
            pipeline.select(points=[(150 + n, 120)], correct=n > 0)
            pipeline.step(picture)
        (one,) = pipeline._walker.nodes["segment"].stage.state.objects
    assert sum(map(len, one.track.memory[:3])) == 8 * 128


@pytest.mark.parametrize(
    ("case", "choice", "first"),
    [("look-alike", {"points": [(100, 150)]}, 40), ("scene-cut", {"box": (50, 94, 225, 266)}, 20)],
)
def test_users_reports(shared, case, choice, first):
    folder = shared / "cases" / case
    masks = followed([frame.image for frame in enhstream.read(folder / "input.mp4")], it=choice)["it"]
    truths, others = (
        {int(path.stem): read_mask(path) for path in (folder / part).iterdir() if int(path.stem) >= first}
        for part in ("truth", "region")
    )
    assert np.mean([iou(masks[n], truth) for n, truth in truths.items()]) > 0.85
    assert max(masks[n][other].mean() for n, other in others.items() if other.any()) < 0.05


def test_a_woman_and_her_pram_stay_apart(shared):
    pictures = [frame.image for frame in enhstream.read(shared / "data/davis/videos/stroller.mp4")][:25]
    woman, pram = (
        followed(pictures, it={"box": box})["it"][-1] for box in ((262, 128, 85, 230), (312, 210, 126, 168))
    )
    assert iou(woman, pram) < 0.15 and min(woman.mean(), pram.mean()) > 0.01


def test_the_cut_brings_a_followed_outline_to_its_edge():
    turns = np.linspace(0, 2 * np.pi, 14, endpoint=False)
    corners = np.c_[np.cos(turns), np.sin(turns)] * np.tile([[90], [35]], (7, 1))
    stars = [
        cv2.fillPoly(
            np.zeros(ROOM.shape[:2], np.uint8), [np.int32(corners + np.array([130 + 5 * n, 120]))], 1
        )
        > 0
        for n in range(8)
    ]

    def wrong_pixels(weight):
        settings = {"resize.size": 320, "segment.cut_weight": weight}  # so that `upscale` has no say
        with Pipeline.from_config("guided", settings=settings) as pipeline:
            pipeline.select(mask=stars[0])
            return sum((pipeline.step(painted(ROOM, (star, BLUE))).mask != star).sum() for star in stars)

    assert wrong_pixels(0.6) < 0.85 * wrong_pixels(0)
