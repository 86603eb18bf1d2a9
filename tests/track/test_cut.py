"""Each step of the cut mends a kind of fault by itself."""

import cv2
import numpy as np

from enhstream.track.cut import Cut
from tests.scenes import BLUE, disc, painted, wall

THING = disc(160, 120, 60)
PICTURE = painted(wall(), (THING, BLUE))
NO_STEPS = Cut(cut_weight=0, color_weight=0, smoothness=0)


def wrong_pixels(prior, *steps):
    cut = NO_STEPS._replace(**{step: getattr(Cut(), step) for step in steps})
    return np.count_nonzero((cut.scores(PICTURE, prior.astype(np.float32)) > 0.5) != THING)


def test_the_biased_cut_fills_a_doubtful_patch_from_those_that_resemble_it():
    prior = np.where(disc(190, 120, 16), 0.4, 0.02 + 0.96 * THING)
    assert wrong_pixels(prior, "cut_weight") < 0.1 * wrong_pixels(prior)


def test_colour_moves_an_outline_that_is_a_little_off():
    prior = cv2.blur(np.roll(THING, 3, 1).astype(np.float32), (15, 15))
    assert wrong_pixels(prior, "color_weight") < 0.1 * wrong_pixels(prior)


def test_min_cut_clears_specks():
    prior = (0.25 + 0.5 * THING + np.random.default_rng(0).normal(0, 0.15, THING.shape)).clip(0.05, 0.95)
    assert wrong_pixels(prior, "smoothness") < 0.1 * wrong_pixels(prior)
