"""Several methods on one image, side by side."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from napari.layers import Labels
from qtpy.QtCore import Qt
from qtpy.QtWidgets import QListWidget, QListWidgetItem, QSpinBox

from ...clustering.base import Clustering
from ...errors import InputError
from ...measures.overlap import disagreement
from ...method import Method
from ...progress import Listener, Progress
from ...registry import METHODS
from ..outputs import ResultLayers
from ..runs import MEASURES, warm_up
from ..source import CURRENT, WHOLE, Source
from ..widgets.basics import Form, column, folded, row, text_label
from ..widgets.choosers import Inputs, LayerChooser
from ..widgets.table import Table
from .base import Dock, open_dock

_TICKED_AT_FIRST = ("fcm", "sifcm", "dct_lnlfcm")


@dataclass(frozen=True, eq=False)
class Entry:
    method: Method
    source: Source
    labels: np.ndarray
    row: dict[str, Any]


class CompareDock(Dock):
    def __init__(self, napari_viewer: Any) -> None:
        super().__init__(napari_viewer)
        self.entries: list[Entry] = []
        self._outputs = ResultLayers(self.viewer, "")
        self.inputs, form = Inputs(self.viewer, (CURRENT, WHOLE)), Form()
        self.classes = QSpinBox(minimum=2, maximum=64, value=3)
        self.reference = LayerChooser(self.viewer, lambda layer: isinstance(layer, Labels), "None")
        form.add("Classes", self.classes)
        form.add("Reference", self.reference, "True labels to score against, if any.")
        self.methods, self.table = QListWidget(), Table(sortable=True)
        self.methods.setFixedHeight(130)
        for name, kind in METHODS.items():
            if issubclass(kind, Clustering):
                item = QListWidgetItem(name, self.methods)
                item.setToolTip(f"{kind.title}. {kind.summary}")
                item.setCheckState(
                    Qt.CheckState.Checked if name in _TICKED_AT_FIRST else Qt.CheckState.Unchecked
                )
        self.results = column(
            self.table,
            row(
                self.button("Adopt", "Open the selected row's method in its own dock.", self.adopt),
                self.button(
                    "Differences", "Show where two selected rows disagree.", self.show_differences
                ),
                self.button("CSV…", "Export the table.", self.export),
            ),
        )
        self.results.hide()
        self.inputs.changed.connect(self._show_own_table)
        self.add(
            text_label("Tick methods to see which suits this image."),
            self.inputs,
            form,
            self.methods,
        )
        self.add(
            folded("More settings", self.inputs.more),
            self.run_row,
            self.progress,
            self.status,
            self.results,
        )

    def run(self) -> None:
        items = map(self.methods.item, range(self.methods.count()))
        names = [item.text() for item in items if item.checkState() == Qt.CheckState.Checked]
        if not names:
            raise InputError("Tick at least one method.")
        source, settings = self.inputs.source(), {"classes": self.classes.value()}
        reference = source.onto_grid(self.reference.layer)
        requests = [
            self.inputs.request(METHODS[n](**settings), source, source.scale) for n in names
        ]

        def work(listener: Listener) -> list[Entry]:
            truth, entries = reference(), []
            for done, request in enumerate(requests):
                share = Progress(listener, request.method.name).part(
                    done / len(names), (done + 1) / len(names)
                )
                warm_up(request.method, share.part(0, 0).as_listener())  # compiling is not timed
                run = request.run(share.as_listener())
                scores = run.measures(truth, share.part(1, 1).as_listener())["All"]
                first = {name: scores.pop(name) for name in ("Dice",) if name in scores}
                line = {"Method": request.method.name, **first, "Seconds": run.seconds, **scores}
                entries.append(Entry(request.method, source, run.result.labels, line))
            return entries

        self.inputs.show_image()
        self.worker.start(work, self._show)

    def _show(self, entries: list[Entry]) -> Iterator[None]:
        self.entries, source = entries, entries[0].source
        self._outputs.remove_all_but([entry.method.name for entry in entries])
        for entry in entries:
            names = dict.fromkeys(range(1, self.classes.maximum() + 1), "")
            layer = self._outputs.show_labels(
                source, entry.labels, names, entry.method.name, opacity=1
            )
            layer.visible = layer.name_overlay.visible = layer.name_overlay.box = True
            yield
        self.viewer.canvas.grid.enabled = True
        self.viewer.fit_to_view()
        self.table.fill([entry.row for entry in entries], helps=dict(MEASURES.values()))
        self._show_own_table()
        caution = " Without a reference, no measure here shows which is right."
        self.tell("Click a heading to sort." + caution * ("Dice" not in entries[0].row))

    def _show_own_table(self) -> None:
        image = self.inputs.image.layer
        self.results.setVisible(any(entry.source.layer is image for entry in self.entries))

    def _selected(self, count: int) -> list[Entry]:
        chosen = [self.entries[at] for at in self.table.chosen()]
        chosen = chosen if len(self.entries) != count else self.entries
        if len(chosen) != count:
            raise InputError(
                "Select one row first." if count == 1 else "Ctrl-click two rows first."
            )
        return chosen

    def adopt(self) -> None:
        (entry,) = self._selected(1)
        self._outputs.hide()
        self.viewer.canvas.grid.enabled = False
        self.viewer.fit_to_view()
        dock = open_dock(self.viewer, entry.method.name)
        dock.inputs.take_part(replace(entry.source, scope=WHOLE))  # a slice was only the trial
        for theirs, ours in zip(
            (dock.inputs.masking, *dock.inputs.others),
            (self.inputs.masking, *self.inputs.others),
            strict=True,
        ):
            theirs.choose(ours.layer)
        dock.parameters.set(entry.method)
        dock.attempt(dock.run)

    def show_differences(self) -> None:
        first, second = self._selected(2)

        def show(differs: np.ndarray) -> None:
            layer = self._outputs.show_labels(
                first.source, differs * np.uint8(7), {7: ""}, "disagreement", opacity=1
            )
            layer.visible = True
            self.viewer.fit_to_view()
            names = f"{first.method.name} and {second.method.name}"
            self.tell(f"{names} disagree on {np.count_nonzero(differs):,} voxels.")

        self.errands.start(lambda _: disagreement(first.labels, second.labels), show)

    def export(self) -> None:
        self.export_table("comparison.csv", [entry.row for entry in self.entries])
