"""Puts the Writer check workspace together, and holds its commands and dialogs."""

from __future__ import annotations

from collections.abc import Callable
from functools import partial
from pathlib import Path

from PySide6.QtCore import QEvent
from PySide6.QtGui import QActionGroup, QDragEnterEvent, QDropEvent, QKeySequence, QShowEvent
from PySide6.QtWidgets import QMenu, QPushButton, QWidget

from inkshield.errors import InkShieldError
from inkshield.ink.files import SUFFIXES
from inkshield.writers.case import Case
from inkshield.writers.demo import LABELS
from inkshield.writers.library import tidy_name
from inkshield_desktop.examine.comparison import Comparison
from inkshield_desktop.examine.desk import Desk
from inkshield_desktop.examine.enrolment import Enrolment
from inkshield_desktop.examine.pad import Pad
from inkshield_desktop.examine.report import CaseDialog
from inkshield_desktop.examine.result_panel import ResultPanel
from inkshield_desktop.preferences import Preferences
from inkshield_desktop.widgets.basics import STRETCH, action, button, column, frame, label, row, tool, track
from inkshield_desktop.widgets.dialogs import Answer, FileDialogs, ask, ask_text, local_files
from inkshield_desktop.widgets.row_list import Row, RowList


class ExamineWorkspace(QWidget):
    def __init__(self, preferences: Preferences) -> None:
        super().__init__()
        self._preferences, self._files = preferences, FileDialogs(self, preferences)
        self.desk = desk = Desk(self)
        self.pad, self.comparison, self.writers = Pad(), Comparison(desk), RowList("Writers")
        self.enrolment = Enrolment(desk, self.pad)
        keys = QKeySequence.StandardKey
        self.commands = {
            "open": action(self, "&Check pen files…", self._check_files, keys.Open, "Open files…"),
            "save_ink": action(self, "Save the questioned &ink…", self._save_ink, keys.Save),
            "report": action(self, "Case &report…", self._report, "Ctrl+R"),
            "undo": action(self, "&Undo stroke", self.pad.undo, keys.Undo, "Undo"),
            "clear": action(self, "C&lear", self.pad.clear, "Ctrl+L"),
            "enrol": action(self, "&Enrol a writer…", partial(self._with_name, self._enrol), keys.New),
            "enrol_files": action(self, "Enrol from &files…", partial(self._with_name, self._enrol_files)),
            "add": action(self, "&Add more ink", partial(self._with_shown, self._enrol)),
            "add_files": action(self, "Add ink from f&iles…", partial(self._with_shown, self._enrol_files)),
            "rename": action(self, "Re&name…", partial(self._with_shown, self._rename), "F2"),
            "remove": action(self, "&Remove…", partial(self._with_shown, self._remove)),
            "import": action(self, "I&mport a library…", self._import),
            "export": action(self, "E&xport the library…", self._export),
        }
        group = QActionGroup(self)
        self.libraries = [
            group.addAction(action(self, text, partial(desk.open, demo), checkable=True))
            for demo, text in ((False, "My &writers"), (True, "&Demo"))
        ]
        self.demos = [action(self, f"Words by {name}", partial(self._try_demo, name)) for name in LABELS]
        self.panel = ResultPanel(desk, self.commands["report"])
        self._lay_out()
        self.setAcceptDrops(True)
        self.pad.changed.connect(self._written)
        self.writers.chosen.connect(lambda row: desk.show_writer(self.writers.rows[row].title))
        desk.changed.connect(self._refresh)
        self._refresh()

    def _lay_out(self) -> None:
        commands = self.commands
        for_writer = [commands[name] for name in ("add", "add_files", "rename", "remove")]
        self.writers.addActions(for_writer)
        self._empty = label(role="muted")
        self._buttons = {
            name: button(commands[name].iconText() + "…", commands[name].trigger)
            for name in ("enrol", "enrol_files")
        }
        self._buttons["add"] = QPushButton("This writer")
        demo = QPushButton("Try a demo")
        for holder, actions in ((self._buttons["add"], for_writer), (demo, self.demos)):
            holder.setMenu(QMenu(holder))
            holder.menu().addActions(actions)
        left = frame(
            column(
                track(*self.libraries),
                self._empty,
                self.writers,
                *reversed(self._buttons.values()),
                spacing=6,
                margin=10,
            ),
            "left",
        )
        left.setFixedWidth(236)
        self._heading = label(role="heading", wrap=False)
        self._sources = frame(row(tool(commands["open"]), demo, spacing=4))
        top = row(
            self._heading, STRETCH, tool(commands["undo"]), tool(commands["clear"]), self._sources, spacing=2
        )
        middle = column(
            top, self.enrolment, frame(column(self.pad, margin=5), "card"), self.comparison, margin=10
        )
        middle.setStretch(2, 4)
        middle.setStretch(3, 5)
        layout = row(left, middle, self.panel, spacing=0)
        layout.setStretch(1, 1)
        self.setLayout(layout)

    def showEvent(self, event: QShowEvent) -> None:
        self.desk.reload()

    def changeEvent(self, event: QEvent) -> None:
        # The command line may have changed the library meanwhile.
        if event.type() == QEvent.Type.ActivationChange and self.isActiveWindow() and self.isVisible():
            self.desk.reload()
        super().changeEvent(event)

    def _refresh(self) -> None:
        desk, enrolling = self.desk, self.enrolment.name is not None
        own = not (desk.demo or enrolling or desk.writers is None)
        for names, possible in {
            ("open",): not enrolling,
            ("save_ink",): desk.questioned,
            ("report",): desk.candidate and desk.known and desk.band,
            ("undo",): self.pad.can_undo,
            ("clear",): desk.questioned or self.pad.has_ink,
            ("enrol", "enrol_files", "import", "export"): own,
            ("add", "add_files", "rename", "remove"): own and desk.shown,
        }.items():
            for name in names:
                self.commands[name].setEnabled(bool(possible))
        for name, each in self._buttons.items():
            each.setEnabled(self.commands[name].isEnabled())
        for command in (*self.libraries, *self.demos):
            command.setEnabled(not enrolling)
        self.libraries[desk.demo].setChecked(True)
        for part in (self.comparison, self.panel, self._sources):
            part.setVisible(not enrolling)
        self._heading.setText("Enrol" if enrolling else "Questioned ink")
        self.pad.placeholder = (
            "Write the line here" if enrolling else "Write here with a stylus, a finger or the mouse"
        )
        writers = desk.writers or []
        rows = [Row(writer.name, writer.summary) for writer in writers]
        self.writers.show_rows(
            rows, next((n for n, writer in enumerate(writers) if writer.name == desk.shown), -1)
        )
        self._empty.setVisible(desk.demo or not writers)
        if desk.writers is None:
            self._empty.setText("Opening the library…")
        elif desk.demo:
            self._empty.setText("Writers of the UNIPEN collection (CC BY 4.0), under made-up names.")
        else:
            self._empty.setText("No one is enrolled yet. Enrol a writer, or try a demo.")

    def _written(self) -> None:
        if self.enrolment.name is None:
            sample = self.pad.sample()
            self.desk.ask([sample] if sample else ())
        self._refresh()

    def _check(self, paths: list[Path]) -> None:
        if paths:
            self.pad.clear()
            self.desk.ask_files(paths)

    def _check_files(self) -> None:
        self._check(self._files.open_files("Check pen files", "Pen files", SUFFIXES))

    def _try_demo(self, name: str) -> None:
        self.pad.clear()
        if not self.desk.demo:
            self.desk.open(demo=True)
        self.desk.ask_demo(name)

    def dragEnterEvent(self, event: QDragEnterEvent) -> None:
        if local_files(event.mimeData()) and self.enrolment.name is None:
            event.acceptProposedAction()

    def dropEvent(self, event: QDropEvent) -> None:
        self._check(local_files(event.mimeData()))

    def _with_shown(self, then: Callable[[str], None]) -> None:
        if self.desk.shown:
            then(self.desk.shown)

    def _with_name(self, then: Callable[[str], None]) -> None:
        if (typed := ask_text(self, "The writer's name or code:")) is None:
            return
        try:
            name = tidy_name(typed)
        except InkShieldError as error:
            self.desk.failed.emit(str(error))
            return
        taken = any(writer.name.casefold() == name.casefold() for writer in self.desk.writers or [])
        question = f"{name} is already enrolled. Is this the same person?"
        if not taken or ask(self, question, Answer.Yes | Answer.Cancel, Answer.Cancel) == Answer.Yes:
            then(name)

    def _enrol(self, name: str) -> None:
        if self.may_lose_ink():
            self.enrolment.begin(name)

    def _enrol_files(self, name: str) -> None:
        if paths := self._files.open_files(f"Pen files by {name}", "Pen files", SUFFIXES):
            self.desk.enrol_files(name, paths)

    def _rename(self, name: str) -> None:
        if (new_name := ask_text(self, "The new name:", name)) is not None:
            self.desk.rename(name, new_name)

    def _remove(self, name: str) -> None:
        question = f"Erase {name} and all their ink? This can't be undone."
        if ask(self, question, Answer.Yes | Answer.Cancel, Answer.Cancel) == Answer.Yes:
            self.desk.remove(name)

    def _import(self) -> None:
        for path in self._files.open_files("Import a library", "InkShield libraries", [".sqlite"]):
            self.desk.import_from(path)

    def _export(self) -> None:
        if path := self._files.save_file("Export the library", "writers.sqlite"):
            self.desk.export_to(path)

    def _save_ink(self) -> None:
        if path := self._files.save_file("Save the questioned ink", "questioned.inkml"):
            self.desk.save_ink(path, self.desk.questioned)

    def _report(self) -> None:
        desk = self.desk
        result, candidate, questioned, known = desk.result, desk.candidate, desk.questioned, desk.known
        if not (result and candidate):
            return
        dialog = CaseDialog(self, candidate.name, self._preferences.get("examine/examiner", ""))
        if dialog.exec() and (path := self._files.save_file("Save the report", "Case report.pdf")):
            self._preferences.set("examine/examiner", dialog.examiner.text())
            details = dialog.reference.text(), dialog.examiner.text(), dialog.notes.toPlainText()
            desk.save_report(path, Case(*details, result, candidate, questioned, known))
        dialog.deleteLater()

    def may_lose_ink(self) -> bool:
        """Asks first, since whoever wrote on the pad may not be there to write it again."""
        unsaved = self.pad.sample() if self.enrolment.name is None else self.enrolment.pending()
        if unsaved is None or unsaved.sha256 in self.desk.stored:
            return True
        question = "The ink on the pad is not saved."
        return ask(self, question, Answer.Discard | Answer.Cancel, Answer.Cancel) == Answer.Discard

    def shut_down(self) -> None:
        self.desk.shut_down()
