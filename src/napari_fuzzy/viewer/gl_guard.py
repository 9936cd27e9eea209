"""Keeps the removal of a layer from crashing the viewer, which would lose the user's seeds.

napari 0.10 frees a removed layer's textures without making its canvas's OpenGL context current.
Under Mesa, the next draw can then end the process.
"""

from typing import Any

from qtpy.QtCore import QObject
from qtpy.QtOpenGLWidgets import QOpenGLWidget
from qtpy.QtWidgets import QWidget


class _Guard(QObject):
    def make_current(self, event: Any) -> None:
        self.parent().makeCurrent()


def guard_removals(viewer: Any, window: QWidget) -> None:
    """Once per canvas, for as long as it lives."""
    canvas = max(window.findChildren(QOpenGLWidget), key=QWidget.width, default=None)
    if canvas is not None and not canvas.findChildren(_Guard):
        canvas.removal_guard = _Guard(canvas)
        viewer.layers.events.removing.connect(canvas.removal_guard.make_current)
