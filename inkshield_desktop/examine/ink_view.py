"""Shows ink, or one ink over another. Views that share a `Look` zoom, pan and replay together."""

from __future__ import annotations

import math
from dataclasses import dataclass, field
from typing import Literal

import numpy as np
from PySide6.QtCore import QEvent, QPointF, QRectF, QSizeF, Qt, Signal
from PySide6.QtGui import (
    QColor,
    QKeyEvent,
    QMouseEvent,
    QPainter,
    QPaintEvent,
    QPen,
    QPixmap,
    QTransform,
    QWheelEvent,
)
from PySide6.QtWidgets import QWidget

from inkshield.ink.layout import PICTURE, LaidInk
from inkshield_desktop import theme
from inkshield_desktop.examine.drawing import draw_ink, draw_lines, placed
from inkshield_desktop.widgets.camera import Camera

Colouring = Literal["plain", "speed", "pressure", "difference"]
# The values at the two ends of the ramp.
RANGES: dict[Colouring, tuple[float, float]] = {"speed": (0.2, 2), "pressure": (0, 1), "difference": (1, 2.5)}
# Blue to red through no pale shade, so that it shows on both themes.
RAMP = [QColor.fromHsvF(hue, 0.85, 0.9) for hue in (0.62, 0.57, 0.51, 0.42, 0.25, 0.13, 0.07, 0.0)]
POINTS_A_FRAME = 1500  # more ink is drawn over several frames, so that the window keeps answering
MOST_NUMBERED = 50  # strokes in view
MOST_AIR = 2000  # segments in view
MARKED_SHARE = 0.15  # of a signature, where it differs most
LEAST_MARKED = 1.3  # times the known signatures' own difference


def _camera() -> Camera:
    camera = Camera()
    camera.picture = QSizeF(*PICTURE)
    return camera


@dataclass
class Look:
    camera: Camera = field(default_factory=_camera)
    colouring: Colouring = "plain"
    order: bool = False  # whether strokes are numbered, and the pen is shown in the air
    until: float = math.inf  # seconds into a replay


class _Layer:
    """One ink as it was last drawn. A replay adds to it, and anything else starts it again."""

    def __init__(self, ink: LaidInk, colour: str) -> None:
        self.ink, self.colour = ink, colour
        self._style: object = None
        self._picture, self._drawn = QPixmap(), 0

    def forget(self) -> None:
        self._style = None

    def _palette(self, colouring: Colouring) -> tuple[list[QColor], np.ndarray | None]:
        if colouring == "plain" or not np.isfinite(values := getattr(self.ink, colouring)).any():
            return [theme.colour(self.colour)], None
        shades = np.interp(np.nan_to_num(values), RANGES[colouring], (0, len(RAMP) - 1))
        return RAMP, np.rint(shades).astype(int)

    def paint(
        self, painter: QPainter, view: QWidget, transform: QTransform, colouring: Colouring, until: float
    ) -> bool:
        """Returns whether all of it is drawn."""
        wanted = int(self.ink.seconds.searchsorted(until, "right"))
        style = view.size(), view.devicePixelRatioF(), transform, colouring
        if style != self._style or wanted < self._drawn:
            self._style, self._drawn = style, 0
            self._picture = QPixmap(view.size() * view.devicePixelRatioF())
            self._picture.setDevicePixelRatio(view.devicePixelRatioF())
            self._picture.fill(Qt.GlobalColor.transparent)
        points = np.arange(self._drawn, min(wanted, self._drawn + POINTS_A_FRAME))
        if len(points):
            width = float(np.clip(self.ink.stroke_size * transform.m11() / 10, 1, 2.2))
            with QPainter(self._picture) as own:
                draw_ink(own, self.ink, points, transform, *self._palette(colouring), width)
            self._drawn += len(points)
        painter.drawPixmap(0, 0, self._picture)
        return self._drawn == wanted


