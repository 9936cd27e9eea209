"""One run of any clustering method, from the checked volume to the result."""

from __future__ import annotations

from dataclasses import replace
from typing import TYPE_CHECKING

import numpy as np

from ..padding import without_padding
from ..progress import Progress
from ..result import Result
from ..volume import Volume
from .bias import bias_images, class_bias
from .features import Features
from .iteration import Fit, converge_on_sample, sample_size
from .nearest import nearest_center
from .start import first_centers, survey
from .tile import Tile

if TYPE_CHECKING:
    from .base import Clustering

_CAPTURED = 10  # times as many voxels as a class began with
_MERGED = 0.005  # of the intensity range


def cluster(method: Clustering, volume: Volume, progress: Progress) -> Result:
    volume = without_padding(volume)
    features = survey(Features.of(volume), method.classes)
    extras = {}
    if method.correct_bias:
        bias = class_bias(features, method.classes, progress.part(0, 0.1, "Estimating bias"))
        features, extras = replace(features, bias=bias), bias_images(volume, bias)
    fit = fitted(method, features, progress.part(0.1, 0.95))
    centers = volume.levels.unscaled(fit.state[:, : volume.channels])
    return Result.from_membership(
        fit.membership,
        volume.mask,
        range(1, method.classes + 1),
        class_names=method.class_names(),
        generator=method.generator(),
        progress=progress.part(0.95, 1, "Labelling"),
        centers=centers,
        iterations=fit.iterations,
        converged=fit.converged,
        notes=volume.notes + notes_on(method, fit, volume.channels),
        extras=extras,
    )


def fitted(method: Clustering, features: Features, progress: Progress) -> Fit:
    """Filter, start and iterate. The classes come back ordered from dark to bright."""
    filtering = 0.8 if any(method.filter_reach(features.volume)) else 0.0
    features = method.filtered(features, progress.part(0, filtering, "Filtering"))
    progress = progress.part(filtering, 1, "Clustering")
    sample = features.sample(sample_size(features.volume))
    centers = first_centers(features, sample, method.classes, method.start)
    if (forerunner := method.forerunner()) is not None:
        moved = converge_on_sample(forerunner, sample, centers, progress.part(0, 0.1)).state
        # A large class's tail can capture a small one's centre, which the method itself may hold.
        if _rarest(sample, moved) < _CAPTURED * _rarest(sample, centers):
            centers = moved
    fit = method.converge(features, sample, method.first_state(centers), progress.part(0.1, 1))
    order = np.argsort(fit.state[:, : centers.shape[1]].sum(axis=1), kind="stable")
    if (np.diff(order) > 0).all():
        return fit
    return replace(fit, state=fit.state[order], membership=fit.membership[order])


def _rarest(sample: Tile, centers: np.ndarray) -> float:
    """How many of the sample's voxels the smallest class has."""
    owner = nearest_center(sample.pixels, centers)
    return float(np.bincount(owner, sample.counted, len(centers)).min())


def notes_on(method: Clustering, fit: Fit, channels: int) -> tuple[str, ...]:
    notes = list(method.cautions())
    if not fit.converged:
        notes.append(f"The centres were still moving after {fit.iterations} iterations.")
    centers = fit.state[:, :channels]
    gaps = np.linalg.norm(centers[:, None] - centers, axis=2)
    if len(merged := np.argwhere(np.triu(gaps < _MERGED, 1))):
        first, second = merged[0] + 1
        notes.append(f"Classes {first} and {second} have merged. Try fewer classes.")
    return tuple(notes)
