"""Paper D: FCM on a blend of local and non-local distances.

With weights W that sum to 1, sum_k W_k (x_k - v)^2 = (y - v)^2 + s^2, where y and s^2 are the
weighted mean and variance. So two filtered images replace the weights, exactly.
"""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from ..boxes import Reach, window_steps
from ..method import parameter
from ..progress import Progress
from ..volume import Volume
from .base import window_parameter
from .features import Features
from .patches import PatchFCM
from .similarity import Average, Likeness, dct_patch
from .tile import Tile, reach_of


@dataclass(frozen=True, kw_only=True)
class LNLFCM(PatchFCM):
    """Wang's local and non-local FCM, as we reconstruct it."""

    name = "lnlfcm"
    title = "Local and non-local FCM"
    summary = "For very noisy images: each voxel borrows from look-alike patches nearby."

    search: int = window_parameter(
        "Search window",
        "How wide to look for alike patches. 0 picks 11 in 2D and 7 in 3D.",
        largest=21,
        main=True,
    )
    rician: bool = parameter(
        True,
        "Rician noise",
        "Undo the lift that noise gives dark tissue in MRI. Skipped if any value is negative.",
    )

    def bytes_per_voxel(self, channels: int) -> float:
        return super().bytes_per_voxel(channels) + 4 * channels + 5

    def search_reach(self, volume: Volume) -> Reach:
        return reach_of(volume, self.search, flat=11, solid=7)

    def filter_reach(self, volume: Volume) -> Reach:
        return self.halo_for(volume, self.search_reach(volume))

    def pinned(self, features: Features) -> Self:
        rician = self.rician and _magnitude_zero(features) is not None
        return replace(super().pinned(features), rician=rician)

    def local_average(self, tile: Tile, reach: Reach, patches: Likeness) -> Average:
        """w = exp(-(x_k - x_j)^2 / the window's variance)"""
        variance = Likeness(tile, tile.pixels, 0, 0).average(window_steps(reach)).variance
        return Likeness(tile, tile.pixels, 1 / (variance + 1e-12), 0).average(window_steps(reach))

    def filtered(self, features: Features, progress: Progress) -> Features:
        volume, noise = features.volume, self.noise_of(features)
        search, near = window_steps(self.search_reach(volume)), reach_of(volume, 3, 3, 3)
        black = _magnitude_zero(features) if self.rician else None

        def blend(tile: Tile) -> tuple[np.ndarray, np.ndarray]:
            patches = self.likeness(tile, volume, noise)
            far, local = (
                patches.average(search, ranked=True),
                self.local_average(tile, near, patches),
            )
            share, gap = far.best_match, far.mean - local.mean
            mean = local.mean + share * gap
            variance = local.variance + share * (far.variance - local.variance)
            variance += share * (1 - share) * (gap * gap).sum(axis=0)
            if black is not None:  # a Rician mean is close to sqrt(signal^2 + sigma^2)
                mean = black + np.sqrt(np.maximum((mean - black) ** 2 - noise**2, 0))
            return mean, variance

        return features.filtered(blend, self.filter_reach(volume), progress)


@dataclass(frozen=True, kw_only=True)
class DCTLNLFCM(LNLFCM):
    """Singh and Bala's variant: both sets of weights compare the patches' low DCT frequencies."""

    name = "dct_lnlfcm"
    title = "DCT local and non-local FCM"
    summary = "For noisy brain MRI: compares patches by their coarse shape, which noise spares."

    frequency: int = parameter(
        0,
        "Highest frequency",
        "Keep DCT coefficients whose indices sum to at most this. 0 picks 3 in 2D and 2 in 3D.",
        limits=(0, 18),
    )

    def basis(self, reach: Reach) -> np.ndarray:
        return dct_patch(reach, self.frequency or (2 if all(reach) else 3))

    def local_average(self, tile: Tile, reach: Reach, patches: Likeness) -> Average:
        return patches.average(window_steps(reach))


def _magnitude_zero(features: Features) -> float | None:
    """Where zero lies on the features' scale, if the image can be a magnitude image."""
    volume = features.volume
    if volume.channels > 1 or volume.values_at(volume.sample(1 << 14)).min() < 0:
        return None
    zero = float(-features.levels.low[0] / features.levels.span)
    return zero if zero > -10 else None  # further off, the lift is below float32's rounding