class InkView(QWidget):
    moved = Signal()  # the camera

    def __init__(self, name: str, look: Look | None = None) -> None:
        super().__init__()
        self.look, self.placeholder = look or Look(), ""
        self._layers: list[tuple[_Layer, _Layer]] = []  # the whole ink, and what a replay has reached
        self._grip = QPointF()
        self.setMinimumHeight(60)
        self.setAccessibleName(name)
        self.setFocusPolicy(Qt.FocusPolicy.StrongFocus)
        self.setCursor(Qt.CursorShape.OpenHandCursor)

    @property
    def inks(self) -> list[LaidInk]:
        return [whole.ink for whole, _ in self._layers]

    def show_inks(self, *inks: tuple[LaidInk | None, str]) -> None:
        """Each with its colour. The last is on top."""
        if self.inks != [ink for ink, _ in inks if ink]:
            self._layers = [(_Layer(ink, colour), _Layer(ink, colour)) for ink, colour in inks if ink]
        self.update()

    def paintEvent(self, event: QPaintEvent) -> None:
        look, transform = self.look, self.look.camera.transform(QRectF(self.rect()))
        with QPainter(self) as painter:
            painter.setRenderHint(QPainter.RenderHint.Antialiasing)
            if not self._layers:
                painter.setPen(theme.colour("muted"))
                painter.drawText(self.rect(), Qt.AlignmentFlag.AlignCenter, self.placeholder)
            for whole, replayed in self._layers:
                colouring = look.colouring if whole is self._layers[-1][0] else "plain"
                replaying = look.until < whole.ink.duration
                if colouring == "plain" and not replaying:
                    self._mark_differences(painter, whole.ink, transform)
                painter.setOpacity(0.15 if replaying else 1)
                done = whole.paint(painter, self, transform, colouring, math.inf)
                painter.setOpacity(1)
                if replaying:
                    done &= replayed.paint(painter, self, transform, colouring, look.until)
                    tip = whole.ink.xy[max(0, int(whole.ink.seconds.searchsorted(look.until, "right")) - 1)]
                    painter.setPen(QPen(theme.colour("text"), 1.5))
                    painter.drawEllipse(QPointF(*placed(tip, transform)), 4, 4)
                if look.order:
                    self._draw_order(painter, whole.ink, transform)
                if not done:
                    self.update()

    def _mark_differences(self, painter: QPainter, ink: LaidInk, transform: QTransform) -> None:
        if not np.isfinite(ink.difference).all():
            return
        least = max(LEAST_MARKED, float(np.quantile(ink.difference, 1 - MARKED_SHARE)))
        points = np.flatnonzero(ink.difference >= least)[:POINTS_A_FRAME]
        ground, mark = theme.colour("surface").getRgbF(), theme.colour("bad").getRgbF()
        halo = QColor.fromRgbF(*(0.7 * np.array(ground) + 0.3 * np.array(mark)))
        draw_ink(painter, ink, points, transform, [halo], width=12)

    def _in_view(self, xy: np.ndarray) -> np.ndarray:
        return (xy.min(1) >= 0) & (xy[:, 0] <= self.width()) & (xy[:, 1] <= self.height())

    def _draw_order(self, painter: QPainter, ink: LaidInk, transform: QTransform) -> None:
        ends = placed(ink.air.reshape(-1, 2), transform)
        lines = ends.reshape(-1, 4)[self._in_view(ends).reshape(-1, 2).any(1)]
        starts = placed(ink.xy[ink.starts], transform)
        numbers = np.flatnonzero(self._in_view(starts))
        painter.setPen(theme.colour("muted"))
        if len(numbers) > MOST_NUMBERED or len(lines) > MOST_AIR:
            painter.drawText(
                self.rect(), Qt.AlignmentFlag.AlignBottom, "Zoom in to see the order of the strokes"
            )
            return
        painter.setPen(QPen(theme.colour("faint"), 1, Qt.PenStyle.DotLine))
        draw_lines(painter, lines)
        painter.setPen(theme.colour("text"))
        for number in numbers.tolist():
            painter.drawEllipse(place := QPointF(*starts[number]), 2, 2)
            painter.drawText(place + QPointF(3, -4), str(number + 1))

    def zoom(self, factor: float, anchor: QPointF | None = None) -> None:
        pane, camera = QRectF(self.rect()), self.look.camera
        camera.zoom_to(pane, camera.zoom(pane) * factor, anchor or pane.center())
        self._moved()

    def fit(self) -> None:
        self.look.camera.fit()
        self._moved()

    def _pan(self, by: QPointF) -> None:
        self.look.camera.pan(QRectF(self.rect()), by)
        self._moved()

    def _moved(self) -> None:
        self.update()
        self.moved.emit()

    def wheelEvent(self, event: QWheelEvent) -> None:
        self.zoom(1.0015 ** event.angleDelta().y(), event.position())

    def mousePressEvent(self, event: QMouseEvent) -> None:
        self._grip = event.position()

    def mouseMoveEvent(self, event: QMouseEvent) -> None:
        by, self._grip = event.position() - self._grip, event.position()
        self._pan(by)

    def mouseDoubleClickEvent(self, event: QMouseEvent) -> None:
        self.fit()

    def keyPressEvent(self, event: QKeyEvent) -> None:
        key = Qt.Key
        arrows: dict[int, tuple[int, int]] = {
            key.Key_Left: (1, 0),
            key.Key_Right: (-1, 0),
            key.Key_Up: (0, 1),
            key.Key_Down: (0, -1),
        }
        if event.key() in arrows:
            self._pan(QPointF(*arrows[event.key()]) * 40)
        else:
            super().keyPressEvent(event)

    def changeEvent(self, event: QEvent) -> None:
        for layers in self._layers if event.type() == QEvent.Type.StyleChange else ():
            for layer in layers:
                layer.forget()  # the theme may have changed
        super().changeEvent(event)
