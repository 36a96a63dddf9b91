"""Did it work?"""

from __future__ import annotations

from PySide6.QtWidgets import QFrame, QGridLayout

from inkshield.protection.report import CAUTION
from inkshield_desktop.protect.items import Result
from inkshield_desktop.widgets.basics import bar, column, label, set_role

ROWS = {
    "before": "Original",
    "after": "This copy",
    "after_jpeg": "After JPEG",
    "after_halving": "At half size",
}


class ResultCard(QFrame):
    def __init__(self) -> None:
        super().__init__()
        self.setProperty("role", "card")
        self.verdict, self._question, self.notes = label(), label(), label(role="muted")
        grid = QGridLayout()
        grid.setVerticalSpacing(4)
        grid.setColumnStretch(1, 1)
        self._bars = {key: bar("before" if key == "before" else "") for key in ROWS}
        self.counts = {key: label(wrap=False) for key in ROWS}
        for line, (key, text) in enumerate(ROWS.items()):
            for place, widget in enumerate((label(text, wrap=False), self._bars[key], self.counts[key])):
                grid.addWidget(widget, line, place)
        self.setLayout(column(self.verdict, self._question, grid, self.notes, margin=12))

    def show_result(self, result: Result) -> None:
        report = result.report
        weak = report.status == "weak"
        self.verdict.setText("Still easy to attribute" if weak else "Harder to attribute")
        set_role(self.verdict, "warn" if weak else "good")
        self._question.setText(
            f"In how many of the {report.words} words does a separate model find the writer?"
        )
        for key in ROWS:
            count = getattr(report.found, key)
            self._bars[key].setRange(0, report.words)
            self._bars[key].setValue(count)
            self.counts[key].setNum(count)
        advice = ["Orange boxes mark the words where it still does."] * (report.found.after > 0)
        advice += ["Try Strong, or share less of the writing."] * (
            weak and not result.choices.name.startswith("Strong")
        )
        made = f"{result.choices.name} · {report.target.suffix[1:].upper()} · {report.seconds:.0f} s on the {report.device}"
        self.notes.setText(" ".join([*advice, *report.notes(), CAUTION]) + f"\n\n{made}")
