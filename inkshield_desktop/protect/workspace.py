"""Puts the Protect workspace together, and holds its commands and dialogs."""

from __future__ import annotations

from collections.abc import Callable

from PySide6.QtCore import QMimeData
from PySide6.QtGui import QDragEnterEvent, QDropEvent, QImage, QKeySequence
from PySide6.QtWidgets import QApplication, QStackedWidget

from inkshield.documents import SUFFIXES
from inkshield.files import resource
from inkshield_desktop.preferences import Preferences
from inkshield_desktop.protect.items import Item, State
from inkshield_desktop.protect.options import Options
from inkshield_desktop.protect.session import Session
from inkshield_desktop.protect.side_panel import SidePanel
from inkshield_desktop.protect.viewer import Viewer
from inkshield_desktop.widgets.basics import STRETCH, action, button, column, frame, label, row, tool
from inkshield_desktop.widgets.dialogs import Answer, FileDialogs, ask, local_files
from inkshield_desktop.widgets.row_list import Row, RowList
from inkshield_desktop.widgets.welcome import welcome

SAMPLE = "samples/ballpoint.webp"
THUMBNAIL = 48


class ProtectWorkspace(QStackedWidget):
    def __init__(self, preferences: Preferences) -> None:
        super().__init__()
        self._files = FileDialogs(self, preferences)
        self.session = session = Session(self)
        self.options, self.viewer, self.queue = (
            Options(preferences),
            Viewer(session),
            RowList("Files", THUMBNAIL),
        )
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
        self.queue.chosen.connect(lambda row: session.select(session.items[row]))
        session.opened.connect(preferences.remember)
        session.changed.connect(self._refresh)
        for strength in self.options.strengths.values():
            strength.triggered.connect(self._refresh)
        self.options.device_changed.connect(self._load_engine)
        self._refresh()

    def _shown(self) -> list[Item]:
        return [self.session.current] if self.session.current else []

    def _unprotected(self) -> list[Item]:
        """Those with no copy, and those with a doubtful one that other choices might mend."""
        choices = self.options.choices()
        return [
            item
            for item in self.session.items
            if item.can_protect
            and (
                not (result := item.current_result)
                or (item.state in (State.WEAK, State.SAVED_WEAK) and result.choices != choices)
            )
        ]

    def _unsaved(self) -> list[Item]:
        return [item for item in self.session.items if item.unsaved]

    def _refresh(self) -> None:
        session, item = self.session, self.session.current
        self.setCurrentIndex(bool(session.items))
        rows = [
            Row(each.source.name, *each.state.value, "", session.thumbnails.get(each))
            for each in session.items
        ]
        self.queue.show_rows(rows, session.items.index(item) if item else -1)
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

    def _open_files(self) -> None:
        self.session.add(self._files.open_files("Open pages", "Images and PDFs", SUFFIXES))

    def _open_folder(self) -> None:
        if folder := self._files.folder("Open a folder of pages", "open"):
            self.session.add([folder])

    def _save(self) -> None:
        if (item := self.session.current) and item.current_result:
            offered = f"{item.source.stem}.protected{item.current_result.report.target.suffix}"
            if path := self._files.save_file("Save the copy", offered):
                self.session.save([item], path, is_folder=False)

    def _save_all(self, items: list[Item], then: Callable[[], object] | None = None) -> None:
        if folder := self._files.folder("Save the copies in", "save"):
            self.session.save(items, folder, is_folder=True, then=then)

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
