"""Enlarge a small mask along the large picture's edges, quickly enough for every frame of a call.

Near the outline, coverage is fitted as a locally linear function of colour on the small picture, and that
function is then evaluated on the large one (the fast guided filter; He and Sun, 2015).
"""

import cv2
import numpy as np

from enhstream.graph.jit import kernel
from enhstream.layers import read_only
from enhstream.vision.matte import evaluate, near_outline

_NEIGHBOURS = np.ones((3, 3), np.uint8)
_RIDGE = 16.0
"""Grey levels squared: edges weaker than noise are not followed."""
_HAIR_CONTRAST = 1.3
"""So that noise leaves both sides solid."""


def guided_alpha(
    cover: np.ndarray,
    small: np.ndarray,
    image: np.ndarray,
    radius: int,
    trust: float,
    sharpness: float,
    hair: int = 0,
) -> np.ndarray:
    """The uint8 alpha of `image`, from the float32 `cover` (0 to 1) of `small`.

    `radius` is that of the fit, in small pixels. `trust` weighs the fit against plain interpolation, and
    `sharpness` is the contrast then given to the result, which removes the fit's halo. Within `hair` small
    pixels of the outline, alpha comes from colour alone wherever that tells the two sides apart.

    >>> image = np.dstack([200 * (np.indices((8, 16))[1] > 6).astype(np.uint8)] * 3)
    >>> small = cv2.resize(image, (4, 2), interpolation=cv2.INTER_AREA)
    >>> alpha = guided_alpha(small[..., 0] / np.float32(200), small, image, radius=2, trust=1, sharpness=4)
    >>> alpha[0, 5:9].tolist()
    [0, 0, 255, 255]
    """
    inside, small, cover = (cover > 0.5).view(np.uint8), read_only(small), read_only(cover)
    fit = _fit(cover, small, near_outline(inside, radius), np.zeros_like(inside), radius, 1)
    # Only cells with a corner in the band are worked out; the others are filled.
    band = near_outline(inside, max(hair, 1))
    corners = cv2.dilate(band, _NEIGHBOURS)
    terms = _terms(fit, cover, corners, float(trust), float(sharpness))
    if hair:
        # The band is a trimap's unknown part. Fitted without its mixed pixels, alpha needs no sharpening.
        _mix(terms, _fit(cover, small, corners, band, 2 * hair + 2, 2), band)
    alpha = _filled(inside, *image.shape[:2])
    evaluate(terms, corners, (len(image) / len(cover), image.shape[1] / cover.shape[1]), image, alpha)
    return alpha


@kernel(fastmath=True)
def _terms(
    fit: np.ndarray, cover: np.ndarray, wanted: np.ndarray, trust: float, sharpness: float
) -> np.ndarray:
    """5×H×W, as `evaluate` takes them; set only where wanted."""
    f, (height, width) = np.float32, cover.shape
    terms, gain = np.empty((5, height, width), np.float32), f(sharpness * trust / 9)
    for y in range(height):
        for x in range(width):
            if not wanted[y, x]:
                continue
            red = green = blue = offset = f(0)
            for v in (max(y - 1, 0), y, min(y + 1, height - 1)):
                for u in (max(x - 1, 0), x, min(x + 1, width - 1)):
                    near, beside = np.uint64(v), np.uint64(u)
                    if fit[near, beside, 4] < 0:
                        offset += cover[near, beside]
                        continue
                    red, green = red + fit[near, beside, 0], green + fit[near, beside, 1]
                    blue, offset = blue + fit[near, beside, 2], offset + fit[near, beside, 3]
            terms[0, y, x], terms[1, y, x] = f(255) * gain * red, f(255) * gain * green
            terms[2, y, x], terms[3, y, x] = f(255) * gain * blue, 0
            terms[4, y, x] = gain * offset + sharpness * ((1 - trust) * cover[y, x] - 0.5) + 0.5
    return terms


@kernel(fastmath=True)
def _mix(terms: np.ndarray, coarse: np.ndarray, band: np.ndarray) -> None:
    """Move `terms` to a fit of half their size, as the share of variance explained goes from 0.7 to 0.9."""
    for y in range(band.shape[0]):
        for x in range(band.shape[1]):
            if band[y, x] and coarse[y >> 1, x >> 1, 4] > 0.7:
                weight = min((coarse[y >> 1, x >> 1, 4] - 0.7) * 5, 1)
                for term in range(3):
                    terms[term, y, x] += weight * (
                        255 * _HAIR_CONTRAST * coarse[y >> 1, x >> 1, term] - terms[term, y, x]
                    )
                terms[4, y, x] += weight * (
                    _HAIR_CONTRAST * (coarse[y >> 1, x >> 1, 3] - 0.5) + 0.5 - terms[4, y, x]
                )


