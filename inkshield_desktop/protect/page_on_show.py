"""The pictures and the analysis of the page on show. Each is made when it is first needed, and only once."""

from __future__ import annotations

from collections.abc import Callable
from typing import Generic, TypeVar

from PySide6.QtCore import QObject, Signal

from inkshield.analysis import PageAnalysis, Word
from inkshield_desktop.jobs import Job, Worker
from inkshield_desktop.protect import tasks
from inkshield_desktop.protect.items import Item, State
from inkshield_desktop.protect.session import ProtectSession
from inkshield_desktop.protect.tasks import Levels, Picture

Value = TypeVar("Value")


class Latest(Generic[Value]):
    """The result of the work that was last asked for."""

    def __init__(
        self, worker: Worker, on_ready: Callable[[], None], on_error: Callable[[Exception], None]
    ) -> None:
        self._worker, self._on_ready, self._on_error = worker, on_ready, on_error
        self._key: object = None
        self._job: Job | None = None
        self._value: Value | None = None

    def get(self, key: object, work: Callable[[Job], Value]) -> Value | None:
        """None until it is ready. `key` is all that the work depends on."""
        if key != self._key:
            self.forget()
            self._key, self._job = key, self._worker.start(work, self._done, self._on_error)
        return self._value

    def forget(self) -> None:
        if self._job:
            self._job.cancel()
        self._key = self._job = self._value = None

    def _done(self, value: Value) -> None:
        self._value = value
        self._on_ready()


class PageOnShow(QObject):
    changed = Signal()

    def __init__(self, session: ProtectSession) -> None:
        super().__init__(session)
        self._session = session
        self.key: object = None  # names the page as it is framed
        self.picture: Picture | None = None
        self.analysis: PageAnalysis | None = None  # with the user's edits
        self.words: list[Word] = []
        self._edited: tuple[object, ...] | None = None  # all that `analysis` depends on
        self._picture = Latest[Picture](session.painter, self._refresh, self._failed)
        self._analysis = Latest[PageAnalysis](session.analyst, self._refresh, self._failed)
        self._searched = Latest[PageAnalysis](session.analyst, self._refresh, self._failed)
        self._mask, self._copy, self._change = (
            Latest[Levels](session.painter, self.changed.emit, session.fail) for _ in range(3)
        )
        session.changed.connect(self._refresh)

    def _failed(self, error: Exception) -> None:
        item = self._session.state.current
        if item and not item.activity:  # a run will meet the same trouble, and say so
            self._session.troubled(item, error)

    def _refresh(self) -> None:
        item = self._session.state.current
        if item and item.page_count and item.state is not State.OPENING:
            source, index = item.as_source(self._session.state.analyses), item.page
            self.key = key = item.source, item.version, index, item.markup.framing
            self.picture = self._picture.get(key, lambda _: tasks.picture(source, index))
            # After the picture, which it would slow down.
            found = (
                self._analysis.get(key, lambda job: tasks.analysis(job, source, index))
                if self.picture
                else None
            )
            self._apply_edits(item, found)
        else:
            self.key = self.picture = self.analysis = self._edited = None
            self.words = []
        if not self.picture:
            for each in (self._analysis, self._searched, self._mask, self._copy, self._change):
                each.forget()
        if not self.key:
            self._picture.forget()
        self.changed.emit()

    def _apply_edits(self, item: Item, found: PageAnalysis | None) -> None:
        """At once. Writing that was missed in a dragged region joins a moment later."""
        source, index, edits = item.as_source(self._session.state.analyses), item.page, item.markup.edits
        searched = None
        if found and item.markup.regions(found.words):
            searched = self._searched.get(
                (self.key, edits), lambda job: tasks.edited_analysis(job, source, index)
            )
            same_page = self._edited and self._edited[0] == self.key
            found = searched or (self.analysis if same_page else None) or found
        if self._edited != (wanted := (self.key, edits, found is None, searched is None)):
            self._edited, self.analysis = wanted, found.edited(edits) if found else None
            self.words = self.analysis.words if self.analysis else []

    def mask(self) -> Levels | None:
        if not (self.picture and self.analysis):
            return None
        page, analysis = self.picture.page, self.analysis
        return self._mask.get(self._edited, lambda _: tasks.mask(page, analysis))

    def copy(self, as_change: bool = False) -> Levels | None:
        item = self._session.state.current
        if not (item and item.current_copy and self.picture):
            self._copy.forget()
            self._change.forget()
            return None
        path, index, page = item.current_copy.report.target, item.page, self.picture.page
        latest, task = (self._change, tasks.change) if as_change else (self._copy, tasks.copy_levels)
        return latest.get((self.key, path), lambda _: task(path, index, page))
