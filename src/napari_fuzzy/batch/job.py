"""One input of a batch, from its file to its saved result. This is what a cluster's worker runs."""

import hashlib
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import numpy as np

from ..contrasts import as_channels
from ..errors import InputError
from ..files import formats
from ..files.atomic import WouldReplace
from ..files.geometry import Geometry
from ..files.record import Record
from ..files.saving import given_images, images_of, record_path, save_run
from ..files.scan import Scan
from ..measures.volumes import Scale
from ..progress import Cancelled, Listener, Progress
from ..segmentation import segment_frames
from .plan import Item

Row = dict[str, Any]


@dataclass(frozen=True, kw_only=True)
class Job:
    recipe: Record
    output: Path
    roles: tuple[str, ...] = ()
    mask: str = ""  # a path, in which {name} and {folder} stand for the input's
    seeds: str = ""
    contrasts: tuple[str, ...] = ()  # further scans, as such paths
    overwrite: bool = False

    def __call__(self, item: Item, listener: Listener | None = None) -> list[Row]:
        """The item's rows of the summary. A fault becomes a row, so that the batch goes on."""
        try:
            return self._rows(item, Progress(listener))
        except Cancelled:
            raise
        except WouldReplace as error:
            return [failure(item, f"{error} Choose another folder, or add --overwrite.")]
        except InputError as error:
            return [failure(item, str(error))]
        except Exception as error:
            return [failure(item, f"Unexpected {type(error).__name__}: {error}")]

    def without_given(self, items: list[Item]) -> list[Item]:
        """Masks, seeds and further contrasts that lie among the inputs are not inputs themselves."""
        patterns = (self.mask, self.seeds, *self.contrasts)
        paths = ((item, self._path(pattern, item)) for item in items for pattern in patterns)
        given = {p.resolve() for item, p in paths if p and p.resolve() != item.source.resolve()}
        return [item for item in items if item.source.resolve() not in given]

    def _rows(self, item: Item, progress: Progress) -> list[Row]:
        mask, seeds = (self._path(pattern, item) for pattern in (self.mask, self.seeds))
        others = [path for pattern in self.contrasts if (path := self._path(pattern, item))]
        recipe = replace(self.recipe, inputs=_digest(item.source, mask, seeds, *others))
        stem = self.output / item.name
        if saved := self._finished(stem, recipe):
            return _summary(item, saved)
        rows = []
        for scan in formats.read(item.source):
            own = stem.with_name(stem.name + scan.name.removeprefix(formats.name_of(item.source)))
            saved = self._finished(own, recipe)
            extension = formats.output_extension(item.source)
            if saved is None:
                scans = [scan, *(each for path in others for each in formats.read(path))]
                saved = self._segment(scans, mask, seeds, recipe, own, extension, progress)
            rows += _summary(item, saved) + [failure(item, note) for note in scan.notes]
        return rows

    def _path(self, pattern: str, item: Item) -> Path | None:
        pattern = pattern.replace("{name}", formats.name_of(item.source))
        return Path(pattern.replace("{folder}", str(item.source.parent))) if pattern else None

    def _finished(self, stem: Path, recipe: Record) -> Record | None:
        """The record of this very run, if it has been saved already."""
        if self.overwrite or not record_path(stem).exists():
            return None
        saved = Record.read(record_path(stem))
        if saved.settings() != recipe:
            raise WouldReplace(f"{record_path(stem)} is from other settings or another input.")
        present = {role for role, name in saved.files.items() if stem.with_name(name).exists()}
        if missing := {"labels", *self.roles} - present - {"extras"}:
            raise WouldReplace(f"{record_path(stem)} is of a run without {', '.join(missing)}.")
        return saved

    def _segment(
        self,
        scans: list[Scan],
        mask_path: Path | None,
        seeds_path: Path | None,
        recipe: Record,
        stem: Path,
        extension: str,
        progress: Progress,
    ) -> Record:
        scan, geometry = scans[0], scans[0].geometry
        image, frame_axes, notes = scan.data, len(geometry.frame_shape), tuple[str, ...]()
        scale = Scale.of(
            recipe.spacing or geometry.spacing, "mm" if recipe.spacing else geometry.unit
        )
        if len(scale.spacing) != len(geometry.spacing):
            raise InputError(f"--spacing needs {len(geometry.spacing)} numbers for this image.")
        channel_axis = -1 if scan.is_colour else None
        if recipe.channels:
            if frame_axes != 1 or scan.is_colour:
                raise InputError(
                    "--channels needs an image with one axis besides its spatial ones."
                )
            geometry = replace(geometry, file_shape=geometry.file_shape[:3], channel_axis=None)
            channel_axis, frame_axes = 0, 0
        if len(scans) > 1:
            if recipe.channels:
                raise InputError("Use either --channels or --with, not both.")
            image, notes = as_channels(scans, recipe.method.anatomical, progress.part(0, 0))
            channel_axis = -1
        mask = None if mask_path is None else formats.read_labels(mask_path, geometry)
        seeds, names = None, dict[int, str]()
        if seeds_path is not None:
            seeds, names = _read_seeds(seeds_path, geometry, scale)
        apart = recipe.slices and len(scale.spacing) == 3
        spacing = (np.inf, *scale.spacing[1:]) if apart else scale.spacing
        listener = progress.part(0, 0.5).as_listener()
        result = segment_frames(
            image,
            recipe.method,
            frame_axes,
            mask,
            seeds,
            spacing,
            channel_axis,
            listener,
            unit="mm" if scale.known else None,
            orientation=geometry.orientation,
        )
        result = replace(result.renamed(names), notes=notes + result.notes)
        images = images_of(result, self.roles) | given_images(mask, seeds, geometry.shape)
        saving = progress.part(0.5, 1, "Saving")
        inputs = {role: path for role, path in (("mask", mask_path), ("seeds", seeds_path)) if path}
        return save_run(
            stem, extension, result, images, recipe, geometry, scale, self.overwrite, saving, inputs
        )


