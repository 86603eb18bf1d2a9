"""Enlarge a small mask along the large picture's edges, quickly enough for every frame of a call.

Near the outline, coverage is fitted as a locally linear function of colour on the small picture, and that
function is then evaluated on the large one (the fast guided filter; He and Sun, 2015).
"""

import cv2
import numpy as np

from enhstream.graph.jit import kernel
from enhstream.layers import read_only
from enhstream.vision.matte import near_outline

_NEIGHBOURS = np.ones((3, 3), np.uint8)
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
    model = _model(fit, cover, cv2.dilate(band, _NEIGHBOURS), float(trust), float(sharpness))
    if hair:
        # The band is a trimap's unknown part. Fitted without its mixed pixels, alpha needs no sharpening.
        _mix(model, _fit(cover, small, cv2.dilate(band, _NEIGHBOURS), band, 2 * hair + 2, 2), band)
    return _evaluate(model, band, cover, read_only(image))


@kernel(fastmath=True)
def _model(
    fit: np.ndarray, cover: np.ndarray, wanted: np.ndarray, trust: float, sharpness: float
) -> np.ndarray:
    """H×W×4, set only where wanted: the gains and the offset that turn a colour into alpha, less 128."""
    height, width = cover.shape
    model = np.empty((height, width, 4), np.float32)
    for y in range(height):
        for x in range(width):
            if not wanted[y, x]:
                continue
            for term in range(4):
                total = 0.0
                for v in (max(y - 1, 0), y, min(y + 1, height - 1)):
                    for u in (max(x - 1, 0), x, min(x + 1, width - 1)):
                        total += fit[v, u, term]
                plain = (1 - trust) * cover[y, x] - 0.5 if term == 3 else 0.0
                model[y, x, term] = 255 * sharpness * (trust * total / 9 + plain)
    return model


@kernel(fastmath=True)
def _mix(model: np.ndarray, coarse: np.ndarray, band: np.ndarray) -> None:
    """Move `model` to a fit of half its size, as the share of variance explained goes from 0.7 to 0.9."""
    for y in range(band.shape[0]):
        for x in range(band.shape[1]):
            if band[y, x]:
                weight = min(max((coarse[y // 2, x // 2, 4] - 0.7) * 5, 0), 1)
                for term in range(4):
                    soft = 255 * _HAIR_CONTRAST * (coarse[y // 2, x // 2, term] - 0.5 * (term == 3))
                    model[y, x, term] += weight * (soft - model[y, x, term])


@kernel(fastmath=True)
def _fit(
    cover: np.ndarray, small: np.ndarray, wanted: np.ndarray, unknown: np.ndarray, radius: int, step: int
) -> np.ndarray:
    """On every `step`-th row and column, each wanted window's least-squares fit to what is not unknown.

    Each has five terms: gains for red, green and blue, the offset, and the share of the variance explained.
    """
    height, width = cover.shape
    fit = np.zeros((-(-height // step), -(-width // step), 5), np.float32)
    ridge = 16.0  # grey levels squared: edges weaker than noise are not followed
    for row in range(fit.shape[0]):
        for column in range(fit.shape[1]):
            y, x = step * row, step * column
            if not wanted[y, x]:
                fit[row, column, 3] = cover[y, x]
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
            fit[row, column, 0], fit[row, column, 1], fit[row, column, 2] = gain_r, gain_g, gain_b
            fit[row, column, 3] = p - gain_r * r - gain_g * g - gain_b * b
            fit[row, column, 4] = (gain_r * rp + gain_g * gp + gain_b * bp) / (p * (1 - p) + 1e-3)
    return fit


@kernel(fastmath=True)
def _evaluate(model: np.ndarray, band: np.ndarray, cover: np.ndarray, image: np.ndarray) -> np.ndarray:
    rows, columns = cover.shape
    height, width = image.shape[:2]
    alpha = np.empty((height, width), np.uint8)
    # Cell c lies between the centres of the small columns c - 1 and c, and begins at starts[c].
    starts = np.empty(columns + 2, np.int64)
    for cell in range(columns + 2):
        starts[cell] = min(max(np.ceil((cell - 0.5) * width / columns - 0.5), 0), width)
    step = np.float32(columns / width)
    ends = np.empty((2, 4), np.float32)
    filled, open_cells, found, found_for = np.empty(width, np.uint8), np.empty_like(starts), 0, -2
    for y in range(height):
        down = (y + 0.5) * rows / height - 0.5
        above = int(np.floor(down))
        top, bottom, lower = max(above, 0), min(above + 1, rows - 1), np.float32(down - above)
        if above != found_for:  # the rows between two small ones share their cells
            found, found_for, filled[:] = 0, above, 0
            for cell in range(columns + 1):
                left, right = max(cell - 1, 0), min(cell, columns - 1)
                if band[top, left] | band[top, right] | band[bottom, left] | band[bottom, right]:
                    open_cells[found], found = cell, found + 1
                elif cover[top, left] > 0.5:
                    filled[starts[cell] : starts[cell + 1]] = 255
        for column in range(width):
            alpha[y, column] = filled[column]
        for cell in open_cells[:found]:
            left, right = max(cell - 1, 0), min(cell, columns - 1)
            first, count = starts[cell], starts[cell + 1] - starts[cell]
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
