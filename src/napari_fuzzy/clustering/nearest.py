"""The two halves of a k-means step, for a few weighted values laid out as (channels, n)."""

import numpy as np


def nearest_center(values: np.ndarray, centers: np.ndarray) -> np.ndarray:
    return ((centers**2).sum(axis=1) - 2 * values.T @ centers.T).argmin(axis=1)


def recentred(values: np.ndarray, weights: np.ndarray, centers: np.ndarray) -> np.ndarray:
    """Each centre moves to the mean of the values nearest to it. One with none stays."""
    share = (nearest_center(values, centers) == np.arange(len(centers))[:, None]) * weights
    mass = share.sum(axis=1, keepdims=True)
    return np.divide(share @ values.T, mass, out=centers.copy(), where=mass > 0)
