"""Find the brain in a head: seeds from morphology, then the random walker.

Lengths are in nominal millimetres, taken from the head's own size, so spacing may be in any unit.
"""

from dataclasses import dataclass, replace

import numpy as np
import scipy

from ..boxes import bounding_box
from ..errors import InputError
from ..flood import border_indices, filled, reachable
from ..progress import Progress
from ..volume import Volume
from ..walker.grady import RandomWalker
from ..walker.grid import Grid

_CELLS = {2: 40_000, 3: 700_000}  # about 1 mm and 2 mm on a head
_HEAD_WIDTH = 170.0  # the root of the area of its largest cross-section
_BRIDGE = 4.0  # half the width of the widest link between brain and scalp
_CORTEX = 10.0  # how far the brain may reach beyond its eroded core
_SULCUS = 8.0  # the radius that closes the brain's folds
_LEAST_FLUID, _MOST_FLUID = 0.5, 3.5  # of CSF round the closed brain
_DARKEST_TISSUE = 0.55  # of typical brain
_SKULL_DIP = 0.08  # of typical brain
_BRIGHTEST_AIR = 0.15  # of the intensity range


@dataclass(frozen=True, eq=False)
class Head:
    """A coarse copy of a scan that shows a scalp round its brain."""

    volume: Volume
    grid: Grid
    millimetre: float  # in the grid's units
    image: np.ndarray  # 0 in air, and 1 in typical brain
    tissue: np.ndarray  # as bright as brain
    too_bright: np.ndarray
    from_core: np.ndarray  # distances

    @classmethod
    def found_in(cls, volume: Volume, progress: Progress) -> "Head | None":
        """None if the scan is skull-stripped, or is no head."""
        ndim = sum(length > 1 for length in volume.mask.shape)
        grid = Grid.around(volume, volume.box, _CELLS.get(ndim, 1))
        if ndim < 2 or sorted(grid.shape)[1] < 32:
            return None
        means, coverage = grid.cell_means(volume.scaled()[:1], volume)
        dark, bright = np.quantile(means[0][coverage > 0], [0.02, 0.9])
        if not volume.is_whole:  # no air is in view, and a stripped T2's darkest is white matter
            dark = min(dark, -volume.levels.low[0] / volume.levels.span)
        image = np.where(coverage > 0, means[0] - dark, 0)
        progress(0.3)
        body = filled(image > 0.2 * (bright - dark))
        if not body.any():
            return None
        millimetre = _millimetre(body, grid)
        progress(0.5)
        depth = grid.distances(~body)
        deep = depth >= 0.5 * depth.max()
        if (typical := np.quantile(image[deep], 0.6)) <= 0:
            return None
        image = image / typical
        too_bright = image > 1.5  # fat, or the CSF of a T2
        tissue = (image > 0.5) & ~too_bright
        progress(0.7)
        if tissue[deep].mean() < 0.5:
            return None
        thickness = grid.distances(~tissue) / millimetre
        # Blur bridges the skull, so a scan that plainly has one is eroded further.
        for extra in (0, 3, 6) if _has_skull(image, depth / millimetre) else (0,):
            core = _core(thickness > _BRIDGE + extra, deep)
            progress(0.9)
            from_core = np.maximum(grid.distances(core) / millimetre - extra, 0)
            scalp = (image > 0.5) & (from_core > _CORTEX)
            sizeable = (from_core <= _CORTEX).sum() >= 0.25 * body.sum()
            if sizeable and scalp.sum() >= 0.08 * (image > 0.5).sum() and _surrounds(scalp, core):
                image = image.astype(np.float32)
                return cls(volume, grid, millimetre, image, tissue, too_bright, from_core)
        return None

    def brain(self, progress: Progress) -> np.ndarray:
        """The brain and the fluid round it, on the volume's own grid."""
        grid, millimetre = self.grid, self.millimetre
        seeds = np.zeros(grid.shape, np.uint8)
        seeds[(self.from_core > _CORTEX) | (~self.tissue & (self.from_core > _BRIDGE + 2))] = 2
        seeds[self.tissue & (self.from_core < _BRIDGE)] = 1
        coarse = Volume(
            self.image[None], np.ones(grid.shape, bool), grid.cell_spacing, grid.shape, seeds
        )
        walked = RandomWalker().run(coarse, progress.part(0, 0.6)).labels == 1
        solid = reachable(walked & self.tissue, np.flatnonzero(self.from_core == 0))
        swollen = filled(grid.distances(solid) <= _SULCUS * millimetre)
        progress(0.8)
        depth = grid.distances(~swollen) / millimetre - _SULCUS
        depth[self.too_bright & (depth < 3)] = -_SULCUS  # fat and marrow
        progress(0.9)
        voxels = [np.arange(length) for length in self.volume.mask.shape]
        fluid = self._fluid_level(depth)
        depth, image = grid.interpolate(np.array([depth, self.image]), voxels)
        brain = depth > -_LEAST_FLUID
        if fluid is not None:
            brain |= (depth > -_MOST_FLUID) & (image > 0.8 * fluid) & (image < _DARKEST_TISSUE)
        brain &= self.volume.mask
        if not brain.any():
            raise InputError("No brain was found in this head. Give a brain mask.")
        return brain

    def _fluid_level(self, depth: np.ndarray) -> float | None:
        """That of the ventricles, if they are darker than tissue and clearly brighter than bone."""
        deep = self.image[depth > 15]
        dark = deep[deep < 0.45]
        level = float(np.median(dark)) if dark.size > 0.005 * deep.size else 0.0
        return level if level > 0.2 else None


