"""A points layer as seeds: each point has a class, keys switch class, and edits can be undone."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
from napari.layers import Points
from qtpy.QtCore import QObject, QTimer, Signal

from ..seed_points import SeedPoints, class_numbers
from . import geometry
from .outputs import colour_of
from .source import Source

_MOST_UNDO_STEPS = 200
_CLICK_DIAMETER = 0.02  # of the image's longest side


@dataclass(frozen=True, eq=False)
class _State:
    data: np.ndarray
    size: np.ndarray
    features: pd.DataFrame

    def same(self, other: "_State") -> bool:
        moved = not np.array_equal(self.data, other.data) or not np.array_equal(
            self.size, other.size
        )
        return not moved and self.features.equals(other.features)


def new_points(source: Source) -> Points:
    """An empty layer that shares the image's data coordinates."""
    image = source.layer
    steps, _ = geometry.voxel_size(image)
    longest = (image.level_shapes[0][: image.ndim] * steps)[source.space].max()
    layer = Points(
        ndim=image.ndim,
        name=f"{image.name} seeds",
        features={"class": np.empty(0, int)},
        border_color="white",
        border_width=0.12,
        canvas_size_limits=(5, 10000),
        **geometry.placement(image),
    )
    layer.current_size = max(round(_CLICK_DIAMETER * longest / steps[-1]), 2) * _drawn_ratio(
        layer, source
    )
    return layer


def _drawn_ratio(layer: Points, source: Source) -> float:
    """A point's size per voxel of diameter. napari draws sizes times `scale[-1]` alone."""
    step = np.linalg.norm(geometry.between(source.layer, layer, 2)[:-1, -2])
    return float(step * np.linalg.norm(geometry.to_world(layer, 2)[:-1, -2]) / abs(layer.scale[-1]))


