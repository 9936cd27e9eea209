"""How much of the image each class fills, and with what."""

from dataclasses import dataclass

import numpy as np

from ..parallel import spans
from ..result import Result
from ..volume import Volume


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


def class_means(volume: Volume, weights: np.ndarray, exponent: float = 1.0) -> np.ndarray:
    """(classes, channels): the image's mean under each of (classes, z, y, x) weights."""
    sums, mass = np.zeros((len(weights), volume.channels)), np.zeros((len(weights), 1))
    depth, height, width = volume.mask.shape
    for planes in spans(depth, max((1 << 17) // (height * width), 1)):
        for rows in spans(height, max((1 << 17) // width, 1)):
            share = (weights[:, planes, rows] ** exponent).reshape(len(weights), -1)
            values = np.where(volume.mask[planes, rows], volume.data[:, planes, rows], 0)
            sums += np.einsum("in,cn->ic", share, values.reshape(volume.channels, -1), dtype=float)
            mass += share.sum(axis=1, keepdims=True)
    return sums / np.maximum(mass, 1e-30)
