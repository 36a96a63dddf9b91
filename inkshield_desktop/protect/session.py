"""Does the Protect workspace's work off the UI thread. Views read its state, and redraw on its signals."""

from __future__ import annotations

import shutil
import tempfile
from collections.abc import Callable, Iterable, Sequence
from pathlib import Path
from typing import TYPE_CHECKING

from PySide6.QtCore import QObject, QTimer, Signal
from PySide6.QtGui import QImage

from inkshield.documents import find_documents
from inkshield.documents.encoding import Output
from inkshield.errors import InkShieldError, NoInkError
from inkshield.files import resource
from inkshield.protection.progress import Progress
from inkshield_desktop.jobs import Job, Worker, explain
from inkshield_desktop.protect import tasks
from inkshield_desktop.protect.items import Choices, Copy, Item, Run, State
from inkshield_desktop.protect.markup import Markup
from inkshield_desktop.protect.scratch import Scratch
from inkshield_desktop.protect.state import ProtectState

if TYPE_CHECKING:
    from inkshield.protection.pipeline import Batch

MOST_NAMED = 8


class ProtectSession(QObject):
    changed = Signal()
    progressed = Signal(object)
    opened = Signal(object)  # a file's path
    finished = Signal(object)  # an item with a new copy
    failed = Signal(str)
    saved = Signal(str)

    def __init__(self, parent: QObject) -> None:
        super().__init__(parent)
        self.state = ProtectState()
        self.thumbnails: dict[Item, QImage] = {}
        self._scratch = Scratch()
        self.scratch = self._scratch.path
        # Apart, so that a long run or a folder of thumbnails never holds up the page on show.
        self._workers = [Worker(self, keeps_thread=False) for _ in range(6)]
        self.engine, self.analyst, self.demonstrator, self.painter, self.thumbnailer, self.files = (
            self._workers
        )
        self._soon = QTimer(self, singleShot=True, interval=100)  # one redraw for many files
        self._soon.timeout.connect(self.changed)
        self._jobs: dict[Item, Job] = {}
        self._batches: dict[Choices, Callable[[], Batch]] = {}

    @property
    def busy(self) -> bool:
        return bool(self._jobs)

    @property
    def idle(self) -> bool:
        return not self._soon.isActive() and all(worker.idle for worker in self._workers)

    def fail(self, error: Exception) -> None:
        self.failed.emit(explain(error))

    def troubled(self, item: Item, error: Exception) -> None:
        item.activity = None
        item.trouble = State.NO_INK if isinstance(error, NoInkError) else State.FAILED, explain(error)
        self.fail(error)
        self.changed.emit()

    def _tell_views(self, item: Item) -> None:
        if item is self.state.current:
            self.changed.emit()
        elif not self._soon.isActive():
            self._soon.start()

    def add(self, paths: Sequence[Path]) -> None:
        def find(_: Job) -> tuple[list[Path], list[str]]:
            skipped: list[str] = []
            found = find_documents(paths, lambda path, why: skipped.append(f"{path.name} ({why})"))
            return [path.resolve() for path in found], skipped

        def done(result: tuple[list[Path], list[str]]) -> None:
            sources, skipped = result
            if skipped:
                more = [f"and {len(skipped) - MOST_NAMED} more"] * (len(skipped) > MOST_NAMED)
                self.failed.emit(f"Skipped: {', '.join(skipped[:MOST_NAMED] + more)}.")
            self._append(sources)

        if paths:
            self.files.start(find, done, self.fail)

    def add_image(self, image: QImage) -> None:
        def store(_: Job) -> list[Path]:
            path = Path(tempfile.mkdtemp(dir=self.scratch)) / "Pasted image.png"
            if not image.save(str(path), quality=80):
                raise InkShieldError("The pasted image can't be stored. Is the disk full?")
            return [path]

        self.files.start(store, self._append, self.fail)

    def _append(self, sources: list[Path]) -> None:
        if not sources:
            self.failed.emit("There are no images or PDFs in that folder.")
            return
        items = self.state.add(sources, (self.scratch, resource("samples").resolve()))
        for item in items:
            if item not in self._jobs:  # adding a file again reads it again
                self._open(item)
        self.select(items[0])

    def _open(self, item: Item) -> None:
        def done(glance: tasks.Glance) -> None:
            if item not in self.state.items:
                return
            if glance.version != item.version:  # what was made from the old content doesn't fit the new
                self.replace_copy(item, None)
                item.run, item.markups, item.history, item.page = None, {}, {}, 0
            item.version, item.page_count = glance.version, glance.page_count
            item.is_pdf, item.is_signed, self.thumbnails[item] = (
                glance.is_pdf,
                glance.is_signed,
                glance.thumbnail,
            )
            item.activity = item.trouble = None
            if self.scratch not in item.source.parents:
                self.opened.emit(item.source)
            self._tell_views(item)

        item.activity = State.OPENING
        self.files.start(lambda _: tasks.glance(item.source), done, lambda error: self.troubled(item, error))

    def remove(self, item: Item) -> None:
        self.cancel([item])
        self.state.remove(item)
        self.thumbnails.pop(item, None)
        self.replace_copy(item, None)
        if self.scratch in item.source.parents:  # a pasted image
            self.delete(item.source)
        if not self.state.items:  # the next files may be by another writer
            self._batches = {}
        self.changed.emit()

    def replace_copy(self, item: Item, copy: Copy | None) -> None:
        if item.copy:
            self.delete(item.copy.report.target)
        item.copy = copy

    def delete(self, temporary: Path) -> None:
        """With the folder that it has to itself. On the same thread as saving, hence after it."""
        self.files.start(
            lambda _: shutil.rmtree(temporary.parent, ignore_errors=True), lambda _: None, self.fail
        )

    def select(self, item: Item) -> None:
        self.state.current = item
        self.changed.emit()

    def show_page(self, index: int) -> None:
        if self.state.current and 0 <= index < self.state.current.page_count:
            self.state.current.page = index
            self.changed.emit()

    def mark(self, markup: Markup) -> None:
        if self.state.current and self.state.current.can_protect:
            self.state.current.mark(markup)
            self.changed.emit()

    def undo(self) -> None:
        if (item := self.state.current) and item.can_protect:
            item.undo()
            self._update_copy(item)
            self.changed.emit()

    def set_output(self, output: Output) -> None:
        """Makes the copies again from their runs. Those that are saved stay, but for the one on show."""
        if output == self.state.output:
            return
        self.state.output = output
        for item in self.state.items:
            if item.activity is State.CHECKING:
                self.cancel([item])
            if item is self.state.current or not (item.copy and item.copy.saved_to):
                self._update_copy(item)
        self.changed.emit()

    def _update_copy(self, item: Item) -> None:
        run, output = item.current_run, self.state.output
        if (
            run
            and run.draft.has_writing
            and not (item.activity or (item.copy and item.copy.output == output))
        ):
            self.replace_copy(item, None)
            self._start(item, State.CHECKING, lambda job: tasks.make_copy(job, [run], output, self.scratch))

    def load_engine(self, device: str, on_loaded: Callable[[str], None]) -> None:
        self.engine.start(lambda _: tasks.load_engine(device), on_loaded, self.fail)

    def protect(self, items: Iterable[Item], choices: Choices) -> None:
        batch = self._batches.setdefault(choices, tasks.batch_for(choices))
        for item in items:
            if item.can_protect:
                self._protect(item, choices, batch)
        self.changed.emit()

    def _protect(self, item: Item, choices: Choices, batch: Callable[[], Batch]) -> None:
        source, markups = item.as_source(self.state.analyses), item.markups

        def work(job: Job) -> Copy:
            run = tasks.protect(job, source, markups, choices, batch)
            job.report(run)
            return tasks.make_copy(job, [run], self.state.output, self.scratch)

        self._start(item, State.WAITING, work)

    def _start(self, item: Item, activity: State, work: Callable[[Job], Copy]) -> None:
        def progressed(news: Progress | Run) -> None:
            if isinstance(news, Run):
                item.run = news
                self.replace_copy(item, None)
                return
            if item.activity is State.WAITING:
                item.activity = State.RUNNING
                self._tell_views(item)
            self.progressed.emit(news)

        def done(copy: Copy) -> None:
            del self._jobs[item]
            item.activity = None
            self.replace_copy(item, copy)
            self._update_copy(item)  # the format may have been changed meanwhile
            self._tell_views(item)
            self.finished.emit(item)
            if not self.busy:
                self.demonstrator.start(lambda _: tasks.load_sampler(), lambda _: None, lambda _: None)

        def failed(error: Exception) -> None:
            del self._jobs[item]
            self.troubled(item, error)

        item.activity, item.trouble = activity, None
        self._jobs[item] = self.engine.start(work, done, failed, progressed)

    def cancel(self, items: Iterable[Item] | None = None) -> None:
        for item in list(self._jobs if items is None else items):
            if job := self._jobs.pop(item, None):
                job.cancel()
                item.activity = None
        self.changed.emit()

    def shut_down(self) -> None:
        self._soon.stop()
        for worker in self._workers:
            worker.shut_down()
        self._scratch.erase()
