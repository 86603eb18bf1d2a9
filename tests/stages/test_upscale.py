from pathlib import Path

import cv2
import numpy as np
import pytest

import enhstream
from enhstream import Frame, Stream
from enhstream.models.matte import matte
from enhstream.stages.upscale import Upscale
from enhstream.vision.guided import guided_alpha
from enhstream.vision.matte import adjusted, evaluate, tiles
from enhstream.vision.resample import fitted, resized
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
    assert np.abs(guided_alpha(cover, small, image, radius=2, trust=1, sharpness=1) - expected).max() < 1.5


@pytest.mark.parametrize("layer", ["scores", "prior"])
def test_a_plugins_matte_comes_out_as_it_is(layer):
    ramp = np.tile(np.linspace(0, 1, SHAPE[1], dtype=np.float32), (SHAPE[0], 1))
    for given in (ramp, resized(ramp, (90, 120))):
        (frame,) = through(
            [{"upscale": {"as_it_is": layer}}], [(painted(wall(SHAPE), (STAR, BLUE)), {layer: given})]
        )
        assert np.abs(frame.alpha - 255 * ramp).max() < 2 and np.array_equal(frame.mask, frame.alpha > 127)


def test_the_kernel_agrees_with_plain_interpolation_and_keeps_to_its_band():
    random = np.random.default_rng(0)
    image, rough = np.dsplit(random.integers(0, 256, (45, 50, 4), np.uint8), [3])
    terms, band = random.normal(0.1, 0.3, (5, 9, 12)).astype(np.float32), np.ones((9, 12), np.uint8)
    band[2:6, 3:8] = 0
    *gains, offset = (cv2.resize(plane, (50, 45)) for plane in terms)
    expected = ((np.dstack(gains) * np.dstack([image, rough])).sum(2) + 255 * offset).clip(0, 255)
    evaluate(terms, band, (45 / 9, 50 / 12), image, alpha := rough[..., 0].copy())
    assert np.abs(alpha - expected)[33:].max() < 1 and np.abs(alpha - expected)[:, 36:].max() < 1
    assert np.array_equal(alpha[10:30, 13:33], rough[10:30, 13:33, 0])


@pytest.mark.parametrize("seed", range(5))
def test_tiles_cover_each_mark_once_and_little_else(seed):
    random, blocks = np.random.default_rng(seed), np.zeros((50, 70), np.uint8)
    cv2.circle(blocks, random.integers(25, 45, 2).tolist(), int(random.integers(18, 30)), 1, 2)
    covered = np.zeros_like(blocks)
    for tile in tiles(blocks):
        covered[tile] += 1
    assert covered.max() == 1 and covered[blocks > 0].all()
    assert covered.sum() < 0.6 * np.prod(cv2.boundingRect(blocks)[2:])


@pytest.mark.parametrize("shape", [(1, 1), (3, 500), (37, 21), (1500, 1100)])
def test_a_matte_of_any_size(shape):
    truth = np.indices(shape)[1] > 0.4 * shape[1]
    image = painted(np.full((*shape, 3), 200, np.uint8), (truth, BLUE))
    scores = resized(truth.astype(np.float32), fitted(shape, 100))
    assert np.abs(matte(image, scores, 400) - 255.0 * truth).mean() < 1


def test_motion_blur_stays_soft():
    truth = cv2.blur(STAR.astype(np.float32), (21, 1))
    picture = (truth[..., None] * BLUE + (1 - truth[..., None]) * wall(SHAPE)).astype(np.uint8)
    scores = (resized(truth, (150, 200)) > 0.5).astype(np.float32)
    (frame,) = through([{"upscale": {"video_size": 480}}], [(picture, {"scores": scores})])
    assert np.abs(frame.alpha / 255 - truth).sum() < 0.5 * np.abs((truth > 0.5) - truth).sum()


def test_a_white_product_on_white_has_no_hole_but_its_real_opening():
    product, opening, label = disc(240, 180, 150, SHAPE), disc(240, 270, 30, SHAPE), disc(240, 130, 25, SHAPE)
    picture = painted(wall(SHAPE, (255,) * 3, 0), (product & ~opening, (246,) * 3), (label, BLUE))
    found = product & ~opening & ~disc(240, 130, 70, SHAPE) | label
    stage = Upscale(still_size=800, plain_backdrop=True)
    stage.begin(Stream(still=True))
    frame = stage.process(Frame(picture, layers={"scores": resized(found.astype(np.float32), (150, 200))}))
    assert frame.mask[product & ~opening].mean() > 0.99 and frame.mask[opening].mean() < 0.05


def test_the_network_finds_hair_in_a_still_by_default():
    head = disc(240, 180, 90, SHAPE)
    hair = np.zeros(SHAPE, np.uint8)
    for x, y in np.random.default_rng(0).normal(size=(150, 2)):
        end = (240, 180) + 100 * np.array([x, y]) / np.hypot(x, y)
        cv2.line(hair, (240, 180), end.round().astype(int).tolist(), 130, 1, cv2.LINE_AA)
    truth = np.maximum(head, hair / 255)
    picture = (truth[..., None] * (60, 40, 20) + (1 - truth[..., None]) * wall(SHAPE)).astype(np.uint8)
    alpha = enhstream.segment(picture, first_mask=head).alpha
    assert np.abs(alpha / 255 - truth).sum() < 0.4 * np.abs(head - truth).sum()


@pytest.mark.parametrize("live", [False, True])
def test_a_file_shot_before_a_screen_gets_the_network_and_loses_its_gaps_but_a_call_stays_quick(live):
    gap = disc(240, 180, 5, SHAPE)
    picture = painted(wall(SHAPE, (20, 180, 60)), (STAR & ~gap, (200, 150, 120)))
    picture[:3] = picture[:, :3] = 0  # as much video has
    frame = Frame(picture, layers={"scores": resized(STAR.astype(np.float32), (150, 200))})
    stage = Upscale(still_size=800, plain_backdrop=True)
    stage.begin(Stream(path=Path("shot.mov"), live=live))
    alpha = stage.process(frame).alpha
    assert np.array_equal(alpha, Upscale().process(frame).alpha) == live
    assert alpha[gap].mean() > 250 if live else alpha[gap].mean() < 60


@pytest.mark.parametrize("choke", [-12, 0.5, 7])
def test_a_choke_moves_the_outline_by_so_many_pixels(choke):
    alpha = adjusted(255 * np.uint8(disc(240, 180, 90, SHAPE)), choke)
    assert np.sqrt(alpha.sum() / 255 / np.pi) == pytest.approx(90 - choke, abs=0.1 + 0.06 * abs(choke))
