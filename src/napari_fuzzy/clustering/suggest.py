"""How many classes an image holds."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from ..errors import InputError
from ..padding import without_padding
from ..progress import SILENT, Listener
from ..reporting import reporting_to
from ..volume import Volume
from .classic import KMeans
from .features import Features
from .iteration import converge_on_sample
from .noise import noise_level
from .start import spread_centers
from .tile import Tile
from .windows import Windows

DISTINCT = 2.2  # halving one even spread of values scores 1.73, and one Gaussian 1.32
_MOST_CLASSES = 8


@dataclass(frozen=True)
class Suggestion:
    classes: int
    separation: dict[int, float]  # by class count

    def verdict(self) -> str:
        if self.separation[self.classes] > DISTINCT:
            return f"Found {self.classes} distinct classes."
        return f"The intensities form no distinct classes; {self.classes} come nearest."


def suggest_classes(
    image: Any,
    mask: Any = None,
    spacing: Sequence[float] | None = None,
    channel_axis: int | None = None,
    progress: Listener | None = None,
) -> Suggestion:
    """The most classes that are all distinct, or failing that the count that comes nearest.

    Separation is the least, over pairs of classes, of the distance between their centres over the
    sum of their spreads. It is measured on the means of flat windows, which leaves out edges.
    """
    with reporting_to(progress) as report:
        volume = Volume.of(image, mask=mask, spacing=spacing, channel_axis=channel_axis)
        features = Features.of(without_padding(volume))
        windows = Windows.of(features)
        if len(windows) < 4 * _MOST_CLASSES:
            raise InputError("The image or mask is too small to suggest a number of classes.")
        roughness = windows.roughness()
        flat = roughness <= max(1.2 * noise_level(features) ** 2, np.quantile(roughness, 0.25))
        values = np.ascontiguousarray(windows.means()[:, flat])
        ones = np.ones(values.shape[1], np.float32)
        sample, separation = Tile(values, ones, ones, (1, 1, len(ones))), {}
        for classes in range(2, _MOST_CLASSES + 1):
            report.part(0, 1, "Trying class counts")(classes / _MOST_CLASSES)
            method = KMeans(classes=classes)
            centers = converge_on_sample(
                method, sample, spread_centers(values, classes), SILENT
            ).state
            separation[classes] = _separation(
                values, centers, method.membership(sample, centers) > 0
            )
    distinct = [classes for classes, score in separation.items() if score > DISTINCT]
    return Suggestion(
        max(distinct, default=max(separation, key=separation.__getitem__)), separation
    )


def _separation(values: np.ndarray, centers: np.ndarray, members: np.ndarray) -> float:
    if members.sum(axis=1).min() < max(3, 0.003 * members.shape[1]):  # stray windows, not a class
        return 0.0
    scores = []
    for i, j in zip(*np.triu_indices(len(centers), 1), strict=True):
        gap = centers[i] - centers[j]
        spreads = (gap @ values[:, members[i]]).std() + (gap @ values[:, members[j]]).std()
        scores.append(gap @ gap / (spreads + 2e-3 * np.linalg.norm(gap) + 1e-12))
    return float(min(scores))
