"""A dock's run: what was asked for, what came of it, and saving it. Nothing here touches Qt."""

import time
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import numpy as np

from ..contrasts import as_channels
from ..errors import InputError
from ..files import formats
from ..files.record import Record
from ..files.saving import given_images, images_of, save_run
from ..measures.histogram import Histogram
from ..measures.overlap import overlap
from ..measures.validity import validity
from ..measures.volumes import Scale, class_rows
from ..method import Method
from ..progress import Listener, Progress
from ..result import Result
from ..samples import phantom
from ..segmentation import check_fits, segment, segment_frames, segment_in_blocks, stays_lazy
from ..tasks.brain.template import template_map
from .source import Source, with_channels

MEASURES = {
    "partition_coefficient": ("PC", "Partition coefficient: higher is crisper, not more right."),
    "partition_entropy": ("PE", "Partition entropy: lower is crisper, not more right."),
    "xie_beni": (
        "Xie-Beni",
        "Lower means tighter, better separated intensities. It ignores shape.",
    ),
    "entropy_e": (
        "E",
        "Paper A's entropy: least for any threshold, so it cannot reward denoising.",
    ),
    "dice": ("Dice", "Overlap with the reference, from 0 to 1."),
    "jaccard": ("Jaccard", "Overlap with the reference; stricter than Dice, in the same order."),
    "accuracy": ("Accuracy", "The share of voxels that are right. A large background flatters it."),
    "precision": ("Precision", "The share of what was found that is true."),
    "sensitivity": ("Sensitivity", "The share of the truth that was found."),
    "specificity": ("Specificity", "The share of the rest that was left alone."),
    "hausdorff_95": ("HD95", "The 95% Hausdorff distance: in mm, or in voxels with no scale."),
}


def warm_up(method: Method, listener: Listener) -> None:
    """Load or compile a method's kernels before they are wanted, by running it on a toy."""
    if method.anatomical:
        segment(template_map("t1")[::4, ::4, ::4], method, progress=listener, orientation="IPL")
        return
    image, truth = (np.pad(a, 2) for a in phantom((24, 24, 24), classes=2))
    seeds = truth * (np.arange(truth.size) % 97 == 0).reshape(truth.shape)
    for part in (np.s_[:], np.s_[14]):  # some methods take only a volume, or only a slice
        with suppress(InputError):
            segment(
                image[part], method, seeds=seeds[part] if method.seeded else None, progress=listener
            )
            return


@dataclass(frozen=True, eq=False)
class Request:
    method: Method
    source: Source
    others: list[Source]
    mask: Callable[[], Any]
    scale: Scale
    aligning: bool = False  # whether some of the others lie on other grids

    @property
    def given_spacing(self) -> list[float] | None:
        """Where the dock overrules the layer's."""
        return None if self.scale == self.source.scale else list(self.scale.spacing)

    def loaded(self) -> tuple[np.ndarray, int | None]:
        image, channel_axis = with_channels(self.source, self.others)
        return self._in_memory(image), channel_axis

    def _in_memory(self, image: Any) -> np.ndarray:
        check_fits(image, self.method, self.source.shape)
        return np.asarray(image)

    def run(self, listener: Listener) -> "Run":
        began, source, mask = time.perf_counter(), self.source, self.mask()
        if self.aligning:
            scans = [each.scan() for each in (source, *self.others)]
            image, notes = as_channels(scans, True, Progress(listener, "Aligning", stop=0))
            channel_axis: int | None = -1
        else:
            (image, channel_axis), notes = with_channels(source, self.others), ()
        where = (source.spacing, channel_axis, listener)
        if stays_lazy(image, self.method) and not source.frame_axes:
            result = segment_in_blocks(image, self.method, mask, *where, slice_at_a_time=True)
            return Run(self, None, mask, None, result, [], None, {}, time.perf_counter() - began)
        image = self._in_memory(image)
        result = segment_frames(
            image,
            self.method,
            source.frame_axes,
            mask,
            None,
            *where,
            unit="mm" if self.scale.known else None,
            orientation=source.orientation() if self.method.anatomical else None,
        )
        result = replace(result, notes=notes + result.notes)
        return self.finished(image, mask, None, result, began)

    def notes(self) -> tuple[str, ...]:
        """What the viewer chose that a record's settings cannot say."""
        source = self.source
        corner = ", ".join(str(side.start) for side in source.window)
        chosen = {
            f"Only the slice or frame that starts at voxel ({corner}) was segmented.": source.is_part,
            f"Level {source.level} of the pyramid was segmented.": source.level,
            f"Further layers were used as channels: {len(self.others)}.": self.others,
        }
        return tuple(note for note, applies in chosen.items() if applies)

    def finished(
        self, image: np.ndarray, mask: Any, seeds: Any, result: Result, began: float
    ) -> "Run":
        seconds = time.perf_counter() - began
        triangular = getattr(self.method, "start", "") == "triangles"
        histogram = Histogram.of(image, result, triangular)
        measurements = self.method.measurements(result, self.scale)
        classes = class_rows(result, self.scale)
        return Run(self, image, mask, seeds, result, classes, histogram, measurements, seconds)


