"""Non-local means on low DCT frequencies, as strong as the measured noise asks."""

import numpy as np

from ...boxes import window_steps
from ...clustering.features import Features
from ...clustering.noise import noise_level
from ...clustering.nonlocal_fcm import DCTLNLFCM
from ...clustering.tile import Tile
from ...progress import Progress
from ...volume import Volume

_STRENGTH = 0.45  # of the patch comparison, relative to the noise
_NEAR = 2.0  # voxels: the width of a Gaussian that favours near patches


def denoised(volume: Volume, amount: float, progress: Progress) -> Features:
    features = Features.of(volume)
    if not amount:
        return features
    patches = DCTLNLFCM(strength=max(_STRENGTH * amount, 0.05))
    steps, noise = window_steps(patches.search_reach(volume)), _noise_in(features)
    steps = steps[(steps**2).sum(axis=1) <= steps.max() ** 2]  # the corners weigh little
    nearness = np.exp(-(steps**2).sum(axis=1) / (2 * _NEAR**2))

    def average(tile: Tile) -> tuple[np.ndarray, None]:
        return patches.likeness(tile, volume, noise).average(steps, nearness).mean, None

    return features.filtered(average, patches.filter_reach(volume), progress)


def _noise_in(features: Features) -> float:
    """In coarse voxels, anatomy passes for noise. True noise shows in the brightest tissue's spread."""
    noise, volume = noise_level(features), features.volume
    values = volume.values_at(volume.sample(1 << 14)) / features.levels.span
    spread = np.ptp(np.quantile(values, [0.85, 0.99], axis=1), axis=0).max() / 1.7
    return float(np.clip(spread, noise / 2, noise))
