"""Puts the Protect workspace together, and holds its commands."""

from __future__ import annotations

from collections.abc import Callable

from PySide6.QtCore import QMimeData
from PySide6.QtGui import QAction, QDragEnterEvent, QDropEvent, QImage, QKeySequence
from PySide6.QtWidgets import QApplication, QStackedWidget

from inkshield.documents import SUFFIXES
from inkshield.files import resource
from inkshield_desktop.preferences import Preferences
from inkshield_desktop.protect.items import Item, State
from inkshield_desktop.protect.options import Options
from inkshield_desktop.protect.output_bar import OutputBar
from inkshield_desktop.protect.page_list import PageList, turned
from inkshield_desktop.protect.page_on_show import PageOnShow
from inkshield_desktop.protect.sample_lines import SampleLines
from inkshield_desktop.protect.sending import Sender, show_in_folder
from inkshield_desktop.protect.session import ProtectSession
from inkshield_desktop.protect.side_panel import SidePanel
from inkshield_desktop.protect.viewer import Viewer
from inkshield_desktop.widgets.basics import STRETCH, action, button, column, frame, label, row, tool
from inkshield_desktop.widgets.dialogs import Answer, FileDialogs, ask, local_files
from inkshield_desktop.widgets.row_list import Row, RowList
from inkshield_desktop.widgets.welcome import welcome

SAMPLE = "samples/ballpoint.webp"
THUMBNAIL = 44


