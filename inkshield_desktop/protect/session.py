"""The queue and the work on it. Views read it, and redraw on its signals."""

from __future__ import annotations

import tempfile
from collections.abc import Callable, Iterable, Sequence
from pathlib import Path

from PySide6.QtCore import QObject, QTimer, Signal
from PySide6.QtGui import QImage

from inkshield.analysis import Edit
from inkshield.documents import find_documents
from inkshield.documents.naming import save_copy, save_copy_in
from inkshield.errors import InkShieldError, NoInkError
from inkshield_desktop.jobs import Job, Worker, explain
from inkshield_desktop.protect import tasks
from inkshield_desktop.protect.items import Choices, Item, Result, State
from inkshield_desktop.protect.scratch import Scratch
from inkshield_desktop.protect.tasks import PageKey, Pictures


class Session(QObject):
    changed = Signal()
    progressed = Signal(object)
    opened = Signal(object)  # a file's path
    finished = Signal(object)  # an item with a new result
    failed = Signal(str)
    saved = Signal(str)

    def __init__(self, parent: QObject) -> None:
        super().__init__(parent)
        self.items: list[Item] = []
        self.current: Item | None = None
        self.thumbnails: dict[Item, QImage] = {}
        self.pictures: Pictures | None = None
        self._scratch = Scratch()
        self.scratch = self._scratch.path
        # Apart, so that a long run or a folder of thumbnails never holds up the page on show.
        self._engine, self._files, self._viewer = Worker(self), Worker(self), Worker(self)
        self.demonstrator = Worker(self)  # for the Forger's view
        self._workers = self._engine, self.demonstrator, self._viewer, self._files
        self._soon = QTimer(self, singleShot=True, interval=100)  # one redraw for many thumbnails
        self._soon.timeout.connect(self._refresh)
        self._runs: dict[Item, Job] = {}
        self._drawing: tuple[PageKey, Job] | None = None

    @property
    def busy(self) -> bool:
        return bool(self._runs)

    @property
    def idle(self) -> bool:
        return not self._soon.isActive() and all(worker.idle for worker in self._workers)

    def _fail(self, error: Exception) -> None:
        self.failed.emit(explain(error))

    def _troubled(self, item: Item, error: Exception) -> None:
        item.activity = None
        item.trouble = State.NO_INK if isinstance(error, NoInkError) else State.FAILED, explain(error)
        self._fail(error)
        self._refresh()

    def add(self, paths: Sequence[Path]) -> None:
        if paths:
            self._files.start(
                lambda _: [path.resolve() for path in find_documents(paths)], self._append, self._fail
            )

    def add_image(self, image: QImage) -> None:
        def store(_: Job) -> list[Path]:
            path = Path(tempfile.mkdtemp(dir=self.scratch)) / "Pasted image.png"
            if not image.save(str(path), quality=80):
                raise InkShieldError("The pasted image can't be stored. Is the disk full?")
            return [path]

        self._files.start(store, self._append, self._fail)

    def _append(self, sources: list[Path]) -> None:
        if not sources:
            self.failed.emit("There are no images or PDFs in that folder.")
            return
        known = {item.source: item for item in self.items}
        for source in sources:
            if source not in known:
                known[source] = Item(source)
                self.items.append(known[source])
            if known[source] not in self._runs:  # adding a file again reads it again
                self._open(known[source])
        self.select(known[sources[0]])

    def _open(self, item: Item) -> None:
        def done(glance: tuple[tuple[int, int], int, QImage]) -> None:
            if item in self.items:
                if glance[0] != item.version:  # what was made from the old content doesn't fit the new
                    self._discard(item.result)
                    item.result, item.edits, item.page = None, {}, 0
                item.version, item.page_count, self.thumbnails[item] = glance
                item.activity = item.trouble = None
                if self.scratch not in item.source.parents:
                    self.opened.emit(item.source)
                if item is self.current:
                    self._refresh()
                elif not self._soon.isActive():
                    self._soon.start()

        item.activity = State.OPENING
        self._files.start(
            lambda _: tasks.glance(item.source), done, lambda error: self._troubled(item, error)
        )

    def remove(self, item: Item) -> None:
        self.cancel([item])
        place = self.items.index(item)
        self.items.remove(item)
        self.thumbnails.pop(item, None)
        self._discard(item.result)
        if self.scratch in item.source.parents:  # a pasted image
            self._delete(item.source)
        if item is self.current:
            self.current = self.items[min(place, len(self.items) - 1)] if self.items else None
        self._refresh()

    def _discard(self, result: Result | None) -> None:
        if result:
            self._delete(result.report.target)

    def _delete(self, path: Path) -> None:
        """On the same thread as saving, hence after it."""
        self._files.start(lambda _: path.unlink(), lambda _: None, lambda _: None)

    def select(self, item: Item) -> None:
        self.current = item
        self._refresh()

    def turn_page(self, by: int) -> None:
        if self.current and 0 <= self.current.page + by < self.current.page_count:
            self.current.page += by
            self._refresh()

    def set_edits(self, edits: tuple[Edit, ...]) -> None:
        if self.current and self.current.can_protect:
            self.current.set_page_edits(edits)
            self._refresh()

    def _refresh(self) -> None:
        """Starts drawing the page on show if its pictures are out of date, and tells the views."""
        item, key = self.current, None
        if item and item.page_count and item.state not in (State.OPENING, State.FAILED):
            result = item.current_result
            key = PageKey(
                item.source,
                item.version,
                item.page,
                item.page_edits,
                result.report.target if result else None,
            )
        if self._drawing and self._drawing[0] != key:
            self._drawing[1].cancel()
            self._drawing = None
        # The same page stays up while its new pictures are drawn.
        if self.pictures and not (
            key and (key.source, key.page) == (self.pictures.key.source, self.pictures.key.page)
        ):
            self.pictures = None
        if item and key and not self._drawing:
            self._draw(item, key)
        self.changed.emit()

    def _draw(self, item: Item, key: PageKey) -> None:
        def done(pictures: Pictures) -> None:
            self.pictures = pictures
            self.changed.emit()

        def failed(error: Exception) -> None:
            if item.activity:  # the run will meet the same trouble, and say so
                return
            self._troubled(item, error)

        earlier = self.pictures
        self._drawing = key, self._viewer.start(lambda job: tasks.draw_page(job, key, earlier), done, failed)

    def load_engine(self, device: str, on_loaded: Callable[[str], None]) -> None:
        self._engine.start(lambda _: tasks.load_engine(device), on_loaded, self._fail)

    def protect(self, items: Iterable[Item], choices: Choices) -> None:
        for item in items:
            if item.can_protect:
                self._start(item, choices)
        self._refresh()

    def _start(self, item: Item, choices: Choices) -> None:
        edits = item.edits

        def progressed(progress: object) -> None:
            if item.activity is State.WAITING:
                item.activity = State.RUNNING
                self.changed.emit()
            self.progressed.emit(progress)

        def done(result: Result) -> None:
            del self._runs[item]
            self._discard(item.result)
            item.result, item.activity = result, None
            self._refresh()
            self.finished.emit(item)
            if not self.busy:
                self.demonstrator.start(lambda _: tasks.load_sampler(), lambda _: None, lambda _: None)

        def failed(error: Exception) -> None:
            del self._runs[item]
            self._troubled(item, error)

        item.activity, item.trouble = State.WAITING, None
        self._runs[item] = self._engine.start(
            lambda job: tasks.protect(job, item.source, edits, choices, self.scratch),
            done,
            failed,
            progressed,
        )

    def cancel(self, items: Iterable[Item] | None = None) -> None:
        for item in list(self._runs if items is None else items):
            if job := self._runs.pop(item, None):
                job.cancel()
                item.activity = None
        self._refresh()

    def save(
        self, items: Sequence[Item], place: Path, is_folder: bool, then: Callable[[], object] | None = None
    ) -> None:
        """Saves into a folder under the usual names, or one item to a path. `then` follows a full success."""
        results = [item.current_result for item in items if item.current_result]

        def write(job: Job) -> list[Path]:
            targets: list[Path] = []
            for result in results:
                source, copy = result.report.source, result.report.target
                targets.append(
                    save_copy_in(place, source, "", copy, targets)
                    if is_folder
                    else save_copy([source], copy, place)
                )
                job.report((result, targets[-1]))
            return targets

        def note(saved: tuple[Result, Path]) -> None:
            saved[0].saved_to = saved[1]
            self.changed.emit()

        def done(targets: list[Path]) -> None:
            what = targets[0] if len(targets) == 1 else f"{len(targets)} copies in {place}"
            doubtful = sum(result.report.status != "protected" for result in results)
            self.saved.emit(f"Saved {what}" + f". Doubtful: {doubtful} of {len(targets)}." * bool(doubtful))
            if then:
                then()

        self._files.start(write, done, self._fail, note, must_finish=True)

    def shut_down(self) -> None:
        self._soon.stop()
        for worker in self._workers:
            worker.shut_down()
        self._scratch.erase()
