"""A walker's runs from click to click, keeping all that does not depend on the seeds."""

import time
from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from ..errors import InputError
from ..progress import Listener, Progress
from ..reporting import reporting_to
from ..seed_points import SeedPoints
from ..volume import Volume
from ..walker.base import PreparedWalk, Walker
from ..walker.seeding import Seeding
from ..walker.suggested import yielding_to
from .runs import Request, Run
from .source import Source

_KEYS = "The keys 1 and 2 switch class."
_PREVIEW_ABOVE = 600_000  # voxels; below it the final result is as quick


def invitation(source: Source) -> str:
    depth = ", on slices above and below too" * (len(source.space) > 2)
    return f"Click in the object. Then press 2 and click round it{depth}; 1 switches back."


@dataclass(frozen=True, eq=False)
class Seeds:
    """A snapshot of the seed layers."""

    source: Source
    points: SeedPoints
    strokes: Callable[[], Any]
    strokes_are_suggested: bool

    def stroke_image(self) -> np.ndarray:
        strokes = self.strokes()
        if strokes is None:
            return np.zeros(self.source.shape, np.uint8)
        strokes = np.asarray(strokes)
        spacing = self.source.spacing
        return yielding_to(self.points, strokes, spacing) if self.strokes_are_suggested else strokes

    def image(self) -> np.ndarray:
        return self.points.painted(self.stroke_image(), self.source.spacing)

    def as_points(self) -> SeedPoints:
        """With each painted voxel as a point of radius 0, so that a CSV holds them all."""
        strokes, points = self.stroke_image(), self.points
        at = np.argwhere(strokes)
        return replace(
            points,
            positions=np.vstack([at, points.positions]),
            classes=np.r_[strokes[*at.T], points.classes].astype(int),
            radii=np.r_[np.zeros(len(at)), points.radii],
        )


@dataclass(frozen=True, eq=False)
class Unseeded:
    source: Source
    advice: str


@dataclass(frozen=True, eq=False)
class Preview:
    source: Source
    labels: np.ndarray


@dataclass(frozen=True, eq=False)
class _Kept:
    key: tuple[Any, ...]
    image: np.ndarray
    mask: Any
    walk: PreparedWalk


class Walks:
    """Used by one worker, so by one thread at a time."""

    def __init__(self) -> None:
        self._kept: _Kept | None = None

    def prepared(self, request: Request, progress: Progress) -> _Kept:
        sources, mask, kept = (request.source, *request.others), request.mask(), self._kept
        key = (request.method, [(s.fingerprint(), s.window, s.spacing) for s in sources])
        if kept is None or kept.key != key or not np.array_equal(kept.mask, mask):
            self._kept = kept = None
            image, channel_axis = request.loaded()
            volume = Volume.of(
                image, mask=mask, spacing=request.source.spacing, channel_axis=channel_axis
            )
            assert isinstance(request.method, Walker)
            walk = request.method.prepare(volume, progress.part(0, 1, "Weighing edges"))
            self._kept = kept = _Kept(key, image, mask, walk)
        return kept

    def run(
        self, request: Request, seeds: Seeds, listener: Listener
    ) -> Iterator[Unseeded | Preview | Run]:
        began = time.perf_counter()
        with reporting_to(listener) as progress:
            kept, painted = self.prepared(request, progress.part(0, 0.1)), seeds.image()
            volume = kept.walk.volume.with_seeds(painted)
            try:
                seeding = Seeding.of(volume)
            except InputError as error:
                yield Unseeded(
                    request.source,
                    f"{error} {_KEYS}" if painted.any() else invitation(request.source),
                )
                return
            stage = "Walking"
            if volume.mask.size > _PREVIEW_ABOVE:
                labels = kept.walk.preview(seeding, progress.part(0.1, 0.2, stage))
                yield Preview(request.source, labels)
                stage = "Preview on screen. Refining"
            result = kept.walk.solve(seeding, progress.part(0.2, 1, stage)).shaped_like(volume)
        yield request.finished(
            kept.image, kept.mask, painted, result.renamed(seeds.points.names), began
        )