class ProtectWorkspace(QStackedWidget):
    def __init__(self, preferences: Preferences) -> None:
        super().__init__()
        self._files = FileDialogs(self, preferences)
        self.session = session = ProtectSession(self)
        self.shown, self.outbox = PageOnShow(session), Sender(self, session, self._files)
        self.options, self.output = Options(preferences), OutputBar(preferences)
        self.viewer, self.sample_lines = (
            Viewer(session, self.shown),
            SampleLines(session, self.shown, self.options),
        )
        self.queue, self.pages = RowList("Files", THUMBNAIL), PageList(session, THUMBNAIL)
        self.commands = self._make_commands()
        self.queue.addActions([self.commands[name] for name in ("save", "copy", "show_in_folder", "remove")])
        self.panel = SidePanel(session, self.options, self.output, self.commands)

        self.try_sample = button("Try a sample", self.commands["sample"].trigger)
        self.addWidget(
            welcome(
                "Protect your handwriting before you share it",
                "Drop scans, photos or PDFs here, or paste an image.\n"
                "You get a copy that reads the same, but from which your hand is harder to copy.",
                [button("Open files…", self._open_files, "primary"), self.try_sample],
                "Your pages never leave this computer, and originals are never changed.",
            )
        )
        heading = row(label("Files", "heading"), STRETCH, tool(self.commands["open"]), margin=4)
        self._pages = frame(column(row(label("Pages", "heading"), margin=4), self.pages, spacing=2))
        self._lists = column(heading, self.queue, self._pages, spacing=2, margin=8)
        files = frame(self._lists, "left")
        files.setFixedWidth(236)
        self.addWidget(frame(row(files, self.viewer, self.panel, spacing=0)))
        self.setAcceptDrops(True)

        self._engine_wanted = True
        session.state.output = self.output.output()
        self.queue.chosen.connect(lambda row: session.select(session.state.items[row]))
        self.queue.setDragEnabled(True)
        self.queue.dragged.connect(lambda row: self.outbox.drag(session.state.items[row]))
        self.panel.result_card.chip.dragged.connect(lambda: self._on_shown(self.outbox.drag))
        session.opened.connect(preferences.remember)
        self.shown.changed.connect(self._refresh)
        self.options.changed.connect(self._refresh)
        self.options.advanced.device.currentIndexChanged.connect(lambda: self._load_engine())
        self.output.changed.connect(session.set_output)
        self._refresh()

    def _make_commands(self) -> dict[str, QAction]:
        session, outbox, keys = self.session, self.outbox, QKeySequence.StandardKey
        commands = {
            "open": action(self, "&Open…", self._open_files, keys.Open, "Add…"),
            "open_folder": action(self, "Open a &folder…", self._open_folder, "Ctrl+Shift+O"),
            "sample": action(self, "Open the sa&mple", lambda: session.add([resource(SAMPLE)])),
            "paste": action(
                self, "&Paste", lambda: self._take(QApplication.clipboard().mimeData()), keys.Paste
            ),
            "remove": action(self, "&Remove from the list", lambda: self._on_shown(self._remove)),
            "protect": action(
                self, "&Protect", lambda: self._on_shown(lambda item: self._protect([item])), "Ctrl+Return"
            ),
            "protect_all": action(
                self, "Protect &all", lambda: self._protect(self._unprotected()), "Ctrl+Shift+Return"
            ),
            "cancel": action(self, "&Cancel", self._cancel, "Esc"),
            "save": action(self, "&Save copy…", lambda: self._on_shown(outbox.save_as), keys.Save, "Save…"),
            "save_all": action(
                self,
                "Save a&ll beside the originals",
                lambda: outbox.save_all(self._unsaved()),
                "Ctrl+Shift+S",
                "Save all",
            ),
            "save_in": action(
                self, "Save all &in a folder…", lambda: outbox.save_all(self._with_copies(), ask=True)
            ),
            "save_pdf": action(self, "Save all as one P&DF…", outbox.save_as_one_pdf, short="One PDF…"),
            "copy": action(
                self, "&Copy to the clipboard", lambda: self._on_shown(self._copy), keys.Copy, "Copy"
            ),
            "copy_all": action(self, "Copy &all", lambda: outbox.copy(session.state.items), "Ctrl+Shift+C"),
            "show_in_folder": action(self, "S&how in folder", lambda: self._on_shown(self._show_in_folder)),
        }
        commands["remove"].setShortcuts([QKeySequence("Ctrl+W"), QKeySequence("Del")])
        return commands

    def _on_shown(self, do: Callable[[Item], None]) -> None:
        if self.session.state.current:
            do(self.session.state.current)

    def _unprotected(self) -> list[Item]:
        """Those with no copy, and those whose copy other choices might mend."""
        choices = self.options.choices()

        def needs_a_run(item: Item) -> bool:
            if item.state in (State.WEAK, State.UNCLEAR):
                return bool(item.run and item.run.choices != choices)
            return item.state not in (State.PROTECTED, State.NO_INK)

        return [item for item in self.session.state.items if item.can_protect and needs_a_run(item)]

    def _with_copies(self) -> list[Item]:
        return [item for item in self.session.state.items if item.ready_copy]

    def _unsaved(self) -> list[Item]:
        return [item for item in self._with_copies() if item.unsaved]

    def _refresh(self) -> None:
        session, item = self.session, self.session.state.current
        self.setCurrentIndex(bool(session.state.items))
        rows = [
            Row(
                each.source.name,
                each.detail,
                each.state.value[1],
                "",
                turned(session.thumbnails.get(each), each, 0),
            )
            for each in session.state.items
        ]
        self.queue.show_rows(rows, session.state.items.index(item) if item else -1)
        self._pages.setVisible(bool(item and item.page_count > 1))
        self._lists.setStretch(1, min(len(rows), 4))
        self._lists.setStretch(2, 6)
        copy = item and item.ready_copy
        for name, possible in {
            "remove": item,
            "protect": item and item.can_protect,
            "protect_all": self._unprotected(),
            "cancel": session.busy or self.outbox.busy,
            "save": copy,
            "copy": copy,
            "show_in_folder": copy and copy.saved_to,
            "save_all": not session.busy and self._unsaved(),
            "save_in": self._with_copies(),
            "copy_all": not session.busy and self._with_copies(),
            "save_pdf": self.outbox.pictures_to_join(),
        }.items():
            self.commands[name].setEnabled(bool(possible))
        self.panel.refresh(self.outbox.busy)
        if self.shown.analysis and self._engine_wanted:  # after the first page, which it would slow down
            self._load_engine()

    def _load_engine(self) -> None:
        def loaded(device: str) -> None:
            self.panel.device = device
            self._refresh()

        self._engine_wanted = False
        self.session.load_engine(self.options.choices().device, loaded)

    def _protect(self, items: list[Item]) -> None:
        self.session.protect(items, self.options.choices())

    def _cancel(self) -> None:
        self.outbox.cancel()
        self.session.cancel()

    def _copy(self, item: Item) -> None:
        levels = self.shown.copy() if item.page_count == 1 and not item.is_pdf else None
        self.outbox.copy([item], levels[0] if levels else None)

    def _show_in_folder(self, item: Item) -> None:
        if item.copy and item.copy.saved_to:
            show_in_folder(item.copy.saved_to)

    def dragEnterEvent(self, event: QDragEnterEvent) -> None:
        # A copy that is on its way out is not taken back in.
        if event.source() is None and (local_files(event.mimeData()) or event.mimeData().hasImage()):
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

    def _may_lose(self, items: list[Item], retry: Callable[[], object]) -> bool:
        """Asks about unsaved copies. If the user saves them, `retry` runs once they are on the disk."""
        if not (unsaved := [item for item in items if item.unsaved]):
            return True
        what = (
            f"The copy of {unsaved[0].source.name} is" if len(unsaved) == 1 else f"{len(unsaved)} copies are"
        )
        answer = ask(self, f"{what} not saved.", Answer.Save | Answer.Discard | Answer.Cancel, Answer.Save)
        if answer == Answer.Save:
            self.outbox.save_all(unsaved, ask=True, then=retry)
        return answer == Answer.Discard

    def _remove(self, item: Item) -> None:
        def remove() -> None:
            if item in self.session.state.items:
                self.session.remove(item)

        if self._may_lose([item], remove):
            remove()

    def may_close(self) -> bool:
        return self._may_lose(self.session.state.items, self.window().close)

    def shut_down(self) -> None:
        self.options.store()
        self.output.store()
        self.sample_lines.stop()
        self.session.shut_down()
