"""The pages of the file on show, each with its thumbnail and its state."""

from __future__ import annotations

from PySide6.QtCore import QTimer
from PySide6.QtGui import QImage, QTransform

from inkshield_desktop.jobs import Job
from inkshield_desktop.protect import tasks
from inkshield_desktop.protect.items import Item
from inkshield_desktop.protect.session import ProtectSession
from inkshield_desktop.widgets.row_list import Row, RowList


def turned(thumbnail: QImage | None, item: Item, page: int) -> QImage | None:
    """As the user has turned that page."""
    if not (thumbnail and page in item.markups):
        return thumbnail
    return thumbnail.transformed(QTransform().rotate(-90 * item.markups[page].framing.turns))


class PageList(RowList):
    def __init__(self, session: ProtectSession, thumbnail: int) -> None:
        super().__init__("Pages", thumbnail)
        self._session = session
        self._key: object = None
        self._job: Job | None = None
        self._thumbnails: dict[int, QImage] = {}
        self._soon = QTimer(self, singleShot=True, interval=150)  # one redraw for many thumbnails
        self._soon.timeout.connect(self._refresh)
        self.chosen.connect(session.show_page)
        session.changed.connect(self._refresh)

    def _refresh(self) -> None:
        item = self._session.state.current
        key = (item.source, item.version) if item and item.page_count > 1 else None
        if key != self._key:
            self._key, self._thumbnails = key, {}
            if self._job:
                self._job.cancel()
            if key:
                self._job = self._session.thumbnailer.start(
                    lambda job: tasks.page_thumbnails(job, key[0]),
                    lambda _: self._refresh(),
                    lambda _: self._refresh(),  # the page's own view names the trouble
                    self._add,
                )
        if not (item and key):
            self.show_rows([], -1)
            return
        rows = [
            Row(f"Page {n + 1}", *item.page_state(n).value, "", turned(self._thumbnails.get(n), item, n))
            for n in range(item.page_count)
        ]
        self.show_rows(rows, item.page)

    def _add(self, made: tuple[int, QImage]) -> None:
        self._thumbnails[made[0]] = made[1]
        if not self._soon.isActive():
            self._soon.start()
