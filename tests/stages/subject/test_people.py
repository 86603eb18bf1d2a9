"""The `people` method. The drawn scenes need no data; the floors hold on small samples of real sets."""

from itertools import islice, pairwise

import cv2
import numpy as np
import pytest

import enhstream
from enhstream import Pipeline
from enhstream.api.configs import configure
from enhstream.media.demo import demo_frame
from enhstream.media.masks import read_mask
from enhstream.models.people import KeyFrame, find_people
from enhstream.offline.datasets import find_items
from enhstream.offline.evaluation import evaluate
from enhstream.stages.methods.people import People
from enhstream.track.cut import Cut
from tests.plugins import stage
from tests.scenes import BLUE, RED, disc, iou, painted, through, wall

RELEASE_1_WEBCAM = {
    "format": 1,
    "stages": [
        {"capture": {"source": "camera:0", "width": 1280, "height": 720, "mirror": True}},
        {"resize": {"size": 200}},
        "motion",
        "saliency",
        {"segment": {"method": "guided"}},
        *("align", "smooth", "upscale", "render", "web"),
    ],
}
BALL = disc(70, 70, 40, (360, 640))


def stepped(pictures, config="webcam"):
    with Pipeline.from_config(config) as pipeline:
        return [pipeline.step(picture) for picture in pictures]


def hand_and_ball(time):
    picture, hand = demo_frame(time, 640, 360)
    return painted(picture, (BALL, RED)), hand


@pytest.fixture
def sitter(shared):
    """A real person's picture and mask."""
    folder = shared / "data/calls"
    return next(enhstream.read(folder / "videos/flash.mp4")).image, read_mask(
        folder / "masks/flash/00000.png"
    )


def test_a_fast_hand_leaves_no_trail_and_a_ball_is_nobody():
    pictures, hands = zip(*(hand_and_ball(index / 6) for index in range(12)), strict=True)
    for frame, hand in zip(stepped(pictures), hands, strict=True):
        near = cv2.dilate(hand.view(np.uint8), np.ones((9, 9), np.uint8)).view(bool)
        assert iou(frame.mask, hand) > 0.9 and (frame.mask & ~near).sum() < 0.01 * hand.sum()


@pytest.mark.parametrize("shape", [(120, 160), (1, 2), (1, 300), (300, 2)])
def test_a_bare_wall_is_empty_from_the_first_frame(shape):
    assert not any(frame.alpha.any() for frame in stepped([wall(shape), wall(shape) * 0, wall(shape)]))


def test_clicks_add_a_thing_and_remove_one_while_the_people_go_on():
    with Pipeline.from_config("webcam") as pipeline:

        def after(start):
            masks = [pipeline.step(hand_and_ball(start + index / 30)[0]).mask for index in range(8)]
            return masks[-1], hand_and_ball(start + 7 / 30)[1]

        after(0)
        pipeline.select(points=[(70, 70)], correct=True)
        mask, hand = after(8 / 30)
        assert iou(mask, hand | BALL) > 0.9
        y, x = np.argwhere(hand).mean(axis=0)
        pipeline.select(not_points=[(x, y)], correct=True)
        assert iou(after(16 / 30)[0], BALL) > 0.85
        pipeline.reset()
        assert iou(*after(24 / 30)) > 0.9


def test_a_fresh_choice_takes_the_peoples_place():
    assert iou(enhstream.segment(hand_and_ball(0)[0], "people", points=[(70, 70)]).mask, BALL) > 0.9


def test_a_plugins_prior_outranks_the_network():
    picture = painted(wall(), (disc(85, 120, 50), RED), (disc(235, 120, 45), BLUE))
    (frame,) = through(["resize", stage("RedPrior"), {"segment": {"method": "people"}}, "upscale"], [picture])
    assert iou(frame.mask, disc(85, 120, 50)) > 0.95


