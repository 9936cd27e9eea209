"""The layers that show a result."""

from collections.abc import Iterator
from typing import Any

import numpy as np
from napari.layers import Image, Labels, Layer
from napari.utils.colormaps import Colormap, CyclicLabelColormap
from napari.utils.colormaps.standardize_color import transform_color

from ..result import Result
from ..seed_points import BACKGROUND
from . import geometry
from .source import Source
from .stacking import ORIGIN_KEY, Origin, add_unselected, bring_back, put_away

# Okabe and Ito's colours, which stay distinct under colour blindness, then four more.
PALETTE = (
    *("#56b4e9", "#e69f00", "#009e73", "#cc79a7", "#f0e442", "#0072b2", "#d55e00"),
    *("#9467bd", "#8c564b", "#17becf", "#bcbd22"),
)


def colour_of(label: int) -> str:
    return PALETTE[(label - 1) % len(PALETTE)]


def named_classes(result: Result, background: str) -> dict[int, str]:
    """The class called `background` is drawn clear, and "Keep" leaves it out."""
    names = (BACKGROUND if name == background else name for name in result.class_names)
    return dict(zip(result.label_values, names, strict=True))


def fading(colour: str) -> Colormap:
    return Colormap([f"{colour}00", colour], name=f"fade to {colour}")


class ResultLayers:
    """One dock's layers on one image. They are held by reference, so renaming is harmless."""

    def __init__(self, viewer: Any, title: str) -> None:
        self._viewer, self._title = viewer, title
        self._layers: dict[Any, Layer] = {}
        self._as_made: dict[Any, Any] = {}
        self._colours: dict[str, dict[int, str]] = {}

    def get(self, role: Any) -> Layer | None:
        layer = self._layers.get(role)
        return layer if layer is not None and layer in self._viewer.layers else None

    def is_edited(self, role: Any) -> bool:
        layer, made = self.get(role), self._as_made.get(role)
        return (
            layer is not None
            and isinstance(made, np.ndarray)
            and not np.array_equal(layer.data, made)
        )

    def hide(self) -> None:
        """Until the next result is shown."""
        put_away(self._layers.values(), "handed over")

    def show(self, source: Source, result: Result, background: str = BACKGROUND) -> Iterator[None]:
        """Yields between layers, so that the window can redraw."""
        bring_back(self._layers.values(), "handed over")
        self.show_labels(source, result.labels, named_classes(result, background))
        yield
        wanted: list[Any] = ["labels", "hesitation", *result.extras]
        doubt = {
            "colormap": fading("#ffffff"),
            "contrast_limits": (0, 1),
            "gamma": 2,
            "opacity": 0.5,
        }
        self.show_image(
            "hesitation", f"{self._title} hesitation", source, result.hesitation, **doubt
        )
        for label, name, membership in zip(
            result.label_values, result.class_names, result.membership, strict=True
        ):
            yield
            style = {
                "colormap": fading(colour_of(label)),
                "contrast_limits": (0, 1),
                "visible": False,
            }
            # The class comes first, since the layer list cuts the middle out of a long name.
            self.show_image(
                label, f"{name} membership ({self._title})", source, membership, **style
            )
            wanted.append(label)
        for role, image in result.extras.items():
            yield
            if image.dtype == bool:
                self.show_labels(source, image.view(np.uint8), {1: role}, role, visible=False)
                continue
            for channel, part in enumerate(image.reshape(-1, *source.shape)):
                name = f"{role} {channel + 1}" if channel else role
                self.show_image(name, f"{self._title} {name}", source, part, visible=False)
                wanted.append(name)
        self.remove_all_but([*wanted, *self._as_made])  # a found mask may now be the run's mask

    def remove_all_but(self, roles: list[Any]) -> None:
        for role in set(self._layers) - set(roles):
            if (layer := self.get(role)) is not None and not self.is_edited(role):
                self._viewer.layers.remove(layer)

    def blank(self) -> None:
        """Empty the layers, which keeps their places and colours for the next result."""
        for role in self._layers:
            if (layer := self.get(role)) is not None and not self.is_edited(role):
                layer.data = np.zeros(layer.data.shape, layer.data.dtype)
                if isinstance(layer, Labels):
                    self._as_made[role] = np.zeros(layer.data.shape, np.uint8)

    def forget_edits(self) -> None:
        """For when the edited labels have been stored elsewhere."""
        self._as_made.clear()

    def show_labels(
        self, source: Source, labels: Any, names: dict[int, str], role: str = "labels", **style: Any
    ) -> Labels:
        if self.is_edited(role):  # hand edits are never overwritten: their layer is set free
            edited = self._layers.pop(role)
            edited.name, edited.visible = f"{edited.name} (edited)", False
        labels = self._as_made[role] = labels.reshape(source.grid)
        own = labels.copy() if isinstance(labels, np.ndarray) else labels
        layer = self._updated(role, source, own)
        colours = {
            k: "transparent" if name == BACKGROUND else colour_of(k) for k, name in names.items()
        }
        if layer is None:
            # Over a clear background a tint is enough, and the object stays in view under it.
            opacity = 0.3 if BACKGROUND in names.values() else 0.5
            style = {"opacity": opacity, "colormap": label_colours(colours)} | style
            layer = self._added(role, f"{self._title} {role}".strip(), source, Labels, own, **style)
        elif any(
            colour != self._colours[role].get(k, colour_of(k)) for k, colour in colours.items()
        ):
            layer.colormap = label_colours(colours)  # only when the background class changes
        self._colours[role] = colours
        return layer

    def show_image(self, role: Any, name: str, source: Source, data: Any, **style: Any) -> None:
        data = data.reshape(source.grid)
        if self._updated(role, source, data) is None:
            style |= {"rgb": False, "blending": "translucent_no_depth"}
            self._added(role, name, source, Image, data, **style)

    def _updated(self, role: Any, source: Source, data: Any) -> Any:
        if (layer := self.get(role)) is not None:
            layer.data = data
            geometry.place(layer, source.placement)
            layer.metadata[ORIGIN_KEY] = Origin(source, role)
        return layer

    def _added(
        self, role: Any, name: str, source: Source, kind: Any, data: Any, **style: Any
    ) -> Any:
        metadata = {ORIGIN_KEY: Origin(source, role)}
        layer = kind(data, name=name, metadata=metadata, **source.placement, **style)
        # Hidden layers go under the labels, or they would push those out of sight in the list.
        below = None if layer.visible else self.get("labels")
        self._layers[role] = add_unselected(self._viewer, layer, below)
        return layer


def label_colours(colours: dict[int, Any], skip: int = 0) -> CyclicLabelColormap:
    """The palette, but for `colours`. A direct colormap would have napari compile for seconds."""
    labels = range(1, max(255, *colours, 0) + 1)
    table = [colours.get(label, colour_of(label + skip)) for label in labels]
    return CyclicLabelColormap(colors=np.vstack([np.zeros(4), *map(transform_color, table)]))
