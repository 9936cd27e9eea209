"""Reading and writing any supported file, chosen by its name."""

from importlib import import_module
from pathlib import Path
from types import ModuleType
from typing import Any

import numpy as np

from ..errors import InputError
from ..memory import require_memory
from .geometry import Geometry
from .scan import Scan

_MODULES = {
    ".nii.gz": "nifti",
    ".nii": "nifti",
    ".nrrd": "itk",
    ".nhdr": "itk",
    ".mha": "itk",
    ".mhd": "itk",
    ".dcm": "dicom",
    ".png": "pictures",
    ".jpg": "pictures",
    ".jpeg": "pictures",
    ".tif": "pictures",
    ".tiff": "pictures",
    ".zarr": "chunked",
}
_STORED_AS = {"bool": np.uint8, "float16": np.float32}  # types that the formats lack
_WRITTEN_AS = {"": ".nii.gz", ".dcm": ".nii.gz", ".jpg": ".png", ".jpeg": ".png"}


def extension_of(path: Path) -> str:
    """In lower case; empty if it is not one of ours."""
    return next((end for end in _MODULES if path.name.lower().endswith(end)), "")


def name_of(path: Path) -> str:
    return path.name[: -len(extension_of(path)) or None]


def output_extension(source: Path) -> str:
    return _WRITTEN_AS.get(extension_of(source), extension_of(source))


def is_dicom(path: Path) -> bool:
    if not path.is_file() or path.name.upper() == "DICOMDIR":  # an index, with no image
        return False
    if extension := extension_of(path):
        return extension == ".dcm"
    with path.open("rb") as file:
        return file.read(132)[128:] == b"DICM"


def is_dicom_folder(path: Path) -> bool:
    return path.is_dir() and any(map(is_dicom, path.iterdir()))


def _module(extension: str) -> ModuleType:
    """Imported on demand: SimpleITK alone takes a quarter of a second."""
    return import_module(f".{_MODULES[extension]}", __package__)


def read(path: str | Path) -> list[Scan]:
    """The scans in a file or a DICOM folder. Only a folder can hold more than one."""
    path = Path(path).absolute()
    try:
        if not path.exists():
            raise InputError("There is no such file.")
        if not (extension := extension_of(path)) and not (path.is_dir() or is_dicom(path)):
            raise InputError(f"Its format is not one of {', '.join(_MODULES)}.")
        return _module(extension or ".dcm").read(path, name_of(path))
    except InputError as error:
        raise InputError(f"Cannot read {path.name}. {error}") from None
    except Exception as error:
        # Each library has its own errors, and their texts may quote a header's patient details.
        cause = getattr(error, "strerror", None) or "It is cut short, damaged, or in another format"
        cause = "There is too little memory" if isinstance(error, MemoryError) else cause
        if extension_of(path) in (".mhd", ".nhdr"):
            cause += ", or the data file that it names is missing"
        raise InputError(f"Cannot read {path.name}. {cause}.") from None


def read_labels(path: str | Path, like: Geometry) -> np.ndarray:
    """A mask or seed image that lies on the grid of `like`."""
    path = Path(path)
    scan = read(path)[0]
    labels = scan.data
    if scan.is_colour:
        indices = _module(".png").palette_indices(path) if extension_of(path) == ".png" else None
        labels = labels.max(axis=-1) if indices is None else indices
    if extension_of(path) in (".jpg", ".jpeg"):  # compression leaves ripples round the edges
        labels = labels > labels.max() / 2
    theirs = scan.geometry
    if labels.shape not in (like.shape, like.shape[len(like.frame_shape) :]):
        raise InputError(f"{path.name} has shape {labels.shape}, and the image {like.shape}.")
    if theirs.unit == like.unit is not None:
        far = np.array(labels.shape[-len(like.spacing) :]) * (theirs.spacing - like.spacing)
        placed = extension_of(path) != ".zarr" or theirs.origin.any()  # zarr need state no origin
        shift = theirs.origin - like.origin if placed else 0
        if (np.abs(shift) + np.abs(far) > like.spacing / 2).any():
            raise InputError(f"{path.name} does not lie on the image. Resample it onto the image.")
    return labels


def start_writing(path: Path, array: Any, geometry: Geometry) -> Any:
    """`array` is shaped like `geometry.shape`, with or without a last axis of classes.

    Zarr gives a dask graph that is yet to be computed. Callers go through `saving`, for safety.
    """
    extension = extension_of(path)
    if extension in _WRITTEN_AS:
        known = ", ".join(end for end in _MODULES if end not in _WRITTEN_AS)
        raise InputError(f"Cannot write {path.name}. Use one of {known}.")
    if array.dtype.name in _STORED_AS:
        array = array.astype(_STORED_AS[array.dtype.name])
    if extension != ".zarr" and not isinstance(array, np.ndarray):
        require_memory(3 * array.nbytes, f"Writing {path.name}", "Save it as .zarr instead.")
        array = np.asarray(array)
    return _module(extension).write(path, array, geometry)


def geometry_matching(path: Path, array: np.ndarray) -> Geometry | None:
    """The geometry of an array that another reader made from `path`, found by comparing voxels."""
    scan = read(path)[0]
    voxels = scan.geometry.to_file(scan.data)
    for layout in scan.geometry.layouts():
        laid = layout.to_array(voxels)
        if laid.shape == array.shape and all(
            np.allclose(laid[::step], array[::step], equal_nan=True) for step in (16, 1)
        ):
            return layout
    return None
