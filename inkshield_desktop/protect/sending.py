"""Gets copies out of the window: into files, onto the clipboard, or dragged to another program."""

from __future__ import annotations

import subprocess
import sys
from collections import Counter
from collections.abc import Callable, Sequence
from pathlib import Path

from PySide6.QtCore import QMimeData, Qt, QUrl
from PySide6.QtGui import QDesktopServices, QDrag, QImage, QPixmap
from PySide6.QtWidgets import QApplication, QWidget

from inkshield.checking.report import NAMES
from inkshield.documents.encoding import KINDS, Output, file_size
from inkshield.documents.naming import save_copy, save_copy_in
from inkshield_desktop.jobs import Job
from inkshield_desktop.protect import tasks
from inkshield_desktop.protect.items import Copy, Item, Run
from inkshield_desktop.protect.session import ProtectSession
from inkshield_desktop.widgets.dialogs import FileDialogs

DRAG_PICTURE_SIDE = 96


class Sender:
    def __init__(self, parent: QWidget, session: ProtectSession, dialogs: FileDialogs) -> None:
        self._parent, self._session, self._dialogs = parent, session, dialogs
        self._job: Job | None = None  # that makes a copy of another kind, or a joined one

    @property
    def busy(self) -> bool:
        return self._job is not None

    def cancel(self) -> None:
        if self._job:
            self._job.cancel()
        self._job = None

    def save_as(self, item: Item) -> None:
        if copy := item.ready_copy:
            one_picture = item.page_count == 1 and not item.is_pdf
            endings = list(KINDS) if one_picture else [".pdf"] + [".tif", ".tiff"] * (not item.is_pdf)
            folder = item.source.parent if item.has_folder else None
            if path := self._dialogs.save_file("Save the copy", copy.report.target.name, folder, endings):
                self.save_to(item, path)

    def save_to(self, item: Item, path: Path) -> None:
        """An ending of another kind makes that kind of file, which gets its own check."""
        session, run, copy = self._session, item.current_run, item.ready_copy
        if not (run and copy):
            return
        if KINDS.get(path.suffix.lower()) == KINDS[copy.report.target.suffix]:
            self._save([(copy, lambda _: save_copy([item.source], copy.report.target, path))])
            return

        def made(other: Copy) -> None:
            if item.current_run is run:
                session.replace_copy(item, other)
            self._save([(other, lambda _: save_copy([item.source], other.report.target, path))])

        self._make([run], Output(max_bytes=session.state.output.max_bytes), path.suffix.lower(), made)

    def _make(self, runs: list[Run], output: Output, suffix: str, then: Callable[[Copy], None]) -> None:
        session = self._session

        def finish(result: Copy | Exception) -> None:
            self._job = None
            session.changed.emit()
            if isinstance(result, Exception):
                session.fail(result)
            else:
                then(result)

        self.cancel()
        self._job = session.engine.start(
            lambda job: tasks.make_copy(job, runs, output, session.scratch, suffix),
            finish,
            finish,
            session.progressed.emit,
        )
        session.changed.emit()

    def save_all(
        self, items: Sequence[Item], ask: bool = False, then: Callable[[], object] | None = None
    ) -> None:
        """Beside the originals, or in a folder that is asked for. `then` follows a full success."""
        folder = None
        if ask or not all(item.has_folder for item in items):
            start = next((item.source.parent for item in items if item.has_folder), None)
            if not (folder := self._dialogs.folder("Save the copies in", "save", start)):
                return
        self.save_in(items, folder, then)

    def save_in(
        self, items: Sequence[Item], folder: Path | None, then: Callable[[], object] | None = None
    ) -> None:
        def step(item: Item, run: Run, copy: Copy) -> tuple[Copy, Callable[[list[Path]], Path]]:
            place = folder or item.source.parent
            return copy, lambda taken: save_copy_in(
                place, item.source, run.draft.digest, copy.report.target, taken
            )

        self._save(
            [
                step(item, item.run, item.copy)
                for item in items
                if item.run and item.copy and item.current_copy
            ],
            then,
        )

    def _save(
        self,
        steps: Sequence[tuple[Copy, Callable[[list[Path]], Path]]],
        then: Callable[[], object] | None = None,
    ) -> None:
        """Each step writes its copy, given the names that the steps before it took."""
        session = self._session

        def write(job: Job) -> list[Path]:
            targets: list[Path] = []
            for copy, step in steps:
                targets.append(step(targets))
                job.report((copy, targets[-1]))
            return targets

        def note(saved: tuple[Copy, Path]) -> None:
            saved[0].saved_to = saved[1]

        def done(targets: list[Path]) -> None:
            folders = {target.parent for target in targets}
            place = f"in {targets[0].parent}" if len(folders) == 1 else "beside their originals"
            session.changed.emit()
            what = targets[0] if len(targets) == 1 else f"{len(targets)} copies {place}"
            session.saved.emit(f"Saved {what}{_caveat([copy for copy, _ in steps])}")
            if then:
                then()

        def failed(error: Exception) -> None:
            session.changed.emit()
            session.fail(error)

        if steps:
            session.files.start(write, done, failed, note, must_finish=True)

    def pictures_to_join(self) -> list[Item]:
        """The list's pictures, once there are several and all have had their run."""
        items = [
            item
            for item in self._session.state.items
            if not item.is_pdf and (item.page_count or item.activity)
        ]
        ready = all(item.current_run and not item.activity for item in items) and not self.busy
        return items if ready and len(items) > 1 and any(item.current_copy for item in items) else []

    def save_as_one_pdf(self) -> None:
        session, items = self._session, self.pictures_to_join()
        copies = [item.current_copy for item in items if item.current_copy]

        def made(joined: Copy) -> None:
            report, first = joined.report, items[0]
            facts = f"{file_size(report.size)}, {NAMES[report.status]}"
            title = f"Save {len(report.pages)} pages as one PDF ({facts})"
            folder = first.source.parent if first.has_folder else None
            if path := self._dialogs.save_file(title, report.target.name, folder):

                def note() -> None:
                    for copy in copies:
                        copy.saved_to = path
                    session.changed.emit()

                self._save(
                    [(joined, lambda _: save_copy([i.source for i in items], report.target, path))], note
                )
            session.delete(report.target)

        if items:
            self.join(items, made)

    def join(self, items: Sequence[Item], then: Callable[[Copy], None]) -> None:
        self._make([item.run for item in items if item.run], self._session.state.output, ".pdf", then)

    def copy(self, items: Sequence[Item], picture: QImage | None = None) -> None:
        """As files. With a picture too, for programs that take no files."""
        if copies := [item.ready_copy for item in items if item.ready_copy]:
            data = _as_files(copies)
            if picture is not None:
                data.setImageData(picture)
            QApplication.clipboard().setMimeData(data)
            what = copies[0].report.target.name if len(copies) == 1 else f"{len(copies)} files"
            size = file_size(sum(copy.report.size for copy in copies))
            self._session.saved.emit(
                f"Copied {what} ({size}). Paste before you close InkShield{_caveat(copies) or '.'}"
            )

    def drag(self, item: Item) -> None:
        if copy := item.ready_copy:
            drag = QDrag(self._parent)
            drag.setMimeData(_as_files([copy]))
            thumbnail = QPixmap.fromImage(self._session.thumbnails[item])
            drag.setPixmap(
                thumbnail.scaled(DRAG_PICTURE_SIDE, DRAG_PICTURE_SIDE, Qt.AspectRatioMode.KeepAspectRatio)
            )
            drag.exec(Qt.DropAction.CopyAction)


def _as_files(copies: Sequence[Copy]) -> QMimeData:
    data = QMimeData()
    data.setUrls([QUrl.fromLocalFile(copy.report.target) for copy in copies])
    # GNOME's and Xfce's file managers paste only this.
    data.setData(
        "x-special/gnome-copied-files",
        b"\n".join([b"copy", *(url.toEncoded().data() for url in data.urls())]),
    )
    return data


def _caveat(copies: Sequence[Copy]) -> str:
    counts = Counter(copy.report.status for copy in copies if copy.report.status != "protected")
    if len(copies) == 1:
        return f". {copies[0].report.verdict}" if counts else ""
    return "".join(f". {NAMES[status]}: {count} of {len(copies)}" for status, count in counts.items())


def show_in_folder(path: Path) -> None:
    """With the file selected, where the system has a way."""
    if sys.platform == "darwin":
        subprocess.Popen(["open", "-R", path])
    elif sys.platform == "win32":
        subprocess.Popen(["explorer", "/select,", path])
    else:
        QDesktopServices.openUrl(QUrl.fromLocalFile(path.parent))
