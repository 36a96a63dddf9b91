"""The questioned and the known ink side by side, with the pen's speed and pressure."""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np
from PySide6.QtWidgets import QWidget

from inkshield.ink.motion import curves
from inkshield.ink.sample import PRESSURE, TIME, Sample
from inkshield_desktop.examine.desk import Desk
from inkshield_desktop.examine.ink_view import InkView
from inkshield_desktop.widgets.basics import STRETCH, action, column, frame, label, row, tool
from inkshield_desktop.widgets.plot import Plot

PLOTTED_SECONDS = 6
COLOURS = ("accent", "warn")  # questioned, known


class Comparison(QWidget):
    def __init__(self, desk: Desk) -> None:
        super().__init__()
        self._desk = desk
        self.views = InkView(COLOURS[0], "Nothing written yet"), InkView(COLOURS[1], "Choose a writer")
        self._titles = label(wrap=False), label(wrap=False)
        self.replay = action(self, "Re&play the ink", self._replay, "Ctrl+P", "Replay")
        self._plots = Plot("seconds", "relative speed", 122), Plot("seconds", "pressure", 122)
        self.curves = [
            [plot.curve(colour, 1, connect="finite") for plot in self._plots] for colour in COLOURS
        ]
        for plot in self._plots:
            plot.area.setXRange(0, PLOTTED_SECONDS, padding=0)
        self._plots[0].area.setYRange(0, 3)
        self._plots[1].area.setYRange(0, 1)
        for title in self._titles:
            title.setMinimumSize(1, 28)
        heads = row(self._titles[0]), row(self._titles[1], STRETCH, tool(self.replay))
        inks = row(
            *(
                frame(column(*parts, spacing=0, margin=8), "card")
                for parts in zip(heads, self.views, strict=True)
            )
        )
        for index, view in enumerate(self.views):
            inks.setStretch(index, 1)
            view.setSizePolicy(view.sizePolicy().Policy.Ignored, view.sizePolicy().Policy.Expanding)
        self.setLayout(column(inks, frame(row(*self._plots, margin=4), "card")))
        desk.changed.connect(self._refresh)
        self._refresh()

    def _replay(self) -> None:
        start = not any(view.replaying for view in self.views)
        for view in self.views:
            view.replay(start)

    def _refresh(self) -> None:
        desk = self._desk
        self._titles[0].setText(f"Questioned: {desk.origin}" if desk.origin else "Questioned")
        self._titles[1].setText(f"Known: {desk.shown}" if desk.shown else "Known")
        self.replay.setEnabled(bool(desk.questioned or desk.known))
        for index, samples in enumerate((desk.questioned, desk.known)):
            if samples is not self.views[index].samples:
                self.views[index].show_ink(samples)
                self._plot(index, samples)

    def _plot(self, index: int, samples: Sequence[Sample]) -> None:
        seconds, *series = curves(samples, PLOTTED_SECONDS)
        for curve, values in zip(self.curves[index], series, strict=True):
            curve.setData(*((seconds, values) if np.isfinite(values).any() else ([], [])))
        firsts = [view.samples[0] for view in self.views if view.samples]
        self._plots[0].note.setText("" if all(each.has(TIME) for each in firsts) else "times are assumed")
        self._plots[1].note.setText("" if all(each.has(PRESSURE) for each in firsts) else "not recorded")
