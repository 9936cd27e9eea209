"""Zarr arrays and OME-Zarr pyramids, read and written a block at a time."""

from pathlib import Path
from typing import Any

import dask.array as da
import numpy as np

from ..errors import InputError
from .geometry import Geometry
from .scan import Scan

try:
    import zarr
    from zarr.codecs import BloscCodec
except ImportError as error:
    raise InputError("Zarr needs the extra `large`: install napari-fuzzy with it.") from error

_UNITS = {"millimeter": "mm", "micrometer": "micron", "meter": "meter"}


def read(path: Path, name: str) -> list[Scan]:
    node = zarr.open(path, mode="r")
    attributes: Any = node.attrs.get("ome", dict(node.attrs))
    if isinstance(node, zarr.Array):
        levels, spacing = [da.from_zarr(node)], attributes.get("spacing", [1.0] * node.ndim)
        unit = attributes.get("unit")
    elif "multiscales" in attributes:
        pyramid = attributes["multiscales"][0]
        levels = [da.from_zarr(node[level["path"]]) for level in pyramid["datasets"]]
        steps = pyramid["datasets"][0].get("coordinateTransformations", [{}])[0]
        spacing = steps.get("scale", [1.0] * levels[0].ndim)
        last_axis = pyramid.get("axes", [{}])[-1]
        unit = _UNITS.get(last_axis.get("unit", "")) if isinstance(last_axis, dict) else None
    else:
        raise InputError("It is a group of arrays. Give the path of one of them.")
    spacing = np.array(spacing[-3:], float)
    geometry = Geometry.of_array(levels[0].shape, spacing, 0 * spacing, unit)
    single = tuple(axis for axis, n in enumerate(levels[0].shape[:-2]) if n == 1)
    first, *coarser = (level.squeeze(single) for level in levels)
    return [Scan(name, first, geometry, coarser=tuple(coarser))]


def write(path: Path, array: Any, geometry: Geometry) -> Any:
    lazy = da.asarray(array)
    lazy = da.moveaxis(lazy, -1, 0) if lazy.ndim > len(geometry.shape) else lazy
    lazy = lazy.rechunk(lazy.chunksize)  # no two tasks may write to one chunk
    target: Any = zarr.create_array(
        path,
        shape=lazy.shape,
        chunks=lazy.chunksize,
        dtype=lazy.dtype,
        compressors=BloscCodec(cname="lz4"),
        attributes={"spacing": geometry.spacing.tolist(), "unit": geometry.unit},
    )
    return da.store(lazy, target, lock=False, compute=False)
