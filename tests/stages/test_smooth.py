import numpy as np

from tests.scenes import BLUE, disc, painted, through, wall

SHAPE = (48, 64)


def test_flicker_on_a_resting_picture_is_damped():
    random, mask = np.random.default_rng(0), disc(32, 24, 12, SHAPE)
    picture = painted(wall(SHAPE), (mask, BLUE))
    noisy = [(0.3 + 0.4 * mask + random.normal(0, 0.15, SHAPE)).astype(np.float32) for _ in range(20)]
    last = through([{"smooth": {"memory": 0.85}}], [(picture, {"scores": scores}) for scores in noisy])[-1]
    assert ((noisy[-1] > 0.5) != mask).mean() > 0.05
    assert ((last["scores"] > 0.5) != mask).mean() < 0.002


def test_a_moving_subject_leaves_no_trail():
    masks = [disc(x, 24, 8, SHAPE) for x in range(8, 60, 5)]
    frames = [(painted(wall(SHAPE), (mask, BLUE)), {"scores": mask.astype(np.float32)}) for mask in masks]
    assert np.array_equal([frame["scores"] > 0.5 for frame in through(["smooth"], frames)], masks)
