"""A read-only table that is as tall as its rows."""

from collections.abc import Mapping, Sequence
from numbers import Real
from typing import Any

from qtpy.QtCore import Qt
from qtpy.QtGui import QColor
from qtpy.QtWidgets import QAbstractItemView, QHeaderView, QTableWidget, QTableWidgetItem

_MOST_ROWS_SHOWN = 12
_LEFT = Qt.AlignmentFlag.AlignLeft | Qt.AlignmentFlag.AlignVCenter
_RIGHT = Qt.AlignmentFlag.AlignRight | Qt.AlignmentFlag.AlignVCenter
_VALUE, _ROW = Qt.ItemDataRole.UserRole, Qt.ItemDataRole.UserRole + 1


def shown(value: Any) -> str:
    if isinstance(value, list):
        return " ".join(map(shown, value))
    if isinstance(value, float):
        return format(
            value, ",.0f" if 1e3 <= abs(value) < 1e9 else ".3g" if abs(value) < 1 else ".4g"
        )
    return f"{value:,}" if isinstance(value, int) else str(value)


class _Cell(QTableWidgetItem):
    def __init__(self, value: Any, row: int) -> None:
        super().__init__(shown(value))
        self.setData(_VALUE, float(value) if isinstance(value, Real) else None)
        self.setData(_ROW, row)
        if not isinstance(value, str):
            self.setTextAlignment(_RIGHT)

    def __lt__(self, other: QTableWidgetItem) -> bool:
        mine, theirs = self.data(_VALUE), other.data(_VALUE)
        return self.text() < other.text() if mine is None or theirs is None else mine < theirs


class Table(QTableWidget):
    def __init__(self, sortable: bool = False) -> None:
        super().__init__()
        self.rows: Sequence[Mapping[str, Any]] = []
        self._sortable = sortable
        self.setEditTriggers(QAbstractItemView.EditTrigger.NoEditTriggers)
        self.setSelectionBehavior(QAbstractItemView.SelectionBehavior.SelectRows)
        self.setHorizontalScrollMode(QAbstractItemView.ScrollMode.ScrollPerPixel)
        self.verticalHeader().hide()
        self.verticalHeader().setDefaultSectionSize(self.fontMetrics().height() + 8)
        self.horizontalHeader().setSectionResizeMode(QHeaderView.ResizeMode.ResizeToContents)
        self.horizontalHeader().setStretchLastSection(True)
        self.horizontalHeader().setSortIndicator(-1, Qt.SortOrder.AscendingOrder)
        self.horizontalScrollBar().rangeChanged.connect(self._fit)
        self.hide()

    def fill(
        self,
        rows: Sequence[Mapping[str, Any]],
        colours: Sequence[str] = (),
        helps: Mapping[str, str] | None = None,
    ) -> None:
        self.rows, headings = rows, list(dict.fromkeys(key for row in rows for key in row))
        self.setSortingEnabled(False)
        self.setRowCount(len(rows))
        self.setColumnCount(len(headings))
        self.setHorizontalHeaderLabels(headings)
        for c, heading in enumerate(headings):
            self.horizontalHeaderItem(c).setToolTip((helps or {}).get(heading, ""))
            for r, row in enumerate(rows):
                self.setItem(r, c, _Cell(row.get(heading, ""), r))
            self.horizontalHeaderItem(c).setTextAlignment(_RIGHT if c else _LEFT)
        for r, colour in enumerate(colours):
            self.item(r, 0).setData(Qt.ItemDataRole.DecorationRole, QColor(colour))
        self.setSortingEnabled(self._sortable)
        self.setVisible(bool(rows))
        self._fit()

    def chosen(self) -> list[int]:
        """Positions in `rows`, however the table is sorted."""
        return [self.item(at.row(), 0).data(_ROW) for at in self.selectionModel().selectedRows()]

    def _fit(self) -> None:
        bar = self.horizontalScrollBar()
        height = min(self.rowCount(), _MOST_ROWS_SHOWN) * self.verticalHeader().defaultSectionSize()
        height += self.horizontalHeader().sizeHint().height() + 2 * self.frameWidth() + 2
        self.setFixedHeight(height + bar.sizeHint().height() * (bar.maximum() > 0))
