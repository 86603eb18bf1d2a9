import cv2
import numpy as np
import pytest

import enhstream
from enhstream.media.demo import demo_frame
from enhstream.media.masks import read_mask
from enhstream.vision.network import WEIGHTS
from tests.plugins import stage
from tests.scenes import BLUE, RED, YELLOW, disc, iou, painted, through, wall

LEFT, RIGHT = disc(85, 120, 50), disc(235, 120, 45)
PAIR = painted(wall(), (LEFT, RED), (RIGHT, BLUE))


def test_the_hand_is_found_with_its_fingers_and_without_its_shadow():
    picture, truth = demo_frame(0.3, 1920, 1080)
    result = enhstream.segment(picture)
    assert iou(result.mask, truth) > 0.96
    assert ((result.alpha > 10) & (result.alpha < 245)).sum() < 0.08 * truth.sum()


@pytest.mark.parametrize("colour", [(0, 0, 0), (255, 255, 255), (200, 198, 190), RED])
@pytest.mark.parametrize("shape", [(120, 160), (1, 1), (1, 300), (300, 2)])
def test_a_flat_picture_has_no_subject(colour, shape):
    result = enhstream.segment(np.full((*shape, 3), colour, np.uint8))
    assert result.mask.shape == shape and not result.alpha.any()


@pytest.mark.parametrize("seed", range(8))
def test_any_picture_and_choice_give_a_defined_result(seed):
    random = np.random.default_rng(seed)
    height, width = random.integers(1, 4 ** (1 + seed % 4), 2, endpoint=True)
    picture = random.integers(0, 256, (height, width, 3), np.uint8)
    on, off = (random.random((2, 2)) * (width, height)).tolist()
    for choice in ({}, {"points": [on]}, {"not_points": [off]}, {"box": (*on, 3, 3), "not_points": [off]}):
        result = enhstream.segment(picture, **choice)
        assert result.mask.shape == (height, width) and np.isfinite(result["scores"]).all()


@pytest.mark.parametrize(
    "choice",
    [
        {"points": [(235, 120)]},
        {"not_points": [(85, 120)]},
        {"box": (180, 65, 110, 110)},
        {"first_mask": RIGHT},
    ],
)
def test_a_choice_picks_one_of_two(choice):
    assert iou(enhstream.segment(PAIR).mask, LEFT | RIGHT) > 0.9
    assert iou(enhstream.segment(PAIR, **choice).mask, RIGHT) > 0.93


def test_a_point_outranks_the_prior():
    stages = ["resize", stage("RedPrior"), {"segment": {"points": [[235, 120]]}}, "upscale"]
    assert iou(through(stages, [PAIR])[0].mask, RIGHT) > 0.93


def test_a_point_means_a_part_that_sticks_out_but_not_a_spot():
    body, glove, spot = disc(160, 140, 70), disc(235, 80, 28), disc(150, 140, 14)
    picture = painted(wall(), (body, BLUE), (glove, RED), (spot, YELLOW))
    assert iou(enhstream.segment(picture, points=[(238, 78)]).mask, glove) > 0.9
    assert iou(enhstream.segment(picture, points=[(150, 140)]).mask, body | glove) > 0.9
    assert iou(enhstream.segment(picture, not_points=[(238, 78)]).mask, body & ~glove) > 0.93


def test_a_plugins_prior_is_obeyed_in_every_frame():
    pictures = [painted(wall(), (LEFT, RED), (disc(200 + 6 * n, 120, 40), BLUE)) for n in range(8)]
    frames = through(["resize", "motion", "saliency", stage("RedPrior"), "segment", "upscale"], pictures)
    assert min(iou(frame.mask, LEFT) for frame in frames) > 0.95


def test_the_weights_are_small():
    assert 0 < sum(file.stat().st_size for file in WEIGHTS.iterdir()) < 12_000_000


@pytest.mark.parametrize(
    ("name", "pixels"),
    [
        ("full.png", LEFT * 255),
        ("ones.png", LEFT * 1),
        ("soft.jpg", LEFT * 255),
        ("dark-red.png", LEFT[..., None] * (0, 0, 128)),
        ("cutout.png", np.dstack([np.zeros_like(PAIR), LEFT * 255])),
    ],
)
def test_masks_as_people_save_them(tmp_path, name, pixels):
    cv2.imwrite(str(tmp_path / name), pixels.astype(np.uint8))
    assert np.array_equal(read_mask(tmp_path / name), LEFT)


def test_quality_on_photographs(shared):
    paths = sorted((shared / "data/msra10k-val/images").iterdir())[::10]
    truths = (read_mask(path.parents[1] / "masks" / f"{path.stem}.png") for path in paths)
    assert (
        np.mean([iou(enhstream.segment(path).mask, t) for path, t in zip(paths, truths, strict=True)]) > 0.85
    )
