"""Class memberships by intensity alone, learnt from where a walk has put each class."""

import numpy as np

from ..clustering.nearest import recentred

_SHADES = 12
_SAMPLE = 600
_SOFTNESS = 4.2


class Appearance:
    """Each cell belongs by degrees to a few shades, and each shade to the classes that wear it."""

    def __init__(self, image: np.ndarray, importance: np.ndarray) -> None:
        values, total = image.reshape(len(image), -1), np.cumsum(importance, dtype=float)
        drawn = np.searchsorted(total, (np.arange(_SAMPLE) + 0.5) / _SAMPLE * total[-1])
        sample = values[:, drawn]
        ranked = np.argsort(sample.sum(axis=0))
        shades = sample.T[ranked[np.linspace(6, _SAMPLE - 7, _SHADES, dtype=int)]]
        for _ in range(4):
            shades = recentred(sample, np.ones(_SAMPLE, np.float32), shades)
        costs = sum(
            (row - levels[:, None]) ** 2 for row, levels in zip(values, shades.T, strict=True)
        )
        least = np.min(costs, axis=0)
        width = least[drawn].mean() * _SOFTNESS / len(values) + 1e-8
        self._degrees = np.exp(np.maximum((least - costs) / width, -30))
        self._degrees /= self._degrees.sum(axis=0)

    def memberships(self, weights: np.ndarray) -> tuple[np.ndarray, float]:
        """For (classes, *shape) weights that each sum to 1; and how far, from 0 to 1, the classes'
        intensities set them apart."""
        worn = weights.reshape(len(weights), -1) @ self._degrees.T + np.float32(1e-4)
        owners, chance = worn / worn.sum(axis=0), 1 / len(weights)
        separability = ((owners * worn).sum() / worn.sum() - chance) / (1 - chance)
        return (owners @ self._degrees).reshape(weights.shape), max(float(separability), 0.0)
