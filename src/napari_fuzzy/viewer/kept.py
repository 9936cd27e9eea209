"""The labels layer in which a walker's finished objects are kept, each under its own number."""

from typing import Any

import numpy as np
from napari.layers import Labels

from .outputs import label_colours
from .source import Source
from .stacking import ORIGIN_KEY, Origin, add_unselected


class KeptObjects:
    """Those of one image, seen through the part of it that `source` covers."""

    def __init__(self, viewer: Any, source: Source) -> None:
        self._source, self.layer = source, _layer_for(viewer, source.whole(viewer))

    def twin_of(self, region: np.ndarray) -> int:
        """The number of a kept object that holds most of `region`, or 0."""
        counts = np.bincount(self._part()[region], minlength=1)
        return int(counts.argmax()) if 2 * counts.max() > counts.sum() else 0

    def add(self, region: np.ndarray, replacing: int = 0) -> int:
        """Give the number that it gets, or 0 if others cover all of it: they stay whole."""
        part = self._part()
        if replacing:
            part[part == replacing] = 0
        if not (free := region & (part == 0)).any():
            return 0
        part[free] = number = replacing or int(self.layer.data.max()) + 1
        self.layer.data[self._source.grid_window] = part.reshape(self._source.grid)
        self.layer.refresh()
        return number

    def _part(self) -> np.ndarray:
        return self.layer.data[self._source.grid_window].reshape(self._source.shape)


def _layer_for(viewer: Any, whole: Source) -> Labels:
    role = f"kept at level {whole.level}"
    for layer in viewer.layers:
        origin = layer.metadata.get(ORIGIN_KEY)
        if origin is not None and origin.role == role and origin.source.layer is whole.layer:
            return layer
    layer = Labels(
        np.zeros(whole.grid, np.uint16),
        name=f"{whole.layer.name} kept objects",
        metadata={ORIGIN_KEY: Origin(whole, role)},
        colormap=label_colours({}, skip=2),  # not the colours of the two seed classes
        opacity=0.5,
        **whole.placement,
    )
    return add_unselected(viewer, layer)
