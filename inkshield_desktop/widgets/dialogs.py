"""Questions to the user."""

from __future__ import annotations

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QMessageBox, QWidget

Answer = QMessageBox.StandardButton


def ask(parent: QWidget, text: str, answers: Answer, default: Answer) -> Answer:
    box = QMessageBox(QMessageBox.Icon.NoIcon, "InkShield", text, answers, parent)
    box.setTextFormat(Qt.TextFormat.PlainText)  # it may quote a name
    box.setDefaultButton(default)
    answer = Answer(box.exec())
    box.deleteLater()
    return answer
