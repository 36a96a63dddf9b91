"""Crops a photo to its sheet. The corners are found, and the user may move them."""

from __future__ import annotations

from PySide6.QtCore import QPointF, QRectF, QSizeF, Qt
from PySide6.QtGui import QColor, QKeyEvent, QMouseEvent, QPainter, QPainterPath, QPen, QPolygonF, QTransform
from PySide6.QtWidgets import QDialog, QWidget

from inkshield.documents.framing import Corners, Framing, is_sheet, whole_picture
from inkshield_desktop import theme
from inkshield_desktop.protect.tasks import Levels
from inkshield_desktop.widgets.basics import STRETCH, button, column, label, row

HANDLE, MARGIN = 9, 20
OUTLINE = QColor(53, 84, 209)


class CornerEditor(QWidget):
    def __init__(self, levels: Levels, corners: Corners, turns: int) -> None:
        super().__init__()
        self._size, self._turns = levels[0].size(), turns
        self._picture = next(
            (level for level in levels if max(level.width(), level.height()) <= 2000), levels[-1]
        )
        self.corners, self._held = corners, 0
        self.setFocusPolicy(Qt.FocusPolicy.StrongFocus)
        self.setAccessibleName("Corners of the sheet")
        self.setMinimumSize(320, 240)

    def transform(self) -> QTransform:
        """From the picture's pixels to the widget's."""
        upright = QSizeF(self._size.transposed() if self._turns % 2 else self._size)
        zoom = min(
            (self.width() - 2 * MARGIN) / upright.width(), (self.height() - 2 * MARGIN) / upright.height()
        )
        made = QTransform.fromTranslate(self.width() / 2, self.height() / 2).scale(zoom, zoom)
        return made.rotate(-90 * self._turns).translate(-self._size.width() / 2, -self._size.height() / 2)

    def handles(self) -> list[QPointF]:
        return [self.transform().map(QPointF(*corner)) for corner in self.corners]

    def set_corners(self, corners: Corners) -> None:
        if is_sheet(corners):
            self.corners = corners
            self.update()

    def paintEvent(self, _event: object) -> None:
        with QPainter(self) as painter:
            painter.fillRect(self.rect(), theme.colour("canvas"))
            painter.setRenderHints(
                QPainter.RenderHint.Antialiasing | QPainter.RenderHint.SmoothPixmapTransform
            )
            painter.setTransform(self.transform())
            painter.drawImage(QRectF(QPointF(), QSizeF(self._size)), self._picture)
            painter.resetTransform()
            outside = QPainterPath()
            outside.addRect(self.rect())
            outside.addPolygon(QPolygonF(self.handles()))
            painter.fillPath(outside, QColor(0, 0, 0, 110))
            painter.setPen(QPen(OUTLINE, 2))
            painter.drawPolygon(QPolygonF(self.handles()))
            for index, handle in enumerate(self.handles()):
                painter.setBrush(OUTLINE if index == self._held else QColor("white"))
                painter.drawEllipse(handle, HANDLE, HANDLE)

    def mousePressEvent(self, event: QMouseEvent) -> None:
        distances = [(handle - event.position()).manhattanLength() for handle in self.handles()]
        self._held = distances.index(min(distances))
        self.update()

    def mouseMoveEvent(self, event: QMouseEvent) -> None:
        self._move_to(event.position())

    def keyPressEvent(self, event: QKeyEvent) -> None:
        key = Qt.Key
        steps = {key.Key_Left: (-3, 0), key.Key_Right: (3, 0), key.Key_Up: (0, -3), key.Key_Down: (0, 3)}
        if step := steps.get(key(event.key())):
            self._move_to(self.handles()[self._held] + QPointF(*step))
        elif event.key() == key.Key_Space:
            self._held = (self._held + 1) % 4
            self.update()
        else:
            super().keyPressEvent(event)

    def _move_to(self, point: QPointF) -> None:
        x, y = (own := self.transform().inverted()[0].map(point)).x(), own.y()
        corner = round(min(max(x, 0), self._size.width())), round(min(max(y, 0), self._size.height()))
        self.set_corners((*self.corners[: self._held], corner, *self.corners[self._held + 1 :]))


class CropDialog(QDialog):
    def __init__(self, parent: QWidget, levels: Levels, found: Corners, framing: Framing) -> None:
        super().__init__(parent)
        self.setWindowTitle("Crop to the sheet")
        self.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
        self._whole, self._turns = whole_picture((levels[0].width(), levels[0].height())), framing.turns
        self.editor = CornerEditor(levels, framing.corners or found, framing.turns)
        hint = "Drag the corners, or move them with the arrow keys and Space."
        crop = button("Crop", self.accept, "primary")
        foot = row(
            button("Find the sheet", lambda: self.editor.set_corners(found)),
            button("Whole picture", lambda: self.editor.set_corners(self._whole)),
            STRETCH,
            button("Cancel", self.reject),
            crop,
        )
        said = label("No sheet stands out from its ground. " * (found == self._whole) + hint, "muted")
        self.setLayout(layout := column(said, self.editor, foot, margin=12))
        layout.setStretch(1, 1)
        crop.setDefault(True)
        self.resize(parent.window().size() * 0.85)

    @property
    def framing(self) -> Framing:
        return Framing(self._turns, None if self.editor.corners == self._whole else self.editor.corners)