@pytest.mark.parametrize("config", ["webcam", RELEASE_1_WEBCAM])
def test_a_still_sitter_stays_whole_and_steady_while_something_else_moves(sitter, config):
    picture, truth = sitter
    random, corner = np.random.default_rng(0), np.s_[:, :110]
    pictures = []
    for index in range(130):
        noisy = (picture + random.normal(0, 2, picture.shape)).clip(0, 255).astype(np.uint8)
        pictures.append(painted(noisy, (disc(55, 180 + 120 * np.sin(index / 8), 30, truth.shape), BLUE)))
    masks = [frame.mask.copy() for frame in stepped(pictures, config)]
    for mask in masks:
        mask[corner] = False
    assert min(iou(mask, truth) for mask in masks) > 0.9
    assert np.mean([(a != b).sum() for a, b in pairwise(masks[10:])]) < 0.005 * truth.sum()


def test_dim_light_changes_little(sitter):
    picture, truth = sitter
    assert iou(enhstream.segment(picture // 7, "people").mask, truth) > 0.93


FLOORS = [
    ("webcam", "talkers", np.s_[::6], 0.98),
    ("webcam", "calls", np.s_[2::5], 0.96),
    ("webcam", "gloves", np.s_[3::2], 0.89),
    ("webcam", "portraits", np.s_[::5], 0.95),
    ("webcam", "people", np.s_[::4], 0.86),
    ("guided", "talkers", np.s_[5::6], 0.96),
    ("guided", "portraits", np.s_[::5], 0.93),
]


@pytest.mark.parametrize(("config", "name", "sample", "floor"), FLOORS)
def test_floors(shared, config, name, sample, floor):
    items = find_items(shared / "data" / name)[sample]
    assert evaluate(configure(config), items, jobs=1).summary()["iou"] > floor


def test_rooms_are_clean(shared):
    rooms = islice(enhstream.read(shared / "data/rooms/images"), 30)
    assert sum(enhstream.segment(room.image, "people").mask.mean() < 0.001 for room in rooms) >= 27


def test_the_network_rests_until_the_outline_moves():
    (picture, _), (later, hand) = hand_and_ball(0), hand_and_ball(0.2)
    first, second, moved = stepped([picture, picture + 1, later])
    assert np.array_equal(first["prior"], second["prior"]) and iou(moved.mask, hand) > 0.9
    with Pipeline.from_config("webcam", settings={"segment.rest": 0}) as pipeline:
        assert not np.array_equal(*(pipeline.step(one)["prior"] for one in (picture, picture + 1)))


def test_a_key_frame_counts_only_where_the_picture_is_as_it_was():
    room, ball = wall(), disc(85, 120, 50)
    key = KeyFrame(room, np.full(ball.shape, -4, np.float32))
    odds = key.mixed_into(np.full(ball.shape, 2, np.float32), painted(room, (ball, RED)))
    assert (odds[disc(85, 120, 48)] == 2).all() and (odds[~disc(85, 120, 58)] == -1).all()


def test_the_cut_opens_no_hole_where_a_badge_has_the_walls_colour():
    body, badge = disc(160, 120, 80), disc(160, 130, 10)
    picture, prior = painted(wall(), (body & ~badge, RED)), np.float32(body - 0.4 * badge)
    prior[130, 160] = 0.4
    assert (Cut().scores(picture, prior)[badge] < 0.5).all()
    assert iou(People().cut.scores(picture, prior) > 0.5, body) == 1


def test_a_key_frame_has_a_say_only_where_the_picture_has_not_changed():
    before = np.full((144, 256, 3), 200, np.uint8)
    picture = cv2.rectangle(before.copy(), (128, 0), (256, 144), (60, 60, 60), cv2.FILLED)
    alone, _ = find_people(picture)
    advised, _ = find_people(picture, key=KeyFrame(before, np.full((144, 256), 5, np.float32)))
    assert np.allclose(advised[:, :110], (alone[:, :110] + 5) / 2, atol=1e-3)
    assert np.array_equal(advised[:, 140:], alone[:, 140:])
