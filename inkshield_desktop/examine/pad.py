"""The writing pad: stylus, touch or mouse in, a sample out."""

from __future__ import annotations

import math
import sys
import time
from collections import deque
from dataclasses import dataclass, field
from datetime import datetime

import numpy as np
from PySide6.QtCore import QEvent, QLineF, QPointF, QRectF, Qt, Signal
from PySide6.QtGui import (
    QInputDevice,
    QMouseEvent,
    QPainter,
    QPaintEvent,
    QPixmap,
    QPointingDevice,
    QShowEvent,
    QTabletEvent,
)
from PySide6.QtWidgets import QApplication, QCheckBox, QVBoxLayout, QWidget

from inkshield.errors import InkShieldError
from inkshield.ink.sample import CHANNELS, PRESSURE, TIME, Sample, Tool
from inkshield_desktop import theme
from inkshield_desktop.examine.drawing import pen
from inkshield_desktop.examine.wintab import WinTab
from inkshield_desktop.preferences import Preferences

RULE_SPACING = 78
PEN_NEARBY_SECONDS = 0.5  # after a tablet event, a mouse event is its twin and a touch is a palm
MOST_AIR_POINTS = 12_000  # before one stroke: a minute of hovering

Point = tuple[float, ...]  # a sample's channels, then the time of arrival in ms


def keep_every_event() -> None:
    """Stops Qt and macOS from merging movements that arrive while the window is busy.

    Qt's platform plugins turn merging on as the application starts, so this must come later.
    """
    QApplication.setAttribute(Qt.ApplicationAttribute.AA_CompressHighFrequencyEvents, False)
    QApplication.setAttribute(Qt.ApplicationAttribute.AA_CompressTabletEvents, False)
    if sys.platform == "darwin":
        from AppKit import NSEvent

        NSEvent.setMouseCoalescingEnabled_(False)


@dataclass
class _Stroke:
    tool: Tool
    device: str
    approach: np.ndarray  # the points in the air before it
    started: str = field(default_factory=lambda: datetime.now().astimezone().isoformat(timespec="seconds"))
    points: list[Point] = field(default_factory=list)


def _stamped(channels: Point) -> Point:
    return *channels, *[math.nan] * (CHANNELS - len(channels)), time.monotonic() * 1000


