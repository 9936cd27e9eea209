"""Boxes, halos and windows on a (z, y, x) grid."""

from itertools import product
from typing import Any

import numpy as np

Box = tuple[Any, ...]  # a slice per axis; NumPy's stubs reject an unpacked tuple of slices
Reach = tuple[int, ...]  # a neighbourhood's radius along z, y and x


def bounding_box(mask: np.ndarray) -> Box:
    """The smallest box round a (z, y, x) mask that is not empty."""
    rows: Any = mask.any(axis=2)
    profiles: Any = (rows.any(axis=1), rows.any(axis=0), mask.any(axis=(0, 1)))
    return tuple(slice(int(p.argmax()), len(p) - int(p[::-1].argmax())) for p in profiles)


def within(outer: Box, inner: Box) -> Box:
    """`inner`, which counts from the corner of `outer`, on the whole grid."""
    return tuple(
        slice(o.start + i.start, o.start + i.stop) for o, i in zip(outer, inner, strict=True)
    )


def core_of(shape: tuple[int, ...], halo: Reach) -> Box:
    return tuple(slice(h, n - h) for h, n in zip(halo, shape, strict=True))


def with_halo(box: Box, halo: Reach, grid: tuple[int, ...]) -> tuple[tuple[int, ...], Box, Box]:
    """The padded shape, the part of it that the grid covers, and where that is in the grid."""
    shape, target, source = [], [], []
    for side, h, length in zip(box, halo, grid, strict=True):
        start, stop = max(side.start - h, 0), min(side.stop + h, length)
        shape.append(side.stop - side.start + 2 * h)
        target.append(slice(start - side.start + h, stop - side.start + h))
        source.append(slice(start, stop))
    return tuple(shape), tuple(target), tuple(source)


def window_steps(reach: Reach) -> np.ndarray:
    """(k, 3): every step in a window, its centre included."""
    return np.array(list(product(*(range(-r, r + 1) for r in reach))), np.int64)


def neighbour_steps(reach: Reach) -> np.ndarray:
    steps = window_steps(reach)
    return steps[steps.any(axis=1)]
