"""The verdict on the exhibit on show, the ranked candidates, and the measures behind them."""

from __future__ import annotations

from dataclasses import replace

from PySide6.QtCore import Qt
from PySide6.QtGui import QAction
from PySide6.QtWidgets import QFrame, QGridLayout, QScrollArea

from inkshield.writers.calibration import SCORE_BINS
from inkshield.writers.evidence import KINDS
from inkshield_desktop.examine.session import ExamineSession
from inkshield_desktop.widgets.basics import button, column, combo, frame, ignore_wheel, label, set_role
from inkshield_desktop.widgets.plot import Plot
from inkshield_desktop.widgets.row_list import Row, RowList

WIDTH = 316
MEASURES = 5
KIND_CHOICES = (None, *KINDS)


class ResultPanel(QFrame):
    def __init__(self, session: ExamineSession, report: QAction) -> None:
        super().__init__()
        self._session = session
        self.setProperty("role", "right")
        self.setFixedWidth(WIDTH)
        self.verdict, self.reason, self.cautions = label(), label(), label(role="muted")
        self.kind = combo("What the ink is weighed as", ["", "Weigh it as text", "Weigh it as a signature"])
        ignore_wheel(self.kind)
        self.kind.activated.connect(self._overrule)
        self.candidates = RowList("Candidates")
        self.candidates.setMinimumHeight(112)
        self.candidates.chosen.connect(
            lambda row: session.show(session.state.number, self.candidates.rows[row].title)
        )
        self.report = button("Case report…", report.trigger, "primary")
        report.enabledChanged.connect(self.report.setEnabled)
        card = frame(
            column(self.verdict, self.reason, self.cautions, self.kind, spacing=6, margin=12), "card"
        )
        parts = column(card, self.candidates, self._make_measures(), self._make_scores(), spacing=6)
        parts.setStretch(1, 1)
        scroll = QScrollArea(widgetResizable=True)
        scroll.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        scroll.setWidget(frame(parts))
        for line in (self.verdict, self.reason, self.cautions):
            line.setMinimumWidth(1)  # a long name must not widen the panel
        self.setLayout(column(scroll, self.report, margin=10))
        session.changed.connect(self._refresh)
        self._refresh()

    def _make_measures(self) -> QFrame:
        grid = QGridLayout()
        grid.setVerticalSpacing(2)
        grid.setContentsMargins(10, 8, 10, 8)
        self.measures = [
            [label(role="" if place else "muted") for place in range(3)] for _ in range(MEASURES)
        ]
        for place, heading in enumerate(("A sample's", "Here", "Known")):
            grid.addWidget(label(heading, "muted"), 0, place)
            for line, cells in enumerate(self.measures, 1):
                cells[place].setWordWrap(place > 0)
                grid.addWidget(cells[place], line, place)
        self._measures = frame(grid, "card")
        return self._measures

    def _make_scores(self) -> QFrame:
        plot = Plot("", "", 70)
        plot.setAccessibleName("Plot of this score among others")
        plot.area.hideAxis("left")
        plot.area.setXRange(SCORE_BINS[0], SCORE_BINS[-1], padding=0.02)
        self._spreads = plot.curve("faint"), plot.curve("good")
        self.marker = plot.curve("accent", 3)
        key = label(
            "This score (blue) among those of different writers (grey) and the same writer (green).", "muted"
        )
        self._scores = frame(column(plot, key, spacing=2, margin=8), "card")
        return self._scores

    def _overrule(self, index: int) -> None:
        if exhibit := self._session.state.exhibit:
            self._session.change(lambda case: case.edit_exhibit(replace(exhibit, kind=KIND_CHOICES[index])))

    def _refresh(self) -> None:
        state = self._session.state
        exhibit, result, candidate = state.exhibit, state.result, state.candidate
        if state.writing and exhibit and result is None and self.candidates.rows:
            return  # between strokes the last result stays up, so that the panel doesn't flicker
        self.verdict.setText(result.headline if result else "Checking…" if exhibit else "Who wrote it?")
        set_role(self.verdict, "heading" if not result else "good" if result.match else "warn")
        hint = "" if exhibit else "Write on the pad, or add pen files: a signature, or a line or two of text."
        self.reason.setText(result.reason if result else hint)
        self.cautions.setText("\n".join(result.cautions) if result else "")
        self.cautions.setVisible(bool(result and result.cautions))
        self.kind.setVisible(exhibit is not None)
        if exhibit:
            taken = {"text": "Taken for text", "signature": "Taken for a signature"}
            self.kind.setItemText(
                0, taken[result.kind] if result and not exhibit.kind else "Recognise what it is"
            )
            self.kind.setCurrentIndex(KIND_CHOICES.index(exhibit.kind))
        rows = [
            Row(each.name, each.brief.capitalize(), "good" if each.log10_lr >= 1 else "muted", each.ratio)
            for each in (result.candidates if result else [])
        ]
        shown = state.shown
        self.candidates.show_rows(rows, next((n for n, row in enumerate(rows) if row.title == shown), -1))
        self._measures.setVisible(any(state.view.inks) and not state.writing)
        for cells, texts in zip(self.measures, state.view.measures, strict=False):
            for cell, text in zip(cells, texts, strict=True):
                cell.setText(text)
        self._scores.setVisible(bool(state.band and candidate))
        if (band := state.band) and candidate:
            middles = (SCORE_BINS[1:] + SCORE_BINS[:-1]) / 2
            for curve, shares in zip(self._spreads, (band.different, band.same), strict=True):
                curve.setData(middles, shares)
            self.marker.setData([candidate.score] * 2, [0, max(*band.same, *band.different)])
