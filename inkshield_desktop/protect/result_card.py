"""Did it work?"""

from __future__ import annotations

from PySide6.QtWidgets import QFrame, QGridLayout

from inkshield.checking.report import CAUTION
from inkshield_desktop.protect.items import Result
from inkshield_desktop.widgets.basics import bar, column, label, set_role

ROWS = {"": "As saved", "_jpeg": "After JPEG", "_halving": "At half size"}  # by the ending of a count's name


class ResultCard(QFrame):
    def __init__(self) -> None:
        super().__init__()
        self.setProperty("role", "card")
        self.verdict, self._question, self.notes = label(), label(), label(role="muted")
        grid = QGridLayout()
        grid.setVerticalSpacing(9)
        grid.setColumnStretch(1, 1)
        self._bars = {key: (bar("before"), bar()) for key in ROWS}
        self.counts = {key: label(wrap=False) for key in ROWS}
        for line, (key, text) in enumerate(ROWS.items()):
            grid.addWidget(label(text, wrap=False), line, 0)
            grid.addLayout(column(*self._bars[key], spacing=2), line, 1)
            grid.addWidget(self.counts[key], line, 2)
        self.setLayout(column(self.verdict, self._question, grid, self.notes, margin=12))

    def show_result(self, result: Result) -> None:
        report = result.report
        weak = report.status != "protected"
        self.verdict.setText(report.verdict)
        set_role(self.verdict, "warn" if weak else "good")
        self._question.setText(
            f"In how many of the {report.words} words does a separate model find the writer, "
            "in the original and in this copy, by the strokes' shape alone?"
        )
        for key in ROWS:
            counts = [getattr(report.found, when + key) for when in ("before", "after")]
            for each, count in zip(self._bars[key], counts, strict=True):
                each.setRange(0, report.words)
                each.setValue(count)
            self.counts[key].setText(f"{counts[0]} → {counts[1]}")
        advice = ["Orange boxes mark the words where it still does."] * (report.found.after > 0)
        advice += ["If they are not just print or stray marks, choose Strong and protect again."] * (
            report.status == "weak" and not result.choices.name.startswith("Strong")
        )
        kind, pace = report.target.suffix[1:].upper(), f"{report.seconds:.0f} s on the {report.device}"
        made = f"{result.choices.name} · {kind} · {pace}"
        self.notes.setText(" ".join([*advice, *report.notes(), CAUTION]) + f"\n\n{made}")
