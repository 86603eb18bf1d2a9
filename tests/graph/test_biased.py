import numpy as np
import pytest

from enhstream.graph.biased import affinities, biased_cut, patch_means, superpixels
from tests.scenes import BLUE, disc, painted, wall

MASK = disc(50, 35, 20, (75, 100))
PICTURE = painted(wall(MASK.shape), (MASK, BLUE))


def test_superpixels_keep_to_one_side_of_an_edge():
    labels, patches = superpixels(PICTURE, 150, np.ones_like(MASK))
    assert 130 < len(patches) < 170
    assert ((patch_means(labels, MASK, len(patches)) > 0.5)[labels] != MASK).mean() < 0.002


def test_superpixels_cover_what_is_wanted_and_little_else():
    wanted = MASK & ~disc(50, 35, 18, MASK.shape)
    labels, patches = superpixels(PICTURE, 150, wanted)
    assert (labels[wanted] >= 0).all() and (labels >= 0).mean() < 0.3
    means = [MASK[labels == patch].mean() for patch in range(len(patches))]
    assert np.allclose(patch_means(labels, MASK, len(patches)), means)
    assert ((np.array(means) > 0.5)[labels] != MASK)[wanted].mean() < 0.01


@pytest.mark.parametrize("seed", range(4))
def test_the_kernels_agree_with_a_dense_solve(seed):
    random = np.random.default_rng(seed)
    patches = random.uniform(0, 20, (80, 5)).astype(np.float32)
    prior, bias = random.random(80), random.uniform(0.1, 1, 80)
    colour, space = (np.linalg.norm(f[:, None] - f, axis=2) for f in (patches[:, :3], patches[:, 3:]))
    weights = np.exp(-colour / 5.0 - space / 3.0) - np.eye(80)
    degrees = weights.sum(axis=1)
    expected = np.linalg.solve(np.diag(degrees + bias) - weights, bias * prior)
    assert np.allclose(affinities(patches, 5, 3), weights, atol=1e-6)
    assert np.allclose(biased_cut(affinities(patches, 5, 3), prior, bias), expected, atol=0.01)
