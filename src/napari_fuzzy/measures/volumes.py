"""How much of the image each class fills."""

from dataclasses import dataclass

import numpy as np

from ..result import Result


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
