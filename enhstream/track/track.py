"""One object's state from frame to frame, and what the tracker network is shown of it."""

from collections.abc import Sequence
from typing import NamedTuple

import cv2
import numpy as np

from enhstream.graph.density import color_bins
from enhstream.models.network import as_bytes
from enhstream.track.memory import Appearance, Memory, stacked
from enhstream.vision.change import brightening
from enhstream.vision.motion import shift
from enhstream.vision.resample import positions, warped
from enhstream.vision.view import WHOLE, View

HINTS = 8
_FADING, _FAINT = 0.8, 0.25
"""A trail keeps this share from frame to frame, but that of a lost object never falls below the second."""
_FEWEST_PIXELS = 4
_SEARCH = 0.08
"""A lost object is sought farther off by this share of its size in each frame."""
NEARBY = 10
"""For so many frames it is sought near its course."""


class Track(NamedTuple):
    """Immutable: each frame gives the next. Its planes are float32, from 0 to 1, and show `view`."""

    view: View
    share: np.ndarray
    """Of each pixel, in the last frame."""
    trail: np.ndarray
    """Its recent shares, moved along with it, so that parts which have just gone behind something remain."""
    memory: Memory = Memory()
    velocity: np.ndarray = np.zeros(2)
    """In shares of the picture, a frame."""
    lost: int = 0
    """For how many frames it has not been seen."""
    has_twin: bool = False
    """Whether something else in the scene would pass for it. It is then sought only near its course."""
    before_cut: Track | None = None
    """How it stood before the last cut, if it has not been seen since."""

    @property
    def heading(self) -> View:
        """Where its planes will lie in the next frame, if it keeps its course."""
        return self.view.shifted(self.velocity)

    @property
    def reach(self) -> View:
        """A box around where it may be in the next frame."""
        box = self.view.box(self.trail > self.trail.max() / 2)
        if box is None:
            return WHOLE
        slack = _SEARCH * min(self.lost, NEARBY) * box.size
        low = box[:2] + np.minimum(self.velocity, 0) - slack
        return View(*low.tolist(), *(box[2:] + np.maximum(self.velocity, 0) + slack).tolist())

    def after_a_cut(self) -> Track:
        """Only its looks still hold."""
        nowhere = np.zeros_like(self.share)
        return Track(WHOLE, nowhere, nowhere, self.memory, lost=self.lost)

    def across_a_cut(self) -> Track:
        """A second cut soon after, with no sight of it between, ends an interruption such as a glitch."""
        if self.before_cut and self.lost - self.before_cut.lost <= NEARBY:
            return self.before_cut.missed()
        return self.after_a_cut()._replace(before_cut=self._replace(before_cut=None))

    def missed(self) -> Track:
        """After a frame in which it was not seen. It coasts on."""
        trail = self.trail * min(1, max(_FADING, _FAINT / (self.trail.max() + 1e-6)))
        return self._replace(
            view=self.heading,
            share=0 * self.share,
            trail=trail,
            velocity=0.93 * self.velocity,
            lost=self.lost + 1,
        )

    def found(self, view: View, seen: Appearance, share: np.ndarray) -> Track:
        """After a frame in which it had that `share` of `view`, which may be none."""
        if np.count_nonzero(share > 0.5) < _FEWEST_PIXELS:
            return self.missed()
        trail = view.taken(self.trail, self.heading, share.shape)
        (place, area), (old_place, old_area) = _moments(view, share), _moments(self.view, self.share)
        # The middle of a thing that is going into hiding says little of where the thing is going.
        trust = 0.6 * (min(area, old_area) / max(area, old_area)) ** 4
        velocity = self.velocity + trust * (place - old_place - self.velocity)
        if not np.any((trail > _FAINT / 2) & (share > 0.5)):  # it has turned up elsewhere
            trail, velocity = 0 * trail, 0 * velocity
        trail, memory = np.maximum(share, _FADING * trail), self.memory.updated(seen, share)
        return Track(view, share, trail, memory, velocity, has_twin=self.has_twin)


