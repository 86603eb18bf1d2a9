"""From a prior to a mask: the biased normalised cut, then min-cut."""

import numpy as np
from pydantic import Field

from enhstream.graph.biased import affinities, biased_cut, patch_means, superpixels
from enhstream.graph.density import color_bins, color_density, color_log_odds
from enhstream.graph.mincut import min_cut
from enhstream.stages.rehearsal import Rehearsed
from enhstream.vision.network import chance_of, log_odds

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
        odds = log_odds(prior)
        if self.cut_weight:
            odds += self.cut_weight * self._correction(small, prior)
        if self.color_weight:
            odds += self.color_weight * _colour_evidence(small, odds)
        if pins is not None:
            odds += 1000 * pins
        scores = chance_of(odds)
        if not self.smoothness:
            return scores
        mask = min_cut(odds, small, self.smoothness)
        return np.where(mask, np.maximum(scores, 0.5 + _MARGIN), np.minimum(scores, 0.5 - _MARGIN))

    def _correction(self, small: np.ndarray, prior: np.ndarray) -> np.ndarray:
        """How far the biased cut moves each superpixel's log-odds. The prior's finer detail is kept."""
        labels, patches = superpixels(small, self.patches)
        means = patch_means(labels, prior, len(patches))
        # Where the prior is unsure, a patch follows the patches that it resembles.
        bias = self.bias * (0.1 + np.square(2 * means - 1))
        solution = biased_cut(affinities(patches, self.sigma_color, self.sigma_space), means, bias)
        return (log_odds(solution) - log_odds(means)).take(labels)


def _colour_evidence(small: np.ndarray, odds: np.ndarray) -> np.ndarray:
    bins, chance = color_bins(small), chance_of(2 * odds)
    background = color_density(bins, 1 - chance)
    colours = color_log_odds(bins, color_density(bins, chance), background)
    by_colour, by_prior = colours > 0.5, odds > 0
    agreement = np.count_nonzero(by_colour & by_prior) / (np.count_nonzero(by_colour | by_prior) + 1)
    trust = float(np.clip((agreement - 0.8) / 0.1, 0, 1))
    if trust:
        # Colour alone nearly draws the mask, as before a plain wall. It then knows better than the prior,
        # and the wall between the fingers must not count as one of the subject's colours.
        colours = color_log_odds(
            bins, color_density(bins, chance * np.maximum(by_colour, 1 - trust)), background
        )
    return colours.clip(-4, 4) * (1 + 2.5 * trust)
