"""The entry points: an array and a method in, a result out."""

from collections.abc import Sequence
from dataclasses import replace
from math import prod
from typing import Any

import numpy as np

from .contrasts import as_channels
from .errors import InputError
from .files.scan import Scan
from .memory import require_memory
from .method import Method
from .progress import Listener, Progress
from .reporting import reporting_to
from .result import Result
from .volume import Volume, spatial_shape

LARGEST_LOADED = 50_000_000


def segment(
    image: Any,
    method: Method,
    mask: Any = None,
    seeds: Any = None,
    spacing: Sequence[float] | None = None,
    channel_axis: int | None = None,
    progress: Listener | None = None,
    *,
    unit: str | None = None,
    orientation: str | None = None,
) -> Result:
    """Segment a 2D or 3D image: an array, a scan from `read`, or a list of scans as channels.

    `mask` marks the voxels to segment. `seeds`, for the walkers, holds a class number at each
    seed and 0 elsewhere. `spacing` is the voxel size along each spatial axis; an infinite one
    keeps the slices along that axis apart. `unit` is that of `spacing`, and `orientation` says
    where each axis points, as in "RAS"; a scan brings all three. `progress` is called with the fraction done and the
    stage's name, and may raise `Cancelled`. Bad input raises `InputError`.
    A dask or zarr array of over 50 million values goes to `segment_in_blocks` if the method can.

    >>> from napari_fuzzy import FCM
    >>> segment(np.array([[1, 2], [8, 9]]), FCM(classes=2)).labels.tolist()
    [[1, 1], [2, 2]]
    """
    if not isinstance(method, Method):
        raise InputError(f"method must be a method with its parameters, as FCM(), not {method!r}.")
    if seeds is not None and not method.seeded:
        raise InputError(f"{method.name} takes no seeds. Leave them out, or use a random walker.")
    if scans := _scans_in(image):
        stated = {"spacing": spacing, "unit": unit, "orientation": orientation}
        return _segment_scans(scans, method, mask, seeds, channel_axis, progress, stated)
    shape = spatial_shape(np.shape(image), spacing, channel_axis)
    if stays_lazy(image, method):
        return segment_in_blocks(image, method, mask, spacing, channel_axis, progress)
    check_fits(image, method, shape)
    with reporting_to(progress) as report:
        report()
        volume = Volume.of(
            image,
            mask=mask,
            seeds=seeds,
            spacing=spacing,
            channel_axis=channel_axis,
            unit=unit,
            orientation=orientation,
        )
        result = method.run(volume, report).shaped_like(volume)
        report(1.0)
    return result


def _scans_in(image: Any) -> Sequence[Scan]:
    given = image if isinstance(image, list | tuple) else [image]
    return given if all(isinstance(each, Scan) for each in given) else ()


def _segment_scans(
    scans: Sequence[Scan],
    method: Method,
    mask: Any,
    seeds: Any,
    channel_axis: int | None,
    progress: Listener | None,
    stated: dict[str, Any],
) -> Result:
    """What the caller has `stated` overrules the first scan's header."""
    image, geometry, notes = scans[0].data, scans[0].geometry, tuple[str, ...]()
    frame_axes, whole = len(geometry.frame_shape), Progress(progress)
    if len(scans) > 1:
        image, notes = as_channels(scans, method.anatomical, whole.part(0, 0.3, "Aligning"))
        channel_axis, whole = -1, whole.part(0.3, 1)
    elif scans[0].is_colour:
        channel_axis = -1
    elif channel_axis is not None or geometry.channel_axis is not None:
        channel_axis = geometry.channel_axis if channel_axis is None else channel_axis
        frame_axes = max(frame_axes - 1, 0)
        if frame_axes:  # the frames must come first
            image, channel_axis = np.moveaxis(image, channel_axis or 0, -1), -1
    header: dict[str, Any] = {"orientation": geometry.orientation}
    if stated["spacing"] is None:
        header |= {"spacing": tuple(geometry.spacing), "unit": geometry.unit}
    header |= {name: value for name, value in stated.items() if value is not None}
    listener = None if progress is None else whole.as_listener()
    result = segment_frames(
        image,
        method,
        frame_axes,
        mask,
        seeds,
        channel_axis=channel_axis,
        progress=listener,
        **header,
    )
    return replace(result, notes=notes + result.notes)


