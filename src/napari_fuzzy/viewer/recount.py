"""Keeps a dock's table true to labels that the user paints on."""

from collections.abc import Callable
from typing import Any

from napari.layers import Labels
from qtpy.QtCore import QObject, QTimer

from .jobs import Worker
from .runs import Run


class Recount(QObject):
    def __init__(self, parent: QObject, show: Callable[[Run], None]) -> None:
        super().__init__(parent)
        self._show, self._worker = show, Worker()
        self._watched: tuple[Labels, Run] | None = None
        # napari announces a stroke before it has written it.
        self._soon = QTimer(self, singleShot=True, interval=100, timeout=self._count)
        parent.destroyed.connect(self._worker.abandon)

    @property
    def busy(self) -> bool:
        return self._soon.isActive() or self._worker.busy

    def watch(self, labels: Labels | None, run: Run, now: bool = False) -> None:
        """`now` is for labels that may have been painted on while nothing watched them."""
        self.stop()
        if labels is not None and run.image is not None:
            self._watched = (labels, run)
            labels.events.paint.connect(self._changed)
            if now:
                self._changed()

    def watches(self, layer: Any) -> bool:
        return self._watched is not None and self._watched[0] is layer

    def stop(self) -> None:
        self._soon.stop()
        self._worker.cancel()
        if self._watched is not None:
            events = self._watched[0].events
            events.paint.disconnect(self._changed)
            events.set_data.disconnect(self._changed)
            self._watched = None

    def _changed(self, event: Any = None) -> None:
        if self._watched is not None:
            self._watched[0].events.set_data.connect(self._changed)  # the only sign of an undo
            self._soon.start()

    def _count(self) -> None:
        if self._watched is not None:
            data, run = self._watched[0].data, self._watched[1]
            if data.shape == run.request.source.grid:
                self._worker.start(lambda _: run.with_labels(data), self._show)
