"""The intensities of CSF, grey and white matter, and which way round they lie."""

from dataclasses import dataclass

import numpy as np

from ..clustering.nearest import nearest_center
from ..volume import Volume
from ..walker.grid import Grid

_LEAST_FLUID_GAP = 0.8  # in T1, CSF lies at least this times GM's distance from WM below GM


@dataclass(frozen=True)
class TissueModel:
    """Three centres, ordered CSF, GM and WM, that stay on their tissues however rare CSF is.

    Free fuzzy clusters give a large class's tail enough weight to capture a small class's centre.
    Medians of the nearest voxels do not.
    """

    fluid_is_dark: bool  # in the first channel
    # How far T1's CSF may lie from the darkest voxels towards WM. Mixed voxels would lift it further.
    fluid_rise: float = 0.25

    def first_centers(self, values: np.ndarray) -> np.ndarray:
        order = np.argsort(values[0] if self.fluid_is_dark else -values[0])
        shares = ((0, 0.01), (0.3, 0.4), (0.8, 0.9))
        bands = [order[int(a * len(order)) : int(b * len(order)) + 1] for a, b in shares]
        return np.array([np.median(values[:, band], axis=1) for band in bands], float)

    def recentre(self, values: np.ndarray, weights: np.ndarray, centers: np.ndarray) -> np.ndarray:
        owner, centers = nearest_center(values, centers), centers.copy()
        for tissue in np.unique(owner):
            members = owner == tissue
            centers[tissue] = np.quantile(
                values[:, members], 0.5, axis=1, weights=weights[members], method="inverted_cdf"
            )
        if self.fluid_is_dark:
            fluid, grey, white = centers[:, 0]
            darkest = np.quantile(values[0], 0.003)
            ceiling = darkest + self.fluid_rise * (white - darkest)
            centers[0, 0] = min(fluid, grey - _LEAST_FLUID_GAP * (white - grey), ceiling)
        return centers


def brightens_inward(volume: Volume) -> float:
    """The chance that white matter's depth is brighter than the cortex's: high in T1, low in T2."""
    grid = Grid.around(volume, volume.box, 60_000)
    coverage = grid.average(volume.mask[None])[0]
    outside = coverage < 0.5
    if not outside.any() or outside.all():
        return 0.5
    for axis in grid.axes:  # the mask's box is tight, so its faces are outside too
        if grid.shape[axis] > 12:
            np.moveaxis(outside, axis, 0)[[0, -1]] = True
    points = volume.sample(1 << 14)
    depth = grid.distances(outside)[*(grid.cells_of(axis, at) for axis, at in enumerate(points))]
    values = volume.values_at(points)[0][np.argsort(depth, kind="stable")]
    shallow, deep = (
        values[int(a * len(values)) : int(b * len(values)) + 1] for a, b in ((0.1, 0.4), (0.6, 0.9))
    )
    below = [np.searchsorted(np.sort(shallow), deep, side) for side in ("left", "right")]
    return float(np.mean(below) / len(shallow))
