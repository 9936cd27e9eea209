"""From a raw brain MRI to CSF, grey and white matter. The recipe is ours."""

from dataclasses import dataclass, replace

import numpy as np

from ..boxes import Box, window_steps
from ..clustering.bias import WINDOWS, bias_images, estimate_bias
from ..clustering.features import Features
from ..clustering.iteration import iterate
from ..clustering.noise import noise_level
from ..clustering.nonlocal_fcm import DCTLNLFCM
from ..clustering.operators import fuzzy_partition, squared_distances
from ..clustering.tile import POINTWISE, Tile, tile_boxes
from ..clustering.windows import Windows
from ..errors import InputError
from ..method import Method, parameter
from ..padding import without_padding
from ..parallel import parallel_map
from ..progress import SILENT, Progress
from ..result import Result
from ..volume import Volume
from .brain_extraction import Head, without_air
from .tissue_model import TissueModel, brightens_inward

TISSUES = ("CSF", "GM", "WM")
BRAIN_MASK = "brain mask"
_LEAST_WINDOWS = 30
_STRENGTH = 0.45  # of the patch comparison, relative to the noise
_NEAR = 2.0  # voxels: the width of a Gaussian that favours near patches
_CLEAR = 0.1  # how far from chance the evidence for a contrast must be


@dataclass(frozen=True, kw_only=True)
class BrainTissue(Method):
    """Finds the brain, denoises it, removes the bias field, and compares each voxel with the
    three pure tissues."""

    name = "brain_tissue"
    title = "Brain tissue"
    summary = "CSF, grey and white matter from a brain MRI, with or without the skull."

    contrast: str = parameter(
        "auto",
        "Contrast",
        "The weighting of the (first) image. auto tells T1 from T2 and PD by the anatomy.",
        choices=("auto", "t1", "t2", "pd"),
        main=True,
    )
    denoising: float = parameter(
        1.0, "Denoising", "Relative to what the measured noise calls for. 0 is none.", limits=(0, 5)
    )
    correct_bias: bool = parameter(True, "Correct bias", "Remove smooth shading, if there is any.")

    def bytes_per_voxel(self, channels: int) -> float:
        return 30 + 20 * channels

    def run(self, volume: Volume, progress: Progress) -> Result:
        volume, extras = _brain_in(volume, progress.part(0, 0.2, "Finding the brain"))
        model, notes = self._model_for(volume)
        features = self._denoised(volume, progress.part(0.2, 0.8, "Denoising"))
        windows = Windows.of(features, WINDOWS)
        if len(windows) < _LEAST_WINDOWS or np.ptp(windows.values[0]) == 0:
            raise InputError("The scan or its mask is too small or too uniform to hold tissues.")
        centers = model.first_centers(windows.means())
        if self.correct_bias:
            stage = progress.part(0.8, 0.9, "Estimating bias")
            loose = replace(model, fluid_rise=1)  # mixed windows must not pass for GM
            bias = estimate_bias(volume, windows, centers, loose.recentre, stage)
            features, extras = replace(features, bias=bias), extras | bias_images(volume, bias)
            windows = Windows.of(features, WINDOWS)
        values, purity = windows.values[:, :, windows.values.shape[2] // 2], windows.purity()
        orbit = iterate(
            lambda centers: model.recentre(values, purity**1.5, centers),
            model.first_centers(values),
            lambda before, after: abs(after - before).max(),
            1e-4,
            100,
            SILENT,
        )
        return Result.from_membership(
            _memberships(features, orbit.state, progress.part(0.9, 0.97, "Labelling")),
            volume.mask,
            (1, 2, 3),
            class_names=TISSUES,
            progress=progress.part(0.97, 1, "Labelling"),
            centers=volume.levels.unscaled(orbit.state),
            iterations=orbit.iterations,
            converged=orbit.converged,
            notes=volume.notes + notes,
            extras=extras,
        )

    def _model_for(self, volume: Volume) -> tuple[TissueModel, tuple[str, ...]]:
        evidence = brightens_inward(volume) - 0.5
        if self.contrast == "auto":
            dark = evidence > -_CLEAR
            seen = "T1" if dark else "T2 or PD"
            return TissueModel(dark), (f"Read the scan as {seen}. If it is not, set the contrast.",)
        dark = self.contrast == "t1"
        doubt = f"The scan does not look like {self.contrast.upper()}. Check the contrast."
        return TissueModel(dark), (doubt,) * (evidence * (1 if dark else -1) < -_CLEAR)

    def _denoised(self, volume: Volume, progress: Progress) -> Features:
        features = Features.of(volume)
        if not self.denoising:
            return features
        patches = DCTLNLFCM(strength=max(_STRENGTH * self.denoising, 0.05))
        steps, noise = window_steps(patches.search_reach(volume)), _noise_in(features)
        nearness = np.exp(-(steps**2).sum(axis=1) / (2 * _NEAR**2))

        def average(tile: Tile) -> tuple[np.ndarray, None]:
            return patches.likeness(tile, volume, noise).average(steps, nearness).mean, None

        return features.filtered(average, patches.filter_reach(volume), progress)


def _brain_in(volume: Volume, progress: Progress) -> tuple[Volume, dict[str, np.ndarray]]:
    stripped = without_padding(volume)
    head = Head.found_in(stripped, progress.part(0, 0.4))
    if head is None:
        return (volume if volume.mask_given else _bare(stripped, stripped is not volume)), {}
    if volume.mask_given:
        note = "The mask seems to include the scalp, which is labelled as if it were brain."
        return replace(volume, notes=(*volume.notes, note + " Use no mask to find the brain.")), {}
    brain = head.brain(progress.part(0.4, 1))
    note = "Found the brain in the head. Check the brain mask; correct it and run again if need be."
    return replace(volume, mask=brain, notes=(*volume.notes, note)), {BRAIN_MASK: brain.copy()}


def _noise_in(features: Features) -> float:
    """In coarse voxels, anatomy passes for noise. True noise shows in the brightest tissue's spread."""
    noise, volume = noise_level(features), features.volume
    values = volume.values_at(volume.sample(1 << 14)) / features.levels.span
    spread = np.ptp(np.quantile(values, [0.85, 0.99], axis=1), axis=0).max() / 1.7
    return float(np.clip(spread, noise / 2, noise))


def _bare(volume: Volume, was_padded: bool) -> Volume:
    note = "No skull was found, so all tissue in the scan is labelled as brain."
    volume = replace(volume, notes=(*volume.notes, note))
    return volume if was_padded else without_air(volume)


def _memberships(features: Features, centers: np.ndarray, progress: Progress) -> np.ndarray:
    membership = np.zeros((len(centers), *features.counted.shape), np.float32)
    low, high = (
        extreme(centers, axis=0)[:, None].astype(np.float32) for extreme in (np.min, np.max)
    )

    def work(box: Box) -> None:
        tile = features.tile(box, POINTWISE)
        np.clip(tile.pixels, low, high, out=tile.pixels)  # whiter than white matter is no doubt
        membership[:, *box] = tile.core(fuzzy_partition(tile, squared_distances(tile, centers), 2))

    parallel_map(work, tile_boxes(features.volume, POINTWISE), progress)
    return membership
