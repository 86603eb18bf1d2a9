"""The colours of the subject that the user chose."""

import numpy as np

from enhstream.graph.density import color_bins, color_density, color_log_odds
from enhstream.stages.subject.lead import Lead
from enhstream.vision.blobs import Blobs, grown, solid
from enhstream.vision.change import ramp

_RATE = 0.1
_FEWEST_SEEDS = 20
_FOREIGN = -3
"""The log-odds below which a colour is surely not the subject's."""


class Looks:
    """Keeps a chosen subject from spreading to its neighbours, and knows it when it returns."""

    def __init__(self, picture: np.ndarray, subject: np.ndarray, guess: np.ndarray) -> None:
        self._first = self._densities = _densities(color_bins(picture), subject, guess)

    def narrow(self, picture: np.ndarray, lead: Lead) -> tuple[Lead, np.ndarray]:
        """`lead` without what has the wrong colours, and the log-odds that they give."""
        likely = color_log_odds(color_bins(picture), *self._densities)
        blobs, last = Blobs(solid(lead.seeds & (likely > -1))), lead.last > 0.5
        belongs = (blobs.mean(likely) > 0.5) & (blobs.areas >= _FEWEST_SEEDS)
        if last.any():  # it may be coming out from behind something, but it is not across the room
            belongs &= blobs.sum(grown(last, 10)) > 0
        foreign = np.minimum(likely - _FOREIGN, 0)
        narrowed = lead._replace(seeds=blobs.paint(belongs), motion=lead.motion * ramp(foreign, -1, 0))
        return narrowed, 0.3 * np.minimum(likely, 2) + foreign

    def learn(self, picture: np.ndarray, subject: np.ndarray, guess: np.ndarray) -> None:
        """Follow slow changes of light, but never take on a colour that is known to be foreign."""
        bins = color_bins(picture)
        subject = subject & (color_log_odds(bins, *self._densities) > -1)
        if subject.any():
            now = (self._first + _densities(bins, subject, guess)) / 2
            self._densities = self._densities + _RATE * (now - self._densities)


def _densities(bins: np.ndarray, subject: np.ndarray, guess: np.ndarray) -> np.ndarray:
    # The subject's rivals count most: what is next to it, and what else stands out.
    rivals = ~grown(subject) * (1 + 8 * np.maximum(grown(subject, 10), guess))
    inside = ~grown(~subject)  # the outline's colours are mixtures
    return np.stack([color_density(bins, inside + 0.05 * subject), color_density(bins, rivals)])
