import cv2
import numpy as np
import pytest

import enhstream
from enhstream import Pipeline
from tests.scenes import BLUE, RED, YELLOW, disc, iou, painted, through, wall

WALL = wall()
NOBODY = np.zeros(WALL.shape[:2], bool)
POSTER = disc(250, 70, 35)


def arm(x):
    """Reaches up from the bottom edge."""
    return disc(x, 130, 30) | (np.abs(np.indices(NOBODY.shape)[1] - x) < 18) & (
        np.indices(NOBODY.shape)[0] > 130
    )


def masks_of(pictures, config="guided", **choice):
    with Pipeline.from_config(config) as pipeline:
        if choice:
            pipeline.select(**choice)
        return [pipeline.step(picture).mask for picture in pictures]


def test_the_mover_is_the_subject_through_a_pause_an_exposure_step_and_an_exit():
    places = [*range(50, 130, 5), *[130] * 25, *range(130, -70, -10), *[-70] * 5, *range(-30, 90, 10)]
    room, truths, pictures = painted(WALL, (POSTER, RED)), [arm(x) for x in places], []
    for index, (x, truth) in enumerate(zip(places, truths, strict=True)):
        light = (1 - 0.35 * cv2.GaussianBlur(arm(x + 22).astype(float), (0, 0), 4))[..., None]
        pictures.append((painted(room * light, (truth, BLUE)) * (0.8 if index > 30 else 1)).astype(np.uint8))
    masks = masks_of(pictures)
    assert min(iou(mask, truth) for mask, truth in zip(masks[10:45], truths[10:45], strict=True)) > 0.92
    assert max((masks[n] != masks[n - 1]).sum() for n in range(20, 30)) < 0.005 * truths[20].sum()
    assert not np.any(masks[60:66])
    assert iou(masks[-1], truths[-1]) > 0.92


def test_a_subject_that_never_moves_is_found_and_stays():
    masks = masks_of([painted(WALL, (arm(160), BLUE))] * 30)
    assert min(iou(mask, arm(160)) for mask in masks) > 0.93


def test_a_moving_camera_is_noticed_and_the_subject_followed():
    landscape = wall((240, 520), (110, 140, 100), texture=18)
    truths = [disc(100 + 3 * n, 120, 35) for n in range(25)]
    pictures = [painted(landscape[:, 6 * n : 6 * n + 320], (truth, RED)) for n, truth in enumerate(truths)]
    frames = through(["resize", "motion", "saliency", "segment", "upscale"], pictures)
    assert {frame.info["camera"] for frame in frames[2:]} == {"moving"}
    assert not any(frame.info.get("cut") for frame in frames)
    assert min(iou(frame.mask, truth) for frame, truth in zip(frames, truths, strict=True)) > 0.9
    assert frames[-1]["flow"][10, 100] == pytest.approx([100 + 6 * 200 / 320, 10], abs=0.3)


def test_a_scene_cut_resets():
    first = [painted(WALL, (arm(60 + 5 * n), BLUE)) for n in range(10)]
    second = [painted(wall(colour=(30, 90, 60), seed=1), (POSTER, YELLOW))] * 3
    frames = through(
        ["resize", "motion", "saliency", "segment", "align", "smooth", "upscale"], first + second
    )
    assert [frame.index for frame in frames if frame.info.get("cut")] == [10]
    assert min(iou(frame.mask, POSTER) for frame in frames[10:]) > 0.9


@pytest.mark.parametrize("choice", [{"points": [(250, 70)]}, {"box": (210, 30, 80, 80)}, {"mask": POSTER}])
def test_a_choice_outranks_what_moves(choice):
    masks = masks_of([painted(WALL, (POSTER, RED), (arm(50 + 5 * n), BLUE)) for n in range(20)], **choice)
    assert min(iou(mask, POSTER) for mask in masks) > 0.9


def test_a_chosen_subject_is_known_when_it_returns():
    places = [*range(80, -70, -12), *[-70] * 3, *range(-40, 100, 12)]
    other = [disc(250, 60 + 3 * n, 30) for n in range(len(places))]
    pictures = [painted(WALL, (o, RED), (arm(x), BLUE)) for x, o in zip(places, other, strict=True)]
    masks = masks_of(pictures, points=[(80, 130)])
    assert not masks[15].any() and iou(masks[-1], arm(places[-1])) > 0.9


def test_a_correction_lasts():
    picture = painted(WALL, (POSTER, RED), (arm(100), BLUE))
    with Pipeline.from_config("guided") as pipeline:
        pipeline.select(mask=POSTER | arm(100))
        assert iou(pipeline.step(picture).mask, POSTER | arm(100)) > 0.9
        pipeline.select(not_points=[(250, 70)], correct=True)
        assert min(iou(pipeline.step(picture).mask, arm(100)) for _ in range(10)) > 0.9
        pipeline.select(points=[(250, 70)], correct=True)
        pipeline.set("resize.size", 160)
        assert min(iou(pipeline.step(picture).mask, POSTER | arm(100)) for _ in range(10)) > 0.9


def test_the_hand_config_leaves_out_the_person_behind():
    person = painted(WALL, (disc(170, 230, 100), (40, 40, 60)), (disc(170, 90, 42), (200, 150, 120)))
    hands = [disc(110 + 50 * np.sin(n / 5), 160, 24) for n in range(30)]
    masks = masks_of([painted(person, (hand, (215, 160, 130))) for hand in hands], "hand")
    assert np.mean([iou(mask, hand) for mask, hand in zip(masks[10:], hands[10:], strict=True)]) > 0.85


def test_a_sitter_stays_whole_and_a_click_follows_the_glove_alone(shared):
    pictures = [frame.image for frame in enhstream.read(shared / "data/clips/glove_1080p.mp4", every=2)]
    assert all(mask[750, 1000] and mask[250, 1000] for mask in masks_of(pictures))
    for picture, mask in zip(pictures, masks_of(pictures, points=[(465, 390)]), strict=True):
        red, green = picture[::4, ::4, 0].astype(int), picture[::4, ::4, 1]
        assert iou(mask[::4, ::4], red > 2 * green.astype(int) + 20) > 0.7


@pytest.mark.parametrize("seed", range(12))
def test_any_video_gives_defined_results(seed):
    random = np.random.default_rng(seed)
    shape = random.permutation([random.choice([1, 5, 24, 25, 31, 47, 64]), random.integers(1, 500)])
    texture = wall(tuple(shape), texture=40, seed=seed)
    kinds = [texture, np.roll(texture, 3, (0, 1)), texture * 0, random.permutation(texture), 255 - texture]
    stages = [
        {"resize": {"size": 500}},
        "motion",
        "saliency",
        "segment",
        "align",
        "smooth",
        "upscale",
        "measure",
    ]
    for frame in through(stages, [kinds[n] for n in random.integers(0, 5, 10)]):
        assert frame.mask.shape == tuple(shape) and frame["scores"].dtype == np.float32
        assert all(np.isfinite(layer).all() for layer in frame.layers.values())
