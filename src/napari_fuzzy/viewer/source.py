"""From layers to the arguments of `segment`: a snapshot on the GUI thread, read in the worker."""

import zlib
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import numpy as np
from napari.layers import Image, Labels, Layer, Shapes

from ..errors import InputError
from ..files import formats
from ..files.geometry import Geometry
from ..files.scan import Scan
from ..lazy import as_array
from ..measures.volumes import Scale
from ..memory import require_memory
from . import geometry
from .resampling import outlines_of, rasterised, resampled

WHOLE, SLICES, CURRENT = "Whole image", "Slice by slice", "Current slice"
_MEDICAL = (".nii", ".nii.gz", ".nrrd", ".nhdr", ".mha", ".mhd", ".dcm")


@dataclass(frozen=True, eq=False)
class Source:
    """The part of an image layer to segment. Its "grid" is that part, with all the layer's axes."""

    layer: Image = field(repr=False)  # for the GUI thread only
    name: str
    data: Any  # the chosen level
    window: tuple[slice, ...]
    roles: list[str]
    steps: np.ndarray
    unit: str | None
    scope: str
    level: int
    placement: dict[str, Any]
    to_layer: np.ndarray  # from the grid to the layer's data coordinates
    file_geometry: Callable[[], Geometry]

    @classmethod
    def of(
        cls,
        viewer: Any,
        layer: Image | None,
        scope: str = WHOLE,
        level: int = 0,
        one_frame: bool = False,
    ) -> "Source":
        if layer is None:
            raise InputError("There is no image. Open one, or try File > Open Sample.")
        data = layer.data[level] if layer.multiscale else layer.data
        shape, roles = data.shape[: layer.ndim], geometry.axis_roles(layer)
        zoom = np.divide(layer.level_shapes[0][: layer.ndim], shape)
        here = np.floor((geometry.voxel_in_view(viewer, layer) + 0.5) / zoom)
        here = here.clip(0, np.array(shape) - 1).astype(int)
        shown = [axis - viewer.dims.ndim + layer.ndim for axis in viewer.dims.order[-2:]]
        window = []
        for axis, role in enumerate(roles):
            hidden = scope == CURRENT and axis not in shown and role != "channel"
            single = hidden or (one_frame and role == "time")
            window.append(slice(here[axis], here[axis] + 1) if single else slice(0, shape[axis]))
        offset = np.array([side.start for side in window]) * zoom + (zoom - 1) / 2
        to_layer = np.diag([*zoom, 1.0])
        to_layer[:-1, -1] = offset
        steps, unit = geometry.voxel_size(layer)
        # A result's one plane stretches over all the channels, so that it shows on each.
        stretch = np.where(np.array(roles) == "channel", shape, zoom)
        return cls(
            layer,
            layer.name,
            data,
            tuple(window),
            roles,
            steps * zoom,
            unit,
            scope,
            level,
            geometry.placement(layer, offset + (stretch - zoom) / 2, stretch),
            to_layer,
            file_geometry_of(layer, data),
        )

    @property
    def grid(self) -> tuple[int, ...]:
        sizes = zip(self._extent, self.roles, strict=True)
        return tuple(1 if role == "channel" else length for length, role in sizes)

    @property
    def _extent(self) -> tuple[int, ...]:
        return tuple(side.stop - side.start for side in self.window)

    @property
    def grid_window(self) -> tuple[slice, ...]:
        """Where the grid lies in that of the whole image."""
        return tuple(
            slice(s.start, s.start + n) for s, n in zip(self.window, self.grid, strict=True)
        )

    @property
    def slices_apart(self) -> bool:
        return self.scope == SLICES and len(self.space) == 3

    @property
    def is_part(self) -> bool:
        sides = zip(self.window, self.data.shape, strict=False)
        return any(side.stop - side.start < length for side, length in sides)

    def whole(self, viewer: Any) -> "Source":
        """Every slice and frame, at this level."""
        return Source.of(viewer, self.layer, level=self.level)

    def fingerprint(self) -> tuple[int, int]:
        """Changes when the layer's data is replaced, or edited in place."""
        if not isinstance(self.data, np.ndarray):
            return id(self.data), 0
        return id(self.data), zlib.crc32(self.data.ravel("K").data)

    def _axes(self, role: str) -> list[int]:
        return [axis for axis, r in enumerate(self.roles) if r == role and self.grid[axis] > 1]

    @property
    def space(self) -> list[int]:
        """The axes that are segmented together; at least two."""
        axes = self._axes("space")
        return axes if len(axes) > 1 else [len(self.roles) - 2, len(self.roles) - 1]

    @property
    def frame_axes(self) -> int:
        return len(self._axes("time"))

    @property
    def shape(self) -> tuple[int, ...]:
        """Of a result: the frames, then space."""
        return tuple(self.grid[axis] for axis in self._axes("time") + self.space)

    @property
    def scale(self) -> Scale:
        return Scale.of(self.steps[self.space], self.unit)

    @property
    def spacing(self) -> tuple[float, ...]:
        steps = self.scale.spacing
        return (np.inf, *steps[1:]) if self.slices_apart else steps

    @property
    def has_channels(self) -> bool:
        return self.data.ndim > len(self.roles) or "channel" in self.roles

    def description(self) -> str:
        kind = "volume" if len(self.space) == 3 else "image"
        colour = "colour " if self.data.ndim > len(self.roles) else ""
        text = f"{'×'.join(str(self.grid[axis]) for axis in self.space)} {colour}{kind}"
        if self.scale.known:
            text += f", {'×'.join(f'{step:.3g}' for step in self.scale.spacing)} mm"
        if "channel" in self.roles:
            text += f", {self.data.shape[self.roles.index('channel')]} channels"
        frames = np.prod(self.shape[: self.frame_axes])
        return f"{frames} frames, each a {text}" if self.frame_axes else text

    def orientation(self) -> str | None:
        """That which the file states, for a whole volume."""
        return self.file_geometry().orientation if len(self.space) == 3 else None

    def scan(self) -> Scan:
        return Scan(self.name, self.image(), self.file_geometry())

    def image(self) -> Any:
        """Shaped like a result, then channels if there are any. A lazy layer stays lazy."""
        data = as_array(self.data)
        data = data[self.window][..., :3] if data.ndim > len(self.roles) else data[self.window]
        if "channel" in self.roles:
            data = np.moveaxis(data, self.roles.index("channel"), -1)
        return data.reshape(*self.shape, *[-1] * self.has_channels)

    def onto_grid(self, layer: Layer | None) -> Callable[[], np.ndarray | None]:
        """A mask, strokes or a reference, as a function that resamples it in the worker."""
        if layer is None:
            return lambda: None
        ndim = min(layer.ndim, len(self.grid))
        matrix = geometry.between(self.layer, layer, ndim) @ self.to_layer[-ndim - 1 :, -ndim - 1 :]
        if isinstance(layer, Shapes):
            inverse = np.linalg.inv(matrix)
            outlines = [geometry.mapped(inverse, o[:, -ndim:]) for o in outlines_of(layer)]
            return lambda: self._spread(rasterised(outlines, self._extent[-ndim:]))
        data = as_array(layer.data[0] if layer.multiscale else layer.data)
        if layer.ndim > ndim and np.prod(data.shape[:-ndim]) > 1:
            raise InputError(f"The layer “{layer.name}” has more axes than the image.")
        return lambda: self._spread(
            resampled(data.reshape(data.shape[-ndim:]), matrix, self._extent[-ndim:])
        )

    def _spread(self, array: np.ndarray) -> np.ndarray:
        """A layer applies along the axes that it lacks, and from any channel to all of them."""
        array = np.broadcast_to(array, self._extent)
        if "channel" in self.roles:
            array = array.max(axis=self.roles.index("channel"))
        return array.reshape(self.shape)

    def in_whole_image(self, array: Any) -> Any:
        """(*shape, ...) as the file's whole array, with zeros round a single slice."""
        trailing = array.shape[len(self.shape) :]
        sizes = zip(self.data.shape, self.roles, strict=False)
        whole = [1 if role == "channel" else n for n, role in sizes]
        array = array.reshape(*self.grid, *trailing)
        if tuple(whole) == self.grid:
            return array
        require_memory(
            np.prod(whole) * array.nbytes / np.prod(self.grid), "Saving", "Crop the image."
        )
        out = np.zeros((*whole, *trailing), array.dtype)
        out[self.grid_window] = array
        return out


