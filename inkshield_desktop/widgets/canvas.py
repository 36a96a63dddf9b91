"""Shows one picture, two in linked panes, or two under a wipe, with zoom, pan and a drag-out rectangle."""

from __future__ import annotations

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace

from PySide6.QtCore import QEvent, QPointF, QRect, QRectF, QSizeF, Qt, Signal
from PySide6.QtGui import (
    QColor,
    QImage,
    QKeyEvent,
    QMouseEvent,
    QNativeGestureEvent,
    QPainter,
    QPaintEvent,
    QPen,
    QResizeEvent,
    QWheelEvent,
)
from PySide6.QtWidgets import QWidget

from inkshield_desktop import theme
from inkshield_desktop.widgets.camera import Camera

GUTTER = 2
GRIP = 14
KEY_STEP = 60


@dataclass(frozen=True)
class Mark:
    area: QRectF
    colour: QColor
    tint: int = 0  # how strongly it is filled, of 255
    dashed: bool = False


@dataclass(frozen=True)
class Layer:
    caption: str
    levels: Sequence[QImage]  # full size, half size, and so on
    marks: Sequence[Mark] = ()


class Canvas(QWidget):
    dragged_out = Signal(QRect)  # in the picture's pixels
    clicked = Signal(QPointF)  # likewise
    zoomed = Signal()

    def __init__(self) -> None:
        super().__init__()
        self.camera = Camera()
        self.layers: Sequence[Layer] = ()
        self.wipe = 0.5
        self._wiping = False
        self._placeholder = ""
        self._selecting: QColor | None = None
        self._drag = ""
        self._pressed = self._last = QPointF()
        self.setMouseTracking(True)
        self.setFocusPolicy(Qt.FocusPolicy.StrongFocus)
        self.setMinimumSize(300, 200)
        self.setAccessibleName("Page")

    def show_layers(self, layers: Sequence[Layer], wipe: bool = False, placeholder: str = "") -> None:
        self.layers, self._wiping, self._placeholder = layers, wipe, placeholder
        if layers and (size := QSizeF(layers[0].levels[0].size())) != self.camera.picture:
            self.camera.picture = size
            self.camera.fit()
        self._moved()

    def select_with(self, colour: QColor | None) -> None:
        """With a colour, dragging draws a rectangle; with None, it pans."""
        self._selecting = colour

    def panes(self) -> list[QRectF]:
        whole = QRectF(self.rect())
        if len(self.layers) < 2 or self._wiping:
            return [whole] * max(1, len(self.layers))
        if self.stacked:
            half = (whole.height() - GUTTER) // 2
            return [QRectF(0, top, whole.width(), half) for top in (0, half + GUTTER)]
        half = (whole.width() - GUTTER) // 2
        return [QRectF(left, 0, half, whole.height()) for left in (0, half + GUTTER)]

    @property
    def stacked(self) -> bool:
        """Two pictures that are wider than the canvas in shape show larger one above the other."""
        picture = self.camera.picture
        return not self._wiping and picture.width() * self.height() > picture.height() * self.width()

    def _pane_at(self, point: QPointF) -> QRectF:
        return next((pane for pane in self.panes() if pane.contains(point)), self.panes()[0])

    @property
    def zoom(self) -> float:
        """Screen pixels to one of the picture's."""
        return self.camera.zoom(self.panes()[0]) * self.devicePixelRatioF()

    def zoom_to(self, zoom: float, anchor: QPointF | None = None) -> None:
        anchor = self.panes()[0].center() if anchor is None else anchor
        self.camera.zoom_to(self._pane_at(anchor), zoom / self.devicePixelRatioF(), anchor)
        self._moved()

    def fit(self) -> None:
        self.camera.fit()
        self._moved()

    def _moved(self) -> None:
        self.update()
        self.zoomed.emit()

    def paintEvent(self, event: QPaintEvent) -> None:
        with QPainter(self) as painter:
            painter.fillRect(self.rect(), theme.colour("canvas"))
            if not self.layers:
                painter.setPen(theme.colour("muted"))
                flags = Qt.AlignmentFlag.AlignCenter | Qt.TextFlag.TextWordWrap
                painter.drawText(self.rect().adjusted(40, 0, -40, 0), flags, self._placeholder)
                return
            split = self.width() * (self.wipe if self._wiping else 0.5)
            for index, (layer, pane) in enumerate(zip(self.layers, self.panes(), strict=True)):
                visible = QRectF(pane)
                if self._wiping:
                    (visible.setLeft if index else visible.setRight)(split)
                painter.setClipRect(visible)
                self._paint_layer(painter, layer, pane)
                self._paint_caption(painter, layer.caption, pane, right=self._wiping and index > 0)
            painter.setClipping(False)
            if len(self.layers) > 1:
                self._paint_divider(painter, split)
            if self._drag == "select" and self._selecting:
                _paint_box(painter, Mark(QRectF(self._pressed, self._last).normalized(), self._selecting, 45))

    def _paint_layer(self, painter: QPainter, layer: Layer, pane: QRectF) -> None:
        transform = self.camera.transform(pane)
        level = min(len(layer.levels) - 1, max(0, math.floor(-math.log2(self.zoom) + 0.25)))
        painter.setRenderHint(QPainter.RenderHint.Antialiasing, False)
        # Close up, show the pixels as they are.
        painter.setRenderHint(
            QPainter.RenderHint.SmoothPixmapTransform, abs(self.zoom - 1) > 1e-3 and self.zoom < 4
        )
        painter.drawImage(transform.mapRect(QRectF(QPointF(), self.camera.picture)), layer.levels[level])
        for mark in layer.marks:
            _paint_box(painter, replace(mark, area=transform.mapRect(mark.area)))

    def _paint_caption(self, painter: QPainter, text: str, pane: QRectF, right: bool) -> None:
        size = QSizeF(self.fontMetrics().size(0, text)) + QSizeF(18, 8)
        area = QRectF(
            QPointF(pane.right() - size.width() - 10 if right else pane.left() + 10, pane.top() + 10), size
        )
        painter.setRenderHint(QPainter.RenderHint.Antialiasing)
        painter.setPen(Qt.PenStyle.NoPen)
        painter.setBrush(QColor(20, 23, 30, 205))
        painter.drawRoundedRect(area, 6, 6)
        painter.setPen(QColor("white"))
        painter.drawText(area, Qt.AlignmentFlag.AlignCenter, text)

    def _paint_divider(self, painter: QPainter, x: float) -> None:
        painter.setPen(QPen(theme.colour("accent" if self._wiping else "border"), GUTTER))
        if self.stacked:
            painter.drawLine(QPointF(0, self.height() / 2), QPointF(self.width(), self.height() / 2))
        else:
            painter.drawLine(QPointF(x, 0), QPointF(x, self.height()))
        if self._wiping:
            middle = QPointF(x, self.height() / 2)
            painter.setBrush(theme.colour("surface"))
            painter.drawEllipse(middle, GRIP, GRIP)
            for side in (-1, 1):
                painter.drawPolyline(
                    [middle + QPointF(side * dx, dy) for dx, dy in ((3, -4), (7, 0), (3, 4))]
                )

    def _drag_at(self, point: QPointF) -> str:
        if self._wiping and abs(point.x() - self.wipe * self.width()) < GRIP:
            return "wipe"
        return "select" if self._selecting else "pan"

    def mousePressEvent(self, event: QMouseEvent) -> None:
        if self.layers:
            self._pressed = self._last = event.position()
            shifted = event.modifiers() & Qt.KeyboardModifier.ShiftModifier
            plain = event.button() == Qt.MouseButton.LeftButton and not shifted
            self._drag = self._drag_at(self._pressed) if plain else "pan"

    def mouseMoveEvent(self, event: QMouseEvent) -> None:
        point, shapes = event.position(), Qt.CursorShape
        cursors = {"wipe": shapes.SplitHCursor, "select": shapes.CrossCursor, "pan": shapes.OpenHandCursor}
        self.setCursor(cursors[self._drag or self._drag_at(point)])
        if self._drag == "pan":
            self.camera.pan(self.panes()[0], point - self._last)
        elif self._drag == "wipe":
            self._wipe_to(point.x() / self.width())
        if self._drag:
            self._last = point
            self.update()

    def mouseReleaseEvent(self, event: QMouseEvent) -> None:
        drag, self._drag = self._drag, ""
        pane = self._pane_at(self._pressed)
        if drag and (event.position() - self._pressed).manhattanLength() <= 6:
            if event.button() == Qt.MouseButton.LeftButton:
                self.clicked.emit(self.camera.to_picture(pane, self._pressed))
        elif drag == "select":
            self._select(pane, self._pressed, event.position())
        self.update()

    def _select(self, pane: QRectF, start: QPointF, end: QPointF) -> None:
        corners = [self.camera.to_picture(pane, point) for point in (start, end)]
        area = QRectF(corners[0], corners[1]).normalized() & QRectF(QPointF(), self.camera.picture)
        if not area.isEmpty():
            self.dragged_out.emit(area.toAlignedRect())

    def wheelEvent(self, event: QWheelEvent) -> None:
        self.zoom_to(self.zoom * 1.0015 ** event.angleDelta().y(), event.position())

    def event(self, event: QEvent) -> bool:
        if (
            isinstance(event, QNativeGestureEvent)
            and event.gestureType() == Qt.NativeGestureType.ZoomNativeGesture
        ):
            self.zoom_to(self.zoom * (1 + event.value()), event.position())
            return True
        return super().event(event)

    def keyPressEvent(self, event: QKeyEvent) -> None:
        key = Qt.Key
        steps = {key.Key_Left: (1, 0), key.Key_Right: (-1, 0), key.Key_Up: (0, 1), key.Key_Down: (0, -1)}
        if self._selecting and event.key() in (key.Key_Return, key.Key_Enter):
            pane = self.panes()[0]
            self._select(pane, pane.topLeft(), pane.bottomRight())
        elif (step := steps.get(key(event.key()))) is None:
            super().keyPressEvent(event)
        elif self._wiping and event.modifiers() & Qt.KeyboardModifier.ShiftModifier:
            self._wipe_to(self.wipe - 0.05 * step[0])
        else:
            self.camera.pan(self.panes()[0], QPointF(*step) * KEY_STEP)
        self.update()

    def resizeEvent(self, event: QResizeEvent) -> None:
        self.zoomed.emit()

    def _wipe_to(self, share: float) -> None:
        self.wipe = min(0.99, max(0.01, share))


def _paint_box(painter: QPainter, mark: Mark) -> None:
    tint = QColor(mark.colour)
    tint.setAlpha(mark.tint)
    painter.setRenderHint(QPainter.RenderHint.Antialiasing)
    painter.setPen(QPen(mark.colour, 1.2, Qt.PenStyle.DashLine if mark.dashed else Qt.PenStyle.SolidLine))
    painter.setBrush(tint)
    painter.drawRoundedRect(mark.area.adjusted(-1, -1, 1, 1), 2, 2)
