"""Puts the Protect workspace together, and holds its commands and dialogs."""

from __future__ import annotations

from collections.abc import Callable
from pathlib import Path

from PySide6.QtCore import QMimeData
from PySide6.QtGui import QDragEnterEvent, QDropEvent, QImage, QKeySequence
from PySide6.QtWidgets import QApplication, QFileDialog, QStackedWidget

from inkshield.documents import SUFFIXES
from inkshield.files import resource
from inkshield_desktop.preferences import Preferences
from inkshield_desktop.protect.items import Item
from inkshield_desktop.protect.options import Options
from inkshield_desktop.protect.queue_list import QueueList
from inkshield_desktop.protect.session import Session
from inkshield_desktop.protect.side_panel import SidePanel
from inkshield_desktop.protect.viewer import Viewer
from inkshield_desktop.widgets.basics import STRETCH, action, button, column, frame, label, row, tool
from inkshield_desktop.widgets.dialogs import Answer, ask
from inkshield_desktop.widgets.welcome import welcome

SAMPLE = "samples/letter-1921.jpg"


def local_files(data: QMimeData) -> list[Path]:
    return [Path(url.toLocalFile()) for url in data.urls() if url.isLocalFile()]


class ProtectWorkspace(QStackedWidget):
    def __init__(self, preferences: Preferences) -> None:
        super().__init__()
        self._preferences = preferences
        self.session = session = Session(self)
        self.options, self.viewer, self.queue = Options(preferences), Viewer(session), QueueList(session)
        keys = QKeySequence.StandardKey
        self.commands = {
            "open": action(self, "&Open…", self._open_files, keys.Open, "Add…"),
            "open_folder": action(self, "Open a &folder…", self._open_folder, "Ctrl+Shift+O"),
            "sample": action(self, "Open the sa&mple", lambda: session.add([resource(SAMPLE)])),
            "paste": action(
                self, "&Paste", lambda: self._take(QApplication.clipboard().mimeData()), keys.Paste
            ),
            "remove": action(self, "&Remove from the list", self._remove),
            "protect": action(self, "&Protect", lambda: self._protect(self._shown()), "Ctrl+Return"),
            "protect_all": action(
                self, "Protect &all", lambda: self._protect(self._unprotected()), "Ctrl+Shift+Return"
            ),
            "cancel": action(self, "&Cancel", session.cancel, "Esc"),
            "save": action(self, "&Save copy…", self._save, keys.Save, "Save copy…"),
            "save_all": action(
                self, "Save a&ll…", lambda: self._save_all(self._unsaved()), "Ctrl+Shift+S", "Save all…"
            ),
        }
        self.commands["remove"].setShortcuts([QKeySequence("Ctrl+W"), QKeySequence("Del")])
        self.queue.addAction(self.commands["remove"])
        self.panel = SidePanel(session, self.options, self.commands)

        self.try_sample = button("Try a sample", self.commands["sample"].trigger)
        self.addWidget(
            welcome(
                "Protect your handwriting before you share it",
                "Drop scans, photos or PDFs here, or paste an image.\n"
                "You get a copy that reads the same, but whose style is harder for AI to take.",
                [button("Open files…", self._open_files, "primary"), self.try_sample],
                "Your pages never leave this computer, and originals are never changed.",
            )
        )
        heading = row(label("Files", "heading"), STRETCH, tool(self.commands["open"]), margin=4)
        files = frame(column(heading, self.queue, spacing=2, margin=8), "left")
        files.setFixedWidth(236)
        self.addWidget(frame(row(files, self.viewer, self.panel, spacing=0)))
        self.setAcceptDrops(True)

        self._engine_wanted = True
        session.opened.connect(preferences.remember)
        session.changed.connect(self._refresh)
        self.options.device_changed.connect(self._load_engine)
        self._refresh()

    def _shown(self) -> list[Item]:
        return [self.session.current] if self.session.current else []

    def _unprotected(self) -> list[Item]:
        return [item for item in self.session.items if item.can_protect and not item.current_result]

    def _unsaved(self) -> list[Item]:
        return [item for item in self.session.items if item.unsaved]

    def _refresh(self) -> None:
        session, item = self.session, self.session.current
        self.setCurrentIndex(bool(session.items))
        for name, possible in {
            "remove": item,
            "protect": item and item.can_protect,
            "protect_all": self._unprotected(),
            "cancel": session.busy,
            "save": item and item.current_result,
            "save_all": self._unsaved(),
        }.items():
            self.commands[name].setEnabled(bool(possible))
        self.panel.refresh()
        if session.pictures and self._engine_wanted:  # after the first mask, which it would slow down
            self._load_engine()

    def _load_engine(self) -> None:
        self._engine_wanted = False
        self.panel.device.clear()
        self.session.load_engine(
            self.options.choices().device, lambda name: self.panel.device.setText(f"Runs on the {name}")
        )

    def _protect(self, items: list[Item]) -> None:
        self.session.protect(items, self.options.choices())

    def dragEnterEvent(self, event: QDragEnterEvent) -> None:
        if local_files(event.mimeData()) or event.mimeData().hasImage():
            event.acceptProposedAction()

    def dropEvent(self, event: QDropEvent) -> None:
        self._take(event.mimeData())
        event.acceptProposedAction()

    def _take(self, data: QMimeData | None) -> None:
        if data and local_files(data):
            self.session.add(local_files(data))
        elif data and data.hasImage():
            self.session.add_image(QImage(data.imageData()))
        else:
            self.session.failed.emit("The clipboard holds no image or file.")

    def _folder(self, kind: str) -> str:
        return self._preferences.get(f"folders/{kind}", str(Path.home()))

    def _open_files(self) -> None:
        kinds = f"Images and PDFs ({' '.join('*' + suffix for suffix in SUFFIXES)});;All files (*)"
        if names := QFileDialog.getOpenFileNames(self, "Open pages", self._folder("open"), kinds)[0]:
            self._preferences.set("folders/open", str(Path(names[0]).parent))
            self.session.add([Path(name) for name in names])

    def _open_folder(self) -> None:
        if name := QFileDialog.getExistingDirectory(self, "Open a folder of pages", self._folder("open")):
            self._preferences.set("folders/open", name)
            self.session.add([Path(name)])

    def _save(self) -> None:
        item = self.session.current
        if not (item and item.current_result):
            return
        suffix = item.current_result.report.target.suffix
        offered = Path(self._folder("save")) / f"{item.source.stem}.protected{suffix}"
        if name := QFileDialog.getSaveFileName(
            self, "Save the copy", str(offered), f"{suffix[1:].upper()} (*{suffix})"
        )[0]:
            self._preferences.set("folders/save", str(Path(name).parent))
            self.session.save([item], Path(name if Path(name).suffix else name + suffix), is_folder=False)

    def _save_all(self, items: list[Item], then: Callable[[], object] | None = None) -> None:
        if name := QFileDialog.getExistingDirectory(self, "Save the copies in", self._folder("save")):
            self._preferences.set("folders/save", name)
            self.session.save(items, Path(name), is_folder=True, then=then)

    def _may_lose(self, items: list[Item], retry: Callable[[], object]) -> bool:
        """Asks about unsaved copies. If the user saves them, `retry` runs once they are on the disk."""
        if not (unsaved := [item for item in items if item.unsaved]):
            return True
        what = (
            f"The copy of {unsaved[0].source.name} is" if len(unsaved) == 1 else f"{len(unsaved)} copies are"
        )
        answer = ask(self, f"{what} not saved.", Answer.Save | Answer.Discard | Answer.Cancel, Answer.Save)
        if answer == Answer.Save:
            self._save_all(unsaved, retry)
        return answer == Answer.Discard

    def _remove(self) -> None:
        if item := self.session.current:

            def remove() -> None:
                if item in self.session.items:
                    self.session.remove(item)

            if self._may_lose([item], remove):
                remove()

    def may_close(self) -> bool:
        return self._may_lose(self.session.items, self.window().close)

    def shut_down(self) -> None:
        self.options.store()
        self.session.shut_down()
