"""From a prior to a mask: the biased normalised cut, then min-cut."""

import cv2
import numpy as np
from pydantic import Field

from enhstream.graph.biased import affinities, biased_cut, patch_means, superpixels
from enhstream.graph.density import color_bins, color_density, color_log_odds
from enhstream.graph.mincut import min_cut
from enhstream.models.network import chance_of, log_odds
from enhstream.stages.rehearsal import Rehearsed

_DOUBT = 0.02
"""The cut leaves a pixel alone if the mean prior of its 5×5 neighbours is this near to 0 or 1."""
_MARGIN = 0.2
"""Scores stay this far from 0.5 on the side that min-cut chose."""


class PriorCut(Rehearsed):
    """The parameters and steps of the cut, apart from where its prior comes from."""

    patches: int = Field(500, ge=50, le=2000, description="How many superpixels the cut works on.")
    sigma_color: float = Field(1, ge=0.3, le=40, description="The Lab distance over which affinity falls.")
    sigma_space: float = Field(2.5, ge=0.2, le=30, description="The same for distance, in superpixels.")
    bias: float = Field(0.3, ge=0.005, le=5, description="How firmly a superpixel holds to a sure prior.")
    cut_weight: float = Field(0.6, ge=0, le=2, description="How much the biased cut counts; 0 leaves it out.")
    color_weight: float = Field(
        0.25, ge=0, le=2, description="How much the two sides' colour densities count."
    )
    smoothness: float = Field(
        3, ge=0, le=20, description="The cost of an outline in min-cut; 0 leaves it out."
    )

    def cut(self, small: np.ndarray, prior: np.ndarray, pins: np.ndarray | None = None) -> np.ndarray:
        """The scores. Where `pins` is positive or negative, the pixel is or is not foreground."""
        if pins is not None:
            prior = np.where(pins == 0, prior, pins > 0).astype(np.float32)
        if prior.max() <= 0.5:
            return prior
        # Only a band is in doubt: near the prior's outline, and wherever it is unsure.
        in_doubt = cv2.inRange(cv2.blur(prior, (5, 5)), _DOUBT, 1 - _DOUBT) > 0
        band = np.flatnonzero(in_doubt)
        scores = prior.copy()
        odds = log_odds(prior.take(band))
        if self.cut_weight:
            odds += self.cut_weight * self._correction(small, scores, in_doubt, band)
        if self.color_weight:
            scores.put(band, chance_of(2 * odds))
            odds += self.color_weight * _colour_evidence(small, scores, band)
        if pins is not None:
            odds += 1000 * pins.take(band)
        chance = chance_of(odds)
        if self.smoothness:
            evidence = (prior - 0.5) * np.float32(1e6)
            evidence.put(band, odds)
            is_in = min_cut(evidence, small, self.smoothness).take(band)
            chance = np.where(is_in, np.maximum(chance, 0.5 + _MARGIN), np.minimum(chance, 0.5 - _MARGIN))
        scores.put(band, chance)
        return scores

    def _correction(
        self, small: np.ndarray, prior: np.ndarray, in_doubt: np.ndarray, band: np.ndarray
    ) -> np.ndarray:
        """How far the biased cut moves the band's log-odds, a superpixel at a time. Finer detail is kept."""
        labels, patches = superpixels(small, self.patches, in_doubt)
        means = patch_means(labels, prior, len(patches))
        # Where the prior is unsure, a patch follows the patches that it resembles.
        bias = self.bias * (0.1 + np.square(2 * means - 1))
        solution = biased_cut(affinities(patches, self.sigma_color, self.sigma_space), means, bias)
        return (log_odds(solution) - log_odds(means)).take(labels.take(band))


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
