"""Zoom and pan over a picture. Panes that share one camera are linked."""

from __future__ import annotations

from PySide6.QtCore import QPointF, QRectF, QSizeF
from PySide6.QtGui import QTransform

MOST_ZOOM = 24.0
FIT_MARGIN = 14


class Camera:
    def __init__(self) -> None:
        self.picture = QSizeF(1, 1)
        self._zoom: float | None = None  # None follows the pane's size
        self._centre = QPointF()

    def fit(self) -> None:
        self._zoom = None

    def _fitting(self, pane: QRectF) -> float:
        room = pane.size() - QSizeF(2 * FIT_MARGIN, 2 * FIT_MARGIN)
        return min(
            4.0, max(1e-3, min(room.width() / self.picture.width(), room.height() / self.picture.height()))
        )

    def zoom(self, pane: QRectF) -> float:
        return self._zoom or self._fitting(pane)

    def centre(self) -> QPointF:
        return self._centre if self._zoom else QPointF(self.picture.width() / 2, self.picture.height() / 2)

    def transform(self, pane: QRectF) -> QTransform:
        """From the picture's pixels to the widget's."""
        zoom = self.zoom(pane)
        origin = pane.center() - self.centre() * zoom
        return QTransform(zoom, 0, 0, zoom, origin.x(), origin.y())

    def to_picture(self, pane: QRectF, point: QPointF) -> QPointF:
        return self.centre() + (point - pane.center()) / self.zoom(pane)

    def zoom_to(self, pane: QRectF, zoom: float, anchor: QPointF) -> None:
        """What lies under `anchor` stays there."""
        held = self.to_picture(pane, anchor)
        zoom = min(MOST_ZOOM, max(zoom, min(0.5, 0.5 * self._fitting(pane))))
        self.look_at(held - (anchor - pane.center()) / zoom, zoom)

    def pan(self, pane: QRectF, by: QPointF) -> None:
        zoom = self.zoom(pane)
        self.look_at(self.centre() - by / zoom, zoom)

    def look_at(self, centre: QPointF, zoom: float) -> None:
        self._zoom = zoom
        self._centre = QPointF(
            min(max(centre.x(), 0), self.picture.width()), min(max(centre.y(), 0), self.picture.height())
        )
