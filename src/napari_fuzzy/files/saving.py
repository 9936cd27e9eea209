"""Saving a run: its images, and the record that can repeat it."""

from collections.abc import Iterable, Mapping
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np

from ..errors import InputError
from ..lazy import compute
from ..measures.volumes import Scale, class_rows, class_totals
from ..progress import SILENT, Progress
from ..result import Result
from . import formats
from .atomic import staging
from .geometry import Geometry
from .record import Record

RECORD_ENDING = "_record.json"
_FOUND = (
    "labels",
    "membership",
    "hesitation",
    "brain_mask",
    "left_side",
    "bias_field",
    "corrected_image",
)
ROLES = (*_FOUND, "mask", "seeds")


def images_of(result: Result, roles: Iterable[str]) -> dict[str, Any]:
    """By role, with any classes or channels last, as files hold them."""
    images = {"labels": result.labels, "membership": result.membership}
    images |= {"hesitation": result.hesitation, **result.extras}
    return {
        role.replace(" ", "_"): np.moveaxis(image, 0, -1)
        if image.ndim > result.labels.ndim
        else image
        for role, image in images.items()
        if role in ("labels", *roles) or (role in result.extras and "extras" in roles)
    }


def given_images(mask: Any, seeds: Any, shape: tuple[int, ...]) -> dict[str, Any]:
    """The mask and seeds are saved with a run, since it cannot be repeated without them."""
    images = {} if mask is None else {"mask": mask != 0}
    if seeds is not None:
        images["seeds"] = seeds.astype(np.min_scalar_type(int(seeds.max())))
    return {role: np.broadcast_to(image, shape) for role, image in images.items()}


def record_path(stem: Path) -> Path:
    return stem.with_name(stem.name + RECORD_ENDING)


def save_run(
    stem: Path,
    extension: str,
    result: Result,
    images: Mapping[str, Any],
    record: Record,
    geometry: Geometry,
    scale: Scale,
    overwrite: bool = False,
    progress: Progress = SILENT,
    inputs: Mapping[str, Path] | None = None,
) -> Record:
    """Write `<stem>_<role><extension>` for each image, and `<stem>_record.json`; all or none.

    `inputs`, by role, are never written over.
    """
    names = {
        role: f"{stem.name}_{role}{'.tif' if extension == '.png' and _is_soft(image) else extension}"
        for role, image in images.items()
    }
    for given, path in (inputs or {}).items():
        for role, name in names.items():
            if stem.with_name(name).resolve() != path.resolve():
                continue
            if role != given:
                raise InputError(f"The {role} would replace {path}. Choose another folder.")
            images = {r: image for r, image in images.items() if r != role}  # it is there already
    with staging(stem.parent, overwrite) as scratch:
        pending = []
        for done, (role, image) in enumerate(images.items()):
            progress(done / len(images) * isinstance(image, np.ndarray))
            pending.append(formats.start_writing(scratch / names[role], image, geometry))
        totals = class_totals(result)
        if extension == ".zarr":  # one graph, so that each block is clustered once
            _, totals = compute((pending, totals), progress)
        record = replace(
            record,
            files=names,
            classes=class_rows(result, scale, totals),
            measurements=record.method.measurements(result, scale),
            notes=[*result.notes, *_leftovers(stem, names)],
            concerns=list(result.concerns),
        )
        record.write(record_path(scratch / stem.name))
    return record


def _leftovers(stem: Path, names: Mapping[str, str]) -> list[str]:
    """Results of the run that this one replaces, which would pass for this one's."""
    try:
        earlier = Record.read(record_path(stem)).files
    except InputError:
        return []
    stale = [name for role, name in earlier.items() if role in _FOUND and name != names.get(role)]
    return [f"{name} is from an earlier run." for name in stale if stem.with_name(name).exists()]


def save_image(path: Path, image: Any, geometry: Geometry, overwrite: bool = False) -> None:
    with staging(path.parent, overwrite) as scratch:
        compute(formats.start_writing(scratch / path.name, image, geometry), SILENT)


def _is_soft(image: Any) -> bool:
    return image.dtype.kind == "f"
