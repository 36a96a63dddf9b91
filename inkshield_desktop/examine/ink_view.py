"""Shows samples, and replays them as they were written."""

from __future__ import annotations

import math
from collections.abc import Sequence

from PySide6.QtCore import QElapsedTimer, QEvent, QRectF, Qt, QTimer
from PySide6.QtGui import QPainter, QPaintEvent, QPixmap, QResizeEvent
from PySide6.QtWidgets import QWidget

from inkshield.ink.sample import Sample
from inkshield_desktop import theme
from inkshield_desktop.examine.drawing import Sheet


class InkView(QWidget):
    def __init__(self, colour: str, placeholder: str) -> None:
        super().__init__()
        self.samples: Sequence[Sample] = ()
        self._colour, self._placeholder = colour, placeholder
        self._drawn: tuple[Sheet, QPixmap] | None = None
        self._clock = QElapsedTimer()
        self._frames = QTimer(self, interval=33)
        self._frames.timeout.connect(self.update)
        self.setMinimumHeight(70)

    @property
    def replaying(self) -> bool:
        return self._frames.isActive()

    def show_ink(self, samples: Sequence[Sample]) -> None:
        if samples is not self.samples:
            self.samples, self._drawn = samples, None
            self.replay(False)

    def replay(self, on: bool) -> None:
        self._clock.start()
        self._frames.start() if on and self.samples else self._frames.stop()
        self.update()

    def _draw(self) -> tuple[Sheet, QPixmap]:
        sheet = Sheet(self.samples, QRectF(self.rect()).adjusted(4, 4, -4, -4))
        picture = QPixmap(self.size() * self.devicePixelRatioF())
        picture.setDevicePixelRatio(self.devicePixelRatioF())
        picture.fill(Qt.GlobalColor.transparent)
        with QPainter(picture) as painter:
            sheet.paint(painter, theme.colour(self._colour))
        return sheet, picture

    def paintEvent(self, event: QPaintEvent) -> None:
        with QPainter(self) as painter:
            if not self.samples:
                painter.setPen(theme.colour("faint"))
                painter.drawText(self.rect(), Qt.AlignmentFlag.AlignCenter, self._placeholder)
                return
            sheet, picture = self._drawn = self._drawn or self._draw()
            now = self._clock.elapsed() / 1000 if self.replaying else math.inf
            if now > sheet.seconds:
                self._frames.stop()
            painter.setOpacity(0.15 if self.replaying else 1)
            painter.drawPixmap(0, 0, picture)
            if self.replaying:
                painter.setOpacity(1)
                sheet.paint(painter, theme.colour(self._colour), now)

    def resizeEvent(self, event: QResizeEvent) -> None:
        self._drawn = None

    def changeEvent(self, event: QEvent) -> None:
        self._drawn = None  # the theme may have changed
        super().changeEvent(event)
