"""Saving a walker dock's seeds as CSV, and loading them."""

from __future__ import annotations

from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np

from ...errors import InputError
from ...files.atomic import staging
from ...files.geometry import Geometry
from ...files.seed_table import read_seeds, write_seeds
from ...progress import Listener
from ...seed_points import SeedPoints
from ..source import Source

if TYPE_CHECKING:
    from .walker import WalkerDock

_MOST_LOOSE_POINTS = 200  # more single voxels than this in a CSV were brush strokes


class SeedFiles:
    def __init__(self, dock: WalkerDock) -> None:
        self._dock = dock

    def ask_and_save(self) -> None:
        if path := self._dock.ask_to_save("Save the seeds", "seeds.csv", "CSV (*.csv)"):
            self.save(path)

    def save(self, path: Path) -> None:
        source = self._source()
        seeds = self._dock.seeds.snapshot(source)

        def work(listener: Listener) -> None:
            with staging(path.parent, overwrite=True) as scratch:
                write_seeds(scratch / path.name, seeds.as_points(), _stated_geometry(source))

        self._dock.start_saving(work, lambda _: self._dock.tell(f"Saved {path.name}."))

    def ask_and_load(self) -> None:
        if path := self._dock.ask_to_open("Load seeds", "CSV (*.csv *.tsv *.txt)"):
            self.load(path)

    def load(self, path: Path) -> None:
        source = self._source()

        def work(listener: Listener) -> tuple[SeedPoints, np.ndarray | None]:
            points = read_seeds(path, source.shape, _stated_geometry(source))
            if not len(points.classes):
                raise InputError(f"{path.name} holds no seeds.")
            single = points.radii == 0
            if single.sum() <= _MOST_LOOSE_POINTS:
                return points, None
            strokes = points.only(single).painted(np.zeros(source.shape, np.uint8), source.spacing)
            return points.only(~single), strokes

        def show(loaded: tuple[SeedPoints, np.ndarray | None]) -> None:
            (points, strokes), seeds = loaded, self._dock.seeds
            seeds.classes.name(points.names)
            seeds.start_clicking()
            seeds.clear(source, instead=points)
            if strokes is not None:
                seeds.use_strokes(source, strokes)

        self._dock.errands.start(work, show)

    def _source(self) -> Source:
        """At full resolution, which is what a seeds file refers to."""
        return Source.of(self._dock.viewer, self._dock.inputs.image.layer, one_frame=True)


def _stated_geometry(source: Source) -> Geometry | None:
    geometry = source.file_geometry()
    return geometry if geometry.unit else None
