import cv2
import numpy as np
import pytest

import enhstream
from enhstream import Pipeline
from enhstream.api.configs import configure
from enhstream.offline.datasets import find_items
from enhstream.offline.evaluation import evaluate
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
    masks = [mask & ~disc(250, 70, 40) for mask in masks_of(pictures)]  # what stood out at first may stay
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


def test_a_sitter_stays_whole_and_a_box_follows_the_glove_alone(shared):
    pictures = [frame.image for frame in enhstream.read(shared / "data/clips/glove_1080p.mp4", every=2)]
    assert all(mask[750, 1000] and mask[250, 1000] for mask in masks_of(pictures))
    gloves = [picture[..., 0] > 2 * picture[..., 1].astype(int) + 20 for picture in pictures]
    masks = masks_of(pictures, box=cv2.boundingRect(cv2.medianBlur(gloves[0].view(np.uint8), 15)))
    assert (
        np.mean([iou(mask[::4, ::4], glove[::4, ::4]) for mask, glove in zip(masks, gloves, strict=True)])
        > 0.7
    )


def test_a_cut_between_scenes_of_the_same_colours_is_noticed():
    lawns = [wall(colour=(90, 130, 80), texture=12, seed=seed) for seed in (1, 1, 1, 2, 2)]
    assert [frame.index for frame in through(["resize", "motion"], lawns) if frame.info.get("cut")] == [3]


@pytest.mark.parametrize(("colour", "depth"), [((200, 198, 190), 0.5), ((120, 160, 90), 0.6)])
def test_a_hard_shadow_is_not_the_subject(colour, depth):
    truths = [disc(40 + 6 * n, 100, 28) for n in range(30)]
    ground = wall(colour=colour, texture=9)
    shaded = (ground * (1 - depth * disc(65 + 6 * n, 130, 28))[..., None] for n in range(30))
    masks = masks_of(
        [painted(room.astype(np.uint8), (truth, RED)) for room, truth in zip(shaded, truths, strict=True)]
    )
    assert min(iou(mask, truth) for mask, truth in zip(masks[8:], truths[8:], strict=True)) > 0.85


def test_two_hands_keep_two_ids_and_have_palms():
    body = painted(WALL, (disc(160, 250, 95), (40, 40, 60)), (disc(160, 95, 40), (200, 150, 120)))
    places = [(60 + 14 * np.sin(n / 3), 255 - 18 * np.sin(n / 4)) for n in range(40)]
    with Pipeline.from_config("hand") as pipeline:
        parts = [
            pipeline.step(painted(body, (arm(a), RED), (arm(b), YELLOW))).info["parts"] for a, b in places
        ]
    assert len({part["id"] for found in parts[8:] for part in found}) == 2
    palms = sorted(part["palm"] for part in parts[-1])
    assert np.allclose(palms, [(x, 130) for x in places[-1]], atol=8)


def test_a_signer_has_two_ids(shared):
    with Pipeline.from_config("hand", input=shared / "data/talkers/videos/again.mp4").frames() as frames:
        assert {part["id"] for frame in frames for part in frame.info["parts"]} == {1, 2}


@pytest.mark.parametrize(
    ("name", "first_mask", "floor"),
    [("mallard-water", True, 0.7), ("dog-agility", True, 0.6), ("tennis", False, 0.55)],
)
def test_floors_on_videos_that_were_not_trained_on(shared, name, first_mask, floor):
    items = [item for item in find_items(shared / "data/davis") if item.name == name]
    assert (
        evaluate(configure("guided"), items, hint="first_mask" if first_mask else None, jobs=1).scores[0].iou
        > floor
    )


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


def test_nothing_of_the_room_sticks_when_the_subject_has_left(shared):
    masks = masks_of(frame.image for frame in enhstream.read(shared / "cases/subject-leaves.mp4"))
    assert masks[0].mean() > 0.02 and max(mask.mean() for mask in masks[108:124]) < 0.0005
