"""From a raw brain MRI to CSF, grey and white matter. The recipe is ours."""

from dataclasses import dataclass, replace

import numpy as np

from ...clustering.bias import bias_images
from ...measures.volumes import Scale
from ...method import Method, parameter
from ...progress import Progress
from ...result import Result
from ...volume import Levels, Volume
from .checks import anatomy_concerns, tissue_concerns
from .contrast import RANKS
from .denoising import denoised
from .labelling import fitted, memberships
from .masking import brain_in
from .sizes import LEFT_SIDE, TISSUES, brain_sizes
from .tissues import ROUNDS

BRAIN_MASK, CORRECTED = "brain mask", "corrected image"


@dataclass(frozen=True, kw_only=True)
class BrainTissue(Method):
    """Finds the brain and where its tissues are likely, then clusters its intensities under those
    priors, with the noise and the bias field removed."""

    name = "brain_tissue"
    title = "Brain tissue"
    summary = "CSF, grey and white matter from a T1, T2, PD or FLAIR, with or without the skull."
    anatomical = True

    contrast: str = parameter(
        "auto",
        "Contrast",
        "The weighting of the (first) image. auto tells it from the anatomy.",
        choices=("auto", *RANKS),
        main=True,
    )
    denoising: float = parameter(
        1.0, "Denoising", "Relative to what the measured noise calls for. 0 is none.", limits=(0, 5)
    )
    correct_bias: bool = parameter(True, "Correct bias", "Remove smooth shading.")

    def bytes_per_voxel(self, channels: int) -> float:
        return 45 + 24 * channels

    def measurements(self, result: Result, scale: Scale) -> dict[str, float]:
        return brain_sizes(result, scale)

    def run(self, volume: Volume, progress: Progress) -> Result:
        volume, anatomy = brain_in(volume, progress.part(0, 0.45, "Finding the brain"))
        volume, units = _on_one_scale(volume)
        features = denoised(volume, self.denoising, progress.part(0.45, 0.75, "Denoising"))
        stage = progress.part(0.75, 0.85, "Fitting the tissues")
        fit = fitted(features, anatomy, self.contrast, self.correct_bias, stage)
        membership, lesions = memberships(fit, progress.part(0.85, 0.95, "Labelling"))
        extras = {} if volume.mask_given else {BRAIN_MASK: volume.mask.copy()}
        if anatomy and anatomy.left is not None and anatomy.lies(volume.upright):
            extras[LEFT_SIDE] = anatomy.left & volume.mask
        if self.correct_bias:
            extras |= bias_images(volume, fit.features.bias)
            if volume.channels > 1:
                extras[CORRECTED] *= units[:, None, None, None]
        result = Result.from_membership(
            membership,
            volume.mask,
            (1, 2, 3),
            class_names=TISSUES,
            progress=progress.part(0.97, 1, "Labelling"),
            centers=volume.levels.unscaled(fit.model.centers) * units,
            iterations=ROUNDS,
            notes=(*volume.notes, fit.note),
            extras=extras,
        )
        whole = bool(anatomy and anatomy.placement and not volume.mask_given)
        concerns = (
            *(anatomy_concerns(anatomy, volume) if anatomy else ()),
            *fit.concerns,
            *tissue_concerns(result, volume, fit.model, lesions, whole),
        )
        return replace(result, concerns=concerns)


def _on_one_scale(volume: Volume) -> tuple[Volume, np.ndarray]:
    """Each contrast over its own range, since their units are unrelated; and those ranges."""
    if volume.channels == 1:
        return volume, np.ones(1)
    values = volume.values_at(volume.sample(1 << 14))
    units = np.array([Levels.of(channel[None]).span for channel in values])
    data = np.divide(volume.data, units[:, None, None, None], dtype=np.float32)
    return replace(volume, data=data), units
