import cv2
import numpy as np
import pytest

from enhstream.vision.matte import matte
from enhstream.vision.resample import resized
from tests.scenes import BLUE, disc, painted, through, wall

SHAPE = (360, 480)
STAR = disc(240, 180, 90, SHAPE) | disc(330, 120, 40, SHAPE)


@pytest.mark.parametrize("passes", [1, 3])
def test_the_edge_follows_the_picture_and_has_no_halo(passes):
    blocky = (resized(STAR.astype(np.float32), (36, 48)) > 0.5).astype(np.float32)
    picture = painted(wall(SHAPE), (STAR, BLUE))
    (frame,) = through([{"upscale": {"passes": passes}}], [(picture, {"scores": blocky})])
    assert (frame.mask != STAR).sum() < 0.1 * ((resized(blocky, SHAPE) > 0.5) != STAR).sum()
    assert frame.alpha[~STAR].mean() < 0.3 and frame.alpha[STAR].mean() > 253


def test_hair_gets_its_own_soft_alpha():
    head = disc(240, 180, 90, SHAPE)
    wisps = disc(240, 180, 95, SHAPE) & ~head & (np.indices(SHAPE).sum(axis=0) % 6 < 2)
    truth = head + 0.4 * wisps
    picture = (truth[..., None] * (40, 30, 20) + (1 - truth[..., None]) * wall(SHAPE)).astype(np.uint8)
    layers = {"scores": resized(head.astype(np.float32), (90, 120))}
    hard, soft = (through([{"upscale": {"hair": hair}}], [(picture, layers)])[0].alpha for hair in (0, 2))
    assert 70 < soft[wisps].mean() < 130 and soft[truth == 0].mean() < 0.5 and soft[head].mean() > 254
    assert np.abs(soft - 255 * truth).mean() < np.abs(hard - 255 * truth).mean() / 2


def test_a_full_size_result_is_left_alone():
    mask = np.random.default_rng(0).random(SHAPE) > 0.5
    (frame,) = through(["upscale"], [(wall(SHAPE), {"scores": mask.astype(np.float32)})])
    assert np.array_equal(frame.mask, mask) and np.array_equal(frame.alpha, 255 * mask)


def test_transparent_pixels_are_background():
    layers = {"scores": np.ones((36, 48), np.float32), "opacity": STAR.astype(np.uint8) * 255}
    assert np.array_equal(through(["upscale"], [(wall(SHAPE), layers)])[0].mask, STAR)


def test_of_k_labels_the_one_on_the_border_is_background():
    labels = np.where(STAR, np.indices(SHAPE)[0] % 2, 2)
    assert np.array_equal(through(["upscale"], [(wall(SHAPE), {"labels": labels})])[0].mask, STAR)


def test_the_kernels_agree_with_a_plain_guided_filter():
    random = np.random.default_rng(0)
    image = random.integers(0, 256, (45, 50, 3), np.uint8)
    small, cover = resized(image, (9, 12)), (np.indices((9, 12)).sum(0) % 2).astype(np.float32)
    model = np.zeros((9, 12, 4))
    for y, x in np.ndindex(9, 12):
        window = np.s_[max(y - 2, 0) : y + 3, max(x - 2, 0) : x + 3]
        colours, shares = small[window].reshape(-1, 3).astype(float), cover[window].ravel()
        spread = np.cov(colours.T, shares, bias=True)
        gains = np.linalg.solve(spread[:3, :3] + 16 * np.eye(3), spread[:3, 3])
        model[y, x] = *gains, shares.mean() - gains @ colours.mean(0)
    model = cv2.resize(cv2.blur(model, (3, 3), borderType=cv2.BORDER_REPLICATE), (50, 45))
    expected = (255 * ((model[..., :3] * image).sum(2) + model[..., 3])).clip(0, 255)
    assert np.abs(matte(cover, small, image, radius=2, trust=1, sharpness=1) - expected).max() < 1.5
