"""Carry the subject from frame to frame."""

import cv2
import numpy as np

from enhstream.graph.change import ramp
from enhstream.graph.density import color_bins, color_density, color_log_odds
from enhstream.graph.resample import warped
from enhstream.stages.subject import network
from enhstream.stages.subject.cut import chance_of, log_odds
from enhstream.stages.subject.plate import Plate, edge_strength
from enhstream.stream.frame import Frame

_NEIGHBOURS = np.ones((3, 3), np.uint8)
P = dict(
    noise=10,
    plate=3,
    novel=1,
    anchor=0.3,
    sal=0.5,
    slow=0.15,
    colour=0.5,
    colour_auto=0.0,
    rel=0.5,
    seed=0.55,
    past=0.0,
    cm=0.1,
    cmot=0.0,
    csal=0.0,
    seedsal=0.3,
    first=0.5,
    stick=0.0,
)


class Tracker:
    def __init__(self, small: np.ndarray, moving_only: bool) -> None:
        self.scores = self.stirred = self.active = self.moved = self.salient = np.zeros(
            small.shape[:2], np.float32
        )
        self.plate: Plate | None = None
        self.something_moved = self.moving_only = moving_only
        self.chosen: np.ndarray | None = None
        self.colours: np.ndarray | None = None
        self.age = 0

    def choose(self, frame: Frame, scores: np.ndarray) -> None:
        bins, mask = color_bins(frame["small"]), scores > 0.5
        self.chosen = self.colours = np.stack([color_density(bins, mask), color_density(bins, ~mask)])
        self.scores = scores
        if self.plate:
            self.plate.seen = np.where(mask, np.float32(0), self.plate.seen)

    def prior(self, frame: Frame) -> np.ndarray:
        small, flow, guess = frame["small"], frame.layers.get("flow"), frame["prior"]
        motion = frame.layers.get("motion", np.zeros_like(guess))
        self.age += 1
        last = self.last = warped(self.scores, flow)
        self.moved = warped(self.moved, flow)
        still = frame.info.get("camera") == "still"
        slow = max(P["slow"], 1 / max(self.age - 1, 1))
        self.stirred = cv2.addWeighted(
            warped(self.stirred, flow), 1 - max(slow, 0.4), motion, max(slow, 0.4), 0
        )
        self.active = cv2.addWeighted(warped(self.active, flow), 1 - slow, motion, slow, 0)
        self.salient = cv2.addWeighted(warped(self.salient, flow), 1 - slow, guess, slow, 0)
        self.motion = motion
        self.plate = (self.plate or Plate(small)) if still else None
        if self.age == 1:
            return guess * (not self.moving_only)
        if self.plate:
            novel, matches = self.plate.compare(small, last < 0.5, P["noise"])
            evidence = np.maximum(novel, motion * (1 - matches * self.plate.seen))
            nudge = (
                P["novel"] * ramp(novel, 0.4, 1) * self.plate.seen
                - P["plate"] * (1 + self.moving_only) * matches * self.plate.seen
            )
            seeds = _stirring(np.maximum(novel, guess * (1 - matches)) > 0.5, self.stirred)
        else:
            evidence = motion
            anchor = P["sal"] * self.salient + (1 - P["sal"]) * self.active
            nudge = (
                P["anchor"] * log_odds(anchor, 0.05)
                if self.chosen is None
                else P["cmot"] * (self.active - 0.3) + P["csal"] * (self.salient - 0.3)
            )
            seeds = cv2.morphologyEx(
                (self.stirred * (1 - P["seedsal"]) + P["seedsal"] * guess > P["seed"]).view(np.uint8),
                cv2.MORPH_OPEN,
                _NEIGHBOURS,
            ).view(bool)
        if self.colours is not None:
            likely = color_log_odds(color_bins(small), *self.colours)
            if self.chosen is not None:
                nudge = nudge + P["colour"] * likely.clip(-8, 2)
                seeds = seeds & (likely > 1) & (last.max() < 0.5)
                seeds = seeds & (seeds.sum() > 20)
            else:
                nudge = nudge + P["colour_auto"] * likely.clip(-4, 2)
        if self.chosen is None and not self.something_moved:
            if not seeds.any():
                return guess
            last = np.maximum(last, guess)
        hint = np.maximum(ramp(last, 0.2, 0.8), seeds)
        return chance_of(
            log_odds(network.follow(frame.image, hint, evidence)) + nudge + P["past"] * (2 * last - 1)
        ).astype(np.float32)

    def settle(self, frame: Frame, scores: np.ndarray) -> np.ndarray:
        small = frame["small"]
        count, parts = cv2.connectedComponents((scores > 0.5).view(np.uint8))
        if count > 1 and self.age > 1:
            at = np.flatnonzero(parts)
            numbers = parts.ravel()[at]
            areas = np.bincount(numbers, minlength=count).clip(1)

            def mean(plane):
                return np.bincount(numbers, plane.ravel()[at], count) / areas

            keep = np.ones(count, bool)
            if self.chosen is not None:
                keep = (mean(self.last) > 0.15) | (self.last.max() < 0.5)
            else:
                moved = ((mean(self.stirred) > 0.04) | (mean(self.moved) > 0.3)) & (
                    areas > 0.0005 * scores.size
                )
                self.something_moved |= bool(moved.any())
                if self.something_moved:
                    keep = moved
                if not self.plate or self.moving_only:
                    merit = mean(self.active) * (0.5 + mean(self.salient)) * areas**0.25
                    keep = keep & (merit >= P["rel"] * merit.max())
                self.moved = (moved & keep).astype(np.float32).take(parts)
            if self.plate and self.age > 3:
                resting = keep & (mean(self.stirred) < 0.03)
                if resting[1:].any():
                    rim = cv2.morphologyEx((parts > 0).view(np.uint8), cv2.MORPH_GRADIENT, _NEIGHBOURS)
                    keep &= ~(
                        resting & (mean(edge_strength(small) * rim) < 0.6 * mean(self.plate.edges() * rim))
                    )
            keep[0] = True
            if not keep.all():
                dropped = cv2.dilate((~keep).take(parts).view(np.uint8), _NEIGHBOURS).view(bool)
                scores = np.where(dropped, np.float32(0), scores)
        mask = scores > 0.5
        if self.plate:
            self.plate.learn(small, mask, 1 - self.motion)
        if mask.any() and (self.chosen is not None or P["colour_auto"]):
            bins = color_bins(small)
            now = np.stack([color_density(bins, mask), color_density(bins, ~mask)])
            if self.chosen is not None:
                now = P["first"] * self.chosen + (1 - P["first"]) * now
            self.colours = now if self.colours is None else self.colours + P["cm"] * (now - self.colours)
        self.scores = scores
        return scores


def _stirring(changed: np.ndarray, stirred: np.ndarray) -> np.ndarray:
    solid = cv2.morphologyEx(changed.view(np.uint8), cv2.MORPH_OPEN, _NEIGHBOURS)
    count, blobs = cv2.connectedComponents(solid)
    at = np.flatnonzero(blobs)
    numbers = blobs.ravel()[at]
    areas, stirs = np.bincount(numbers, minlength=count), np.bincount(numbers, stirred.ravel()[at], count)
    return ((stirs > 0.08 * areas) & (areas > 0.0007 * changed.size)).take(blobs)
