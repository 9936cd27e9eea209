"""Smooth random fields."""

import numpy as np


def smooth_noise(rng: np.random.Generator, shape: tuple[int, ...], width: float) -> np.ndarray:
    """Gaussian noise of unit variance, whose bumps are about `width` voxels wide."""
    field = rng.standard_normal([int(n / width) + 4 if n > 1 else 1 for n in shape], np.float32)
    for length in shape:
        places = np.arange(length)[:, None] / width + 1 + rng.random()
        weights = np.exp(-((places - np.arange(len(field))) ** 2) / 0.8)
        weights /= np.linalg.norm(weights, axis=1, keepdims=True)
        field = np.tensordot(field, weights.astype(np.float32), (0, 1))
    return field
