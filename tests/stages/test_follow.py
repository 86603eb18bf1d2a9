import numpy as np
import pytest

from enhstream import Frame, Pipeline, UserError
from enhstream.api.configs import configure
from enhstream.ui.steering import Click, Drag
from tests.plugins import stage
from tests.scenes import RED, disc, painted, wall

SHAPE = 90, 160
ROOM = wall(SHAPE)


def sitter(x, nod=0, hand=None):
    rows, columns = np.indices(SHAPE)
    arm = (abs(columns - hand) < 3) & (rows > 20) if hand else False
    return disc(x + nod, 52, 10, SHAPE) | ((abs(columns - x) < 16) & (rows > 61)) | arm


def followed(masks, style="mask"):
    config = ["capture", "resize", stage("RedPrior"), {"segment": {"subject": "prior"}}, "upscale", "render"]
    with Pipeline.from_config(config, follow=True, render=style) as pipeline:
        return [pipeline.step(painted(ROOM, (mask, RED))) for mask in masks]


def middle(frame):
    return np.flatnonzero(frame.picture.any(0)).mean() / SHAPE[1]


def test_it_enlarges_the_caller_and_rests_while_they_nod_and_wave():
    frames = followed([sitter(110, n % 3 - 1, hand=70 + n % 9 if n > 20 else None) for n in range(90)])
    assert len({tuple(frame.info["window"]) for frame in frames}) == 1
    assert frames[0].picture.shape == SHAPE and abs(middle(frames[0]) - 0.5) < 0.02
    assert (frames[0].picture > 0).mean() > 2.5 * frames[0].mask.mean() and not frames[0].picture[:5].any()


def test_it_moves_smoothly_to_where_they_have_gone_and_stops():
    frames = followed([sitter(110)] * 5 + [sitter(55)] * 150)
    steps = np.diff([frame.info["window"][0] for frame in frames])
    assert abs(middle(frames[-1]) - 0.5) < 0.02 and (steps <= 0).all() and not steps[-10:].any()
    assert np.abs(np.diff(steps)).max() < 1 and np.abs(steps).max() < 4


def test_it_takes_in_a_second_person_and_shows_an_empty_room_whole():
    both = sitter(110) | sitter(45)
    frames = followed([sitter(110)] * 5 + [both] * 100 + [both & False] * 130)
    x, _, width, _ = frames[104].info["window"]
    assert x < 29 and x + width > 126 and np.allclose(frames[-1].info["window"], [0, 0, 160, 90], atol=0.1)


def test_a_call_is_framed_and_still_hides_the_room():
    config = configure("webcam", outputs=["camera", "web"], follow=True)
    path = config.path_to("camera")
    assert config["follow"] in path and config["follow"].build().active
    assert path[-2].values["style"] == "blur" and not configure("webcam")["follow"].build().active
    with pytest.raises(UserError, match="--follow needs"):
        configure("kway", follow=True)


def test_a_click_on_the_framed_picture_is_on_the_input():
    shown = Frame(ROOM, info={"window": [80.0, 45.0, 80.0, 45.0]})
    assert Click(type="click", x=20, y=10, subject=True).on_input(shown).prompt().points == ((90, 50),)
    assert Drag(type="box", box=(20, 10, 40, 20)).on_input(shown).prompt().box == (90, 50, 20, 10)
