"""Find the constant filler round a skull-stripped, cropped or resampled image."""

from dataclasses import replace

import numpy as np

from .flood import border_indices, reachable
from .volume import Volume

_FEW_VALUES = 16


def padding_value(volume: Volume) -> np.ndarray | None:
    """One value per channel that fills much of the border solidly, round a textured image."""
    border = border_indices(volume.mask.shape)
    border = border[:: len(border) // 4096 + 1]
    border = border[volume.mask.ravel()[border]]
    if not len(border):
        return None
    edge = volume.values_at(np.unravel_index(border, volume.mask.shape))
    _, first, counts = np.unique(edge.sum(0), return_index=True, return_counts=True)
    value = edge[:, first[[counts.argmax()]]]
    if counts.max() < 0.2 * len(border):
        return None
    here, there = volume.neighbour_pairs(1 << 15)
    filler, repeated = (here == value).all(0), (here == there).all(0)
    if not filler.any() or len(np.unique(here.sum(0))) <= _FEW_VALUES:
        return None
    # Noise clipped at zero is not solid, and a noise-free drawing is solid everywhere.
    solid = repeated[filler].mean() > 0.75 > repeated[~filler].mean()
    return value[:, 0] if solid else None


def equal_to(volume: Volume, value: np.ndarray) -> np.ndarray:
    """The voxels of the mask that hold `value` in every channel."""
    equal = volume.mask.copy()
    for channel, level in zip(volume.data, value.astype(volume.data.dtype), strict=True):
        equal &= channel == level
    return equal


def padding_note(value: np.ndarray) -> str:
    shown = ", ".join(f"{level:g}" for level in value)
    return f"Left out the padding (value {shown}). To include it, give a mask that covers it."


def without_padding(volume: Volume) -> Volume:
    """Drop padding from the mask, unless the user gave one. Enclosed voxels of its value stay."""
    if volume.mask_given or (value := padding_value(volume)) is None:
        return volume
    padding = reachable(equal_to(volume, value), border_indices(volume.mask.shape))
    return replace(volume, mask=volume.mask ^ padding, notes=(*volume.notes, padding_note(value)))
