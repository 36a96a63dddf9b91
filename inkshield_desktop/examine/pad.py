"""The writing pad: stylus, touch or mouse in, a sample out."""

from __future__ import annotations

import math
import time
from dataclasses import dataclass, field
from datetime import datetime
from functools import cached_property

import numpy as np
from PySide6.QtCore import QEvent, QLineF, QPointF, QRectF, Qt, Signal
from PySide6.QtGui import (
    QInputDevice,
    QMouseEvent,
    QPainter,
    QPaintEvent,
    QPixmap,
    QPointingDevice,
    QSinglePointEvent,
    QTabletEvent,
)
from PySide6.QtWidgets import QWidget

from inkshield.ink.channels import even_clock
from inkshield.ink.sample import PRESSURE, TIME, Sample, Tool
from inkshield_desktop import theme
from inkshield_desktop.examine.drawing import pen

RULE_SPACING = 78
PEN_NEARBY_SECONDS = 0.5  # after a tablet event, a mouse event is its twin and a touch is a palm
TAP_POINTS = 20
NAN = math.nan


@dataclass
class _Stroke:
    tool: Tool
    device: str
    points: list[tuple[float, ...]] = field(default_factory=list)  # a sample's channels, then arrival time

    @cached_property
    def array(self) -> np.ndarray:
        points = np.array(self.points)
        points[:, TIME] = even_clock(points[:, TIME], points[:, -1])
        return points[:, :-1]


