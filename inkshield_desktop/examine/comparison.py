"""The questioned ink and the known ink, with the pen's speed and pressure, and a replay of both."""

from __future__ import annotations

import math
from functools import partial

import numpy as np
import pyqtgraph as pg
from PySide6.QtCore import QElapsedTimer, QSizeF, Qt, QTimer
from PySide6.QtWidgets import QSizePolicy, QSlider, QWidget

from inkshield.ink.layout import LaidInk
from inkshield.writers.side_by_side import ALL, SideBySide
from inkshield_desktop.examine.ink_view import Colouring, InkView, Look
from inkshield_desktop.examine.session import ExamineSession
from inkshield_desktop.widgets.basics import action, column, combo, frame, label, row, tool
from inkshield_desktop.widgets.plot import Plot

COLOURS = ("accent", "warn")  # questioned, known
COLOURINGS: dict[Colouring, tuple[str, str]] = {  # the choice, and the key to it
    "plain": ("Plain", ""),
    "speed": ("By speed", "Blue is slow, and red fast"),
    "pressure": ("By pressure", "Blue is light, and red heavy"),
    "difference": ("By difference", "Red differs most from the known"),
}
MOST_PLOTTED = 1500  # points in a curve
MOST_CHOICES = 300  # samples in a list
ZOOM_STEP = 1.4


def _curve(ink: LaidInk | None, name: str) -> tuple[np.ndarray, np.ndarray]:
    """Seconds and values over the whole ink, with a gap at each pen lift."""
    if ink is None or not np.isfinite(values := getattr(ink, name)).any():
        return np.zeros(0), np.zeros(0)
    if len(values) > 4 * MOST_PLOTTED:  # too dense for single strokes to show, so each stretch gets its mean
        edges = np.linspace(0, len(values), MOST_PLOTTED, endpoint=False).astype(int)
        return ink.seconds[edges], np.add.reduceat(values, edges) / np.diff(edges, append=len(values))
    skip = 1 + len(values) // MOST_PLOTTED
    seconds, values, lifts = (
        ink.seconds[::skip],
        values[::skip],
        np.flatnonzero(np.diff(ink.stroke[::skip])) + 1,
    )
    return np.insert(seconds, lifts, seconds[lifts]), np.insert(values, lifts, np.nan)


