import cv2
import numpy as np
import pytest

from enhstream.graph.band import STEPS, band_cut
from enhstream.track.cut import Cut
from tests.scenes import BLUE, RED, iou, painted, wall


@pytest.mark.parametrize("seed", range(3))
def test_the_kernel_agrees_with_a_plain_solve(seed):
    random, shape = np.random.default_rng(seed), (9, 11)
    features = random.integers(0, 40, (*shape, 4), np.uint8)
    priors = np.float32(random.dirichlet([0.2] * 3, shape).transpose(2, 0, 1)[:2])
    weights = np.zeros((*shape, *shape))
    for here in np.ndindex(shape):
        for there in map(tuple, here + STEPS):
            if min(there) >= 0 and np.less(there, shape).all():
                weights[*here, *there] = np.exp(
                    -np.abs(features[here] - np.int32(features[there])).sum() / 20
                )
    weights, sides = weights.reshape(99, 99), priors.reshape(2, 99)
    sure = np.maximum(sides.max(0), 1 - sides.sum(0))
    bias = np.where(sure < 0.98, 0.5 * (0.1 + (2 * sure - 1).clip(0) ** 2), 1e9)
    expected = np.linalg.solve(np.diag(weights.sum(1) + bias) - weights, (bias * sides).T).T
    assert np.abs(band_cut(features, priors, 20, 0.5, sweeps=200).reshape(2, 99) - expected).max() < 1e-3


LEFT, RIGHT = np.zeros((2, 64, 96), bool)
LEFT[16:48, 16:50], RIGHT[16:48, 50:80] = True, True
ASTRAY = np.stack([cv2.GaussianBlur(np.float32(np.roll(one, -2, 1)), (0, 0), 2.5) for one in (LEFT, RIGHT)])


def test_the_seam_of_two_objects_moves_to_the_edge_between_them():
    shares = Cut().shares(painted(wall(LEFT.shape), (LEFT, RED), (RIGHT, BLUE)), ASTRAY)
    assert iou(ASTRAY[1] > 0.5, RIGHT) < 0.88 and iou(shares[1] > 0.5, RIGHT) > 0.97
    assert shares.sum(0).max() < 1.001


def test_keys_tell_apart_what_colour_cannot():
    picture, keys = (
        painted(wall(LEFT.shape), (LEFT | RIGHT, RED)),
        np.float32(np.dstack([LEFT, RIGHT, 0 * LEFT])),
    )
    by_colour, by_keys = (Cut().shares(picture, ASTRAY, given)[1, 32] > 0.5 for given in (None, keys))
    assert (by_colour.argmax(), by_keys.argmax()) == (48, 50)