class Shot(NamedTuple):
    """One view of one frame, as the network sees it."""

    view: View
    picture: np.ndarray
    """H×W×3 uint8. H and W are multiples of 16."""
    half: np.ndarray
    bins: np.ndarray
    gain: float

    @classmethod
    def of(cls, view: View, picture: np.ndarray) -> Shot:
        gain = brightening(picture)
        picture = cv2.convertScaleAbs(picture, alpha=gain) if gain > 1 else picture
        half = cv2.resize(picture, None, fx=0.5, fy=0.5, interpolation=cv2.INTER_AREA)
        return cls(view, picture, half, color_bins(half), gain)

    def inputs(
        self, tracks: Sequence[Track], before: np.ndarray | None, rivals: Sequence[Track] = ()
    ) -> dict[str, np.ndarray]:
        """The network's inputs for some objects. `rivals` are others, which it is not asked about.

        `before` is the same view of the last frame, H/2×W/2×3, or None after a cut.
        """
        shape = self.bins.shape
        flow, stirred = self._motion(before)
        everyone = [*tracks, *rivals]
        grid = positions(*shape) + flow
        shares = [warped(self.view.taken(one.share, one.view, shape), grid) for one in everyone]
        trails = [self.view.taken(one.trail, one.heading, shape) for one in everyone]
        claims = [
            cv2.addWeighted(share, 0.5, trail, 0.5, 0) for share, trail in zip(shares, trails, strict=True)
        ]
        claimed, hints = np.sum(claims, axis=0), []
        for track, share, trail, claim in zip(tracks, shares, trails, claims, strict=False):
            off_course = _speed(flow, -track.velocity / self.view.size * shape[::-1])
            planes = map(as_bytes, (share, trail, claimed - claim))
            hints.append(cv2.merge([*planes, track.memory.colour_chance(self.bins), off_course, *stirred]))
        return {"picture": self.picture, "hints": np.stack(hints)} | stacked([one.memory for one in tracks])

    def _motion(self, before: np.ndarray | None) -> tuple[np.ndarray, list[np.ndarray]]:
        """The flow; and as bytes its difference from the camera's, what it leaves unexplained, and change."""
        if before is None:
            nothing = np.zeros(self.bins.shape, np.uint8)
            return np.zeros((*nothing.shape, 2), np.float32), [nothing, ~nothing, ~nothing]
        before = cv2.convertScaleAbs(before, alpha=self.gain)
        grey, old_grey = (cv2.cvtColor(picture, cv2.COLOR_RGB2GRAY) for picture in (self.half, before))
        flow = shift(grey, old_grey, halvings=1)
        changes = (
            cv2.absdiff(grey, warped(old_grey, positions(*grey.shape) + flow)),
            cv2.cvtColor(cv2.absdiff(self.half, before), cv2.COLOR_RGB2GRAY),
        )
        own_speed = _speed(flow, np.median(flow[::8, ::8].reshape(-1, 2), axis=0))
        return flow, [own_speed, *(cv2.convertScaleAbs(change, alpha=5) for change in changes)]


def _speed(flow: np.ndarray, apart_from: np.ndarray) -> np.ndarray:
    speed = cv2.magnitude(*cv2.split(cv2.subtract(flow, (*apart_from.tolist(), 0, 0))))  # type: ignore[call-overload]
    return as_bytes(speed / (speed + 1.5))


def _moments(view: View, share: np.ndarray) -> tuple[np.ndarray, float]:
    """The middle and the area, in shares of the picture."""
    found, pixel = cv2.moments(share), view.size / share.shape[::-1]
    mass = found["m00"] + 1e-6
    return view[:2] + (np.array([found["m10"], found["m01"]]) / mass + 0.5) * pixel, mass * pixel.prod()
