"""Scans of a label map: any contrast, with partial volumes, shading, thick slices and noise."""

from dataclasses import dataclass

import numpy as np
from scipy import ndimage

from napari_fuzzy.tasks.brain.networks import CSF, GM, LESION, OUTSIDE, WM

from ..noise import smooth_noise
from .anatomy import MAP_TO_TEMPLATE, OEDEMA, PLAQUE, SHAPE, TUMOUR, Part

# The ranges of CSF, GM, WM, fat, muscle and a lesion. Each of the first three is relative to the
# brighter of GM and WM.
CONTRASTS = {
    "t1": ((0.05, 0.4), (0.5, 0.85), (1, 1), (1, 2.6), (0.35, 0.85), (0.4, 0.75)),
    "spin-echo t1": ((0.3, 0.65), (0.78, 0.94), (1, 1), (1.4, 3.5), (0.55, 1), (0.6, 0.8)),
    "t2": ((1.5, 3.2), (1, 1), (0.55, 0.85), (0.4, 2.5), (0.2, 0.55), (1.2, 2.2)),
    "pd": ((0.9, 1.3), (1, 1), (0.72, 0.9), (0.5, 1.5), (0.55, 0.9), (1.1, 1.4)),
    "flair": ((0.03, 0.4), (1, 1), (0.68, 0.92), (0.2, 2.2), (0.3, 0.75), (1.2, 2)),
    "newborn t2": ((1.3, 2), (0.6, 0.85), (1, 1), (0.4, 1.5), (0.2, 0.5), (1.2, 1.6)),
}
_SHARES = (0.42, 0.11, 0.17, 0.1, 0.17, 0.03)
_CLASSES = np.full(PLAQUE, OUTSIDE)
_CLASSES[[*range(Part.OUTER_CSF, Part.CORTEX), Part.FALX]] = CSF
_CLASSES[Part.CORTEX : Part.WHITE] = GM
_CLASSES[[Part.WHITE, Part.PALE_WHITE]] = WM


@dataclass(frozen=True)
class Palette:
    """What each label looks like, and the share of each class in it."""

    values: np.ndarray  # (256,)
    classes: np.ndarray  # (256, classes)
    stripped: bool = False

    @classmethod
    def of_mri(
        cls, rng: np.random.Generator, contrast: str = "", stripped: bool = False, ill: bool = False
    ) -> "Palette":
        ranges = CONTRASTS[contrast or rng.choice(list(CONTRASTS), p=_SHARES)]
        fluid, grey, white, fat, muscle, lesion = (rng.uniform(*limits) for limits in ranges)

        def between(a: float, b: float, least: float, most: float) -> float:
            return a + (b - a) * rng.uniform(least, most)

        film, bone = rng.uniform(0.15, 0.8), rng.uniform(0.02, 0.2)
        values = np.zeros(PLAQUE, np.float32)
        for part, value in {
            Part.OUTER_CSF: fluid * rng.uniform(0.75, 1.05),
            Part.CSF: between(fluid, grey, 0, 0.2),
            Part.SULCUS: grey + film * (fluid - grey),
            Part.VENTRICLE: fluid,
            Part.CHOROID: between(fluid, grey, 0.1, 0.9),
            Part.CORTEX: grey,
            Part.CEREBELLUM: between(grey, white, -0.1, 0.3),
            Part.STRIATUM: between(grey, white, 0.1, 0.65),
            Part.THALAMUS: between(grey, white, 0.35, 0.85),
            Part.PALLIDUM: between(grey, white, 0.7, 1.1 if white > grey else 1.8),
            Part.WHITE: white,
            Part.PALE_WHITE: between(grey, white, 0.55, 1),
            Part.FALX: between(fluid, muscle, 0, 1),
            Part.DURA: between(bone, max(muscle, 0.7), 0, 1.1),
            Part.SINUS: rng.uniform(0.05, 0.9),
            Part.BONE: bone,
            Part.MARROW: between(bone, fat, 0.05, 0.75),
            Part.MUSCLE: muscle,
            Part.FAT: fat,
            Part.SKIN: muscle * rng.uniform(0.6, 1.5),
            Part.GLAND: rng.uniform(0.5, 1.3),
            Part.MUCOSA: grey * rng.uniform(0.6, 1.4),
            Part.TONGUE: between(muscle, fat, 0, 0.4),
            Part.VESSEL: rng.uniform(0, 2.2),
            Part.EYE: fluid * rng.uniform(0.8, 1.3),
            Part.SPINAL_CSF: fluid,
            Part.CORD: white,
            Part.CAVITY: rng.uniform(0, 0.08),
        }.items():
            surprising = part >= Part.DURA and part != Part.BONE and rng.random() < 0.1
            values[part] = rng.uniform(0, 2) if surprising else value
        classes = np.eye(LESION + 1, dtype=np.float32)[_CLASSES]
        classes[Part.SULCUS, [CSF, GM]] = film, 1 - film
        if stripped:
            first = rng.choice([Part.DURA, Part.DURA, Part.BONE])
            gone = [*range(first, PLAQUE), *[Part.OUTER_CSF] * (rng.random() < 0.4)]
            values[gone], classes[gone] = 0, classes[Part.AIR]
        values, classes = np.tile(values, 4), np.tile(classes, (4, 1))
        diseases = {PLAQUE: lesion} if ill and rng.random() < 0.7 else {}
        if ill and rng.random() < 0.5:
            diseases |= {OEDEMA: lesion, TUMOUR: rng.uniform(0.1, 2)}
        for code, value in diseases.items():
            values[code : code + PLAQUE] += 0.85 * (value - values[code : code + PLAQUE])
            classes[code : code + PLAQUE] = np.eye(LESION + 1)[LESION]
        return cls(values, classes, stripped)

    @classmethod
    def of_ct(cls, rng: np.random.Generator) -> "Palette":
        """In full, or through a window."""
        units = np.select([_CLASSES == CSF, _CLASSES == GM, _CLASSES == WM], [8, 38, 28], 45.0)
        units[[Part.AIR, Part.CAVITY, Part.FAT, Part.BONE, Part.MARROW]] = (
            -1e3,
            -1e3,
            -90,
            1300,
            700,
        )
        low, high = [(-1000, 3000), (-160, 240), (0, 80)][rng.integers(3)]
        values = (units.clip(low, high) - low) / (35 - low)
        return cls(np.tile(values, 4).astype(np.float32), np.eye(LESION + 1)[np.zeros(256, int)])


