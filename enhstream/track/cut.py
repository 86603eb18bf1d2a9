"""From priors to masks: the biased normalised cut, then min-cut."""

from typing import NamedTuple

import cv2
import numpy as np

from enhstream.graph.biased import affinities, biased_cut, patch_means, superpixels
from enhstream.graph.density import color_bins, color_density, color_log_odds
from enhstream.graph.mincut import min_cut
from enhstream.models.network import chance_of, log_odds

_DOUBT = 0.02
"""The cut leaves a pixel alone if the mean prior of its 5×5 neighbours is this near to 0 or 1."""
_MARGIN = 0.2
"""Scores stay this far from 0.5 on the side that min-cut chose."""


class Cut(NamedTuple):
    """The `segment` stage describes these settings."""

    patches: int = 500
    sigma_color: float = 1
    sigma_space: float = 2.5
    bias: float = 0.3
    cut_weight: float = 0.6
    color_weight: float = 0.25
    smoothness: float = 3

    def scores(self, picture: np.ndarray, prior: np.ndarray, pins: np.ndarray | None = None) -> np.ndarray:
        """H×W float32. Where `pins` is positive or negative, the pixel is or is not foreground.

        >>> picture = cv2.circle(np.zeros((40, 40, 3), np.uint8), (20, 20), 10, (0, 200, 0), cv2.FILLED)
        >>> blurred = cv2.blur(np.roll(picture[..., 1], 1, 0) / np.float32(200), (7, 7))
        >>> bool(np.array_equal(Cut().scores(picture, blurred) > 0.5, picture[..., 1] > 0))
        True
        """
        if pins is not None:
            prior = np.where(pins == 0, prior, pins > 0).astype(np.float32)
        return self.shares(picture, prior[None], pins)[0]

    def shares(
        self,
        picture: np.ndarray,
        priors: np.ndarray,
        pins: np.ndarray | None = None,
        keys: np.ndarray | None = None,
    ) -> np.ndarray:
        """The scores of N objects at once, from N×H×W priors that sum to at most 1.

        `keys`, a network's unit-length features of the picture at any size, then say what resembles what.
        """
        prior = priors.sum(0)
        if prior.max() <= 0.5:
            return priors
        # Only a band is in doubt: near a prior's outline, and wherever it is unsure.
        in_doubt = np.any([cv2.inRange(cv2.blur(one, (5, 5)), _DOUBT, 1 - _DOUBT) for one in priors], axis=0)
        band = np.flatnonzero(in_doubt)
        each = priors.reshape(len(priors), -1)[:, band] + np.float32(1e-6)
        scores, odds = prior.copy(), log_odds(prior.take(band).clip(max=1))
        if self.cut_weight and len(band):
            means, solution, patch = self._solved(picture, priors, in_doubt, band, keys)
            whole = (log_odds(one.sum(0).clip(max=1)) for one in (solution, means))
            odds += self.cut_weight * np.subtract(*whole).take(patch)
            each *= (((solution + 0.01) / (means + 0.01)) ** self.cut_weight).take(patch, axis=1)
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
        shares = priors.copy()
        shares.reshape(len(priors), -1)[:, band] = chance * (each / each.sum(0))
        return shares

    def _solved(
        self,
        picture: np.ndarray,
        priors: np.ndarray,
        in_doubt: np.ndarray,
        band: np.ndarray,
        keys: np.ndarray | None,
    ) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """Each object's mean in each patch, before and after the biased cut; and the band's patches."""
        labels, patches = superpixels(picture, self.patches, in_doubt)
        means = np.stack([patch_means(labels, prior, len(patches)) for prior in priors])
        weights = affinities(patches, self.sigma_color, self.sigma_space)
        # Where the priors are unsure, a patch follows the patches that it resembles.
        sureness = np.maximum(means.max(0), 1 - means.sum(0))
        bias = self.bias * (0.1 + np.square((2 * sureness - 1).clip(0)))
        return means, np.stack([biased_cut(weights, one, bias) for one in means]), labels.take(band)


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
