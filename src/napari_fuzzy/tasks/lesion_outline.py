"""From a map of pigment to one filled outline."""

import numpy as np
import scipy
import skimage

from ..clustering.tifcm import TIFCM
from ..progress import SILENT
from ..volume import Volume
from .dermoscopy import coordinates, pigment

Q = dict(
    sm=1.5,
    cen=0.3,
    area=0.35,
    con=1.0,
    edge=2.0,
    ring=0.6,
    cutoff=0.45,
    grow=0.05,
    grow0=1.0,
    hull=0.5,
    opn=0.15,
    s2=0.06,
    gamma=0.7,
    first=0.5,
    noise=2.0,
    shape=1.0,
)


def find_lesion(density, view):
    y, x = coordinates(view.shape)
    radius = np.hypot(y, x)
    blue = density[2]
    outer = view & (radius > np.quantile(radius[view], Q["first"]))
    skin = outer & (blue <= np.quantile(blue[outer], 0.8))
    for _ in range(2):
        amount = pigment(density, view, skin)
        spot = _likeliest_spot(scipy.ndimage.gaussian_filter(amount, Q["sm"]), view)
        if spot is None:
            return None
        size = np.sqrt(spot.sum() / np.pi)
        away = scipy.ndimage.distance_transform_edt(~spot)
        skin = view & (
            away
            >= min(
                0.4 * size + 3,
                np.quantile(away[view], 0.7)
                if spot[view].mean() < 0.7
                else np.quantile(away[view], 1 - 0.5 * (1 - spot[view].mean())),
            )
        )
    amount = pigment(density, view, skin)
    for _ in range(2):
        size = np.sqrt(spot.sum() / np.pi)
        away = scipy.ndimage.distance_transform_edt(~spot)
        near = view & (away < Q["ring"] * size + 6)
        smooth = scipy.ndimage.gaussian_filter(amount, Q["s2"] * size + 0.5)
        smooth = (
            np.sign(smooth) * np.abs(smooth) ** Q["gamma"]
            if 0
            else (np.maximum(smooth, -0.04) + 0.05) ** Q["gamma"]
        )
        centers = TIFCM().run(Volume.of(smooth, mask=near), SILENT).centers.ravel()
        level = centers[0] + Q["cutoff"] * ((centers[1] + centers[2]) / 2 - centers[0])
        region = scipy.ndimage.binary_fill_holes((smooth > level) & near)
        r = Q["opn"] * size
        core = scipy.ndimage.distance_transform_edt(region) > r
        pieces, _ = scipy.ndimage.label(core)
        votes = np.bincount(pieces[spot], minlength=2)[1:]
        if not votes.any():
            break
        spot = (
            scipy.ndimage.distance_transform_edt(
                ~np.isin(pieces, 1 + np.flatnonzero(votes >= 0.25 * votes.max()))
            )
            <= r + 1
        )
        spot &= region
    size = np.sqrt(spot.sum() / np.pi)
    sd = lambda m: (
        scipy.ndimage.distance_transform_edt(m) - scipy.ndimage.distance_transform_edt(~m)
    )
    depth = (1 - Q["hull"]) * sd(spot) + Q["hull"] * sd(skimage.morphology.convex_hull_image(spot))
    return scipy.ndimage.gaussian_filter(depth, 0.08 * size) + Q["grow"] * size + Q["grow0"]


def _likeliest_spot(amount, view):
    y, x = coordinates(view.shape)
    central = np.exp(-(y * y + x * x) / (2 * Q["cen"] ** 2)).ravel()
    rim = (scipy.ndimage.binary_dilation(~view, border_value=1) & view).ravel()
    top = np.quantile(amount[view], 0.999)
    best, spot = 0.0, None
    for level in top * 0.72 ** np.arange(1, 10) if top > 0 else ():
        region = (amount > level) & view
        pieces, count = scipy.ndimage.label(region)
        flat = pieces.ravel()
        area = np.bincount(flat)
        total = lambda w: np.bincount(flat, w.ravel()) / np.maximum(area, 1)
        border = region & ~scipy.ndimage.binary_erosion(region)
        perimeter = np.maximum(total(border) * area, 1)
        score = (
            np.maximum(total(np.sqrt(np.maximum(amount, 0))), 0) ** (2 * Q["con"])
            * area ** Q["area"]
            * total(central)
            * np.exp(-Q["edge"] * total(rim) * area / perimeter)
            * np.minimum(10 * area / perimeter**2, 1) ** (0.3 * Q["shape"])
        )
        score[0] = 0
        score[area < 0.001 * view.size] = 0
        if score.max() > best:
            best, spot = score.max(), pieces == score.argmax()
    return None if spot is None else scipy.ndimage.binary_fill_holes(spot)
