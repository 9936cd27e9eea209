"""Cleaning a dermoscopy photograph: what is skin at all, and how much pigment lies on it.

Images here are (3, y, x) at a fixed working size, so sizes in pixels are shares of the picture.
"""

import numpy as np
import scipy

P = dict(
    hair=5,
    dark=0.3,
    rim=0.06,
    g=0.5,
    r=0.0,
    ink=1.5,
    blue=0.08,
    cut=2.0,
    ridge=0.02,
    quad=0.1,
    shade=0.0,
)


def optical_density(colour: np.ndarray) -> np.ndarray:
    """-log of the light, in which pigments add and shading is an offset; without hair or glints."""
    light = np.maximum(colour, 0) / max(float(np.quantile(colour.max(axis=0), 0.95)), 1e-30)
    size = (1, int(P["hair"]), int(P["hair"]))
    shaved = scipy.ndimage.grey_closing(
        scipy.ndimage.grey_opening(light, (1, 2, 2)) if 0 else light, size
    )
    return -np.log(scipy.ndimage.grey_opening(shaved, size) + 0.03)


def coordinates(shape: tuple[int, ...]) -> tuple[np.ndarray, np.ndarray]:
    """y and x from the middle, with the corners at distance 1."""
    y, x = (np.arange(n, dtype=np.float32) - (n - 1) / 2 for n in shape)
    y, x = np.meshgrid(y, x, indexing="ij")
    return y / (np.hypot(*shape) / 2), x / (np.hypot(*shape) / 2)


def field_of_view(density: np.ndarray) -> np.ndarray:
    """Without frames, the lens's dark corners, and blue or green markers."""
    dark = density.min(axis=0) > -np.log(P["dark"])
    view = np.ones(dark.shape, bool)
    for turns in range(4):  # a frame is whole rows of black, or of one flat colour
        rows, seen = np.rot90(dark, turns), np.rot90(view, turns)
        flat = np.rot90(density, turns, (1, 2)).std(axis=2).max(axis=0) < 0.002
        framed = (rows.mean(axis=1) > 0.95) | (flat & (not flat.mean() > 0.3))
        if depth := int(np.argmin(framed)):
            seen[: depth + 2] = False
    y, x = coordinates(dark.shape)
    radius = np.hypot(y, x)
    for corner in ((y < 0) & (x < 0), (y < 0) & (x >= 0), (y >= 0) & (x < 0), (y >= 0) & (x >= 0)):
        rings = (radius[corner & view] * 50).astype(int)
        lit = np.bincount(rings, ~dark[corner & view] - 0.5, 1)
        if (edge := np.flatnonzero(lit > 0)).size and edge[-1] < len(lit) - 1:
            view &= ~corner | (radius < (edge[-1] + 1) / 50 - P["rim"])
    # Skin reflects red best. Measured against the picture's own cast, a marker does not.
    coolness = density[0] - density[1:].min(axis=0)
    usual = np.median(coolness[view & (radius < 0.6)]) if (view & (radius < 0.6)).any() else 0
    cool = (coolness > max(usual, 0) + P["blue"]) & (density.min(axis=0) < 0.9) & view
    pieces, _ = scipy.ndimage.label(cool)
    at_rim = pieces[scipy.ndimage.binary_dilation(~view, border_value=1)]
    central = pieces[radius < 0.15]
    markers = np.isin(pieces, np.setdiff1d(at_rim, [0, *central]))
    return view & ~scipy.ndimage.maximum_filter(markers, 7)


def pigment(density: np.ndarray, view: np.ndarray, skin: np.ndarray) -> np.ndarray:
    """Melanin and blood above the level of `skin`. Both absorb blue; violet ink spares it."""
    red, green, blue = density - _shading(density, skin)
    amount = (blue + P["g"] * green + P["r"] * red) / (1 + P["g"] + P["r"])
    amount -= P["ink"] * np.maximum(green - blue, 0)
    return amount * view


def _shading(density: np.ndarray, skin: np.ndarray) -> np.ndarray:
    """The skin's own density everywhere: a plane, and a fall-off towards the rim."""
    y, x = coordinates(skin.shape)
    squared = y * y + x * x
    terms = np.stack([np.ones_like(y), y, x, squared, squared**2, y * y - x * x, x * y])
    known, values = terms[:, ::3, ::3][:, skin[::3, ::3]], density[:, ::3, ::3][:, skin[::3, ::3]]
    restraint = np.diag(
        [1e-6, *[P["ridge"] / 10] * 2, *[P["ridge"] / 30] * 2, *[P["quad"]] * 2]
    ) * max(values.shape[1], 1)
    weights, used = np.ones(values.shape[1]), np.ones(len(terms), bool)
    for _ in range(5):
        rows = known * used[:, None]
        fit = np.linalg.solve(
            (rows * weights) @ rows.T + restraint * max(weights.mean(), 1e-3),
            (rows * weights) @ values.T,
        )
        # Light only falls off outwards. A darker middle is the lesion, not shading.
        used[3:5] &= fit[3:5].mean(axis=1) >= 0
        misses = np.linalg.norm(values - fit.T @ rows, axis=0)
        weights = 1 / (1 + (misses / (P["cut"] * np.median(misses) + 1e-6)) ** 4)
    return np.tensordot(fit.T.astype(np.float32), terms, 1)
