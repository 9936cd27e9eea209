"""The iteration loop: memberships from centres, then centres from memberships.

Most methods carry nothing but the centres from one iteration to the next. They converge on a
sample; a pass over the whole image then measures how far the sample's step is off, and the
sample converges again with that correction. Two or three passes reach the whole image's answer.
"""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass
from typing import TYPE_CHECKING

import numpy as np

from ..parallel import parallel_map
from ..progress import Progress
from ..volume import Box, Volume
from .features import Features
from .tile import Tile, tile_boxes

if TYPE_CHECKING:
    from .base import Clustering

_LEAST_SAMPLE = 1 << 14
_FEW_MEMBERS = 30  # a class with fewer in the sample is not represented by it
_SLACK = 3  # tolerances by which the whole image may differ from the corrected sample


@dataclass(frozen=True, eq=False)
class Orbit:
    state: np.ndarray
    iterations: int
    converged: bool


@dataclass(frozen=True, eq=False)
class Fit(Orbit):
    membership: np.ndarray  # (classes, z, y, x)


def sample_size(volume: Volume) -> int:
    return int(np.clip(volume.voxel_count // 32, _LEAST_SAMPLE, 1 << 15))


def iterate(
    step: Callable[[np.ndarray], np.ndarray],
    state: np.ndarray,
    change: Callable[[np.ndarray, np.ndarray], float],
    tolerance: float,
    limit: int,
    progress: Progress,
) -> Orbit:
    for done in range(1, limit + 1):
        state, before = step(state), state
        if (moved := change(before, state)) <= tolerance:
            return Orbit(state, done, True)
        progress(max(done / limit, np.log(moved) / np.log(tolerance)))
    return Orbit(state, max(limit, 0), False)


def next_state(sums: np.ndarray, state: np.ndarray) -> np.ndarray:
    """An empty class stays where it is."""
    return np.divide(sums[0], sums[1], out=state.astype(float), where=sums[1] > 1e-20)


def converge_on_sample(
    method: Clustering,
    sample: Tile,
    state: np.ndarray,
    progress: Progress,
    correction: np.ndarray | float = 0.0,
    spent: int = 0,
) -> Orbit:
    return iterate(
        lambda state: _step(method, sample, state) + correction,
        state,
        lambda before, after: method.change(sample, before, after),
        method.tolerance,
        method.max_iterations - spent,
        progress,
    )


def _step(method: Clustering, tile: Tile, state: np.ndarray) -> np.ndarray:
    return next_state(method.sums(tile, state, method.membership(tile, state)), state)


class WholeImage:
    """Passes over every tile. Each leaves the memberships of its centres in `membership`."""

    def __init__(self, method: Clustering, features: Features) -> None:
        self.method, self.features = method, features
        self.halo = method.reach(features.volume)
        self.boxes = tile_boxes(features.volume, self.halo)
        self.membership = np.zeros((method.classes, *features.counted.shape), np.float32)

    def tile(self, box: Box) -> Tile:
        return self.features.tile(box, self.halo)

    def step(self, state: np.ndarray, progress: Progress) -> np.ndarray:
        def work(box: Box) -> np.ndarray:
            tile = self.tile(box)
            membership = self.method.membership(tile, state)
            self.membership[:, *box] = tile.core(membership)
            return self.method.sums(tile, state, membership)

        return next_state(np.sum(parallel_map(work, self.boxes, progress), axis=0), state)


def converge_by_centers(
    method: Clustering, features: Features, sample: Tile, state: np.ndarray, progress: Progress
) -> Fit:
    whole = WholeImage(method, features)
    exact = features.volume.voxel_count <= 2 * _LEAST_SAMPLE and len(whole.boxes) == 1
    if exact:
        sample = whole.tile(whole.boxes[0])
    elif any(whole.halo):
        sample = features.sample(sample_size(features.volume), whole.halo)
    guided = exact or _represents_every_class(method, sample, state)
    correction, spent, passes, least = 0 * state, 0, 0, np.inf
    while True:
        share = progress.part(1 - 0.5**passes, 1 - 0.5 ** (passes + 1))
        if guided:
            orbit = converge_on_sample(method, sample, state, share.part(0, 0.2), correction, spent)
            state, spent = orbit.state, spent + orbit.iterations
        following = whole.step(state, share.part(0.2, 1))
        moved, passes = method.change(sample, state, following), passes + 1
        converged = moved <= method.tolerance * (_SLACK if guided else 1)
        if converged or spent >= method.max_iterations:
            return Fit(state, max(spent, 1), converged, whole.membership)
        guided, least = guided and moved < least, moved  # a sample that misleads is dropped
        correction = following - _step(method, sample, state)
        state, spent = following, spent + 1


def _represents_every_class(method: Clustering, sample: Tile, state: np.ndarray) -> bool:
    membership = method.membership(sample, state)
    members = (membership == membership.max(axis=0)) & (sample.counted > 0)
    return bool(np.count_nonzero(members, axis=1).min() >= _FEW_MEMBERS)
