"""The queue: a thumbnail, a name and a state for each file."""

from __future__ import annotations

from PySide6.QtCore import QModelIndex, QPersistentModelIndex, QRect, QRectF, QSize, Qt
from PySide6.QtGui import QPainter, QPen
from PySide6.QtWidgets import QListWidget, QStyle, QStyledItemDelegate, QStyleOptionViewItem

from inkshield_desktop import theme
from inkshield_desktop.protect.session import Session

ROW_HEIGHT = 64
THUMBNAIL = 48


class _Row(QStyledItemDelegate):
    def __init__(self, session: Session, parent: QListWidget) -> None:
        super().__init__(parent)
        self._session = session

    def sizeHint(self, option: QStyleOptionViewItem, index: QModelIndex | QPersistentModelIndex) -> QSize:
        return QSize(100, ROW_HEIGHT)

    def paint(
        self, painter: QPainter, option: QStyleOptionViewItem, index: QModelIndex | QPersistentModelIndex
    ) -> None:
        item = self._session.items[index.row()]
        area = option.rect.adjusted(1, 2, -1, -2)
        painter.save()
        painter.setRenderHints(QPainter.RenderHint.Antialiasing | QPainter.RenderHint.SmoothPixmapTransform)
        if item is self._session.current:
            focused = option.state & QStyle.StateFlag.State_HasFocus
            painter.setPen(QPen(theme.colour("accent" if focused else "accent_soft")))
            painter.setBrush(theme.colour("accent_soft"))
            painter.drawRoundedRect(QRectF(area).adjusted(0.5, 0.5, -0.5, -0.5), 8, 8)
        slot = QRect(area.left() + 6, area.top() + 6, THUMBNAIL, THUMBNAIL)
        if thumbnail := self._session.thumbnails.get(item):
            shown = QRect(
                slot.topLeft(), thumbnail.size().scaled(slot.size(), Qt.AspectRatioMode.KeepAspectRatio)
            )
            shown.moveCenter(slot.center())
            painter.drawImage(shown, thumbnail)
            slot = shown
        painter.setPen(theme.colour("border"))
        painter.setBrush(Qt.BrushStyle.NoBrush)
        painter.drawRect(slot)
        text = area.adjusted(THUMBNAIL + 14, 10, -4, -10)
        words, colour = item.state.value
        for line, tint, side in (
            (item.source.name, "text", Qt.AlignmentFlag.AlignTop),
            (words, colour, Qt.AlignmentFlag.AlignBottom),
        ):
            painter.setPen(theme.colour(tint))
            painter.drawText(
                text, side, option.fontMetrics.elidedText(line, Qt.TextElideMode.ElideMiddle, text.width())
            )
        painter.restore()


class QueueList(QListWidget):
    def __init__(self, session: Session) -> None:
        super().__init__()
        self._session = session
        self.setItemDelegate(_Row(session, self))
        self.setUniformItemSizes(True)
        self.setAccessibleName("Files")
        self.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        self.setContextMenuPolicy(Qt.ContextMenuPolicy.ActionsContextMenu)
        self.currentRowChanged.connect(self._chosen)
        session.changed.connect(self._refresh)

    def _chosen(self, row: int) -> None:
        if row >= 0:
            self._session.select(self._session.items[row])

    def _refresh(self) -> None:
        items, current = self._session.items, self._session.current
        self.blockSignals(True)
        while self.count() > len(items):
            self.takeItem(0)
        self.addItems([""] * (len(items) - self.count()))
        for row, item in enumerate(items):
            self.item(row).setText(f"{item.source.name}, {item.state.value[0]}")  # for screen readers
        self.setCurrentRow(items.index(current) if current else -1)
        self.blockSignals(False)
        self.viewport().update()
