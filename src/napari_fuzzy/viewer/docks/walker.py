"""The walkers' dock: the outline follows the seeds as they are placed."""

from collections.abc import Iterator, Mapping
from typing import Any

import numpy as np
from napari.layers import Labels, Points
from qtpy.QtWidgets import QWidget

from ...errors import InputError
from ...files.record import Record
from ...progress import Listener
from ...seed_points import BACKGROUND
from ...walker.suggested import confident_cores
from .. import geometry
from ..kept import KeptObjects
from ..runs import Run
from ..source import CURRENT, WHOLE, Source
from ..walks import Preview, Unseeded, Walks
from ..widgets.basics import row
from ..widgets.class_list import FIRST_CLASSES
from .method import MethodDock
from .seeding import SeedPanel


class WalkerDock(MethodDock):
    scopes = (WHOLE, CURRENT)

    def __init__(self, napari_viewer: Any) -> None:
        self._walks = Walks()
        self._walked: Source | None = None
        self._outdated = False  # whether the seeds have changed since the last run began
        self._borrowed_classes = False  # from another dock's result, until that is kept
        super().__init__(napari_viewer)
        self.inputs.one_frame = True
        self.settings.addWidget(self.seeds.more)
        self.live.setText("Update as seeds change")
        self.live.setChecked(True)
        self.seeds.edited.connect(self._seeds_edited)
        self.viewer.dims.events.point.connect(self._slider_moved)
        self.seeds.follow_image()
        if isinstance(active := self.viewer.layers.selection.active, Points):
            self.seeds.points.choose(active)
        if self.inputs.image.layer is not None:
            self.attempt(self.seeds.start_clicking)
            self.rerun_if_live()

    def input_controls(self) -> list[QWidget]:
        self.seeds = SeedPanel(self)
        return [self.seeds]

    def result_controls(self) -> list[QWidget]:
        keep = self.button(
            "Keep", "Move the object to a results layer and start the next.", self.keep
        )
        return [row(self.doubt_button, keep), self.table, self.histogram]

    def inputs_changed(self) -> None:
        self.seeds.follow_image()
        if self.inputs.image.layer is None:
            self._walks, self._walked = Walks(), None
        super().inputs_changed()

    def closing(self) -> None:
        super().closing()
        self.seeds.release()
        self._walks = Walks()

    def run(self) -> None:
        self.inputs.show_image()
        request, walks = self.request(), self._walks
        seeds = self.seeds.snapshot(request.source)
        self._walked, self._outdated = request.source, False
        self.worker.start(lambda listener: walks.run(request, seeds, listener), self._show)

    def headline(self, run: Run) -> str:
        return f"Final, in {run.seconds:.2f} s. Click where it is wrong."

    def repeat(self, record: Record, layers: Mapping[str, Labels]) -> None:
        if "seeds" in layers:  # in a time series, they show which frame was outlined
            seeds = layers["seeds"]
            voxel = np.unravel_index((seeds.data != 0).argmax(), seeds.data.shape)
            geometry.slide_to(self.viewer, seeds, np.array(voxel))
        self.seeds.clear(self.inputs.source())
        self.seeds.classes.name({entry["label"]: entry["name"] for entry in record.classes})
        self.seeds.strokes.choose(layers.get("seeds"))
        super().repeat(record, layers)

    def seed_automatically(self) -> None:
        request, classes = self.request(), list(self.seeds.classes.names)

        def work(listener: Listener) -> np.ndarray:
            image, channel_axis = request.loaded()
            where = (request.mask(), request.source.spacing, channel_axis, listener)
            return confident_cores(image, classes, *where)

        self.errands.start(work, lambda cores: self.seeds.use_strokes(request.source, cores, True))

    def take_over(self, source: Source, seeds: np.ndarray, names: dict[int, str]) -> None:
        """Start from another dock's result, whose cores become suggested seeds."""
        self.inputs.take_part(source)
        self.seeds.clear(source)
        self.seeds.classes.name(names, replace=True)
        self._borrowed_classes = True
        if BACKGROUND not in names.values():  # Keep will take the selected class
            self.seeds.classes.choose(max(names))
        self.seeds.use_strokes(source, seeds, suggested=True)
        self.seeds.start_clicking()

    def keep(self) -> None:
        if self.busy:
            raise InputError("The outline is still being refined. Press Keep when it is final.")
        run = self.shown_run()
        source, result = run.request.source, run.result
        if self._outdated or source.window != self.inputs.source().window:
            raise InputError("The outline is not that of the seeds in view. Press Run first.")
        classes = dict(zip(result.label_values, result.class_names, strict=True))
        objects = [k for k, name in classes.items() if name != BACKGROUND]
        objects = objects if BACKGROUND in classes.values() else [self.seeds.classes.current]
        kept, numbers = KeptObjects(self.viewer, source), []
        for label in objects:
            twin = kept.twin_of(region := result.labels == label)
            question = f"Most of this outline is already kept as number {twin}. Replace that?"
            if number := kept.add(region, twin if twin and self.confirms(question) else 0):
                numbers.append(f"{classes[label]} as number {number}")
        if not numbers:
            raise InputError("Nothing was kept, as the outline holds nothing new.")
        self.outputs(source).forget_edits()
        self.withdraw(source)
        self.seeds.clear(source)
        if self._borrowed_classes:
            self.seeds.classes.name(FIRST_CLASSES, replace=True)
        self.seeds.classes.choose(1 if self._borrowed_classes else objects[0])
        self._borrowed_classes = False
        self.worker.cancel()  # the run that clearing the seeds has started would hide this message
        self.tell(
            f"Kept {', '.join(numbers)} in “{kept.layer.name}”, which File > Save writes. "
            "Click in the next object."
        )

    def _seeds_edited(self) -> None:
        self._outdated = True
        if self.inputs.image.layer is not None and self.live.isChecked():
            self.attempt(self.run)

    def _slider_moved(self, event: Any) -> None:
        image, walked = self.inputs.image.layer, self._walked
        if walked is None or walked.layer is not image or not walked.is_part:
            return
        if image in self.viewer.layers and self.inputs.source().window != walked.window:
            self.rerun_if_live()

    def _show(self, outcome: Unseeded | Preview | Run) -> Iterator[None]:
        if isinstance(outcome, Run):
            self.seeds.classes.include(outcome.result.label_values)
            yield from self.show_run(outcome)
            self._raise_points()
        elif isinstance(outcome, Unseeded):
            self.withdraw(outcome.source)  # an outline must not outlive the seeds that made it
            self.tell(outcome.advice)
        elif outcome.source.layer in self.viewer.layers:
            self.outputs(outcome.source).show_labels(
                outcome.source, outcome.labels, self.seeds.classes.names
            )
            self.tell("Preview on screen. Refining…")

    def _raise_points(self) -> None:
        layers, points = self.viewer.layers, self.seeds.points.layer
        if points is not None and layers[-1] is not points:
            layers.move(layers.index(points), len(layers))
