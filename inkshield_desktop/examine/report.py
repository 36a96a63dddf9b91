"""The case report: the dialog that asks for its details, and the PDF."""

from __future__ import annotations

from pathlib import Path
from typing import TYPE_CHECKING

from PySide6.QtCore import QBuffer, QIODevice, QSize, QUrl
from PySide6.QtGui import QFont, QPageSize, QPdfWriter, QTextDocument
from PySide6.QtWidgets import QDialog, QDialogButtonBox, QFormLayout, QLineEdit, QPlainTextEdit, QWidget

from inkshield.files import atomic_write, writing_to
from inkshield.writers.case import PICTURE_SIZE, Case, report_html
from inkshield_desktop.examine.drawing import picture
from inkshield_desktop.widgets.basics import column, label

if TYPE_CHECKING:
    from inkshield.writers.model import WriterModel


class CaseDialog(QDialog):
    def __init__(self, parent: QWidget, writer: str, examiner: str) -> None:
        super().__init__(parent)
        self.setWindowTitle("Case report")
        self.setMinimumWidth(440)
        self.reference, self.examiner = QLineEdit(), QLineEdit(examiner)
        self.notes = QPlainTextEdit(tabChangesFocus=True)
        form = QFormLayout()
        form.addRow("&Case", self.reference)
        form.addRow("&Examiner", self.examiner)
        form.addRow("&Notes", self.notes)
        buttons = QDialogButtonBox(
            QDialogButtonBox.StandardButton.Save | QDialogButtonBox.StandardButton.Cancel
        )
        buttons.accepted.connect(self.accept)
        buttons.rejected.connect(self.reject)
        about = label(f"The report weighs whether {writer} wrote the questioned ink, or someone else did.")
        self.setLayout(column(about, form, buttons, spacing=12, margin=16))


def write_report(path: Path, case: Case, model: WriterModel) -> None:
    document = QTextDocument()
    document.setDefaultFont(QFont(QFont().family(), 9))
    for name, samples in (("questioned", case.questioned), ("known", case.known)):
        document.addResource(
            QTextDocument.ResourceType.ImageResource, QUrl(name), picture(samples, QSize(*PICTURE_SIZE))
        )
    document.setHtml(report_html(case, model))
    buffer = QBuffer()
    buffer.open(QIODevice.OpenModeFlag.WriteOnly)
    pdf = QPdfWriter(buffer)
    pdf.setPageSize(QPageSize(QPageSize.PageSizeId.A4))
    pdf.setResolution(300)
    pdf.setTitle(f"Writer comparison report {case.reference}".strip())
    pdf.setCreator("InkShield")
    document.print_(pdf)
    with writing_to(path), atomic_write(path) as file:
        file.write(buffer.data().data())