def with_channels(source: Source, others: Sequence[Source]) -> tuple[Any, int | None]:
    """The image and its channel axis, with co-registered layers as further channels."""
    parts = [source, *others]
    if not others:
        return source.image(), -1 if source.has_channels else None
    return np.concatenate([p.image().reshape(*p.shape, -1) for p in parts], axis=-1), -1


def lies_on(source: Source, other: Source) -> bool:
    ndim = len(source.grid)
    return other.grid == source.grid and np.allclose(
        geometry.between(other.layer, source.layer, ndim), np.eye(ndim + 1), atol=1e-2
    )


def file_geometry_of(layer: Image | Labels, data: Any) -> Callable[[], Geometry]:
    """Deferred, since for another plugin's layer it means reading the file again."""
    roles = geometry.axis_roles(layer)
    shape = tuple(n for n, role in zip(data.shape, roles, strict=False) if role != "channel")
    known, path = layer.metadata.get(geometry.GEOMETRY_KEY), layer.source.path
    if isinstance(known, Geometry) and known.shape == shape:
        return lambda: known
    fallback = geometry.geometry_of_layer(layer, shape)
    if path is None or formats.extension_of(Path(path)) not in _MEDICAL or not Path(path).exists():
        return lambda: fallback
    return lambda: formats.geometry_matching(Path(path), np.asarray(data)) or fallback