class Pad(QWidget):
    changed = Signal()

    def __init__(self) -> None:
        super().__init__()
        self.placeholder = ""
        self._strokes: list[_Stroke] = []
        self._cleared: list[_Stroke] = []
        self._writing: _Stroke | None = None
        self._started = ""
        self._pen_seen = -math.inf
        self._paper: QPixmap | None = None
        self.setTabletTracking(True)
        self.setCursor(Qt.CursorShape.CrossCursor)
        self.setMinimumHeight(2 * RULE_SPACING)
        self.setAccessibleName("Writing pad")

    @property
    def has_ink(self) -> bool:
        return bool(self._strokes)

    @property
    def can_undo(self) -> bool:
        return bool(self._strokes or self._cleared)

    def sample(self, text: str = "") -> Sample | None:
        """What is written. One mouse stroke makes it mouse ink."""
        if not self._strokes:
            return None
        weakest = max(self._strokes, key=lambda stroke: ("stylus", "touch", "mouse").index(stroke.tool))
        strokes = [stroke.array for stroke in self._strokes]
        return Sample.of(strokes, weakest.tool, device=weakest.device, text=text, written=self._started)

    def undo(self) -> None:
        """Takes back the last stroke, or a clearing."""
        self._strokes, self._cleared = self._strokes[:-1] or self._cleared, []
        self._redraw()
        self.changed.emit()

    def clear(self, undoable: bool = True) -> None:
        self._strokes, self._cleared = [], (self._strokes or self._cleared) if undoable else []
        self._writing = None
        self._redraw()
        self.changed.emit()

    def tabletEvent(self, event: QTabletEvent) -> None:
        event.accept()  # or Qt sends it again as a mouse event
        self._pen_seen = time.monotonic()
        if event.pointerType() == QPointingDevice.PointerType.Eraser:
            return
        if event.type() == QEvent.Type.TabletPress and event.button() == Qt.MouseButton.LeftButton:
            self._begin("stylus", event)
        if self._writing and self._writing.tool == "stylus":
            if event.buttons() & Qt.MouseButton.LeftButton:
                self._add(event, event.pressure(), event.xTilt(), event.yTilt())
            else:
                self._end()

    def mousePressEvent(self, event: QMouseEvent) -> None:
        pen_in_use = time.monotonic() - self._pen_seen < PEN_NEARBY_SECONDS or any(
            stroke.tool == "stylus" for stroke in self._strokes
        )
        if event.button() == Qt.MouseButton.LeftButton and not pen_in_use:
            self._begin(
                "touch" if event.deviceType() == QInputDevice.DeviceType.TouchScreen else "mouse", event
            )
            self._add(event)

    def mouseMoveEvent(self, event: QMouseEvent) -> None:
        if self._writing and self._writing.tool != "stylus":
            self._add(event)

    def mouseReleaseEvent(self, event: QMouseEvent) -> None:
        if self._writing and self._writing.tool != "stylus":
            self._end()

    def _begin(self, tool: Tool, event: QSinglePointEvent) -> None:
        if self._writing and self._writing.tool == tool:  # its release was lost
            self._end()
        before = len(self._strokes) + bool(self._writing)
        if tool == "stylus":  # taps before the pen came were a palm or a stray click
            self._strokes = [
                each for each in self._strokes if each.tool == tool or len(each.points) > TAP_POINTS
            ]
        self._writing = _Stroke(tool, event.device().name())
        if not self._strokes:
            self._started, self._cleared = datetime.now().astimezone().isoformat(timespec="seconds"), []
        if len(self._strokes) < max(1, before):  # wipes those marks, or the placeholder
            self._redraw()

    def _add(
        self, event: QSinglePointEvent, pressure: float = NAN, tilt_x: float = NAN, tilt_y: float = NAN
    ) -> None:
        assert self._writing
        points, place = self._writing.points, event.position()
        points.append(
            (place.x(), place.y(), event.timestamp(), pressure, tilt_x, tilt_y, time.monotonic() * 1000)
        )
        # Only the new segment is painted: repainting the whole pad would lose events.
        with QPainter(self._sheet()) as painter:
            line = self._paint_segment(painter, points[max(0, len(points) - 2)], points[-1])
        self.update(QRectF(line.p1(), line.p2()).normalized().adjusted(-4, -4, 4, 4).toAlignedRect())

    def _end(self) -> None:
        stroke, self._writing = self._writing, None
        if stroke and stroke.points:
            self._strokes.append(stroke)
            self.changed.emit()

    def _paint_segment(self, painter: QPainter, start: tuple[float, ...], end: tuple[float, ...]) -> QLineF:
        line = QLineF(QPointF(*start[:2]), QPointF(*end[:2]))
        painter.setRenderHint(QPainter.RenderHint.Antialiasing)
        painter.setPen(pen(theme.colour("text"), end[PRESSURE]))
        painter.drawLine(line) if line.length() else painter.drawPoint(line.p1())
        return line

    def _redraw(self) -> None:
        self._paper = None
        self.update()

    def _sheet(self) -> QPixmap:
        """The rules and all the ink so far."""
        ratio = self.devicePixelRatioF()
        if self._paper is None or self._paper.size() != self.size() * ratio:
            self._paper = QPixmap(self.size() * ratio)
            self._paper.setDevicePixelRatio(ratio)
            self._paper.fill(theme.colour("surface"))
            with QPainter(self._paper) as painter:
                painter.setPen(theme.colour("border"))
                for y in range(RULE_SPACING - 10, self.height() - 8, RULE_SPACING):
                    painter.drawLine(14, y, self.width() - 14, y)
                for stroke in (*self._strokes, *filter(None, [self._writing])):
                    for start, end in zip(stroke.points[:1] + stroke.points, stroke.points, strict=False):
                        self._paint_segment(painter, start, end)
        return self._paper

    def paintEvent(self, event: QPaintEvent) -> None:
        with QPainter(self) as painter:
            painter.drawPixmap(0, 0, self._sheet())
            if not (self._strokes or self._writing):
                painter.setPen(theme.colour("muted"))
                painter.drawText(
                    QRectF(18, 0, self.width(), RULE_SPACING - 16),
                    Qt.AlignmentFlag.AlignBottom,
                    self.placeholder,
                )

    def changeEvent(self, event: QEvent) -> None:
        if event.type() == QEvent.Type.StyleChange:
            self._redraw()
        super().changeEvent(event)
