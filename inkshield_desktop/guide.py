"""The user guide, read in a window of its own."""

from __future__ import annotations

import re
from pathlib import Path

from PySide6.QtCore import QUrl
from PySide6.QtGui import QImage, QTextDocument
from PySide6.QtWidgets import QDialog, QTextBrowser, QWidget

from inkshield_desktop.widgets.basics import STRETCH, button, column, row

# A wheel holds the docs inside this package, and a checkout beside it.
FOLDERS = Path(__file__).with_name("docs"), Path(__file__).parents[1] / "docs"
PICTURE_WIDTH = 720


class _Browser(QTextBrowser):
    def loadResource(self, kind: int, name: QUrl | str) -> object:
        """Pictures are fitted to the guide, or a screenshot would make it scroll sideways."""
        data = super().loadResource(kind, name)
        if kind != QTextDocument.ResourceType.ImageResource or (picture := QImage.fromData(data)).isNull():
            return data
        picture.setDevicePixelRatio(max(1, picture.width() / PICTURE_WIDTH))
        return picture


class Guide(QDialog):
    def __init__(self, parent: QWidget) -> None:
        super().__init__(parent)
        self.setWindowTitle("InkShield guide")
        self.text = _Browser(openExternalLinks=True)
        self.text.document().setDocumentMargin(20)
        back, close = button("Back", self.text.backward), button("Close", self.close)
        back.setEnabled(False)
        self.text.backwardAvailable.connect(back.setEnabled)
        self.text.sourceChanged.connect(self._scroll_to_heading)
        self.setLayout(column(self.text, row(back, STRETCH, close), margin=10))
        self.resize(820, 620)

    def _scroll_to_heading(self, link: QUrl) -> None:
        """Qt gives Markdown's headings no anchors."""
        document = self.text.document()
        for block in map(document.findBlockByNumber, range(document.blockCount())):
            anchor = re.sub(r"[^\w -]", "", block.text().lower()).replace(" ", "-")
            if block.blockFormat().headingLevel() and anchor == link.fragment():
                top = document.documentLayout().blockBoundingRect(block).top()
                self.text.verticalScrollBar().setValue(round(top))

    def show_page(self, name: str) -> None:
        page = next((folder / name for folder in FOLDERS if folder.is_dir()), FOLDERS[0] / name)
        self.text.setSource(QUrl.fromLocalFile(page))
        self.show()
        self.raise_()