def _read_seeds(path: Path, geometry: Geometry, scale: Scale) -> tuple[np.ndarray, dict[int, str]]:
    if formats.extension_of(path):
        return formats.read_labels(path, geometry), {}
    from ..files.seed_table import read_seeds  # pandas is slow to import

    shape = geometry.shape[len(geometry.frame_shape) :]
    points = read_seeds(path, shape, geometry)
    return points.painted(np.zeros(shape, np.uint8), scale.spacing), points.names


def failure(item: Item, message: str) -> Row:
    return {"input": str(item.source), "status": "failed", "message": message}


def _summary(item: Item, record: Record) -> list[Row]:
    row: Row = {
        "input": str(item.source),
        "status": "check" if record.concerns else "done",
        "message": " ".join(record.concerns + record.notes),
    }
    row |= {
        "labels": str(item.name.with_name(record.files["labels"])),
        "method": record.method.name,
    }
    for entry in record.classes:
        row[f"{entry['name']} voxels"] = entry["voxels"]
        if entry["unit"] not in ("voxels", "pixels"):
            row[f"{entry['name']} {entry['unit']}"] = round(entry["size"], 4)
        row[f"{entry['name']} fuzzy {entry['unit']}"] = round(entry["fuzzy_size"], 4)
    return [row | {name: round(value, 4) for name, value in record.measurements.items()}]


def _files_of(path: Path) -> list[Path]:
    if path.is_dir() and not formats.extension_of(path):
        return list(filter(formats.is_dicom, sorted(path.iterdir())))
    return [file for file in sorted(path.rglob("*")) or [path] if file.is_file()]


def _digest(*paths: Path | None) -> str:
    """Changes when an input does. Sizes and times stand in for contents, which may be huge."""
    files = [file for path in paths if path for file in _files_of(path)]
    stamps = [(file.stat().st_size, file.stat().st_mtime_ns) for file in files]
    return hashlib.sha256(repr(stamps).encode()).hexdigest()[:16]
