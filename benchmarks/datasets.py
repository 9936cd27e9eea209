"""The evaluation data, read from the folder that each benchmark is given."""

from dataclasses import dataclass
from pathlib import Path

import imageio.v3 as iio
import nibabel as nib
import numpy as np
import SimpleITK as sitk

SEEDED_SETS = ("ddti", "busi", "isic2017", "msd_hippocampus", "pyradiomics_tumours")
BRAINWEB = {3: "t1_icbm_normal_1mm_pn3_rf20", 7: "t1_brainonly_est_pn7_rf20"}


@dataclass
class Case:
    name: str
    image: np.ndarray
    truth: np.ndarray
    spacing: tuple[float, ...]

    @property
    def channel_axis(self):
        return -1 if self.image.ndim > self.truth.ndim else None


def cases(data: Path, name: str) -> list[Case]:
    folder = data / name
    if name == "pyradiomics_tumours":
        images, truths = (sorted(folder.glob(f"*_{kind}.nrrd")) for kind in ("image", "label"))
    else:
        images = sorted((folder / "images").iterdir())
        truths = sorted((folder / ("labels" if "msd" in name else "masks")).iterdir())
    found = []
    for image_path, truth_path in zip(images, truths, strict=True):
        (image, spacing), (truth, _) = _read(image_path), _read(truth_path)
        found.append(Case(image_path.name, image, truth > 0, spacing))
    return found


def _read(path: Path):
    if path.suffix in (".png", ".jpg"):
        return iio.imread(path), (1.0, 1.0)
    image = sitk.ReadImage(path)
    return sitk.GetArrayFromImage(image), image.GetSpacing()[::-1]


def brainweb(data: Path, noise: int) -> np.ndarray:
    """float32 with a little noise added, so that values do not repeat. Padding stays 0."""
    scan = _nifti(data, BRAINWEB[noise]).astype(np.float32)
    jitter = np.random.default_rng(0).normal(0, 0.3, scan.shape).astype(np.float32)
    return np.abs(scan + jitter * (scan > 0))


def brainweb_truth(data: Path) -> np.ndarray:
    """CSF 1, GM 2 (with glial matter) and WM 3."""
    phantom = _nifti(data, "phantom_1.0mm_normal_crisp")
    return np.where(phantom == 8, 2, phantom * (phantom <= 3)).astype(np.uint8)


def _nifti(data: Path, name: str) -> np.ndarray:
    return np.ascontiguousarray(nib.load(data / "brainweb" / f"{name}.nii.gz").dataobj)
