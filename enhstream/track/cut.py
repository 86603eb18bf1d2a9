"""From priors to masks: the biased normalised cut, then min-cut."""

from typing import NamedTuple

import cv2
import numpy as np

from enhstream.graph.band import band_cut
from enhstream.graph.biased import affinities, biased_cut, patch_means, superpixels
from enhstream.graph.density import color_bins, color_density, color_log_odds
from enhstream.graph.mincut import min_cut
from enhstream.models.network import chance_of, log_odds
from enhstream.objects import pieces_holding
from enhstream.vision.blobs import grown, solid

_DOUBT = 0.02
"""The cut leaves a pixel alone if the mean prior of its 5×5 neighbours is this near to 0 or 1."""
_MARGIN = 0.2
"""Scores stay this far from 0.5 on the side that min-cut chose."""
_LEVELS, _KEY_LEVELS = 18, 60
"""Between pixels, the grey levels that a unit of `sigma_color` stands for, and that a unit of a key does."""


class Cut(NamedTuple):
    """The `segment` stage describes these settings."""

    patches: int = 500
    sigma_color: float = 1
    sigma_space: float = 2.5
    bias: float = 0.3
    cut_weight: float = 0.6
    color_weight: float = 0.25
    smoothness: float = 3
    inward: int = 0
    """How many pixels into the prior's mask it may reach; with 0, wherever that is unsure."""

    def scores(self, picture: np.ndarray, prior: np.ndarray, pins: np.ndarray | None = None) -> np.ndarray:
        """H×W float32. Where `pins` is positive or negative, the pixel is or is not foreground.

        >>> picture = cv2.circle(np.zeros((40, 40, 3), np.uint8), (20, 20), 10, (0, 200, 0), cv2.FILLED)
        >>> blurred = cv2.blur(np.roll(picture[..., 1], 1, 0) / np.float32(200), (7, 7))
        >>> bool(np.array_equal(Cut().scores(picture, blurred) > 0.5, picture[..., 1] > 0))
        True
        """
        if pins is not None:
            prior = np.where(pins == 0, prior, pins > 0).astype(np.float32)
        if prior.max() <= 0.5:
            return prior
        # Only a band is in doubt: near the prior's outline, and wherever it is unsure.
        in_doubt = cv2.inRange(cv2.blur(prior, (5, 5)), _DOUBT, 1 - _DOUBT) > 0
        if self.inward:
            # A speck within the mask is no way in.
            is_near = grown(pieces_holding(prior <= 0.5, solid(prior <= 0.5)), self.inward)
            in_doubt, prior = in_doubt & is_near, np.maximum(prior, ~is_near)
        band = np.flatnonzero(in_doubt)
        scores, odds = prior.copy(), log_odds(prior.take(band))
        if self.cut_weight and len(band):
            odds += self.cut_weight * self._patch_evidence(picture, prior, in_doubt, band)
        if self.color_weight:
            scores.put(band, chance_of(2 * odds))
            odds += self.color_weight * _colour_evidence(picture, scores, band)
        if pins is not None:
            odds += 1000 * pins.take(band)
        chance = chance_of(odds)
        if self.smoothness:
            evidence = (prior - 0.5) * np.float32(1e6)
            evidence.put(band, odds)
            is_in = min_cut(evidence, picture, self.smoothness).take(band)
            chance = np.where(is_in, np.maximum(chance, 0.5 + _MARGIN), np.minimum(chance, 0.5 - _MARGIN))
        scores.put(band, chance)
        return scores

    def shares(self, picture: np.ndarray, priors: np.ndarray, keys: np.ndarray | None = None) -> np.ndarray:
        """The scores of N objects at once, from N×H×W priors that sum to at most 1: a cut of pixels.

        `keys`, a network's features of the picture at any size, say what resembles what, beside colour.
        """
        if not self.cut_weight:
            return priors
        features = picture if keys is None else cv2.merge([picture, *_key_planes(keys, priors)])
        return band_cut(features, priors, _LEVELS * self.sigma_color, self.bias / self.cut_weight)

    def _patch_evidence(
        self, picture: np.ndarray, prior: np.ndarray, in_doubt: np.ndarray, band: np.ndarray
    ) -> np.ndarray:
        """The log-odds that the biased cut of superpixels adds to the band."""
        labels, patches = superpixels(picture, self.patches, in_doubt)
        means = patch_means(labels, prior, len(patches))
        weights = affinities(patches, self.sigma_color, self.sigma_space)
        # Where the prior is unsure, a patch follows the patches that it resembles.
        solution = biased_cut(weights, means, self.bias * (0.1 + np.square(2 * means - 1)))
        return (log_odds(solution.clip(max=1)) - log_odds(means.clip(max=1))).take(labels.take(band))


def _key_planes(keys: np.ndarray, priors: np.ndarray) -> list[np.ndarray]:
    """Uint8, at the priors' size: how like each object the keys are. Beyond three, objects share planes."""
    flat, planes = keys.reshape(-1, keys.shape[2]), []
    for first in range(min(len(priors), 3)):
        cover = cv2.resize(priors[first::3].sum(0), keys.shape[1::-1]).ravel()
        way = (cover - cover.mean()) @ flat
        along = (keys @ way) * (_KEY_LEVELS / (np.linalg.norm(way) + 1e-6))
        planes.append(cv2.resize(cv2.convertScaleAbs(along, beta=128), priors.shape[:0:-1]))
    return planes


def _colour_evidence(small: np.ndarray, chance: np.ndarray, band: np.ndarray) -> np.ndarray:
    """The band's log-odds by the two sides' colour densities. A quarter of the pixels gives those."""
    size = (small.shape[1] + 1) // 2, (small.shape[0] + 1) // 2
    bins = color_bins(cv2.resize(small, size, interpolation=cv2.INTER_NEAREST))
    chance = cv2.resize(chance, size, interpolation=cv2.INTER_NEAREST)
    foreground, background = color_density(bins, chance), color_density(bins, 1 - chance)
    by_colour, by_prior = color_log_odds(bins, foreground, background) > 0.5, chance > 0.5
    agreement = np.count_nonzero(by_colour & by_prior) / (np.count_nonzero(by_colour | by_prior) + 1)
    if trust := min(max((agreement - 0.8) / 0.1, 0), 1):
        # Colour alone nearly draws the mask, as before a plain wall. It then knows better than the prior,
        # and the wall between the fingers must not count as one of the subject's colours.
        foreground = color_density(bins, chance * np.maximum(by_colour, np.float32(1 - trust)))
    colours = color_log_odds(color_bins(small.reshape(-1, 3).take(band, 0)), foreground, background)
    return colours.clip(-4, 4) * np.float32(1 + 2.5 * trust)