class Comparison(QWidget):
    def __init__(self, session: ExamineSession) -> None:
        super().__init__()
        self._session, self._shown = session, SideBySide()
        self.look = Look()
        self.views = InkView("Questioned ink", self.look), InkView("Known ink", self.look)
        self.replay = action(self, "Re&play the ink", self._toggle_replay, "Ctrl+P", "Replay", checkable=True)
        self.overlay = action(self, "&Overlay", self._refresh, "Ctrl+Y", checkable=True)
        self.order = action(
            self, "&Stroke order and pen lifts", self._refresh, "Ctrl+K", "Order", checkable=True
        )
        self.zooms = [
            action(self, "Zoom &in", partial(self.views[0].zoom, ZOOM_STEP), "Ctrl++", "+"),
            action(self, "Zoom o&ut", partial(self.views[0].zoom, 1 / ZOOM_STEP), "Ctrl+-", "\N{MINUS SIGN}"),
            action(self, "&Fit", self.views[0].fit, "Ctrl+0"),
        ]
        self.colouring = combo("Colour of the ink", [text for text, _ in COLOURINGS.values()])
        self.colouring.currentIndexChanged.connect(self._refresh)
        self.choosers = (
            combo("Questioned sample"),
            combo("Known sample"),
        )
        self.scrubber = QSlider(Qt.Orientation.Horizontal)  # in ms
        self.scrubber.setAccessibleName("Time in the replay")
        self.scrubber.setSingleStep(20)
        self.scrubber.setPageStep(500)
        self.scrubber.valueChanged.connect(self._scrubbed)
        self.scrubber.sliderPressed.connect(self._pause)
        self._clock, self._frames = QElapsedTimer(), QTimer(self, interval=33)
        self._frames.timeout.connect(
            lambda: self.scrubber.setValue(self.scrubber.value() + self._clock.restart())
        )
        self._make_plots()
        self._lay_out()
        for side, (view, chooser) in enumerate(zip(self.views, self.choosers, strict=True)):
            view.moved.connect(self.views[1 - side].update)
            chooser.activated.connect(self._choose)
        session.changed.connect(self._refresh)
        self._refresh()

    def _make_plots(self) -> None:
        self._plots = Plot("", "speed", 92), Plot("", "pressure", 92)
        self.curves = [
            [plot.curve(colour, 1, connect="finite") for plot in self._plots] for colour in COLOURS
        ]
        self.cursors = [pg.InfiniteLine(movable=True, pen=pg.mkPen("#888", width=2)) for _ in self._plots]
        for plot, cursor, highest in zip(self._plots, self.cursors, (3.5, 1), strict=True):
            plot.area.setYRange(0, highest)
            plot.area.addItem(cursor, ignoreBounds=True)
            cursor.sigDragged.connect(lambda line: self.scrubber.setValue(round(1000 * line.value())))
            cursor.sigDragged.connect(self._pause)

    def _lay_out(self) -> None:
        self._titles = label(wrap=False), label(wrap=False)
        self._key, self._time = label(role="muted", wrap=False), label(role="muted", wrap=False)
        for line in (*self._titles, self._key):
            line.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Preferred)
        for chooser in self.choosers:
            chooser.setFixedWidth(140)
            chooser.setStyleSheet("padding: 0 6px")
        tools = row(
            self.colouring, tool(self.overlay), tool(self.order), self._key, *map(tool, self.zooms), spacing=4
        )
        tools.setStretch(3, 1)
        self._inks = column(margin=6, spacing=4)
        for title, chooser, view in zip(self._titles, self.choosers, self.views, strict=True):
            head = row(title, chooser)
            head.setStretch(0, 1)
            pane = column(head, view, spacing=0)
            pane.setStretch(1, 1)
            self._inks.addLayout(pane, 1)
        replay = column(
            row(tool(self.replay), self.scrubber, self._time), row(*self._plots), spacing=0, margin=6
        )
        layout = column(tools, frame(self._inks, "card"), frame(replay, "card"), spacing=6)
        layout.setStretch(1, 1)
        self.setLayout(layout)

    def _choose(self) -> None:
        first, second = (chooser.currentData() for chooser in self.choosers)
        self._session.choose((first, second))

    def _toggle_replay(self) -> None:
        if not self.replay.isChecked():
            self._pause()
            return
        if self.scrubber.value() == self.scrubber.maximum():
            self.scrubber.setValue(0)
        self._clock.start()
        self._frames.start()

    def _pause(self) -> None:
        self._frames.stop()
        self.replay.setChecked(False)

    def _scrubbed(self) -> None:
        seconds, whole = self.scrubber.value() / 1000, self.scrubber.maximum() / 1000
        self.look.until = seconds if seconds < whole else math.inf
        if seconds == whole:
            self._pause()
        self._time.setText(f"{seconds:.1f} of {whole:.1f} s")
        for cursor, view in zip(self.cursors, self.views, strict=True):
            cursor.setValue(seconds)
            view.update()

    def _refresh(self) -> None:
        state, look = self._session.state, self.look
        if state.view is not self._shown:
            self._show(state.view)
        questioned, known = zip(state.view.inks, COLOURS, strict=True)
        overlaid = self.overlay.isChecked() and all(state.view.inks)
        look.colouring, look.order = list(COLOURINGS)[self.colouring.currentIndex()], self.order.isChecked()
        self.views[0].show_inks(*[known] * overlaid, questioned)
        self.views[1].show_inks(known)
        self.views[1].setVisible(not overlaid)
        width, height = state.view.picture
        look.camera.picture = QSizeF(width, height)
        beside = width < 2 * height and not overlaid
        self._inks.setDirection(
            self._inks.Direction.LeftToRight if beside else self._inks.Direction.TopToBottom
        )
        self._inks.setStretch(1, not overlaid)
        exhibit = state.exhibit
        self.views[0].placeholder = "Reading the ink…" if exhibit else "Add an exhibit to compare"
        self.views[1].placeholder = "Reading the ink…" if state.shown else "Choose a writer"
        self._titles[0].setText(
            f"Questioned (blue): {exhibit.code}, {exhibit.label}" if exhibit else "Questioned"
        )
        self._titles[1].setText(f"Known (orange): {state.shown}" if state.shown else "Known")
        self._key.setText(self._key_text([ink for ink in state.view.inks if ink]))
        self.replay.setEnabled(any(state.view.inks) and not state.writing)

    def _key_text(self, inks: list[LaidInk]) -> str:
        colouring = self.look.colouring
        if colouring != "plain" and not any(np.isfinite(getattr(ink, colouring)).any() for ink in inks):
            return (
                "Only for a signature and two or more known ones"
                if colouring == "difference"
                else "Not recorded"
            )
        if colouring == "plain" and self.look.order:
            return "Dotted: the pen in the air" + ", assumed straight" * (
                not all(ink.air_recorded for ink in inks)
            )
        if colouring == "plain" and any(np.isfinite(ink.difference).any() for ink in inks):
            return "Shaded: where it differs most"
        return COLOURINGS[colouring][1]

    def _show(self, view: SideBySide) -> None:
        if not any(view.inks):  # other ink is on its way
            self.look.camera.fit()
        self._shown, inks = view, [ink for ink in view.inks if ink]
        for chooser, samples, shown in zip(self.choosers, view.samples, view.shown, strict=True):
            chooser.clear()
            chooser.addItem(f"All {len(samples):,} samples", ALL)
            for index, sample in enumerate(samples[:MOST_CHOICES]):
                chooser.addItem(
                    f"{index + 1}: {' '.join((sample.text or sample.source).split())[:40]}".rstrip(": "),
                    index,
                )
            chooser.setCurrentIndex(shown + 1)
            chooser.setVisible(len(samples) > 1)
        seconds = max((ink.duration for ink in inks), default=0)
        for index, (plot, name) in enumerate(zip(self._plots, ("speed", "pressure"), strict=True)):
            for curves, ink in zip(self.curves, view.inks, strict=True):
                curves[index].setData(*_curve(ink, name))
            plot.area.setXRange(0, seconds or 1, padding=0.01)
            self.cursors[index].setBounds((0, seconds))
        self._plots[0].note.setText("times are assumed" * (not all(ink.timed for ink in inks)))
        self._plots[1].setVisible(any(np.isfinite(ink.pressure).any() for ink in inks))
        self._plots[1].note.setText(
            "recorded for one side only" * (not all(np.isfinite(ink.pressure).any() for ink in inks))
        )
        self.scrubber.setMaximum(min(math.ceil(1000 * seconds), 2**30))
        self.scrubber.setValue(self.scrubber.maximum())
        self._scrubbed()