@kernel(fastmath=True)
def _fit(
    cover: np.ndarray, small: np.ndarray, wanted: np.ndarray, unknown: np.ndarray, radius: int, step: int
) -> np.ndarray:
    """On every `step`-th row and column, each wanted window's least-squares fit to what is not unknown.

    Each has five terms: gains for red, green and blue, the offset, and the share of the variance explained.
    Where it is not wanted, that share is -1 and the rest is not set.
    """
    rows, columns, reach = -(-len(cover) // step), -(-cover.shape[1] // step), radius // step
    fit = np.empty((rows, columns, 5), np.float32)
    # A run of windows shares the sums of its columns. These are their running totals.
    totals = np.zeros((columns + 1, 14))
    for row in range(rows):
        summed = -1
        for column in range(columns):
            if not wanted[step * row, step * column]:
                fit[row, column, 4] = -1
                continue
            left, right = max(column - reach, 0), min(column + reach + 1, columns)
            if summed < left:
                summed, totals[left] = left, 0
            while summed < right:
                top, bottom = step * max(row - reach, 0), min(step * (row + reach) + 1, len(cover))
                sums = _column_sums(cover, small, unknown, top, bottom, step, np.uint64(step * summed))
                for term in range(14):
                    totals[summed + 1, term] = totals[summed, term] + sums[term]
                summed += 1
            solved = _solved(totals, np.uint64(left), np.uint64(right))
            for term in range(5):
                fit[row, column, term] = solved[term]
    return fit


@kernel(fastmath=True, inline="always")
def _column_sums(
    cover: np.ndarray, small: np.ndarray, unknown: np.ndarray, top: int, bottom: int, step: int, x: int
) -> tuple[np.float32, ...]:
    f = np.float32
    n = r = g = b = p = rr = rg = rb = gg = gb = bb = rp = gp = bp = f(0)
    for y in range(np.uint64(top), np.uint64(bottom), np.uint64(step)):
        if not unknown[y, x]:
            red, green, blue, share = f(small[y, x, 0]), f(small[y, x, 1]), f(small[y, x, 2]), cover[y, x]
            n, r, g, b, p = n + f(1), r + red, g + green, b + blue, p + share
            rr, rg, rb = rr + red * red, rg + red * green, rb + red * blue
            gg, gb, bb = gg + green * green, gb + green * blue, bb + blue * blue
            rp, gp, bp = rp + red * share, gp + green * share, bp + blue * share
    return n, r, g, b, p, rr, rg, rb, gg, gb, bb, rp, gp, bp


@kernel(fastmath=True, inline="always")
def _solved(totals: np.ndarray, left: int, right: int) -> tuple[float, ...]:
    each = 1 / max(totals[right, 0] - totals[left, 0], 1)

    def mean(term: int) -> float:
        return each * (totals[right, term] - totals[left, term])

    r, g, b, p = mean(1), mean(2), mean(3), mean(4)
    rr, gg, bb = mean(5) - r * r + _RIDGE, mean(8) - g * g + _RIDGE, mean(10) - b * b + _RIDGE
    rg, rb, gb = mean(6) - r * g, mean(7) - r * b, mean(9) - g * b
    rp, gp, bp = mean(11) - r * p, mean(12) - g * p, mean(13) - b * p
    # Cramer's rule, with the cofactors of the symmetric covariance.
    c_rr, c_rg, c_rb = gg * bb - gb * gb, rb * gb - rg * bb, rg * gb - rb * gg
    c_gg, c_gb, c_bb = rr * bb - rb * rb, rg * rb - rr * gb, rr * gg - rg * rg
    scale = 1 / (rr * c_rr + rg * c_rg + rb * c_rb)
    red = (c_rr * rp + c_rg * gp + c_rb * bp) * scale
    green = (c_rg * rp + c_gg * gp + c_gb * bp) * scale
    blue = (c_rb * rp + c_gb * gp + c_bb * bp) * scale
    explained = (red * rp + green * gp + blue * bp) / (p * (1 - p) + 1e-3)
    return red, green, blue, p - red * r - green * g - blue * b, max(explained, 0.0)


@kernel
def _filled(inside: np.ndarray, height: int, width: int) -> np.ndarray:
    """A mask of 0 and 1 as alpha of that size. It is several times as quick as OpenCV's nearest neighbour."""
    (rows, columns), alpha, last = inside.shape, np.empty((height, width), np.uint8), -1
    line = np.empty(width, np.uint8)
    for y in range(height):
        row = (2 * y + 1) * rows // (2 * height)
        if row != last:
            last, start = row, 0
            for end in range(1, columns + 1):
                if end == columns or inside[row, end] != inside[row, start]:
                    line[start * width // columns : end * width // columns] = 255 * inside[row, start]
                    start = end
        for x in range(width):
            alpha[y, x] = line[x]
    return alpha
