"""First centres: the same on every run, and blind to neither small classes nor hot voxels."""

from dataclasses import replace
from typing import Any

import numpy as np

from ..errors import InputError
from ..kernels import kernel
from ..padding import equal_to
from ..volume import USUAL_RANGE
from .features import Features
from .nearest import nearest_center, recentred
from .tile import POINTWISE, Tile
from .triangles import triangle_centers
from .windows import Windows

_ANY_RANGE = (-1e4, 1e4)  # squares and their sums stay finite in float32
_PROTOTYPES = 96
_SMALL = 0.06  # of the voxels
_SPLIT_NOISE = 2.6  # halving pure noise puts the first centres 2.3 standard deviations apart


def survey(features: Features, classes: int) -> Features:
    """Check that there is enough to cluster, and decide whether extreme voxels form a class.

    They do when they lie together and the rest could only be split along its noise, as with a
    small bright object on a plain background.
    """
    wide = replace(features, limits=_ANY_RANGE)
    here, there = (
        features.levels.scaled(values, np.empty(values.shape)).clip(*_ANY_RANGE)
        for values in features.volume.neighbour_pairs(1 << 14)
    )
    usual, usual_beside = ((v == v.clip(*USUAL_RANGE)).all(axis=0) for v in (here, there))
    if _distinct(here[:, usual], classes) < classes:
        return wide
    if usual.all() or usual_beside[~usual].mean() > 0.5:
        return features
    centers = spread_centers(here[:, usual], classes)
    gaps = np.linalg.norm(centers[:, None] - centers, axis=2)[np.triu_indices(classes, 1)]
    noise = np.median(np.abs(here - there)[:, usual]) / 0.954
    return wide if gaps.min() < _SPLIT_NOISE * noise else features


def first_centers(features: Features, sample: Tile, classes: int, start: str) -> np.ndarray:
    values = sample.pixels[:, sample.counted > 0]
    if _distinct(values, classes) < classes:
        values = np.hstack([values, _rare_values(features, classes)])
        if (found := _distinct(values, classes)) < classes:
            raise InputError(
                "The image has one value throughout, so there is nothing to separate."
                if found < 2
                else f"The image has only {found} distinct values, too few for {classes} classes. "
                "Ask for fewer classes."
            )
    centers = triangle_centers(values, classes) if start == "triangles" else None
    if centers is None:
        centers = _without_specks(features, values, spread_centers(values, classes))
    return centers


def _without_specks(features: Features, values: np.ndarray, centers: np.ndarray) -> np.ndarray:
    """Salt and pepper pass for small classes. They keep a centre only if that fits better."""
    owner = nearest_center(values, centers)
    small = np.flatnonzero(np.bincount(owner, minlength=len(centers)) < _SMALL * len(owner))
    if not small.size or not len(windows := Windows.of(features, 1 << 11)):
        return centers
    labels = nearest_center(windows.values.reshape(len(values), -1), centers)
    labels = labels.reshape(len(windows), -1)
    middle = labels[:, labels.shape[1] // 2]
    company = (labels == middle[:, None]).sum(axis=1) - 1  # even a thin line has two neighbours
    specks = [k for k in small if k in middle and company[middle == k].mean() < 1.5]
    rest = values[:, ~np.isin(owner, specks)]
    if not specks or _distinct(rest, len(centers)) < len(centers):
        return centers
    return min(centers, spread_centers(rest, len(centers)), key=lambda c: _misfit(values, c))


def _misfit(values: np.ndarray, centers: np.ndarray) -> float:
    """FCM's objective for m = 2."""
    squares = ((values - centers[:, :, None]) ** 2).sum(axis=1)
    return float((1 / (1 / (squares + 1e-12)).sum(axis=0)).sum())


def spread_centers(values: np.ndarray, classes: int) -> np.ndarray:
    """Greedy k-means on prototypes that cover the values evenly, ordered dark to bright.

    A prototype weighs the square root of its population, so that a small, distinct class
    outweighs one more split of a large one.
    """
    values = np.ascontiguousarray(values, np.float32)
    owner = _cover(values, values.mean(axis=1), max(_PROTOTYPES, 4 * classes))
    counts = np.bincount(owner)
    points = np.stack([np.bincount(owner, row) for row in values], axis=1) / counts[:, None]
    weights = np.sqrt(counts)
    between = ((points[:, None] - points) ** 2).sum(axis=2)
    centers = np.average(points, axis=0, weights=weights)[None]
    for _ in range(classes - 1):
        cost = ((points[:, None] - centers) ** 2).sum(axis=2).min(axis=1)
        gain = np.maximum(cost - between, 0) @ weights
        centers = _lloyd(points, weights, np.vstack([centers, points[gain.argmax()]]))
    return centers[np.argsort(centers.sum(axis=1), kind="stable")]


def _lloyd(points: np.ndarray, weights: np.ndarray, centers: np.ndarray) -> np.ndarray:
    for _ in range(30):
        moved = recentred(points.T, weights, centers)
        if np.array_equal(moved, centers):
            break
        centers = moved
    return centers


def _distinct(values: np.ndarray, enough: int) -> int:
    """How many different columns there are, counting no further than `enough`."""
    if len(np.unique(values[0, :512])) >= enough:
        return enough
    for found in range(enough):
        if not values.size:
            return found
        values = values[:, (values != values[:, :1]).any(axis=0)]
    return enough


def _rare_values(features: Features, count: int) -> np.ndarray:
    """One voxel of each of the first few values in the mask, for classes that a sample misses."""
    volume = features.volume
    found: list[tuple[Any, ...]] = []
    unseen = volume.mask.copy()
    while len(found) < count and unseen.any():
        found.append(np.unravel_index(unseen.argmax(), unseen.shape))
        unseen &= ~equal_to(volume, volume.data[:, *found[-1]])
    return features.blocks(tuple(np.array(found).T), (1, 1, 1), POINTWISE).pixels


@kernel
def _cover(values: np.ndarray, mean: np.ndarray, count: int) -> np.ndarray:
    """Farthest-point sampling: the number of each value's nearest prototype."""
    n = values.shape[1]
    owner = np.empty(n, np.int32)
    nearest, gap = np.empty(n, np.float32), np.empty(n, np.float32)
    prototype = mean
    for number in range(-1, count):  # the mean only picks the first prototype
        for j in range(n):
            gap[j] = 0
        for channel in range(len(values)):
            row, level = values[channel], prototype[channel]
            for j in range(n):
                gap[j] += (row[j] - level) * (row[j] - level)
        for j in range(n):
            closer = (number <= 0) | (gap[j] < nearest[j])
            owner[j] = number if closer else owner[j]
            nearest[j] = gap[j] if closer else nearest[j]
        farthest, most = 0, np.float32(0)
        for j in range(n):
            if nearest[j] > most:
                farthest, most = j, nearest[j]
        if most == 0 and number >= 0:
            break
        for channel in range(len(values)):
            prototype[channel] = values[channel, farthest]
    return owner