def stays_lazy(image: Any, method: Method) -> bool:
    chunked = hasattr(image, "chunks") and prod(image.shape) > LARGEST_LOADED
    return chunked and method.works_in_blocks()


def segment_in_blocks(
    image: Any,
    method: Method,
    mask: Any = None,
    spacing: Sequence[float] | None = None,
    channel_axis: int | None = None,
    progress: Listener | None = None,
    slice_at_a_time: bool = False,
) -> Result:
    """Fit the centres to a sample now, and give a result whose images are dask arrays.

    `slice_at_a_time` makes their chunks thin, which suits a viewer and not a writer.
    """
    from .clustering.base import Clustering
    from .clustering.blockwise import cluster_in_blocks

    if not (isinstance(method, Clustering) and method.works_in_blocks()):
        raise InputError(f"{method.name}, as set, needs the whole image in memory. Try sifcm.")
    with reporting_to(progress) as report:
        return cluster_in_blocks(
            image, method, mask, spacing, channel_axis, report, slice_at_a_time
        )


def check_fits(image: Any, method: Method, shape: tuple[int, ...], copies: int = 1) -> None:
    """Refuse an image of this spatial shape if the run would exhaust memory."""
    values = prod(np.shape(image))
    unread = 0 if isinstance(image, np.ndarray) else 4 * values
    require_memory(
        unread + copies * prod(shape) * method.bytes_per_voxel(values // prod(shape)),
        f"{method.name} on {prod(shape):,} voxels",
        "Crop the image, use a coarser level, or cluster it block by block as a zarr volume.",
    )


def segment_frames(
    image: Any,
    method: Method,
    frame_axes: int = 1,
    mask: Any = None,
    seeds: Any = None,
    spacing: Sequence[float] | None = None,
    channel_axis: int | None = None,
    progress: Listener | None = None,
    **placement: str | None,
) -> Result:
    """Segment each frame along the first `frame_axes` axes by itself, and stack the results.

    `mask` and `seeds` are those of one frame, or of all. `spacing`, and any `unit` and
    `orientation`, are those of one frame.
    The result's centres are the frames' mean.
    """
    frames, frame_shape = np.shape(image)[:frame_axes], np.shape(image)[frame_axes:]
    if not frames:
        return segment(image, method, mask, seeds, spacing, channel_axis, progress, **placement)
    if channel_axis is not None and channel_axis >= 0:
        channel_axis -= len(frames) + len(frame_shape)
    shape = spatial_shape(frame_shape, spacing, channel_axis)
    check_fits(image, method, frames + shape, copies=2)

    def of_frame(array: Any, index: tuple[int, ...]) -> Any:
        return array[index] if array is not None and np.shape(array) == frames + shape else array

    results = {}
    for done, index in enumerate(np.ndindex(frames)):
        share = Progress(progress).part(done / prod(frames), (done + 1) / prod(frames))
        try:
            results[index] = segment(
                image[index],
                method,
                of_frame(mask, index),
                of_frame(seeds, index),
                spacing,
                channel_axis,
                share.as_listener(),
                **placement,
            )
        except InputError as error:
            raise InputError(f"Frame {', '.join(map(str, index))}: {error}") from error
    return _stacked(list(results.values()), frames)


def _stacked(results: list[Result], frames: tuple[int, ...]) -> Result:
    first = results[0]
    if any(result.label_values != first.label_values for result in results):
        raise InputError("The frames have different classes. Seed every class in every frame.")
    ndim = first.labels.ndim
    shared = [name for name in first.extras if all(name in r.extras for r in results)]

    def stack(images: list[np.ndarray]) -> np.ndarray:
        shape = images[0].shape
        return np.stack(images, -ndim - 1).reshape(*shape[:-ndim], *frames, *shape[-ndim:])

    return replace(
        first,
        labels=stack([r.labels for r in results]),
        membership=stack([r.membership for r in results]),
        hesitation=stack([r.hesitation for r in results]),
        mask=stack([r.mask for r in results]),
        extras={name: stack([r.extras[name] for r in results]) for name in shared},
        centers=np.mean([r.centers for r in results], axis=0),
        iterations=max(r.iterations for r in results),
        converged=all(r.converged for r in results),
        notes=tuple(dict.fromkeys(note for r in results for note in r.notes)),
        concerns=tuple(dict.fromkeys(concern for r in results for concern in r.concerns)),
    )
