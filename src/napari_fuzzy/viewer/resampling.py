"""A labels or shapes layer as an array on another layer's grid."""

from typing import Any

import numpy as np
import scipy
import skimage
from napari.layers import Shapes


def resampled(data: Any, matrix: np.ndarray, shape: tuple[int, ...]) -> np.ndarray:
    """Nearest neighbour; `matrix` goes from the output's voxels to those of `data`."""
    offset = matrix[:-1, -1].round().astype(int)
    fits = (offset >= 0).all() and (offset + shape <= data.shape).all()
    if fits and np.allclose(matrix[:-1], np.column_stack([np.eye(len(shape)), offset]), atol=1e-4):
        part = data[tuple(slice(at, at + n) for at, n in zip(offset, shape, strict=True))]
        return part.copy() if isinstance(part, np.ndarray) else part
    return scipy.ndimage.affine_transform(
        data, matrix, output_shape=shape, order=0, mode="grid-constant"
    )


def outlines_of(layer: Shapes) -> list[np.ndarray]:
    outlines = []
    for corners, kind in zip(layer.data, layer.shape_type, strict=True):
        if kind == "ellipse":  # stored as its bounding box
            turn = np.linspace(0, 2 * np.pi, 90)[:, None]
            a, b = (corners[1] - corners[0]) / 2, (corners[3] - corners[0]) / 2
            corners = corners.mean(axis=0) + np.cos(turn) * a + np.sin(turn) * b
        outlines.append(np.array(corners, float))
    return outlines


def rasterised(outlines: list[np.ndarray], shape: tuple[int, ...]) -> np.ndarray:
    mask = np.zeros(shape, bool)
    for outline in outlines:
        plane = sorted(np.argsort(np.ptp(outline, axis=0), kind="stable")[-2:])
        at = np.floor(outline[0] + 0.5).astype(int)
        others = [axis for axis in range(len(shape)) if axis not in plane]
        if all(0 <= at[axis] < shape[axis] for axis in others):
            index = tuple(slice(None) if axis in plane else at[axis] for axis in range(len(shape)))
            mask[index] |= skimage.draw.polygon2mask(mask[index].shape, outline[:, plane])
    return mask
