"""Enlarge a small mask into a soft alpha that follows the large picture's edges.

Near the outline, coverage is fitted as a locally linear function of colour on the small picture, and that
function is then evaluated on the large one (the fast guided filter; He and Sun, 2015).
"""

import cv2
import numpy as np

from enhstream.graph.jit import kernel
from enhstream.vision.resample import frozen

_NEIGHBOURS = np.ones((3, 3), np.uint8)
_HAIR_CONTRAST = 1.3
"""So that noise leaves both sides solid."""


def coverage(scores: np.ndarray) -> np.ndarray:
    """Scores as 0 or 1, but on the outline as the share of each pixel that lies above 0.5."""
    inside = (scores > 0.5).view(np.uint8)
    outline = cv2.morphologyEx(inside, cv2.MORPH_GRADIENT, _NEIGHBOURS).view(bool)
    rise = cv2.morphologyEx(scores, cv2.MORPH_GRADIENT, _NEIGHBOURS)
    share = inside.astype(np.float32)
    share[outline] = np.clip(0.5 + 1.5 * (scores[outline] - 0.5) / rise[outline], 0, 1)
    return share


def matte(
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
    """
    inside, small = (cover > 0.5).view(np.uint8), frozen(small)
    fit, _ = _fit(cover, small, _near_outline(inside, radius), np.zeros_like(inside), radius, 1)
    model = cv2.blur(fit, (3, 3)) * np.float32(trust)
    model[..., 3] += np.float32(1 - trust) * cover - np.float32(0.5)
    model *= np.float32(255 * sharpness)
    # Only cells with a corner in the band are worked out; the others are filled.
    band = _near_outline(inside, max(hair, 1))
    if hair:
        # The band is a trimap's unknown part. Fitted without its mixed pixels, alpha needs no sharpening.
        fit, explained = _fit(cover, small, band, band, 2 * hair + 2, 2)
        _mix(model, fit, cv2.blur(explained, (3, 3)) / cv2.blur(band * np.float32(1), (3, 3)).clip(0.1), band)
    return _evaluate(model, band, cover, frozen(image))


def _near_outline(inside: np.ndarray, reach: int) -> np.ndarray:
    return cv2.morphologyEx(inside, cv2.MORPH_GRADIENT, np.ones((2 * reach + 1,) * 2, np.uint8))


@kernel(fastmath=True)
def _mix(model: np.ndarray, fit: np.ndarray, explained: np.ndarray, band: np.ndarray) -> None:
    """Move `model` to `fit` as the share of the variance that the fit explains goes from 0.7 to 0.9."""
    for y, x in np.ndindex(band.shape):
        if band[y, x] and fit[y, x, :3].any():
            weight = min(max((explained[y, x] - 0.7) * 5, 0), 1)
            for term in range(4):
                soft = 255 * _HAIR_CONTRAST * (fit[y, x, term] - 0.5 * (term == 3))
                model[y, x, term] += weight * (soft - model[y, x, term])


@kernel(fastmath=True)
def _fit(
    cover: np.ndarray, small: np.ndarray, wanted: np.ndarray, unknown: np.ndarray, radius: int, step: int
) -> tuple[np.ndarray, np.ndarray]:
    """Each wanted window's least-squares fit to every `step`-th pixel that is not unknown.

    Returns H×W×4 gains for red, green and blue with the offset, and the H×W share of variance explained.
    """
    explained = np.zeros(cover.shape, np.float32)
    height, width = cover.shape
    model = np.zeros((height, width, 4), np.float32)
    ridge = 16.0  # grey levels squared: edges weaker than noise are not followed
    for y in range(height):
        for x in range(width):
            if not wanted[y, x]:
                model[y, x, 3] = cover[y, x]
                continue
            n = r = g = b = p = rr = rg = rb = gg = gb = bb = rp = gp = bp = 0.0
            for v in range(max(y - radius, 0), min(y + radius + 1, height), step):
                for u in range(max(x - radius, 0), min(x + radius + 1, width), step):
                    if unknown[v, u]:
                        continue
                    red, green, blue = float(small[v, u, 0]), float(small[v, u, 1]), float(small[v, u, 2])
                    share = float(cover[v, u])
                    n, r, g, b, p = n + 1, r + red, g + green, b + blue, p + share
                    rr, rg, rb = rr + red * red, rg + red * green, rb + red * blue
                    gg, gb, bb = gg + green * green, gb + green * blue, bb + blue * blue
                    rp, gp, bp = rp + red * share, gp + green * share, bp + blue * share
            n = max(n, 1)
            r, g, b, p = r / n, g / n, b / n, p / n
            rr, gg, bb = rr / n - r * r + ridge, gg / n - g * g + ridge, bb / n - b * b + ridge
            rg, rb, gb = rg / n - r * g, rb / n - r * b, gb / n - g * b
            rp, gp, bp = rp / n - r * p, gp / n - g * p, bp / n - b * p
            # Cramer's rule, with the cofactors of the symmetric covariance.
            c_rr, c_rg, c_rb = gg * bb - gb * gb, rb * gb - rg * bb, rg * gb - rb * gg
            c_gg, c_gb, c_bb = rr * bb - rb * rb, rg * rb - rr * gb, rr * gg - rg * rg
            scale = 1 / (rr * c_rr + rg * c_rg + rb * c_rb)
            gain_r = (c_rr * rp + c_rg * gp + c_rb * bp) * scale
            gain_g = (c_rg * rp + c_gg * gp + c_gb * bp) * scale
            gain_b = (c_rb * rp + c_gb * gp + c_bb * bp) * scale
            model[y, x, 0], model[y, x, 1], model[y, x, 2] = gain_r, gain_g, gain_b
            model[y, x, 3] = p - gain_r * r - gain_g * g - gain_b * b
            explained[y, x] = (gain_r * rp + gain_g * gp + gain_b * bp) / (p * (1 - p) + 1e-3)
    return model, explained


@kernel(fastmath=True)
def _evaluate(model: np.ndarray, band: np.ndarray, cover: np.ndarray, image: np.ndarray) -> np.ndarray:
    rows, columns = cover.shape
    height, width = image.shape[:2]
    alpha = np.zeros((height, width), np.uint8)
    # Cell c lies between the centres of the small columns c - 1 and c, and begins at starts[c].
    starts = np.empty(columns + 2, np.int64)
    for cell in range(columns + 2):
        starts[cell] = min(max(np.ceil((cell - 0.5) * width / columns - 0.5), 0), width)
    step = np.float32(columns / width)
    ends = np.empty((2, 4), np.float32)
    for y in range(height):
        down = (y + 0.5) * rows / height - 0.5
        top, bottom = max(int(np.floor(down)), 0), min(int(np.floor(down)) + 1, rows - 1)
        lower = np.float32(down - np.floor(down))
        for cell in range(columns + 1):
            left, right = max(cell - 1, 0), min(cell, columns - 1)
            first, count = starts[cell], starts[cell + 1] - starts[cell]
            if not (band[top, left] | band[top, right] | band[bottom, left] | band[bottom, right]):
                if cover[top, left] > 0.5:
                    alpha[y, first : first + count] = 255
                continue
            for term in range(4):
                ends[0, term] = model[top, left, term] * (1 - lower) + model[bottom, left, term] * lower
                ends[1, term] = model[top, right, term] * (1 - lower) + model[bottom, right, term] * lower
            across = np.float32((first + 0.5) * step + 0.5 - cell)
            for x in range(np.uint64(first), np.uint64(first + count)):
                red, green, blue = image[y, x, 0], image[y, x, 1], image[y, x, 2]
                before = ends[0, 0] * red + ends[0, 1] * green + ends[0, 2] * blue + ends[0, 3]
                after = ends[1, 0] * red + ends[1, 1] * green + ends[1, 2] * blue + ends[1, 3]
                value = np.float32(128) + before + (after - before) * across
                alpha[y, x] = np.uint8(min(max(value, np.float32(0)), np.float32(255)))
                across += step
    return alpha