@dataclass(frozen=True, eq=False)
class Run:
    request: Request
    image: np.ndarray | None  # None if the result is lazy
    mask: Any
    seeds: np.ndarray | None
    result: Result
    classes: list[dict[str, Any]]
    histogram: Histogram | None
    measurements: dict[str, float]
    seconds: float

    def with_labels(self, labels: np.ndarray) -> "Run":
        """With the user's hand edits."""
        notes = (*self.result.notes, "The labels were edited by hand after the run.")
        result = replace(self.result, labels=labels.reshape(self.result.labels.shape), notes=notes)
        scale = self.request.scale
        measurements = self.request.method.measurements(result, scale)
        return replace(
            self, result=result, classes=class_rows(result, scale), measurements=measurements
        )

    def measures(
        self, reference: np.ndarray | None, listener: Listener
    ) -> dict[str, dict[str, float]]:
        """By column: "All", with the means over classes, then each class of the reference."""
        if self.image is None:
            raise InputError("Measures need the result in memory. Segment the current slice.")
        source = self.request.source
        channel_axis = -1 if self.image.ndim > self.result.labels.ndim else None
        columns = {"All": validity(self.image, self.result, channel_axis)}
        if reference is not None:
            # Frames lie far apart, so that no surface distance crosses between them.
            spacing = (*[1e6] * source.frame_axes, *self.request.scale.spacing)
            scores = overlap(
                self.result.labels, np.asarray(reference), spacing, Progress(listener, "Measuring")
            )
            for name in next(iter(scores.values())):
                columns["All"][name] = float(np.mean([score[name] for score in scores.values()]))
            columns |= {f"Ref. {value}": score for value, score in scores.items()}
        return {c: {MEASURES[k][0]: v for k, v in column.items()} for c, column in columns.items()}

    def save(self, path: Path, overwrite: bool, listener: Listener) -> Record:
        """`path` names the labels; the other files go beside it."""
        request, source, result = self.request, self.request.source, self.result
        if not (extension := formats.extension_of(path)):
            raise InputError(f"Give {path.name} an ending, such as .nii.gz, .nrrd, .png or .zarr.")
        if self.image is None:  # thick blocks, which are much faster to write than the viewer's
            image, channel_axis = with_channels(source, request.others)
            result = segment_in_blocks(
                image, request.method, self.mask, source.spacing, channel_axis, listener
            )
        geometry, result = (
            source.file_geometry(),
            replace(result, notes=result.notes + request.notes()),
        )
        images = images_of(result, ("membership", "hesitation", "extras"))
        images |= given_images(self.mask, self.seeds, source.shape)
        for role, image in images.items():
            trailing = image.shape[len(source.shape) :]
            images[role] = source.in_whole_image(image).reshape(geometry.shape + trailing)
        record = Record(
            method=request.method,
            slices=source.slices_apart,
            channels="channel" in source.roles,
            spacing=request.given_spacing,
            contrasts=len(request.others),
        )
        stem = path.with_name(formats.name_of(path).removesuffix("_labels"))
        progress = Progress(listener, "Saving")
        return save_run(
            stem, extension, result, images, record, geometry, request.scale, overwrite, progress
        )
