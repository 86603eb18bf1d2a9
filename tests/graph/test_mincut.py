import itertools

import numpy as np
import pytest

from enhstream.graph.density import color_bins, color_density, color_log_odds
from enhstream.graph.mincut import min_cut


def energy(mask, log_odds, image, smoothness, sigma_color, diagonals):
    total = np.abs(log_odds)[mask != (log_odds > 0)].sum()
    for a, b in itertools.combinations(np.ndindex(mask.shape), 2):
        distance = np.hypot(a[0] - b[0], a[1] - b[1])
        if mask[a] != mask[b] and distance < (1.5 if diagonals else 1.1):
            contrast = ((image[a] / 255 - image[b] / 255) ** 2).sum()
            total += smoothness * np.exp(-contrast / sigma_color) / distance
    return total


@pytest.mark.parametrize("seed", range(24))
def test_no_labelling_is_cheaper_than_the_cut(seed):
    rng = np.random.default_rng(seed)
    shape = [(3, 3), (2, 4), (1, 7), (6, 1)][seed % 4]
    image = rng.integers(0, 256, (*shape, 3), np.uint8)
    log_odds = rng.normal(0, 1.5, shape)
    terms = log_odds, image, rng.uniform(0, 3), 0.7
    diagonals = seed % 3 == 0
    masks = (np.reshape(bits, shape) for bits in itertools.product([False, True], repeat=log_odds.size))
    cheapest = min(energy(mask, *terms, diagonals) for mask in masks)
    assert energy(min_cut(*terms, diagonals=diagonals), *terms, diagonals) == pytest.approx(
        cheapest, abs=1e-5
    )


def test_two_seeds_part_along_the_edge():
    image = np.zeros((20, 30, 3), np.uint8)
    image[:, 18:] = 200
    log_odds = np.zeros((20, 30))
    log_odds[3, 25], log_odds[10, 2] = np.inf, -np.inf
    assert np.array_equal(min_cut(log_odds, image, 1), image[..., 0] > 0)


@pytest.mark.parametrize("shape", [(1, 1), (1, 5), (9, 9)])
def test_no_evidence_is_background(shape):
    assert not min_cut(np.full(shape, np.nan), np.zeros((*shape, 3), np.uint8), 2).any()


@pytest.mark.parametrize("smoothness", [np.nan, np.inf, -1])
def test_a_smoothness_that_would_hang_the_solver_is_refused(smoothness):
    with pytest.raises(ValueError, match="smoothness"):
        min_cut(np.ones((3, 3)), np.zeros((3, 3, 3), np.uint8), smoothness)


def test_density_is_a_gaussian_around_each_sample():
    grey = np.array([[[136, 136, 136], [152, 136, 136], [136, 168, 152]]], np.uint8)
    bins = color_bins(grey)
    density = color_density(bins, np.array([[2.0, 0, 0]]), bandwidth=0.08)
    squared = ((grey[0] / 256 - grey[0, 0] / 256) ** 2).sum(axis=1)
    assert density.sum() == pytest.approx(1, abs=1e-5)
    assert density[bins[0]] / density.max() == pytest.approx(np.exp(-squared / 2 / 0.08**2), rel=1e-4)


def test_a_colour_that_neither_side_has_seen_says_nothing():
    bins = color_bins(np.array([[[255, 0, 0], [0, 0, 255], [0, 255, 0]]], np.uint8))
    red, nothing = color_density(bins, np.array([[1, 0, 0]])), color_density(bins, np.zeros((1, 3)))
    log_odds = color_log_odds(bins, red, nothing)
    assert log_odds[0, 0] > 3
    assert log_odds[0, 1:].tolist() == [0, 0]
