"""A list whose rows have a title, a line of detail, and perhaps a figure or a thumbnail."""

from __future__ import annotations

from typing import NamedTuple

from PySide6.QtCore import QModelIndex, QPersistentModelIndex, QRect, QRectF, QSize, Qt, Signal
from PySide6.QtGui import QImage, QPainter, QPen
from PySide6.QtWidgets import QListWidget, QStyle, QStyledItemDelegate, QStyleOptionViewItem

from inkshield_desktop import theme

Index = QModelIndex | QPersistentModelIndex
Align = Qt.AlignmentFlag


class Row(NamedTuple):
    title: str
    detail: str
    colour: str = "muted"  # of the detail
    figure: str = ""
    thumbnail: QImage | None = None


class _Painter(QStyledItemDelegate):
    def __init__(self, owner: RowList, thumbnail: int) -> None:
        super().__init__(owner)
        self._owner, self._thumbnail = owner, thumbnail

    def sizeHint(self, option: QStyleOptionViewItem, index: Index) -> QSize:
        return QSize(100, max(self._thumbnail + 16, 2 * option.fontMetrics.height() + 20))

    def paint(self, painter: QPainter, option: QStyleOptionViewItem, index: Index) -> None:
        row, area, metrics = (
            self._owner.rows[index.row()],
            option.rect.adjusted(1, 2, -1, -2),
            option.fontMetrics,
        )
        painter.save()
        painter.setRenderHints(QPainter.RenderHint.Antialiasing | QPainter.RenderHint.SmoothPixmapTransform)
        if option.state & QStyle.StateFlag.State_Selected:
            focused = option.state & QStyle.StateFlag.State_HasFocus
            painter.setPen(QPen(theme.colour("accent" if focused else "accent_soft")))
            painter.setBrush(theme.colour("accent_soft"))
            painter.drawRoundedRect(QRectF(area).adjusted(0.5, 0.5, -0.5, -0.5), 8, 8)
        if self._thumbnail:
            self._paint_thumbnail(
                painter, QRect(area.left() + 6, area.top() + 6, self._thumbnail, self._thumbnail), row
            )
        spare = (area.height() - 2 * metrics.height() - 3) // 2
        text = area.adjusted(self._thumbnail + 14 if self._thumbnail else 10, spare, -8, -spare)
        for line, colour, side, room in (
            (row.title, "text", Align.AlignTop, text.width() - metrics.horizontalAdvance(row.figure + " ")),
            (row.figure, "text", Align.AlignTop | Align.AlignRight, text.width()),
            (row.detail, row.colour, Align.AlignBottom, text.width()),
        ):
            painter.setPen(theme.colour(colour))
            painter.drawText(text, side, metrics.elidedText(line, Qt.TextElideMode.ElideMiddle, room))
        painter.restore()

    def _paint_thumbnail(self, painter: QPainter, slot: QRect, row: Row) -> None:
        if row.thumbnail:
            middle = slot.center()
            slot.setSize(row.thumbnail.size().scaled(slot.size(), Qt.AspectRatioMode.KeepAspectRatio))
            slot.moveCenter(middle)
            painter.drawImage(slot, row.thumbnail)
        painter.setPen(theme.colour("border"))
        painter.setBrush(Qt.BrushStyle.NoBrush)
        painter.drawRect(slot)


class RowList(QListWidget):
    chosen = Signal(int)  # by the user
    dragged = Signal(int)

    def __init__(self, name: str, thumbnail: int = 0) -> None:
        super().__init__()
        self.rows: list[Row] = []
        self.setItemDelegate(_Painter(self, thumbnail))
        self.setUniformItemSizes(True)
        self.setAccessibleName(name)
        self.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        self.setContextMenuPolicy(Qt.ContextMenuPolicy.ActionsContextMenu)
        self.itemSelectionChanged.connect(self._selected)

    def startDrag(self, _actions: Qt.DropAction) -> None:
        self.dragged.emit(self.currentRow())

    def _selected(self) -> None:
        for index in self.selectedIndexes():
            self.chosen.emit(index.row())

    def show_rows(self, rows: list[Row], current: int) -> None:
        self.blockSignals(True)
        while self.count() > len(rows):
            self.takeItem(self.count() - 1)
        before, self.rows = self.rows, rows
        self.addItems([""] * (len(rows) - self.count()))
        for place, row in enumerate(rows):
            if place >= len(before) or row[:4] != before[place][:4]:
                self.item(place).setText(f"{row.title}, {row.figure} {row.detail}")  # for screen readers
        self.setCurrentRow(current)
        self.blockSignals(False)
        self.viewport().update()
