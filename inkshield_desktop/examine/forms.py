"""The small dialogs of a case."""

from __future__ import annotations

from collections.abc import Mapping, Sequence

from PySide6.QtWidgets import (
    QComboBox,
    QDialog,
    QDialogButtonBox,
    QFormLayout,
    QLineEdit,
    QPlainTextEdit,
    QWidget,
)

from inkshield.cases.exhibits import LogEntry
from inkshield_desktop.examine.text_table import TextTable
from inkshield_desktop.widgets.basics import column, label

Button = QDialogButtonBox.StandardButton
LABELS = {
    "reference": "&Case number",
    "label": "&Label",
    "examiner": "&Examiner",
    "submitted_by": "&Submitted by",
    "received": "&Received on",
    "purpose": "&Purpose",
    "notes": "&Notes",
    "exhibits": "E&xhibits",
    "writer": "&Writer in question",
    "name": "&Writer",
    "reason": "&Reason",
}


def buttons(dialog: QDialog, which: Button) -> QDialogButtonBox:
    box = QDialogButtonBox(which)
    box.accepted.connect(dialog.accept)
    box.rejected.connect(dialog.reject)
    return box


class Form(QDialog):
    """Asks for texts, and for one item of each list of `choices`. Both go by their key in `LABELS`."""

    def __init__(
        self,
        parent: QWidget,
        title: str,
        about: str,
        texts: Mapping[str, str],
        choices: Mapping[str, Sequence[str]] | None = None,
    ) -> None:
        super().__init__(parent)
        self.setWindowTitle(title)
        self.setMinimumWidth(500)
        self.fields = {
            key: QPlainTextEdit(tabChangesFocus=True) if key == "notes" else QLineEdit() for key in texts
        }
        self.lists = {key: QComboBox() for key in choices or {}}
        form = QFormLayout()
        for key, field in self.fields.items():
            field.setPlainText(texts[key]) if isinstance(field, QPlainTextEdit) else field.setText(texts[key])
            form.addRow(LABELS[key], field)
        for key, items in (choices or {}).items():
            self.lists[key].addItems(items)
            form.addRow(LABELS[key], self.lists[key])
        self.setLayout(
            column(label(about), form, buttons(self, Button.Ok | Button.Cancel), spacing=12, margin=16)
        )

    def ask(self) -> tuple[dict[str, str], dict[str, int]] | None:
        """The texts and the chosen indices, or None if it is cancelled."""
        accepted = self.exec()
        self.deleteLater()
        texts = {
            key: (field.toPlainText() if isinstance(field, QPlainTextEdit) else field.text()).strip()
            for key, field in self.fields.items()
        }
        return (texts, {key: box.currentIndex() for key, box in self.lists.items()}) if accepted else None


def show_log(parent: QWidget, entries: Sequence[LogEntry]) -> None:
    dialog, table = QDialog(parent), TextTable("Log", {"Time": 200, "What was done": 400})
    table.show_rows([(entry.time.replace("T", " "), entry.text) for entry in entries], len(entries) - 1)
    dialog.setWindowTitle("Log of the case")
    dialog.setLayout(column(table, buttons(dialog, Button.Close), margin=12))
    dialog.resize(960, 520)
    dialog.finished.connect(dialog.deleteLater)
    dialog.open()
