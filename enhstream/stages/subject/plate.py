"""What the camera sees when the subject is not in the way: the cue for a still camera."""

import cv2
import numpy as np

from enhstream.stages.subject.activity import Activity
from enhstream.stages.subject.lead import Lead
from enhstream.vision.blobs import Blobs, grown, solid
from enhstream.vision.change import differences, exposure, quantile, ramp

_NOISE = 6
"""Grey levels. A noisier picture raises it."""
_AMBIGUOUS = 0.35
"""The novelty of a change that may be only light, or only the wall behind a subject that has moved."""
_SMALLEST_MOVER = 0.0007
"""As a share of the picture."""

# Seconds for which a thing may rest while others move, before it is scenery.
_GRACE_ATTACHED, _GRACE_APART = 3.0, 0.1
_CREDIT = 4
"""A thing that sways earns up to this many more such spells, in a second."""


class Plate:
    """The background's colours. It starts as the first picture, and learns wherever the subject is not.

    Arrays are replaced and never written to, so a shallow copy is a snapshot.
    """

    def __init__(self, picture: np.ndarray) -> None:
        self._colours: np.ndarray = picture.astype(np.float32)
        blank: np.ndarray = np.zeros(picture.shape[:2], np.float32)
        self._sure = blank  # that the colours are the background's, and not a subject's from the start
        self._matches = self._differs = (
            blank  # the picture against the plate: plainly, and allowing for light
        )
        self._edges = self._old_edges = blank
        self._idle = blank  # 1 is scenery

    def lead(
        self,
        picture: np.ndarray,
        last: np.ndarray,
        guess: np.ndarray,
        activity: Activity,
        seconds: float | None,
    ) -> Lead:
        """Compare a picture with the plate. Without `seconds` since the last, nothing becomes scenery."""
        altered = self._compare(picture, last < 0.5)
        last = last * ~self._fill_vacated(picture, activity.motion)
        novel = np.maximum(self._differs, _AMBIGUOUS * (1 - self._matches))
        novel = np.minimum(novel, _AMBIGUOUS + 2 * self._sure)
        blobs = Blobs(solid(np.maximum(novel, guess * (1 - self._matches)) > 0.5))
        moves = (blobs.mean(activity.stirred) > 0.08) & (blobs.areas > _SMALLEST_MOVER * last.size)
        seeds = blobs.paint(moves)
        if seconds is not None:
            swaying, scenery = self._judge(last > 0.5, guess > 0.5, seeds, altered, seconds)
            seeds, last = seeds | swaying, last * ~scenery
        background = self._matches * self._sure
        motion = np.maximum(novel, activity.motion * (1 - background))
        return Lead(last, seeds, motion, bool(moves.any()), background)

    def false(self, parts: Blobs, activity: Activity) -> np.ndarray:
        """For each part, whether it is only background. A real thing has an outline that the plate lacks."""
        rim = grown(parts.labels == 0)
        added = parts.sum(np.maximum(self._edges - self._old_edges, 0) * rim)
        old = (added < 0.2 * parts.sum(self._edges * rim)) & (parts.mean(self._sure) > 0.5)
        return old & (parts.mean(activity.stirred) < 0.03) | (parts.mean(self._matches * self._sure) > 0.6)

    def learn(self, picture: np.ndarray, subject: np.ndarray, motion: np.ndarray) -> None:
        """Take in what rests outside `subject`, shadows hardly at all. Unsure places follow the picture."""
        resting = 1 - motion
        clear = resting * ~grown(subject)
        shaded = (self._differs < 0.5) & (self._matches < 0.5) & (picture[..., 1] < self._colours[..., 1])
        slowly = clear * (np.float32(0.06) - np.float32(0.055) * shaded)
        uncovered = grown(solid(self._matches < 0.5))
        rate = np.where(
            self._sure < 0.15, np.maximum(clear, resting * (0.02 + np.float32(0.4) * uncovered)), slowly
        )
        self._colours = cv2.blendLinear(picture.astype(np.float32), self._colours, rate, 1 - rate)
        self._sure = np.clip(self._sure + clear * (0.3 * self._matches - np.float32(0.1) * ~shaded), 0, 1)

    def correct(self, subject: np.ndarray) -> None:
        """The user has said that this is not background."""
        self._sure = self._sure * ~subject

    def _compare(self, picture: np.ndarray, clear: np.ndarray) -> np.ndarray:
        """Returns where the picture has changed by even a little, other than by light."""
        self._colours = cv2.transform(self._colours, np.diag(exposure(picture, self._colours, clear)))
        self._edges, self._old_edges = _edges(picture), _edges(cv2.convertScaleAbs(self._colours))
        # Compression noise gathers at edges.
        plain, unlit = (cv2.scaleAdd(self._old_edges, -0.05, d) for d in differences(picture, self._colours))
        noise = max(_NOISE, 3 * quantile(plain, 0.4))
        self._matches, self._differs = 1 - ramp(plain, noise, 2 * noise), ramp(unlit, noise, 2.5 * noise)
        # A shadow at most halves an edge, and brings no sharp one of its own.
        stronger = np.maximum(self._edges, self._old_edges)
        new_edge = cv2.absdiff(self._edges, self._old_edges) > stronger / 2 + 4
        # An edge that shifts by less than a pixel changes a thin line, where light changes an area.
        shifted = cv2.morphologyEx(plain, cv2.MORPH_TOPHAT, np.ones((4, 4), np.uint8)) > noise
        return new_edge | (shifted & (plain > noise / 2) & (self._edges > 30)) | (unlit > 0.6 * noise)

    def _fill_vacated(self, picture: np.ndarray, motion: np.ndarray) -> np.ndarray:
        """Mend the plate where it shows something that has gone: there, it alone has an outline."""
        places = Blobs(solid((self._matches < 0.5) & (motion < 0.3)), reach=1)
        # Where a thing overlaps its old place it matches too, so only the open background can vouch.
        matching = Blobs(~grown(self._matches < 0.5))
        rim = grown(matching.paint(matching.areas > 0.1 * motion.size), 2)
        gone = places.sum((self._old_edges - 2.5 * self._edges - 5) * rim) > 0.5 * places.areas
        vacated = places.paint(gone) & (motion < 0.3)
        if gone.any():
            self._colours = np.where(vacated[..., None], picture, self._colours)
            self._matches, self._differs = np.maximum(self._matches, vacated), self._differs * ~vacated
        return vacated

    def _judge(
        self,
        subject: np.ndarray,
        salient: np.ndarray,
        movers: np.ndarray,
        altered: np.ndarray,
        seconds: float,
    ) -> tuple[np.ndarray, np.ndarray]:
        """Of what looks much as it always has, which is a body that sways, and which is scenery?

        A body's edges are never quite where they were. Scenery's are, however much moves around it.
        """
        different = self._differs > 0.5
        familiar = (subject | salient) & ~grown(solid(different))
        pieces = Blobs(familiar, reach=2)
        share = pieces.sum(self._edges * altered) / (pieces.sum(self._edges) + pieces.areas + 1)
        alive, rests = share > 0.38, share < 0.22
        areas = pieces.sum(familiar).clip(1)
        stands_out = pieces.sum(salient & familiar) > areas / 2
        attached = (pieces.sum(movers) > 0) & stands_out
        attached &= areas < 0.6 * subject.size
        pace = rests * movers.any() / np.where(attached, _GRACE_ATTACHED, _GRACE_APART) - _CREDIT * alive
        idle = (pieces.sum(self._idle * familiar) / areas + seconds * pace).clip(-_CREDIT, 1)
        self._idle = np.where(familiar, pieces.paint(idle.astype(np.float32)), self._idle * subject)
        swaying = pieces.paint(alive & (idle < -0.5) & (areas > 0.01 * subject.size)) & familiar & salient
        scenery = pieces.paint(rests & (idle >= 1) & ~stands_out) & ~different & ~salient
        self._sure = np.maximum(self._sure * (1 - np.float32(0.3) * swaying), scenery)
        return swaying & (self._sure < 0.3), scenery


def _edges(picture: np.ndarray) -> np.ndarray:
    spread = cv2.morphologyEx(picture, cv2.MORPH_GRADIENT, np.ones((3, 3), np.uint8))
    return cv2.cvtColor(spread, cv2.COLOR_RGB2GRAY).astype(np.float32)
