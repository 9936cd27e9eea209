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
from ..outputs import label_colours
from ..runs import Run
from ..source import CURRENT, WHOLE, Source
from ..stacking import ORIGIN_KEY, Origin, add_unselected
from ..walks import Preview, Unseeded, Walks
from ..widgets.basics import row
from .method import MethodDock
from .seeding import SeedPanel


class WalkerDock(MethodDock):
    scopes = (WHOLE, CURRENT)

    def __init__(self, napari_viewer: Any) -> None:
        self._walks, self._kept = Walks(), dict[Any, Labels]()
        super().__init__(napari_viewer)
        self.inputs.one_frame = True
        self.settings.addWidget(self.seeds.more)
        self.live.setText("Update as seeds change")
        self.live.setChecked(True)
        self.seeds.edited.connect(self._seeds_edited)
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
            self._walks = Walks()
        super().inputs_changed()

    def closing(self) -> None:
        super().closing()
        self.seeds.release()
        self._walks = Walks()

    def whole_source(self) -> Source:
        """At full resolution, which is what a seeds file refers to."""
        return Source.of(self.viewer, self.inputs.image.layer, one_frame=True)

    def run(self) -> None:
        self.inputs.show_image()
        request, walks = self.request(), self._walks
        seeds = self.seeds.snapshot(request.source)
        self.worker.start(lambda listener: walks.run(request, seeds, listener), self._show)

    def headline(self, run: Run) -> str:
        return f"Final, in {run.seconds:.2f} s. Click where it is wrong."

    def repeat(self, record: Record, layers: Mapping[str, Labels]) -> None:
        self.seeds.clear()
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
        self.inputs.image.choose(source.layer)
        self.inputs.level.setCurrentIndex(source.level)
        self.inputs.scope.setCurrentText(CURRENT if source.is_slice else WHOLE)
        self.seeds.clear()
        self.seeds.classes.name(names, replace=True)
        self.seeds.use_strokes(source, seeds, suggested=True)
        self.seeds.start_clicking()

    def keep(self) -> None:
        if self.busy:
            raise InputError("The outline is still being refined. Press Keep when it is final.")
        run = self.shown_run()
        source, result = run.request.source, run.result
        classes = dict(zip(result.label_values, result.class_names, strict=True))
        objects = [k for k, name in classes.items() if name != BACKGROUND]
        objects = objects if BACKGROUND in classes.values() else [self.seeds.classes.current]
        kept = self._kept_layer(Source.of(self.viewer, source.layer, level=source.level))
        target = kept.data[source.grid_window].reshape(source.shape)
        first = int(kept.data.max()) + 1
        for number, label in enumerate(objects, first):
            target[(result.labels == label) & (target == 0)] = number  # earlier objects stay whole
        kept.data[source.grid_window] = target.reshape(source.grid)
        kept.refresh()
        self.outputs(source).forget_edits()
        self.withdraw(source)
        self.seeds.clear()
        self.seeds.classes.choose(objects[0])
        self.worker.cancel()  # the run that clearing the seeds has started would only hide this message
        self.tell(
            f"Kept as number {first} in “{kept.name}”, which File > Save writes. Click in the next object."
        )

    def _kept_layer(self, source: Source) -> Labels:
        key = (source.layer.unique_id, source.level)
        if key not in self._kept or self._kept[key] not in self.viewer.layers:
            layer = Labels(
                np.zeros(source.grid, np.uint16),
                name=f"{source.layer.name} kept objects",
                metadata={ORIGIN_KEY: Origin(source)},
                colormap=label_colours({}, skip=2),  # not the colours of the two seed classes
                opacity=0.5,
                **source.placement,
            )
            self._kept[key] = add_unselected(self.viewer, layer)
        return self._kept[key]

    def _seeds_edited(self) -> None:
        if self.inputs.image.layer is not None and self.live.isChecked():
            self.attempt(self.run)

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