class Pad(QWidget):
    changed = Signal()

    def __init__(self) -> None:
        super().__init__()
        keep_every_event()
        self.placeholder = ""
        self.seen = ""  # what the last stroke was made with, in words
        self._strokes: list[_Stroke] = []
        self._cleared: list[_Stroke] = []
        self._writing: _Stroke | None = None
        self._air: deque[Point] = deque(maxlen=MOST_AIR_POINTS)
        self._pen_seen = -math.inf
        self._paper: QPixmap | None = None
        self._wintab: WinTab | None = None
        self.setTabletTracking(True)
        self.setCursor(Qt.CursorShape.CrossCursor)
        self.setMinimumHeight(2 * RULE_SPACING)
        self.setAccessibleName("Writing pad")

        self.use_wintab = QCheckBox("Use WinTab", self)
        self.use_wintab.setToolTip("For a tablet whose driver has Windows Ink turned off")
        self.use_wintab.setVisible(sys.platform == "win32")
        self.use_wintab.toggled.connect(self._switch_wintab)
        corner = Qt.AlignmentFlag.AlignTop | Qt.AlignmentFlag.AlignRight
        QVBoxLayout(self).addWidget(self.use_wintab, alignment=corner)

    @property
    def has_ink(self) -> bool:
        return bool(self._strokes)

    @property
    def can_undo(self) -> bool:
        return bool(self._strokes or self._cleared)

    def sample(self, text: str = "") -> Sample | None:
        """What is written, with the device's own timestamps. One mouse stroke makes it mouse ink."""
        if not self._strokes:
            return None
        weakest = max(self._strokes, key=lambda stroke: ("stylus", "touch", "mouse").index(stroke.tool))
        strokes = [np.array(stroke.points) for stroke in self._strokes]
        # Some systems stamp every event alike. Times of arrival are all that there is then.
        clock = TIME if strokes[-1][-1, TIME] != strokes[0][0, TIME] else CHANNELS
        columns = [clock if channel == TIME else channel for channel in range(CHANNELS)]
        return Sample.of(
            [stroke[:, columns] for stroke in strokes],
            weakest.tool,
            [*(stroke.approach[:, columns] for stroke in self._strokes), np.zeros((0, CHANNELS))],
            device=weakest.device,
            text=text,
            written=self._strokes[0].started,
        )

    def undo(self) -> None:
        """Takes back the last stroke, or a clearing."""
        self._strokes, self._cleared = self._strokes[:-1] or self._cleared, []
        self._redraw()
        self.changed.emit()

    def clear(self, undoable: bool = True) -> None:
        self._strokes, self._cleared = [], (self._strokes or self._cleared) if undoable else []
        self._writing = None
        self._air.clear()
        self._redraw()
        self.changed.emit()

    def showEvent(self, event: QShowEvent) -> None:
        self.use_wintab.setChecked(Preferences().get("wintab", False))  # it needs a window to attach to

    def _switch_wintab(self, on: bool) -> None:
        if self._wintab:
            self._wintab.close()
            self._wintab = None
        if on:
            try:
                self._wintab = WinTab(self, self._pen_moved)
            except InkShieldError as error:
                self.use_wintab.setChecked(False)
                self.seen = str(error)
        Preferences().set("wintab", bool(self._wintab))
        self.update()

    def tabletEvent(self, event: QTabletEvent) -> None:
        event.accept()  # or Qt sends it again as a mouse event
        self._pen_seen = time.monotonic()
        if self._wintab or event.pointerType() == QPointingDevice.PointerType.Eraser:
            return
        # Windows reports the barrel button in place of the tip, so pressure under any button is contact.
        buttons = event.buttons()
        touching = bool(buttons & Qt.MouseButton.LeftButton or (buttons and event.pressure() > 0))
        if event.type() == QEvent.Type.TabletPress and event.button() == Qt.MouseButton.LeftButton:
            self._end_stylus_stroke_if_stale(event.timestamp())
        place = event.position()
        channels = place.x(), place.y(), event.timestamp(), event.pressure(), event.xTilt(), event.yTilt()
        self._pen_moved(channels, touching, event.device().name())

    def _end_stylus_stroke_if_stale(self, now: float) -> None:
        """A press long after the last point means that a release was lost; sooner, it is the barrel's."""
        if self._writing and self._writing.tool == "stylus" and now - self._writing.points[-1][TIME] > 40:
            self._end()

    def _pen_moved(self, channels: Point, touching: bool, device: str) -> None:
        self._pen_seen = time.monotonic()
        writing = self._writing and self._writing.tool == "stylus"
        if touching:
            if not writing:
                self._begin("stylus", device)
            self._add(channels)
            return
        if writing:
            self._end()
        self._air.append(_stamped(channels))

    def mousePressEvent(self, event: QMouseEvent) -> None:
        pen_in_use = time.monotonic() - self._pen_seen < PEN_NEARBY_SECONDS or any(
            stroke.tool == "stylus" for stroke in self._strokes
        )
        if event.button() == Qt.MouseButton.LeftButton and not pen_in_use:
            self._end()  # if a release was lost
            self._air.clear()
            touch = event.deviceType() == QInputDevice.DeviceType.TouchScreen
            self._begin("touch" if touch else "mouse", event.device().name())
            self.mouseMoveEvent(event)

    def mouseMoveEvent(self, event: QMouseEvent) -> None:
        if self._writing and self._writing.tool != "stylus":
            self._add((event.position().x(), event.position().y(), event.timestamp()))

    def mouseReleaseEvent(self, event: QMouseEvent) -> None:
        if self._writing and self._writing.tool != "stylus":
            self._end()

    def _begin(self, tool: Tool, device: str) -> None:
        if not self._strokes:
            self._cleared = []
        elif tool == "stylus" and self._strokes[0].tool != tool:
            # Marks made before the pen came were a palm or stray clicks. If not, Undo brings them back.
            self._strokes, self._cleared = [], self._strokes
        self._writing = _Stroke(tool, device, np.array(self._air).reshape(-1, CHANNELS + 1))
        self._air.clear()
        if not self._strokes:  # wipes those marks, or the placeholder
            self._redraw()

    def _add(self, channels: Point) -> None:
        assert self._writing
        points = self._writing.points
        points.append(_stamped(channels))
        # Only the new segment is painted: repainting the whole pad would lose events.
        with QPainter(self._sheet()) as painter:
            line = self._paint_segment(painter, points[max(0, len(points) - 2)], points[-1])
        self.update(QRectF(line.p1(), line.p2()).normalized().adjusted(-4, -4, 4, 4).toAlignedRect())

    def _end(self) -> None:
        stroke, self._writing = self._writing, None
        if stroke:
            self._strokes.append(stroke)
            self.seen = self._describe(stroke)
            self.update()
            self.changed.emit()

    def _describe(self, stroke: _Stroke) -> str:
        if stroke.tool == "mouse":
            advice = "tick Use WinTab" if self.use_wintab.isVisibleTo(self) else "check the tablet's driver"
            return f"Mouse. If this is a pen, {advice}."
        facts = [stroke.tool.capitalize() + " through WinTab" * bool(self._wintab)]
        recent = [each.points for each in self._strokes[-10:]]
        if (milliseconds := sum(points[-1][TIME] - points[0][TIME] for points in recent)) > 200:
            facts.append(
                f"{1000 * sum(len(points) - 1 for points in recent) / milliseconds:.0f} points a second"
            )
        if len({point[PRESSURE] for point in stroke.points if point[PRESSURE] > 0}) > 1:
            facts.append("with pressure")
        return ", ".join(facts)

    def _paint_segment(self, painter: QPainter, start: Point, end: Point) -> QLineF:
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
            painter.setPen(theme.colour("muted"))
            corner = Qt.AlignmentFlag.AlignBottom | Qt.AlignmentFlag.AlignRight
            painter.setBackground(theme.colour("surface"))
            painter.setBackgroundMode(Qt.BGMode.OpaqueMode)  # so that no rule strikes it out
            painter.drawText(self.rect().adjusted(14, 0, -14, -4), corner, self.seen)
            if not (self._strokes or self._writing):
                painter.drawText(
                    QRectF(18, 0, self.width(), RULE_SPACING - 16),
                    Qt.AlignmentFlag.AlignBottom,
                    self.placeholder,
                )

    def changeEvent(self, event: QEvent) -> None:
        if event.type() == QEvent.Type.StyleChange:
            self._redraw()
        super().changeEvent(event)
