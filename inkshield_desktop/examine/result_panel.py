"""The verdict, the ranked candidates, and where the score lies."""

from __future__ import annotations

from PySide6.QtGui import QAction
from PySide6.QtWidgets import QFrame

from inkshield.writers.calibration import SCORE_BINS
from inkshield.writers.evidence import ratio_text
from inkshield_desktop.examine.desk import Desk
from inkshield_desktop.widgets.basics import button, column, frame, label, set_role
from inkshield_desktop.widgets.plot import Plot
from inkshield_desktop.widgets.row_list import Row, RowList

WIDTH = 316
LISTED = 100


class ResultPanel(QFrame):
    def __init__(self, desk: Desk, report: QAction) -> None:
        super().__init__()
        self._desk = desk
        self.setProperty("role", "right")
        self.setFixedWidth(WIDTH)
        self.verdict, self.reason, self.cautions = label(), label(), label(role="muted")
        self.candidates = RowList("Candidates")
        self.candidates.chosen.connect(lambda row: desk.show_writer(self.candidates.rows[row].title))
        plot = Plot("score", "", 120)
        plot.area.hideAxis("left")
        plot.area.setXRange(SCORE_BINS[0], SCORE_BINS[-1], padding=0.02)
        self._spreads = plot.curve("faint"), plot.curve("good")
        self.marker = plot.curve("accent", 3)
        key = label(
            "This score (blue) among those of different writers (grey) and the same writer (green).",
            "muted",
        )
        self._scores = frame(column(plot, key, spacing=2, margin=10), "card")
        self.report = button("Case report…", report.trigger, "primary")
        report.enabledChanged.connect(self.report.setEnabled)
        card = frame(column(self.verdict, self.reason, self.cautions, spacing=6, margin=12), "card")
        layout = column(card, self.candidates, self._scores, self.report, margin=12)
        layout.setStretch(1, 1)
        self.setLayout(layout)
        desk.changed.connect(self._refresh)
        self._refresh()

    def _refresh(self) -> None:
        desk, result = self._desk, self._desk.result
        if desk.questioned and result is None and self.candidates.rows and not desk.origin:
            return  # between strokes the last result stays up, so that the panel doesn't flicker
        waiting = "Checking…" if desk.questioned else "Who wrote it?"
        self.verdict.setText(result.headline if result else waiting)
        set_role(self.verdict, "heading" if not result else "good" if result.match else "warn")
        self.reason.setText(
            result.reason if result else "Write on the pad, or open a pen file. A line or two is best."
        )
        self.cautions.setText(
            " ".join([f"Ink: about {result.letters:.0f} letters.", *result.cautions]) if result else ""
        )
        self.cautions.setVisible(bool(result))
        rows = [
            Row(
                c.name,
                c.brief.capitalize(),
                "good" if c.log10_lr >= 1 else "muted",
                f"LR {ratio_text(c.log10_lr)}" * (c.score is not None),
            )
            for c in (result.candidates[:LISTED] if result else [])
        ]
        self.candidates.show_rows(
            rows, next((n for n, row in enumerate(rows) if row.title == desk.shown), -1)
        )
        self._scores.setVisible(desk.candidate is not None)
        if desk.band and desk.candidate:
            middles = (SCORE_BINS[1:] + SCORE_BINS[:-1]) / 2
            for curve, shares in zip(self._spreads, (desk.band.different, desk.band.same), strict=True):
                curve.setData(middles, shares)
            self.marker.setData([desk.candidate.score] * 2, [0, max(*desk.band.same, *desk.band.different)])