def without_air(volume: Volume) -> Volume:
    """For a stripped brain whose background is noise rather than one value."""
    image = volume.scaled()[0]
    rim = image.ravel()[border_indices(image.shape)]
    if not rim.size or (air := np.quantile(rim, 0.9)) > _BRIGHTEST_AIR:
        return volume
    body = image > 2 * air - np.quantile(rim, 0.1)
    brightest = np.flatnonzero(image > max(0.5, 3 * air))[::16]
    if not (brain := filled(reachable(body, brightest)) & volume.mask).any():
        return volume
    return replace(volume, mask=brain, notes=(*volume.notes, "Left out the dark background."))


def _millimetre(body: np.ndarray, grid: Grid) -> float:
    """From the head's largest cross-section across its shortest axis."""
    sides = zip(bounding_box(body), grid.widths, grid.shape, strict=True)
    extents = [(side.stop - side.start) * widths.mean() * (n > 1) for side, widths, n in sides]
    axis = int(np.argmin(extents))
    areas = np.moveaxis(body * grid.sizes / grid.widths[axis], axis, 0).sum(axis=(1, 2))
    return float(np.sqrt(areas.max())) / _HEAD_WIDTH


def _has_skull(image: np.ndarray, depth: np.ndarray) -> bool:
    """Whether a dark layer lies within 25 mm of the surface, between two brighter ones."""
    near = (depth > 0) & (depth < 26)
    layers = (depth[near] // 2).astype(int)
    counts = np.bincount(layers)
    profile = np.bincount(layers, image[near])[counts > 0] / counts[counts > 0]
    outer, inner = np.maximum.accumulate(profile), np.maximum.accumulate(profile[::-1])[::-1]
    return bool((np.minimum(outer, inner) - profile).max(initial=0) > _SKULL_DIP)


def _core(eroded: np.ndarray, deep: np.ndarray) -> np.ndarray:
    """The pieces that hold the head's middle. In a single slice, the hemispheres need not touch."""
    pieces, _ = scipy.ndimage.label(eroded)
    votes = np.bincount(pieces[deep], minlength=2)[1:]
    return np.isin(pieces, 1 + np.flatnonzero(votes >= max(0.15 * votes.max(), 1)))


def _surrounds(outer: np.ndarray, inner: np.ndarray) -> bool:
    """On both sides along at least two axes."""
    sides = zip(bounding_box(outer), bounding_box(inner), strict=True)
    return sum(o.start < i.start and o.stop > i.stop for o, i in sides) >= 2
