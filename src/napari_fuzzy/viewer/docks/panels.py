"""Two parts of every method's dock: its measures, and saving or sharing its run."""

from __future__ import annotations

from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np
from napari.layers import Labels
from qtpy.QtWidgets import QApplication

from ...errors import InputError
from ...files import formats
from ...files.atomic import WouldReplace
from ...files.record import Record
from ...progress import Listener
from ...snippets import as_command, as_python
from ..runs import MEASURES
from ..source import SLICES, WHOLE
from ..stacking import IMAGE_KEY, add_unselected, id_of
from ..widgets.basics import Form, row
from ..widgets.choosers import LayerChooser
from ..widgets.table import Table
from .base import open_dock

if TYPE_CHECKING:
    from .method import MethodDock

_IMAGES = "Images (*.nii.gz *.nii *.nrrd *.mha *.mhd *.png *.tif *.zarr)"


class MeasuresPanel(Form):
    def __init__(self, dock: MethodDock) -> None:
        super().__init__()
        self._dock, self.table = dock, Table()
        self.reference = LayerChooser(dock.viewer, lambda layer: isinstance(layer, Labels), "None")
        measure = dock.button("Measure", "Hover over a measure for its meaning.", self.measure)
        self.add("Reference", row(self.reference, measure), "True labels to compare with, if any.")
        self.rows.addRow(self.table)

    def measure(self) -> None:
        run = self._dock.shown_run()
        reference = run.request.source.onto_grid(self.reference.layer)
        self._dock.errands.start(lambda listener: run.measures(reference(), listener), self._show)

    def _show(self, columns: dict[str, dict[str, float]]) -> None:
        names, helps = list(columns["All"]), dict(MEASURES.values())
        self.table.fill(
            [{"Measure": n} | {c: v.get(n, "") for c, v in columns.items()} for n in names]
        )
        for at, name in enumerate(names):
            self.table.item(at, 0).setToolTip(helps[name])
        self._dock.tell("Measured. Hover over a measure for what it can and cannot show.")


class SavePanel(Form):
    def __init__(self, dock: MethodDock) -> None:
        super().__init__()
        self._dock = dock
        help = "Save labels, memberships and hesitation, and a record that can repeat the run."
        self.save_button = dock.button("Save results…", help, self.ask_and_save)
        python = dock.button("Python", "Copy these settings as Python.", self.copy_python)
        command = dock.button("Command", "Copy these settings as a command.", self.copy_command)
        self.add("Copy as", row(python, command))
        self.rows.addRow(dock.button("Load a record…", "Repeat a saved run.", self.ask_and_load))

    def ask_and_save(self) -> None:
        run = self._dock.shown_run(in_memory=False)
        layer, flat = run.request.source.layer, len(run.request.source.grid) == 2
        origin = Path(layer.source.path or layer.name)
        extension = ".png" if flat and not layer.source.path else formats.output_extension(origin)
        extension = ".zarr" if run.image is None else extension
        suggestion = origin.parent / f"{formats.name_of(origin)}_labels{extension}"
        if path := self._dock.ask_to_save("Save the results", str(suggestion), _IMAGES):
            self.save(path)

    def save(self, path: Path, overwrite: bool = False) -> None:
        run = self._dock.shown_run(in_memory=False)

        def work(listener: Listener) -> Record | WouldReplace:
            try:
                return run.save(path, overwrite, listener)
            except WouldReplace as clash:
                return clash

        def report(outcome: Record | WouldReplace) -> None:
            if isinstance(outcome, Record):
                self._dock.tell(f"Saved {', '.join(outcome.files.values())} and their record.")
            elif self._dock.confirms(f"{outcome} Replace them?"):
                self._dock.saver.start(lambda listener: run.save(path, True, listener), report)
            else:
                self._dock.tell("Nothing was saved.")

        self._dock.start_saving(work, report)

    def ask_and_load(self) -> None:
        if path := self._dock.ask_to_open("Load a record", "Records (*.json)"):
            self.load(path)

    def load(self, path: Path) -> None:
        """Repeat the run on the chosen image, in the dock of the record's method."""
        record, dock = Record.read(path), self._dock
        if record.method.name != dock.kind.name:
            other = open_dock(dock.viewer, record.method.name)
            other.inputs.image.choose(dock.inputs.image.layer)
            other.saving.load(path)
            return
        dock.parameters.set(record.method)
        dock.inputs.scope.setCurrentText(SLICES if record.slices else WHOLE)
        source = dock.inputs.source().whole(dock.viewer)
        dock.use_spacing(record.spacing, source)
        paths = {r: path.with_name(record.files[r]) for r in ("mask", "seeds") if r in record.files}

        def work(listener: Listener) -> dict[str, np.ndarray]:
            return {
                role: formats.read_labels(p, source.file_geometry()) for role, p in paths.items()
            }

        def repeat(images: dict[str, np.ndarray]) -> None:
            layers: dict[str, Any] = {}
            for role, image in images.items():
                if image.size != np.prod(source.grid):
                    raise InputError(f"The record's {role} file does not fit this image.")
                data = image.reshape(source.grid).astype(np.uint16)
                layer = Labels(data, name=role, visible=role != "mask", **source.placement)
                layer.metadata[IMAGE_KEY] = id_of(source.layer)
                layers[role] = add_unselected(dock.viewer, layer)
            dock.repeat(record, layers)

        dock.errands.start(work, repeat)

    def copy_python(self) -> None:
        request = self._dock.request()
        channel_axis = -1 if request.source.has_channels or request.others else None
        self._copy(as_python(request.method, request.source.spacing, channel_axis, self._masked()))

    def copy_command(self) -> None:
        request = self._dock.request()
        source, spacing = request.source, request.given_spacing
        path, slices = source.layer.source.path, source.slices_apart
        others = [other.layer.source.path for other in request.others]
        self._copy(as_command(request.method, path, slices, spacing, self._masked(), others))

    def _masked(self) -> bool:
        return self._dock.inputs.masking.layer is not None

    def _copy(self, text: str) -> None:
        QApplication.clipboard().setText(text)
        self._dock.tell(f"Copied: {text.strip().splitlines()[-1]}")
