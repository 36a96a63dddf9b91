"""Can I send this?"""

from __future__ import annotations

from PySide6.QtCore import Qt, Signal
from PySide6.QtGui import QAction, QMouseEvent
from PySide6.QtWidgets import QFrame, QGridLayout, QLabel, QWidget

from inkshield.checking.report import CAUTION, INVISIBLE
from inkshield.documents.encoding import KINDS, file_size
from inkshield_desktop.protect.items import Copy, Run
from inkshield_desktop.protect.options import PURPOSES
from inkshield_desktop.widgets.basics import STRETCH, action, bar, column, frame, label, row, set_role, tool

ROWS = {"": "As saved", "_jpeg": "After JPEG", "_halving": "At half size"}  # by the ending of a count's name
STRONGER = {"balanced": "strong", "light": "balanced", "paper": "balanced"}


class FileChip(QLabel):
    """Stands for the copy, and can be dragged to another program."""

    dragged = Signal()

    def __init__(self) -> None:
        super().__init__(textFormat=Qt.TextFormat.PlainText, alignment=Qt.AlignmentFlag.AlignCenter)
        self.setProperty("role", "chip")
        self.setCursor(Qt.CursorShape.OpenHandCursor)

    def mouseMoveEvent(self, event: QMouseEvent) -> None:
        if event.buttons() & Qt.MouseButton.LeftButton:
            self.dragged.emit()


class ResultCard(QFrame):
    def __init__(self, show_in_folder: QAction) -> None:
        super().__init__()
        self.setProperty("role", "card")
        self.verdict, self.advice, self.notes, self.chip = label(), label(), label(role="muted"), FileChip()
        self.saved_path = label()
        self.saved_path.setMinimumWidth(1)
        self.details = action(self, "Details", self._show_details, checkable=True)
        self._show_in_folder = tool(show_in_folder)
        self._question, self._made = label(), label(role="muted")
        grid = QGridLayout()
        grid.setVerticalSpacing(9)
        grid.setColumnStretch(1, 1)
        self._bars = {key: (bar("before"), bar()) for key in ROWS}
        self.counts = {key: label(wrap=False) for key in ROWS}
        for line, (key, text) in enumerate(ROWS.items()):
            grid.addWidget(label(text, wrap=False), line, 0)
            grid.addLayout(column(*self._bars[key], spacing=2), line, 1)
            grid.addWidget(self.counts[key], line, 2)
        legend = row(*_key("before", "original"), *_key("", "copy"), STRETCH, spacing=6)
        self._counts = frame(column(self._question, grid, legend))
        self._details = frame(column(self._counts, self._made))
        foot = row(tool(self.details), STRETCH, self._show_in_folder)
        parts = self.verdict, self.advice, self.notes, self.chip, self.saved_path, foot, self._details
        self.setLayout(column(*parts, spacing=6, margin=12))
        self._show_details()

    def _show_details(self) -> None:
        self._details.setVisible(self.details.isChecked())

    def show_copy(self, copy: Copy, run: Run) -> None:
        report, strength = copy.report, run.choices.strength
        self.verdict.setText(report.verdict)
        set_role(self.verdict, "good" if report.status == "protected" else "warn")
        stronger = (
            f"Choose “{PURPOSES[STRONGER[strength]]}” and protect again." if strength in STRONGER else ""
        )
        invisible = [INVISIBLE] * (strength in ("light", "paper") and report.words > 0)
        for own, lines in ((self.advice, report.advice(stronger)), (self.notes, report.notes() + invisible)):
            own.setText("\n".join(lines))
            own.setVisible(bool(lines))
        self.chip.setText(f"{KINDS[report.target.suffix]}, {file_size(report.size)}  ·  drag it out")
        # A path has no spaces to break at, so give it unseen ones.
        self.saved_path.setText("Saved as " + "\N{ZERO WIDTH SPACE}".join(str(copy.saved_to)))
        for widget in (self.saved_path, self._show_in_folder):
            widget.setVisible(copy.saved_to is not None)
        self._counts.setVisible(report.words > 0)
        self._question.setText(
            f"Of {report.words} words, how many show your hand to a model that took no part? Fewer is better."
        )
        for key in ROWS:
            counts = [getattr(report.found, when + key) for when in ("before", "after")]
            for each, count in zip(self._bars[key], counts, strict=True):
                each.setRange(0, max(1, report.words))
                each.setValue(count)
            self.counts[key].setText(f"{counts[0]} → {counts[1]}")
        covered = sum(page.covered for page in report.pages)
        made = f"{run.choices.name} · {report.seconds:.0f} s on the {report.device}"
        self._made.setText(f"Words covered: {covered}.\n" * (covered > 0) + f"{CAUTION}\n{made}")


def _key(role: str, text: str) -> tuple[QWidget, ...]:
    swatch = bar(role)
    swatch.setValue(swatch.maximum())
    swatch.setFixedWidth(18)
    return swatch, label(f"{text}  ", "muted", wrap=False)
