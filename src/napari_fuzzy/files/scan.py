"""An image as read from a file."""

from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from ..errors import InputError
from ..memory import require_memory
from .geometry import Geometry

_MOST_COMPRESSION = 1100  # deflate cannot do better than 1032 to 1


@dataclass(frozen=True, eq=False)
class Scan:
    name: str
    data: Any  # shaped like `geometry.shape`, then colour if it has any; lazy for zarr
    geometry: Geometry
    notes: tuple[str, ...] = ()
    coarser: tuple[Any, ...] = ()  # a pyramid's further levels

    @classmethod
    def from_file_order(cls, name: str, voxels: np.ndarray, geometry: Geometry) -> "Scan":
        if voxels.dtype.kind not in "biuf":
            raise InputError(f"It holds {voxels.dtype} values. Save their magnitude instead.")
        if not voxels.size:
            raise InputError("It holds no voxels.")
        array = geometry.to_array(voxels)
        return cls(name, np.array(array, array.dtype.newbyteorder("="), order="C"), geometry)

    @property
    def is_colour(self) -> bool:
        return self.data.ndim > len(self.geometry.shape)

    def looks_like_labels(self) -> bool:
        """Whole numbers in large flat patches, and either few of them or named as labels."""
        if self.is_colour or not isinstance(self.data, np.ndarray):
            return False
        rows = self.data.reshape(-1, self.data.shape[-1])
        rows = rows[:: max(rows.size // 500_000, 1)]
        if not ((rows >= 0) & (rows < 2**31) & (rows == np.round(rows))).all():
            return False
        if any(word in self.name.lower() for word in ("membership", "hesitation")):
            return False
        if self.name.lower().endswith(("_labels", "_mask", "_seeds")) and rows.max() < 256:
            return True
        marked = rows[:, 1:] > 0
        flat = np.count_nonzero(marked & (rows[:, 1:] == rows[:, :-1])) > 0.5 * marked.sum()
        named = any(word in self.name.lower() for word in ("label", "seg", "mask", "atlas"))
        return bool(flat and (named or rows.max() <= 64 or len(np.unique(rows)) == 2))


def has_rgb_bytes(array: Any, axes: int) -> bool:
    """Whether what follows `axes` is three or four bytes. Memberships are never bytes."""
    return array.ndim > axes and array.dtype == np.uint8 and array.shape[-1] in (3, 4)


def checked_affine(affine: np.ndarray) -> np.ndarray:
    if not np.isfinite(affine).all() or np.linalg.matrix_rank(affine[:3, :3]) < 3:
        raise InputError("Its header gives a voxel no size or no direction. Repair the affine.")
    return affine


def check_claim(path: Path, claimed_bytes: int, holds_voxels: bool = True) -> None:
    """Refuse a header that promises more than the file or the memory can hold."""
    if holds_voxels and claimed_bytes > _MOST_COMPRESSION * path.stat().st_size:
        raise InputError(
            f"Its header claims {claimed_bytes:,} bytes, more than the file can hold. "
            "The file is cut short or damaged."
        )
    require_memory(3 * claimed_bytes, "Reading it", "Convert it to zarr, which is read in blocks.")