def grid_places(
    rng: np.random.Generator, to_template: np.ndarray, shape: tuple[int, ...], warp: float
) -> np.ndarray:
    """(3, *shape): each voxel's template coordinates, warped by about `warp` millimetres."""
    step = np.linalg.norm(to_template[:3, 2])
    indices, matrix = np.indices(shape, np.float32), to_template.astype(np.float32)
    places = np.tensordot(matrix[:3, :3], indices, 1) + matrix[:3, 3, None, None, None]
    for along in places:
        along += warp * smooth_noise(rng, shape, 38 / step)
        along += 0.22 * warp * smooth_noise(rng, shape, max(11 / step, 1))
    return places


def painted(
    rng: np.random.Generator, parts: np.ndarray, palette: Palette, places: np.ndarray, step: float
) -> tuple[np.ndarray, np.ndarray]:
    """The clean image and the classes' shares, as means over four points in each voxel."""
    corner = MAP_TO_TEMPLATE[:3, 3, None, None, None].astype(np.float32)
    voxels = (places - corner) / np.float32(MAP_TO_TEMPLATE[0, 0]) + np.float32(0.5)
    reach = 0.3 * step / MAP_TO_TEMPLATE[0, 0] * rng.choice([-1, 1])
    table = np.column_stack([palette.values, palette.classes]).astype(np.float32) / 4
    total = np.zeros((*places.shape[1:], table.shape[1]), np.float32)
    for signs in ((1, 1, 1), (1, -1, -1), (-1, 1, -1), (-1, -1, 1)):
        at = [
            (v + np.float32(reach * s)).astype(np.intp) for v, s in zip(voxels, signs, strict=True)
        ]
        total += table.take(parts.take(np.ravel_multi_index(at, SHAPE, mode="clip")), axis=0)
    return total[..., 0], np.moveaxis(total[..., 1:], -1, 0)


def degraded(
    rng: np.random.Generator, image: np.ndarray, places: np.ndarray, step: float, stripped: bool
) -> np.ndarray:
    """With texture, shading, blur, thick slices and noise, each by a random amount."""
    shape, air = image.shape, image < 0.01
    shading = rng.uniform(0, 0.22) * smooth_noise(rng, shape, 75 / step)
    shading += rng.uniform(0, 0.04) * smooth_noise(rng, shape, max(rng.uniform(4, 15) / step, 1))
    if rng.random() < 0.35:  # a bright or dark centre
        squares = places[0] ** 2 + (places[1] - 17) ** 2 + places[2] ** 2
        shading += rng.uniform(-0.8, 0.8) * np.exp(-squares / rng.uniform(40, 75) ** 2)
    if rng.random() < 0.4:  # the coil ends at the neck
        shading -= np.maximum(places[0] - rng.uniform(20, 110), 0) / rng.uniform(30, 120)
    image = image * np.exp(shading)
    axes = [axis for axis, length in enumerate(shape) if length > 1]
    image = ndimage.gaussian_filter(image, rng.uniform(0, 0.6), axes=axes)
    if rng.random() < 0.1:  # a ghost of motion
        image = image + rng.uniform(0, 0.12) * np.roll(image, rng.integers(3, 30), rng.choice(axes))
    sigma = np.float32(0.1 * rng.random() ** 2 * min(2 / step, 1))
    real, imaginary = sigma * rng.standard_normal((2, *shape), np.float32)
    image = np.hypot(image + real, imaginary)
    if not stripped and rng.random() < 0.08:  # MP2RAGE: where there is no signal, any value
        spread = 0.3 * min(1.3 / step, 1) * rng.uniform(0.6, 1.6)
        static = rng.uniform(0.5, 0.9) * (1 + 2 * spread * rng.standard_normal(shape, np.float32))
        image = np.where(air, static.clip(0), image)
    elif rng.random() < (0.8 if stripped else 0.25):
        image = image * ~air
    if len(axes) == 3 and rng.random() < 0.35 and (ratio := rng.uniform(2.5, 7.5) / step) > 1:
        image = _in_thick_slices(image, rng.choice(3, p=(0.7, 0.15, 0.15)), ratio)
    if rng.random() < 0.3:
        image = np.minimum(image, rng.uniform(1.1, 2) * np.quantile(image[::2, ::2, ::2], 0.85))
    return (image ** np.float32(np.exp(rng.normal(0, 0.12)))).astype(np.float32)


def _in_thick_slices(image: np.ndarray, axis: int, ratio: float) -> np.ndarray:
    """Averaged over slices `ratio` voxels thick, and interpolated back."""
    offsets = np.arange(length := image.shape[axis]) - np.arange(0, length + ratio, ratio)[:, None]
    average = (ratio / 2 + 0.5 - abs(offsets)).clip(1e-6, 1)
    back = (1 - abs(offsets) / ratio).clip(0).T
    blur = back @ (average / average.sum(axis=1, keepdims=True))
    return np.moveaxis(np.tensordot(blur.astype(np.float32), image, (1, axis)), 0, axis)
