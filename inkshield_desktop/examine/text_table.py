"""A read-only table of plain text, quick at any length."""

from __future__ import annotations

from collections.abc import Sequence
from html import escape

from PySide6.QtCore import QAbstractTableModel, QModelIndex, QPersistentModelIndex, Qt, Signal
from PySide6.QtWidgets import QTableView

Index = QModelIndex | QPersistentModelIndex
Rows = Sequence[Sequence[str]]


class _Model(QAbstractTableModel):
    def __init__(self, parent: QTableView, header: Sequence[str]) -> None:
        super().__init__(parent)
        self.header = header
        self.rows: Rows = ()

    def rowCount(self, parent: Index | None = None) -> int:
        return len(self.rows)

    def columnCount(self, parent: Index | None = None) -> int:
        return len(self.header)

    def data(self, index: Index, role: int = 0) -> str | None:
        if role not in (0, 3):  # to display, and for a tooltip; the enums are too slow for every cell
            return None
        text = self.rows[index.row()][index.column()]
        return f"<p>{escape(text)}</p>" if role and text else text  # Qt would read markup in a tooltip

    def headerData(self, section: int, orientation: Qt.Orientation, role: int = 0) -> str | None:
        return self.header[section] if role == 0 and orientation == Qt.Orientation.Horizontal else None


class TextTable(QTableView):
    chosen = Signal()  # by the user

    def __init__(self, name: str, widths: dict[str, int], several: bool = False) -> None:
        """`widths` are by heading, in pixels. The last column takes what is left."""
        super().__init__(showGrid=False, wordWrap=False)
        self.setAccessibleName(name)
        self.setTabKeyNavigation(False)
        self._model, self._filling = _Model(self, list(widths)), False
        self.setModel(self._model)
        self.setSelectionBehavior(self.SelectionBehavior.SelectRows)
        self.setSelectionMode(
            self.SelectionMode.ExtendedSelection if several else self.SelectionMode.SingleSelection
        )
        self.setContextMenuPolicy(Qt.ContextMenuPolicy.ActionsContextMenu)
        self.verticalHeader().hide()
        self.verticalHeader().setDefaultSectionSize(self.fontMetrics().height() + 8)
        header = self.horizontalHeader()
        header.setStretchLastSection(True)
        header.setHighlightSections(False)
        header.setDefaultAlignment(Qt.AlignmentFlag.AlignLeft | Qt.AlignmentFlag.AlignVCenter)
        for column, width in enumerate(widths.values()):
            self.setColumnWidth(column, width)
        self.selectionModel().selectionChanged.connect(self._selected)

    def _selected(self) -> None:
        if not self._filling:
            self.chosen.emit()

    @property
    def rows(self) -> Rows:
        return self._model.rows

    @property
    def selected(self) -> list[int]:
        return sorted(index.row() for index in self.selectionModel().selectedRows())

    def show_rows(self, rows: Rows, current: int = -1) -> None:
        self._filling = True
        if len(rows) != len(self.rows):
            self._model.beginResetModel()
            self._model.rows = rows
            self._model.endResetModel()
        elif rows != self.rows:
            self._model.rows = rows
            self.viewport().update()
        if current < 0:
            self.clearSelection()
        elif self.selected != [current]:
            self.selectRow(current)
            self.scrollTo(self._model.index(current, 0))
        self._filling = False
