"""Several scans of one person, as the channels of one image on the first one's grid."""

from collections.abc import Sequence
from math import prod

import numpy as np

from .errors import InputError
from .files.geometry import Geometry
from .files.scan import Scan
from .memory import require_memory
from .progress import Progress
from .resampling import affine, resampled, shrunk
from .volume import MILLIMETRES, Volume

_BINS = 32
_NEAR, _REACH = 5.0, 60.0  # mm apart, at this many mm from the middle of the brain


def as_channels(
    scans: Sequence[Scan], align: bool, progress: Progress
) -> tuple[np.ndarray, tuple[str, ...]]:
    """The image with its channels last, and notes on those that had to be aligned."""
    first, notes, channels = scans[0], [], []
    size = 4 * (prod(first.data.shape) * 2 * len(scans) + sum(prod(s.data.shape) for s in scans))
    require_memory(size, f"Joining {len(scans)} scans", "Crop them, or use fewer.")
    for number, scan in enumerate(scans, 1):
        if share_a_grid(first.geometry, scan.geometry):
            channels.append(np.asarray(scan.data).reshape(*first.geometry.shape, -1))
            continue
        if not (align and all(_is_volume(each) for each in (first, scan))):
            raise InputError(
                f"“{scan.name}” is not on the grid of “{first.name}”. Resample it first."
            )
        image, missing = _aligned(
            scan, first, progress.part((number - 1) / len(scans), number / len(scans))
        )
        channels.append(image[..., None])
        notes.append(f"Aligned contrast {number} to the first.")
        if missing >= 0.01:
            notes.append(f"It misses {missing:.0%} of the head, where the first stands in for it.")
    return np.concatenate(channels, axis=-1), tuple(notes)


def share_a_grid(first: Geometry, second: Geometry) -> bool:
    """To a tenth of a voxel, at every corner."""
    if first.shape != second.shape:
        return False
    drift = abs(_between(first, second) - np.eye(4))[:3]
    return bool((drift @ [*[max(first.shape)] * 3, 1]).max() < 0.1)


def _between(first: Geometry, second: Geometry) -> np.ndarray:
    """From the first's voxels to the second's, by their headers."""
    ratio = MILLIMETRES.get(first.unit or "", 1) / MILLIMETRES.get(second.unit or "", 1)
    return np.linalg.solve(second.to_patient, affine(np.full(3, ratio)) @ first.to_patient)


def _is_volume(scan: Scan) -> bool:
    return scan.data.ndim == len(scan.geometry.spacing) == 3


def _start(
    first: Geometry, fixed: np.ndarray, second: Geometry, moving: np.ndarray, progress: Progress
) -> np.ndarray:
    """By the headers, unless the two brains lie apart under them, as after another visit."""
    from .tasks.brain.locating import brain_pose

    stated, poses = _between(first, second), []
    for geometry, image in ((first, fixed), (second, moving)):
        spacing = geometry.spacing * MILLIMETRES.get(geometry.unit or "", 1)
        volume = Volume.of(image, spacing=tuple(spacing), orientation=geometry.orientation)
        if (pose := brain_pose(volume, progress)) is None:
            return stated
        poses.append(affine(np.full(3, spacing.min())) @ pose)
    drift = poses[1] @ stated @ np.linalg.inv(poses[0]) - np.eye(4)
    near = np.linalg.norm(drift[:3] * (_REACH, _REACH, _REACH, 1), axis=0).max() < _NEAR
    return stated if near else np.linalg.solve(poses[1], poses[0])


def _aligned(scan: Scan, onto: Scan, progress: Progress) -> tuple[np.ndarray, float]:
    """The scan on the other's grid, and the share of the head that it does not cover."""
    from .registration import registered  # SimpleITK is slow to import

    fixed, moving = (
        np.nan_to_num(np.asarray(each.data, np.float32), posinf=0, neginf=0)
        for each in (onto, scan)
    )
    start = _start(onto.geometry, fixed, scan.geometry, moving, progress.part(0, 0.3))
    matrix = registered(fixed, onto.geometry.spacing, moving, start)
    progress(0.9)
    cells, to_voxels = shrunk(moving, np.linalg.norm(matrix[:3, :3], axis=1) / 1.3)
    image = resampled(cells[None], np.linalg.solve(to_voxels, matrix), fixed.shape, np.nan)[0]
    missing, head = np.isnan(image), fixed > fixed.mean()
    # What goes with each level of the first contrast elsewhere, which adds no evidence of its own.
    known = np.flatnonzero(~missing)[::17]
    if len(known) < _BINS:
        raise InputError(f"“{scan.name}” hardly overlaps “{onto.name}”.")
    bins = np.array_split(known[np.argsort(fixed.flat[known])], _BINS)
    levels, typical = ([np.median(each.flat[at]) for at in bins] for each in (fixed, image))
    image[missing] = np.interp(fixed[missing], levels, typical)
    return image, float(np.mean(missing[head]))
