"""A quiet pyqtgraph plot that follows the theme."""

from __future__ import annotations

import pyqtgraph as pg
from PySide6.QtCore import QEvent, Qt
from PySide6.QtWidgets import QGridLayout, QWidget

from inkshield_desktop import theme
from inkshield_desktop.widgets.basics import label


class Plot(QWidget):
    def __init__(self, across: str, up: str, height: int) -> None:
        super().__init__()
        self._view = pg.PlotWidget(background=None, enableMenu=False)
        self._view.setStyleSheet("background: transparent")
        self._view.setFocusPolicy(Qt.FocusPolicy.NoFocus)
        self._view.setAntialiasing(True)
        self.area = self._view.getPlotItem()
        self.area.setMouseEnabled(False, False)
        self.area.hideButtons()
        self._labels = {"bottom": across, "left": up}
        self._curves: list[tuple[pg.PlotDataItem, str, float]] = []
        self.note = label(role="muted", wrap=False)  # over the plot, for what it can't show
        layout = QGridLayout(self)
        layout.setContentsMargins(0, 0, 0, 0)
        layout.addWidget(self._view, 0, 0)
        layout.addWidget(self.note, 0, 0, Qt.AlignmentFlag.AlignTop | Qt.AlignmentFlag.AlignRight)
        self.setFixedHeight(height)
        self.setAccessibleName(f"Plot of {up} against {across}")
        self._recolour()

    def curve(self, colour: str, width: float = 2, **options: object) -> pg.PlotDataItem:
        curve = self.area.plot(antialias=True, **options)
        self._curves.append((curve, colour, width))
        self._recolour()
        return curve

    def _recolour(self) -> None:
        for side, text in self._labels.items():
            axis = self.area.getAxis(side)
            axis.setPen(theme.colour("border"))
            axis.setTextPen(theme.colour("muted"))
            axis.setLabel(text, color=theme.colour("muted").name())
            axis.enableAutoSIPrefix(False)
        for curve, colour, width in self._curves:
            curve.setPen(pg.mkPen(theme.colour(colour), width=width * self.devicePixelRatioF()))

    def changeEvent(self, event: QEvent) -> None:
        if event.type() == QEvent.Type.StyleChange:
            self._recolour()
        super().changeEvent(event)
