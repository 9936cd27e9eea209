"""How much of the image each class fills, and with what."""

from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np

from ..parallel import parallel_map, slabs
from ..result import Result
from ..volume import Box, Volume


@dataclass(frozen=True)
class ClassSize:
    label: int
    name: str
    voxels: int  # counted from the labels
    fuzzy_voxels: float  # the sum of the memberships


def class_sizes(result: Result) -> list[ClassSize]:
    """One entry per class. Multiply by a voxel's size for a physical area or volume."""
    return [
        ClassSize(
            label,
            name,
            int(np.count_nonzero(result.labels == label)),
            float(membership.sum(dtype=np.float64)),
        )
        for label, name, membership in zip(
            result.label_values, result.class_names, result.membership, strict=True
        )
    ]


def class_means(volume: Volume, labels: np.ndarray, values: Iterable[int]) -> np.ndarray:
    """(classes, channels): the image's mean under each label, or 0 for a label that is absent."""
    values = list(values)

    def totals(box: Box) -> np.ndarray:
        found = labels[box].ravel().astype(np.intp)
        weights = [None, *(channel[box].ravel() for channel in volume.data)]
        return np.array([np.bincount(found, w, max(values) + 1)[values] for w in weights])

    sums = np.sum(parallel_map(totals, slabs(labels.shape)), axis=0)
    return (sums[1:] / np.maximum(sums[0], 1)).T
