import cv2
import numpy as np
import pytest

import enhstream
from enhstream.media.demo import demo_frame
from enhstream.media.masks import read_mask
from enhstream.models.network import WEIGHTS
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


def test_a_point_means_a_whole_thing_and_further_clicks_a_part():
    body, glove, spot = disc(160, 140, 70), disc(235, 80, 28), disc(150, 140, 14)
    picture = painted(wall(), (body, BLUE), (glove, RED), (spot, YELLOW))
    assert enhstream.segment(picture, points=[(130, 170)]).mask[body & ~glove & ~spot].mean() > 0.97
    assert iou(enhstream.segment(picture, points=[(238, 78)], not_points=[(170, 130)]).mask, glove) > 0.85
    assert iou(enhstream.segment(picture, not_points=[(238, 78)]).mask, body & ~glove) > 0.93


@pytest.mark.parametrize("seed", range(6))
def test_a_clicked_pixel_is_on_the_side_that_was_asked_for(seed):
    random = np.random.default_rng(seed)
    on = random.integers(0, (1270, 950), (3, 2))
    off = on + random.integers(1, 9, (3, 2))  # often within one working pixel
    mask = enhstream.segment(cv2.resize(PAIR, (1280, 960)), points=on, not_points=off).mask
    assert mask[on[:, 1], on[:, 0]].all() and not mask[off[:, 1], off[:, 0]].any()


def drawn(kind):
    ink = np.zeros((600, 800), np.uint8)
    if kind == "frame":
        cv2.rectangle(ink, (200, 110), (620, 480), 255, 36)
    elif kind == "line art":
        cv2.ellipse(ink, (400, 320), (170, 140), 0, 0, 360, 255, 4)
        cv2.polylines(
            ink, [np.array([(290, 215), (400, 60), (510, 215), (660, 330), (400, 380)])], False, 255, 4
        )
    else:
        cv2.circle(ink, (400, 200), 100, 255, cv2.FILLED)
        cv2.putText(ink, "Tea Shop", (220, 430), cv2.FONT_HERSHEY_SIMPLEX, 2.6, 255, 3)
    return ink


@pytest.mark.parametrize("kind", ["frame", "line art", "logo"])
def test_drawings_come_cleanly_off_a_plain_backdrop(kind):
    ink = drawn(kind)
    picture = np.uint8(250 + ink[..., None] / 255 * (np.array((90, 40, 120)) - 250))
    assert iou(enhstream.segment(picture).mask, ink > 127) > 0.95


def test_a_white_product_on_white_keeps_its_inside():
    picture = painted(
        np.full((240, 320, 3), 255, np.uint8),
        (disc(160, 120, 70), (225, 226, 230)),
        (disc(160, 120, 25), RED),
    )
    assert iou(enhstream.segment(picture, box=(85, 45, 150, 150)).mask, disc(160, 120, 70)) > 0.93


def test_a_plugins_prior_is_obeyed_in_every_frame():
    pictures = [painted(wall(), (LEFT, RED), (disc(200 + 6 * n, 120, 40), BLUE)) for n in range(8)]
    frames = through(["resize", "motion", "saliency", stage("RedPrior"), "segment", "upscale"], pictures)
    assert min(iou(frame.mask, LEFT) for frame in frames) > 0.95


def test_the_weights_are_small():
    assert 0 < sum(file.stat().st_size for file in WEIGHTS.iterdir()) < 20_000_000


def test_quality_on_photographs(shared):
    paths = sorted((shared / "data/msra10k-val/images").iterdir())[::10]
    truths = (read_mask(path.parents[1] / "masks" / f"{path.stem}.png") for path in paths)
    assert (
        np.mean([iou(enhstream.segment(path).mask, t) for path, t in zip(paths, truths, strict=True)]) > 0.82
    )


@pytest.mark.parametrize("side", [120, 400])
def test_quality_has_soft_edges_in_a_small_picture(side):
    cover = cv2.GaussianBlur(disc(160, 120, 70).astype(np.float32), (0, 0), 2)[..., None]
    picture = cv2.resize((wall() * (1 - cover) + cover * RED).astype(np.uint8), (side, side * 3 // 4))
    assert len(np.unique(enhstream.segment(picture, method="quality").alpha)) > 30


def test_a_click_takes_one_egg_and_none_of_its_neighbour(shared):
    mask = enhstream.segment(shared / "data/ecssd/images/0403.jpg", points=[(206, 190)]).mask
    assert mask[160:215, 160:250].all() and not mask[:115].any()