class SeedLayer(QObject):
    edited = Signal()
    class_chosen = Signal(int)

    def __init__(self, layer: Points, current: int) -> None:
        super().__init__()
        self.layer, self.names = layer, dict[int, str]()
        if "class" in layer.features and len(layer.data):
            classes, self.names = class_numbers(layer.features["class"])
        else:
            classes = np.full(len(layer.data), current)
        kept = {"class name": layer.features["class"]} if self.names else {}
        layer.features = layer.features.assign(**kept, **{"class": classes})
        self._recolour()
        self.use_class(current)
        self._history, self._undone = [self._state()], list[_State]()
        # One edit fires several events, some of them before the layer is consistent.
        self._settle = QTimer(self, singleShot=True, interval=0, timeout=self._note_edit)
        self._events = [layer.events.data, layer.events.set_data, layer.events.features]
        self._dragging = self._restoring = False
        self._keys = {"Control-Z": self.undo, "Control-Shift-Z": self.redo, "Control-Y": self.redo}
        self._keys |= {str(k): lambda k=k: self.class_chosen.emit(k) for k in range(1, 10)}

    def attach(self) -> None:
        for event in self._events:
            event.connect(self._touched)
        for key, action in self._keys.items():
            self.layer.bind_key(key, lambda _, action=action: action(), overwrite=True)
        self._note_edit()

    def detach(self) -> None:
        self._settle.stop()
        for event in self._events:
            event.disconnect(self._touched)
        for key in self._keys:
            self.layer.bind_key(key, None)

    @property
    def classes(self) -> np.ndarray:
        return self.layer.features["class"].to_numpy(int)

    def use_class(self, number: int) -> None:
        """For the next points. The selection is dropped first, or napari would recolour it."""
        self.current = number
        self.layer.selected_data = set()
        self.layer.feature_defaults = self.layer.feature_defaults.assign(**{"class": number})
        self.layer.current_face_color = colour_of(number)

    def points(self, viewer: Any, source: Source) -> SeedPoints:
        """On the source's spatial axes. Points in other frames or slices are left out."""
        voxels, here = self._located(viewer, source)
        radii = self.layer.size / 2 / self._size_per_voxel(source)
        return SeedPoints(
            voxels[here][:, source.space].round(6), self.classes[here], radii[here].round(6)
        )

    def replace(self, viewer: Any, source: Source, points: SeedPoints) -> None:
        """As one step to undo. Points in other frames or slices stay."""
        voxels = np.zeros((len(points.classes), len(source.grid)))
        voxels[:, source.space] = points.positions
        ndim = min(self.layer.ndim, len(source.grid))
        on_image = geometry.mapped(source.to_layer, voxels)[:, -ndim:]
        data = np.zeros((len(voxels), self.layer.ndim))
        data[:, -ndim:] = geometry.mapped(
            geometry.between(source.layer, self.layer, ndim), on_image
        )
        sizes = 2 * points.radii * self._size_per_voxel(source)
        now, stay = self._state(), ~self._located(viewer, source)[1]
        features = [now.features[stay], pd.DataFrame({"class": points.classes})]
        self._restore(
            _State(
                np.vstack([now.data[stay], data]),
                np.r_[now.size[stay], sizes],
                pd.concat(features, ignore_index=True),
            )
        )
        self._note_edit()

    def undo(self) -> None:
        self._note_edit()
        if len(self._history) > 1:
            self._undone.append(self._history.pop())
            self._restore(self._history[-1])
            self.edited.emit()

    def redo(self) -> None:
        self._note_edit()
        if self._undone:
            self._history.append(self._undone.pop())
            self._restore(self._history[-1])
            self.edited.emit()

    def _located(self, viewer: Any, source: Source) -> tuple[np.ndarray, np.ndarray]:
        """Every point on the source's grid, and whether it lies in the source's frame or slice."""
        image, ndim = source.layer, min(self.layer.ndim, source.layer.ndim)
        # Points with fewer axes than the image show on every slice; they seed the one in view.
        voxels = np.tile(geometry.voxel_in_view(viewer, image), (len(self.layer.data), 1))
        to_image = geometry.between(self.layer, image, ndim)
        voxels[:, -ndim:] = geometry.mapped(to_image, self.layer.data[:, -ndim:])
        voxels = geometry.mapped(np.linalg.inv(source.to_layer), voxels)
        roles = enumerate(source.roles)
        fixed = [axis for axis, role in roles if axis not in source.space and role != "channel"]
        return voxels, (np.floor(voxels[:, fixed] + 0.5) == 0).all(axis=1)

    def _size_per_voxel(self, source: Source) -> float:
        """Per voxel of the source's last spatial axis."""
        full_resolution = geometry.voxel_size(source.layer)[0][-1]
        return _drawn_ratio(self.layer, source) * source.steps[source.space[-1]] / full_resolution

    def _state(self) -> _State:
        features = self.layer.features.reset_index(drop=True)
        return _State(self.layer.data.copy(), self.layer.size.astype(float), features.copy())

    def _restore(self, state: _State) -> None:
        self.layer.selected_data = set()
        self._restoring = True  # until all three are set, the layer is in no state worth noting
        self.layer.data = state.data.copy()
        self.layer.features, self.layer.size = state.features.copy(), state.size.copy()
        self._restoring = False
        self._recolour()
        self.use_class(self.current)

    def _recolour(self) -> None:
        if len(self.layer.data):
            self.layer.face_color = [colour_of(number) for number in self.classes]

    def _touched(self, event: Any) -> None:
        if self._restoring:
            return
        if event.type == "data":
            self._dragging = str(event.action).endswith("ing")  # a drag is one edit, at its end
            if str(event.action) == "added" and len(self.layer.features) == len(self.layer.data):
                self._note_edit()  # at once, so that the walk starts before the window redraws
        if not self._dragging:
            self._settle.start()

    def _note_edit(self) -> None:
        if not (state := self._state()).same(self._history[-1]):
            self._history, self._undone = [*self._history[-_MOST_UNDO_STEPS:], state], []
            self._recolour()
            self.edited.emit()
