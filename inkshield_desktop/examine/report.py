"""Sets a case report in the pages of a PDF. Safe on any thread."""

from __future__ import annotations

from functools import lru_cache
from pathlib import Path

from PySide6.QtCore import QBuffer, QIODevice, QMarginsF, QRectF, QSize, QSizeF, Qt, QUrl
from PySide6.QtGui import (
    QColor,
    QFont,
    QPageLayout,
    QPageSize,
    QPainter,
    QPdfWriter,
    QTextDocument,
    QTextOption,
)

from inkshield.cancelling import CancelCheck
from inkshield.cases.report.building import CaseReport
from inkshield.cases.report.markup import PICTURE_SIZE, Section
from inkshield.files import atomic_write, writing_to
from inkshield_desktop.examine.drawing import picture

FOOTER = 30  # pixels
STYLE = """
h1 { font-size: 15pt } h2 { margin: 12px 0 4px } h3 { margin: 8px 0 2px } p { margin: 4px 0 }
ul { margin: 0 0 0 14px; -qt-list-indent: 0 }
"""


def _document(section: Section, pdf: QPdfWriter, font: QFont, page: QSizeF) -> QTextDocument:
    document = QTextDocument(
        defaultFont=font, documentMargin=0, useDesignMetrics=True, defaultStyleSheet=STYLE
    )
    document.documentLayout().setPaintDevice(pdf)
    options = document.defaultTextOption()
    options.setWrapMode(QTextOption.WrapMode.WrapAtWordBoundaryOrAnywhere)
    document.setDefaultTextOption(options)
    document.setPageSize(page)
    document.setHtml(section.html)
    return document


def _draw_page(painter: QPainter, document: QTextDocument, index: int) -> None:
    page = document.pageSize()
    context = document.documentLayout().PaintContext()
    context.clip = QRectF(0, index * page.height(), page.width(), page.height())
    context.palette.setColor(context.palette.ColorRole.Text, QColor("black"))  # whatever the window's theme
    painter.save()
    painter.translate(0, -context.clip.top())
    painter.setClipRect(context.clip)
    document.documentLayout().draw(painter, context)
    painter.restore()


def _draw_footer(painter: QPainter, page: QSizeF, reference: str, number: int, pages: int) -> None:
    area, bottom = QRectF(0, page.height(), page.width(), FOOTER), Qt.AlignmentFlag.AlignBottom
    case = f"Case {' '.join(reference.split())}" if reference else "No case number given"
    painter.setPen(QColor("black"))
    painter.drawText(
        area,
        bottom,
        painter.fontMetrics().elidedText(case, Qt.TextElideMode.ElideMiddle, int(0.8 * page.width())),
    )
    painter.drawText(area, bottom | Qt.AlignmentFlag.AlignRight, f"page {number} of {pages}")


def write_report(path: Path, report: CaseReport, check_cancelled: CancelCheck = lambda: None) -> None:
    buffer = QBuffer()
    buffer.open(QIODevice.OpenModeFlag.WriteOnly)
    pdf = QPdfWriter(buffer)
    pdf.setResolution(96)
    pdf.setPageSize(QPageSize(QPageSize.PageSizeId.A4))
    pdf.setPageMargins(QMarginsF(18, 16, 18, 12), QPageLayout.Unit.Millimeter)
    pdf.setTitle(f"Report on a comparison of pen ink {report.reference}".strip())
    pdf.setCreator("InkShield")
    font, page = QFont(QFont().family(), 9), QSizeF(pdf.width(), pdf.height() - FOOTER)
    font.setFeature(QFont.Tag("liga"), 0)  # so that a search of the PDF finds "fi"
    drawn = lru_cache(32)(lambda samples: picture(samples, QSize(*PICTURE_SIZE)))
    documents = [_document(section, pdf, font, page) for section in report.sections]
    pages, number = sum(document.pageCount() for document in documents), 0
    with QPainter(pdf) as painter:
        painter.setRenderHint(QPainter.RenderHint.LosslessImageRendering)
        painter.setFont(font)
        for section in report.sections:
            check_cancelled()
            document = documents.pop(0)
            for name, samples in section.pictures.items():
                document.addResource(
                    QTextDocument.ResourceType.ImageResource, QUrl(name), drawn(tuple(samples))
                )
            for index in range(document.pageCount()):
                if number:
                    pdf.newPage()
                number += 1
                _draw_page(painter, document, index)
                _draw_footer(painter, page, report.reference, number, pages)
    with writing_to(path), atomic_write(path) as file:
        file.write(buffer.data().data())
