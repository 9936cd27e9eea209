"""The dock of one method, built from its declaration."""

from collections.abc import Iterator, Mapping
from functools import partial
from typing import Any, ClassVar

import numpy as np
from napari.layers import Labels
from qtpy.QtCore import QTimer
from qtpy.QtWidgets import QCheckBox, QWidget

from ...clustering.suggest import Suggestion, suggest_classes
from ...errors import InputError
from ...files.record import Record
from ...measures.doubt import doubtful_places
from ...measures.volumes import Scale
from ...method import Method
from ...progress import Listener
from ...reporting import COMPILING
from ...seed_points import BACKGROUND
from ...walker.suggested import cores_of
from .. import geometry
from ..jobs import Worker
from ..outputs import ResultLayers, colour_of, named_classes
from ..recount import Recount
from ..runs import Request, Run, warm_up
from ..source import CURRENT, SLICES, WHOLE, Source
from ..widgets.basics import Form, alert_label, column, folded, row, text_label
from ..widgets.choosers import Inputs
from ..widgets.parameters import Parameters
from ..widgets.plots import HistogramChart, SuggestionChart
from ..widgets.table import Table
from .base import Dock, open_dock
from .panels import MeasuresPanel, SavePanel


class MethodDock(Dock):
    kind: ClassVar[type[Method]]
    scopes: ClassVar[tuple[str, ...]] = (WHOLE, SLICES, CURRENT)
    background: ClassVar[str] = BACKGROUND

    def __init__(self, napari_viewer: Any) -> None:
        super().__init__(napari_viewer)
        self._runs: dict[Any, Run] = {}  # each image's latest
        self._outputs: dict[Any, ResultLayers] = {}
        self._places: list[tuple[int, ...]] = []
        self.inputs, self.main, self.more = Inputs(self.viewer, self.scopes), Form(), Form()
        self._image = self.inputs.image.layer
        self.suggest_button = self.button(
            "Suggest", "Estimate the number of classes.", self.suggest
        )
        self.parameters = Parameters(
            self.kind, self.main, self.more, {"classes": self.suggest_button}
        )
        self.live = QCheckBox("Rerun on change")
        self.live.setToolTip("Run again whenever a setting changes.")
        self.histogram, self.suggestion, self.table = HistogramChart(), SuggestionChart(), Table()
        self._recount = Recount(self, self.fill_table)
        self.doubt_button = self.button(
            "Go to the most doubtful place", "Press again for the next one.", self.go_to_doubt
        )
        self.refine_button = self.button(
            "Refine", "Hand the result to the fuzzy walker, where a click mends it.", self.refine
        )
        self.measures, self.saving = MeasuresPanel(self), SavePanel(self)
        self.concerns = alert_label()
        self.results = column(
            self.concerns,
            *self.result_controls(),
            folded("Measures", self.measures),
            self.saving.save_button,
        )
        self.results.hide()
        self.settings = folded("More settings", self.inputs.more, self.more, self.saving)
        self.add(text_label(self.kind.summary), self.inputs, self.main, *self.input_controls())
        self.add(self.settings, self.run_row, self.live, self.progress, self.status, self.results)

        self._soon = QTimer(self, singleShot=True, timeout=lambda: self.attempt(self.run))
        self.parameters.changed.connect(self.rerun_if_live)
        self.inputs.changed.connect(self.inputs_changed)
        self.viewer.layers.events.removed.connect(self._forget_removed)
        self._warmer = Worker()
        self._warmer.progressed.connect(self._show_compiling)
        self.destroyed.connect(self._warmer.abandon)
        # Two threads that import the same libraries at once can find them half loaded.
        self.worker.waits_for = self._warmer
        self._warmer.start(partial(warm_up, self.kind()), self._warmed_up)

    @property
    def busy(self) -> bool:
        return super().busy or self._soon.isActive() or self._recount.busy

    @property
    def last(self) -> Run | None:
        """The latest run on the chosen image."""
        return self._runs.get(self.inputs.image.layer)

    def input_controls(self) -> list[QWidget]:
        return [self.suggestion]

    def result_controls(self) -> list[QWidget]:
        return [self.histogram, self.table, row(self.doubt_button, self.refine_button)]

    def scale_of(self, source: Source) -> Scale:
        return source.scale

    def use_spacing(self, spacing: list[float] | None, source: Source) -> None:
        """That of a record. Most docks can only take the layer's."""
        own = source.scale.spacing
        if spacing is not None and (len(spacing) != len(own) or not np.allclose(spacing, own)):
            raise InputError(
                f"The record's voxels measure {spacing} mm. Give the layer that scale."
            )

    def request(self) -> Request:
        source = self.inputs.source()
        return self.inputs.request(self.parameters.method(), source, self.scale_of(source))

    def run(self) -> None:
        self.inputs.show_image()
        self.worker.start(self.request().run, self.show_run)

    def repeat(self, record: Record, layers: Mapping[str, Labels]) -> None:
        """Run with a record's mask and seeds, which have been opened as `layers`."""
        self.inputs.masking.choose(layers.get("mask"))
        self.run()

    def inputs_changed(self) -> None:
        if self.inputs.image.layer is not self._image:  # merely choosing one does not segment it
            self._image = self.inputs.image.layer
            self.suggestion.hide()
            self.show_figures()
            if (run := self.last) is not None:
                self._recount.watch(self.outputs(run.request.source).get("labels"), run, now=True)
        elif self.last is not None:
            self.rerun_if_live()

    def rerun_if_live(self, delay: int = 120) -> None:
        if self.live.isChecked():
            self._soon.start(delay)

    def cancel(self) -> None:
        self._soon.stop()
        super().cancel()

    def closing(self) -> None:
        self.live.setChecked(False)
        self._soon.stop()
        self._warmer.cancel()
        super().closing()

    def outputs(self, source: Source) -> ResultLayers:
        if source.layer not in self._outputs:
            self._outputs[source.layer] = ResultLayers(self.viewer, self.kind.name)
        return self._outputs[source.layer]

    def show_run(self, run: Run) -> Iterator[None]:
        source = run.request.source
        if source.layer not in self.viewer.layers:
            self.tell("The image was closed during the run.")
            return
        self._runs[source.layer] = run
        self.show_figures()
        for _ in self.outputs(source).show(source, run.result, self.background):
            yield
            if source.layer not in self.viewer.layers:  # or the whole viewer has closed
                return
        if run is self.last:
            self._recount.watch(self.outputs(source).get("labels"), run)

    def fill_table(self, run: Run) -> None:
        self.table.fill(self.table_rows(run), self.table_colours(run))

    def withdraw(self, source: Source) -> None:
        self.outputs(source).blank()
        self._runs.pop(source.layer, None)
        self.show_figures()

    def show_figures(self) -> None:
        """They are always those of the image that the dock names."""
        run, self._places = self.last, []
        self._recount.stop()
        self.results.setVisible(run is not None)
        if run is None:
            self.tell("")
            return
        self.concerns.setText("\n".join(["⚠ Check this result.", *run.result.concerns]))
        self.concerns.setVisible(bool(run.result.concerns))
        if run.histogram is None:
            self.histogram.hide()
        else:
            self.histogram.show_histogram(run.histogram, run.result.label_values)
        self.fill_table(run)
        self.measures.table.fill([])
        self.tell(" ".join([self.headline(run), *run.result.notes]))

    def headline(self, run: Run) -> str:
        lazy = " Slices are computed as you view them." * (run.image is None)
        return f"Done in {run.seconds:.2f} s, {run.result.iterations} iterations.{lazy}"

    def table_rows(self, run: Run) -> list[dict[str, Any]]:
        count = "Voxels" if len(run.request.source.space) > 2 else "Pixels"
        return [
            {
                "Class": entry["name"],
                "Centre": float(np.mean(entry["center"])),
                count: entry["voxels"],
            }
            | ({entry["unit"]: entry["size"]} if run.request.scale.known else {})
            for entry in run.classes
        ]

    def table_colours(self, run: Run) -> list[str]:
        return [colour_of(entry["label"]) for entry in run.classes]

    def shown_run(self, in_memory: bool = True) -> Run:
        """The last run, with any edits that the user has painted on its labels."""
        if self.last is None:
            raise InputError("There is no result yet. Press Run first.")
        if in_memory and self.last.image is None:
            raise InputError("That needs the result in memory. Segment the current slice instead.")
        outputs = self.outputs(self.last.request.source)
        layer = outputs.get("labels")
        if layer is not None and outputs.is_edited("labels"):
            return self.last.with_labels(layer.data.copy())
        return self.last

    def go_to_doubt(self) -> None:
        run = self.shown_run()
        source = run.request.source

        def visit(places: list[tuple[int, ...]]) -> None:
            if not places:
                raise InputError("Nothing in this result is doubtful.")
            self._places = [*places[1:], places[0]]
            geometry.look_at(
                self.viewer, source.layer, geometry.mapped(source.to_layer, np.array(places[0]))
            )
            self.tell(f"It is in the middle of the view, at {places[0]}. Press again for the next.")

        if self._places:
            visit(self._places)
        else:
            hesitation = run.result.hesitation.reshape(source.grid)
            self.errands.start(lambda _: doubtful_places(hesitation), visit)

    def refine(self) -> None:
        run = self.shown_run()
        source, result = run.request.source, run.result
        if source.frame_axes:
            raise InputError("Refine takes one frame. Segment the current slice first.")

        def hand_over(seeds: np.ndarray) -> None:
            names = named_classes(result, self.background)
            if not result.mask.all():
                names[max(names) + 1] = BACKGROUND
            self.outputs(source).hide()
            open_dock(self.viewer, "fuzzy_random_walker").take_over(source, seeds, names)
            self.tell("Handed to the fuzzy walker. Click where the outline is wrong.")

        def work(listener: Listener) -> np.ndarray:
            labels = np.where(result.mask, result.labels, max(result.label_values) + 1)
            return cores_of(labels, source.scale.spacing)

        self.errands.start(work, hand_over)

    def suggest(self) -> None:
        request = self.request()

        def work(listener: Listener) -> Suggestion:
            image, channel_axis = request.loaded()
            first, mask = (0,) * request.source.frame_axes, request.mask()
            mask = None if mask is None else mask[first]
            return suggest_classes(
                image[first], mask, request.source.spacing, channel_axis, listener
            )

        def show(suggestion: Suggestion) -> None:
            self.suggestion.show_suggestion(suggestion)
            self.parameters.controls["classes"].value = suggestion.classes
            self.tell(f"{suggestion.verdict()} The plot shows how well each count separates.")

        self.worker.start(work, show)

    def _forget_removed(self, event: Any) -> None:
        self._outputs.pop(event.value, None)
        self._runs.pop(event.value, None)
        if self._recount.watches(event.value):  # its edits have gone with it
            self.show_figures()

    def _show_compiling(self, fraction: float, stage: str) -> None:
        if stage == COMPILING and self.status.text() in ("", f"{stage}…"):
            self.show_progress(fraction, stage)

    def _warmed_up(self, _: None) -> None:
        if not self.worker.busy and self.status.text().startswith(COMPILING):
            self.progress.setValue(0)
            self.tell("Ready.")
