import cv2
import numpy as np
import pytest

from enhstream import UserError
from tests.scenes import BLUE, RED, disc, painted, through, wall

MASK = disc(160, 120, 50)
PICTURE = painted(wall(texture=20), (MASK, BLUE))
LAYERS = {
    "mask": MASK,
    "alpha": MASK.astype(np.uint8) * 255,
    "labels": MASK * 1,
    "scores": MASK * np.float32(1),
}


def rendered(picture=PICTURE, layers=LAYERS, **values):
    return through([{"render": values}], [(picture, layers)])[0].picture


def test_mask():
    assert np.array_equal(rendered(style="mask"), 255 * MASK)


def test_overlay_changes_only_the_subject():
    assert np.array_equal((rendered() != PICTURE).any(axis=2), MASK)


def test_a_cutout_holds_nothing_of_the_background():
    cutout = rendered(style="cutout")
    assert (cutout[MASK] == (*BLUE, 255)).all() and not cutout[~MASK].any()


def test_soft_edges_take_the_subjects_colour():
    alpha = cv2.blur(LAYERS["alpha"], (3, 3))
    cutout = rendered(cv2.blur(PICTURE, (3, 3)), {"alpha": alpha}, style="cutout")
    assert np.array_equal(cutout[..., 3], alpha)
    assert np.abs(cutout[(alpha > 60) & (alpha < 200), :3].astype(int) - BLUE).mean() < 12


@pytest.mark.parametrize("style", ["cutout", "replace", "blur"])
def test_no_old_background_stays_in_the_rim_even_where_alpha_is_full(style):
    green, pink = (20, 200, 40), (200, 60, 150)
    soft = cv2.GaussianBlur(painted(wall(colour=green, texture=0), (MASK, pink)), (0, 0), 1.3)
    rim = MASK & ~cv2.erode(MASK.view(np.uint8), None, iterations=2).view(bool)

    def green_share(picture):
        return np.mean((picture[rim][:, 1].astype(int) - pink[1]) / (green[1] - pink[1]))

    assert green_share(soft) > 0.15 and abs(green_share(rendered(soft, style=style))) < 0.04


def test_the_rim_keeps_a_pattern_of_its_own():
    stripes = painted(PICTURE, (MASK & (np.indices(MASK.shape)[0] % 4 < 2), (0, 0, 90)))
    difference = np.abs(rendered(stripes, style="cutout")[..., :3].astype(int) - stripes)
    assert difference[MASK].mean() < 2 and not difference[disc(160, 120, 45)].any()


def test_blur_keeps_the_subject_and_has_no_glow():
    blurred = rendered(style="blur")
    assert (blurred[MASK] == BLUE).all()
    assert blurred[~MASK, 0].std() < PICTURE[~MASK, 0].std() / 2
    assert blurred[disc(160, 120, 56) & ~MASK, 0].mean() > 190


@pytest.mark.parametrize("background", ["#D22828", list(RED), "picture"])
def test_replace(background, tmp_path):
    if background == "picture":
        background = str(tmp_path / "beach.png")
        cv2.imwrite(background, np.full((30, 90, 3), RED[::-1], np.uint8))
    assert np.array_equal(rendered(style="replace", background=background), painted(PICTURE, (~MASK, RED)))


def test_a_missing_background_is_refused():
    with pytest.raises(UserError, match="neither a colour"):
        rendered(background="beach.jpg")


@pytest.mark.parametrize("style", ["labels", "confidence"])
def test_maps_tell_the_sides_apart(style):
    picture = rendered(np.zeros_like(PICTURE), style=style)
    assert len(np.unique(picture[MASK], axis=0)) == len(np.unique(picture[~MASK], axis=0)) == 1
    assert (picture[0, 0] != picture[120, 160]).any()


def test_a_shaded_rim_before_a_green_screen_does_not_turn_pink():
    rim = MASK & ~cv2.erode(MASK.view(np.uint8), None, iterations=2).view(bool)
    picture = painted(wall(colour=(20, 160, 50), texture=0), (MASK, (235, 190, 160)), (rim, (120, 97, 82)))
    red, green, blue = rendered(picture, style="cutout")[rim][:, :3].astype(int).T
    assert ((red + blue) / 2 - green).max() < 25


def test_hide_reaches_a_margin_beyond_the_subject():
    noise = np.random.default_rng(0).integers(0, 256, (300, 400, 3), np.uint8)
    alpha = np.pad(np.full((100, 100), 255, np.uint8), ((100, 100), (150, 150)))
    (frame,) = through([{"render": {"style": "hide", "margin": 0.05}}], [(noise, {"alpha": alpha})])
    is_hidden = (frame.picture != noise).any(2)
    assert is_hidden[100:200, 130:270].mean() > 0.99 and not is_hidden[:, :110].any()
