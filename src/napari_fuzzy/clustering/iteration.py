"""The iteration loop: memberships from centres, then centres from memberships.

Most methods carry nothing but the centres from one iteration to the next. They converge on a
sample; a pass over the whole image then measures how far the sample's step is off, and the
sample converges again with that correction. Two or three passes reach the whole image's answer.
"""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass
from itertools import count
from typing import TYPE_CHECKING

import numpy as np

from ..boxes import Box
from ..parallel import parallel_map
from ..progress import Progress
from ..volume import Volume
from .features import Features
from .leaps import Leap, no_leap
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
    leap: Leap = no_leap,
) -> Orbit:
    start = state
    for done in range(1, limit + 1):
        state = step(start)
        if (moved := change(start, state)) <= tolerance:
            return Orbit(state, done, True)
        start = leap(start, state)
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
        method.leaps(),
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

    def keep(self, box: Box, membership: np.ndarray) -> None:
        self.membership[:, *box] = membership

    def step(self, state: np.ndarray, progress: Progress) -> np.ndarray:
        def work(box: Box) -> np.ndarray:
            tile = self.tile(box)
            membership = self.method.membership(tile, state)
            self.keep(box, tile.core(membership))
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
    spent, least, leap = 0, np.inf, method.leaps()
    if guided:
        orbit = converge_on_sample(method, sample, state, progress.part(0, 0.1))
        state, spent = orbit.state, orbit.iterations
    for passes in count():
        share = progress.part(1 - 0.9 * 0.6**passes, 1 - 0.9 * 0.6 ** (passes + 1))
        following = whole.step(state, share.part(0, 0.8))
        moved = method.change(sample, state, following)
        converged = moved <= method.tolerance * (_SLACK if guided else 1)
        if converged or spent >= method.max_iterations:
            break
        if guided and moved >= least:  # the sample misleads
            guided, leap = False, method.leaps()
        spent, least = spent + 1, moved
        if guided:
            correction = following - _step(method, sample, state)
            orbit = converge_on_sample(
                method, sample, following, share.part(0.8, 1), correction, spent
            )
            following, spent = orbit.state, spent + orbit.iterations
        state = leap(state, following)
    return Fit(state, max(spent, 1), converged, whole.membership)


def _represents_every_class(method: Clustering, sample: Tile, state: np.ndarray) -> bool:
    membership = method.membership(sample, state)
    members = (membership == membership.max(axis=0)) & (sample.counted > 0)
    return bool(np.count_nonzero(members, axis=1).min() >= _FEW_MEMBERS)
