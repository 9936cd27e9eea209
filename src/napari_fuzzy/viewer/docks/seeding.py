"""The walker dock's seed controls: classes, points and brush strokes."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

import numpy as np
from napari.layers import Labels, Layer, Points
from qtpy.QtCore import QTimer, Signal

from ...seed_points import SeedPoints
from ..outputs import label_colours
from ..seed_layer import SeedLayer, new_points
from ..source import Source
from ..stacking import IMAGE_KEY, add_unselected, id_of, is_output
from ..walks import Seeds
from ..widgets.basics import Form, row
from ..widgets.choosers import LayerChooser
from ..widgets.class_list import ClassList
from .seed_files import SeedFiles

if TYPE_CHECKING:
    from .walker import WalkerDock

_SUGGESTED_KEY = "napari_fuzzy_suggested"


class SeedPanel(Form):
    edited = Signal()

    def __init__(self, dock: WalkerDock) -> None:
        super().__init__()
        self._dock, self._viewer = dock, dock.viewer
        self._known: dict[Points, SeedLayer] = {}
        self._active: SeedLayer | None = None
        self._watched: Labels | None = None
        # napari announces a stroke before it has written it.
        self._written = QTimer(self, singleShot=True, interval=0, timeout=self.edited.emit)
        self.classes = ClassList()
        self.points = LayerChooser(self._viewer, lambda layer: isinstance(layer, Points), "None")
        self.strokes = LayerChooser(
            self._viewer, lambda layer: isinstance(layer, Labels) and not is_output(layer), "None"
        )
        self.files, make = SeedFiles(dock), dock.button
        click = make("Click", "Place seeds by clicking on the image.", self.start_clicking)
        brush = make("Brush", "Paint seeds with a brush.", self.start_painting)
        undo = make("Undo", "Undo the last change to the seeds (Ctrl+Z).", self.undo)
        self.rows.addRow(self.classes)
        self.rows.addRow(row(click, brush, undo, make("+ Class", "Add a class.", self.classes.add)))
        auto = make("Auto", "Seed each class from a cluster's core.", dock.seed_automatically)
        save = make("Save…", "Save the seeds as CSV.", self.files.ask_and_save)
        load = make("Load…", "Replace the seeds from CSV. Undo restores.", self.files.ask_and_load)
        self.more = Form()
        self.more.add("Points", self.points, "The points layer that holds the seeds.")
        self.more.add("Strokes", self.strokes, "A labels layer whose strokes are seeds too.")
        self.more.add("Seeds", row(auto, save, load))
        self.points.changed.connect(lambda: dock.attempt(self._adopt_points))
        self.strokes.changed.connect(self._adopt_strokes)
        self.classes.chosen.connect(self._use_class)
        self.classes.renamed.connect(self.edited)
        self._viewer.layers.events.removed.connect(self._forget)

    def follow_image(self) -> None:
        """Our seed layers belong to one image each. A layer of the user's own stays chosen."""
        image = id_of(self._dock.inputs.image.layer)
        own = [layer for layer in self._viewer.layers if layer.metadata.get(IMAGE_KEY) == image]
        for chooser, kind in ((self.points, Points), (self.strokes, Labels)):
            if chooser.layer is None or chooser.layer.metadata.get(IMAGE_KEY, image) != image:
                chooser.choose(next((x for x in reversed(own) if isinstance(x, kind)), None))

    def snapshot(self, source: Source) -> Seeds:
        points = SeedPoints.none(len(source.space))
        if self._active is not None:
            points = self._active.points(self._viewer, source)
        points.names.update(self.classes.names)
        strokes = self.strokes.layer
        suggested = strokes is not None and strokes.metadata.get(_SUGGESTED_KEY, False)
        return Seeds(source, points, source.onto_grid(strokes), suggested)

    def start_clicking(self) -> SeedLayer:
        self._dock.inputs.show_image()
        if self._active is None:
            self.points.choose(self._added(new_points(self._dock.inputs.source())))
        assert self._active is not None
        self._viewer.layers.selection.active = self._active.layer
        self._active.layer.visible, self._active.layer.mode = True, "add"  # showing resets the mode
        return self._active

    def start_painting(self) -> None:
        if self.strokes.layer is None:
            source = self._dock.inputs.source()
            self.use_strokes(source, np.zeros(source.shape, np.uint8))
        layer = self._viewer.layers.selection.active = self.strokes.layer
        layer.visible, layer.mode, layer.selected_label = True, "paint", self.classes.current

    def use_strokes(self, source: Source, strokes: np.ndarray, suggested: bool = False) -> None:
        """In a new layer, so that earlier strokes are not lost, and one that spans every frame."""
        layer = Labels(
            source.in_whole_image(strokes),
            name=f"{source.layer.name} {'suggested seeds' if suggested else 'strokes'}",
            colormap=label_colours({}),
            metadata={_SUGGESTED_KEY: suggested},
            visible=not suggested,
            **source.whole(self._viewer).placement,
        )
        self.strokes.choose(self._added(layer))

    def undo(self) -> None:
        if self._is_painting():
            self.strokes.layer.undo()
            self.edited.emit()
        elif self._active is not None:
            self._active.undo()

    def clear(self, source: Source, instead: SeedPoints | None = None) -> None:
        """Undo brings the points back, and the strokes' layer stays in the list.

        Seeds in other frames or slices remain in use.
        """
        if self._active is not None:
            self._active.replace(
                self._viewer, source, instead or SeedPoints.none(len(source.space))
            )
        if (strokes := self.strokes.layer) is None:
            return
        strokes.visible = False
        self.strokes.choose(None)
        if strokes.metadata.pop(IMAGE_KEY, None) == id_of(source.layer):
            self._carry_on(strokes, source)

    def _carry_on(self, strokes: Labels, source: Source) -> None:
        whole = source.whole(self._viewer)
        if source.is_part and strokes.data.shape == whole.grid:
            rest = strokes.data.copy()
            rest[source.grid_window] = 0
            if rest.any():
                suggested = strokes.metadata.get(_SUGGESTED_KEY, False)
                self.use_strokes(whole, rest.reshape(whole.shape), suggested)

    def release(self) -> None:
        self.points.choose(None)
        self.strokes.choose(None)

    def _is_painting(self) -> bool:
        strokes = self.strokes.layer
        return strokes is not None and self._viewer.layers.selection.active is strokes

    def _added(self, layer: Layer) -> Layer:
        layer.metadata[IMAGE_KEY] = id_of(self._dock.inputs.image.layer)
        return add_unselected(self._viewer, layer)

    def _adopt_points(self) -> None:
        if self._active is not None:
            self._active.detach()
        self._active, layer = None, self.points.layer
        if layer is not None:
            if layer not in self._known:
                self._known[layer] = seeds = SeedLayer(layer, self.classes.current)
                seeds.edited.connect(self._points_edited)
                seeds.class_chosen.connect(self.classes.choose)
                self.classes.name(seeds.names)
            self._active = self._known[layer]
            self._active.attach()
            self._active.use_class(self.classes.current)
        self._points_edited()

    def _points_edited(self) -> None:
        if self._active is not None:
            self.classes.include(set(self._active.classes))
        self.edited.emit()

    def _adopt_strokes(self) -> None:
        self._written.stop()
        if (layer := self._watched) is not None:
            layer.events.paint.disconnect(self._strokes_edited)
            layer.events.data.disconnect(self._strokes_edited)
            layer.bind_key("Control-Z", None, overwrite=True)
        if (layer := self.strokes.layer) is not None:
            layer.events.paint.connect(self._strokes_edited)
            layer.events.data.connect(self._strokes_edited)
            # napari's own undo fires no event that tells of a change.
            layer.bind_key("Control-Z", lambda _: self.undo(), overwrite=True)
        self._watched = layer
        self.edited.emit()

    def _strokes_edited(self, event: Any) -> None:
        self._written.start()

    def _use_class(self, number: int) -> None:
        if self._active is not None:
            self._active.use_class(number)
        if self._is_painting():
            self.strokes.layer.selected_label = number
        elif self._dock.inputs.image.layer is not None:
            self.start_clicking()

    def _forget(self, event: Any) -> None:
        self._known.pop(event.value, None)
