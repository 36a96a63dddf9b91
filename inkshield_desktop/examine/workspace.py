"""Puts the Writer check workspace together."""

from __future__ import annotations

from collections.abc import Sequence
from functools import partial
from pathlib import Path

from PySide6.QtCore import QEvent, Qt
from PySide6.QtGui import QAction, QActionGroup, QDragEnterEvent, QDropEvent, QKeySequence, QShowEvent
from PySide6.QtWidgets import QFrame, QMenu, QPushButton, QSizePolicy, QSplitter, QWidget

from inkshield.cases.schema import SUFFIX
from inkshield.writers.demo import LABELS, demo_question
from inkshield_desktop.examine.case_commands import CaseCommands
from inkshield_desktop.examine.comparison import Comparison
from inkshield_desktop.examine.enrolment import Enrolment
from inkshield_desktop.examine.exhibit_table import ExhibitTable
from inkshield_desktop.examine.pad import Pad
from inkshield_desktop.examine.result_panel import ResultPanel
from inkshield_desktop.examine.session import ExamineSession
from inkshield_desktop.examine.state import Mode
from inkshield_desktop.examine.writer_commands import WriterCommands
from inkshield_desktop.preferences import Preferences
from inkshield_desktop.widgets.basics import action, button, column, frame, label, row, tool, track
from inkshield_desktop.widgets.dialogs import Answer, ask, local_files
from inkshield_desktop.widgets.row_list import Row, RowList

MODES: dict[Mode, str] = {"own": "My &writers", "case": "Cas&e", "demo": "&Demo"}
FOR_WRITER = ("samples", "add", "add_files", "rename", "remove")
FOR_EXHIBIT = ("edit_exhibit", "save_ink", "save_originals", "remove_exhibit")


def _menu_button(text: str, actions: Sequence[QAction]) -> QPushButton:
    made = QPushButton(text)
    made.setMenu(QMenu(made))
    made.menu().addActions(actions)
    return made


class ExamineWorkspace(QWidget):
    def __init__(self, preferences: Preferences, library: Path | None = None) -> None:
        super().__init__()
        self.session = session = ExamineSession(self, library)
        self.pad, self.comparison, self.writers = Pad(), Comparison(session), RowList("Writers")
        self.enrolment, self.exhibits = Enrolment(session, self.pad), ExhibitTable(session)
        self.cases = CaseCommands(self, session, preferences)
        self.people = WriterCommands(self, session, preferences, self.enrolment.begin)
        self.commands = (
            self.cases.actions
            | self.people.actions
            | {
                "write": action(self, "&Write on the pad", session.start_writing, "Ctrl+T", "Write"),
                "keep": action(self, "&Keep as an exhibit", self._keep, "Ctrl+Return", "Done"),
                "undo": action(self, "&Undo stroke", self.pad.undo, QKeySequence.StandardKey.Undo, "Undo"),
                "clear": action(self, "C&lear", self.pad.clear, "Ctrl+L"),
            }
        )
        group = QActionGroup(self)
        self.modes = {
            mode: group.addAction(action(self, text, partial(self._switch, mode), checkable=True))
            for mode, text in MODES.items()
        }
        self.demos = [action(self, f"Words by {name}", partial(self._try_demo, name)) for name in LABELS]
        self.panel = ResultPanel(session, self.commands["report"])
        layout = row(self._left(), self._middle(), self.panel, spacing=0)
        layout.setStretch(1, 1)
        self.setLayout(layout)
        self.setAcceptDrops(True)
        self._listed: object = None
        self._wiping = False
        self.pad.changed.connect(self._written)
        self.writers.chosen.connect(self._show_writer)
        self.writers.doubleClicked.connect(self.commands["samples"].trigger)
        session.left_pad.connect(self._wipe_pad)
        session.changed.connect(self._refresh)
        self._refresh()

    def _named(self, *names: str) -> list[QAction]:
        return [self.commands[name] for name in names]

    def _left(self) -> QFrame:
        self.writers.addActions(self._named(*FOR_WRITER))
        self._empty = label(role="muted")
        self._buttons = {"samples": _menu_button("This writer", self._named(*FOR_WRITER))} | {
            name: button(self.commands[name].iconText() + "…", self.commands[name].trigger)
            for name in ("enrol_files", "enrol")
        }
        parts = track(*self.modes.values()), self._empty, self.writers, *self._buttons.values()
        left = frame(column(*parts, spacing=6, margin=10), "left")
        left.setFixedWidth(236)
        self._case_menu = QMenu(self)
        self._case_menu.addActions(
            [*self._named("new_case", "open_case"), self.cases.recent.menuAction(), *self._named("compare")]
        )
        return left

    def _middle(self) -> QFrame:
        self.exhibits.addActions(self._named(*FOR_EXHIBIT))
        self._heading = label(role="heading", wrap=False)
        self._heading.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Preferred)
        self._tools = {
            name: tool(self.commands[name]) for name in ("undo", "clear", "keep", "details", "write", "open")
        }
        self._demo = _menu_button("Try a demo", self.demos)
        top = row(self._heading, *self._tools.values(), self._demo, spacing=2)
        top.setStretch(0, 1)
        self._paper = frame(column(self.pad, margin=5), "card")
        below = column(self.enrolment, self._paper, self.comparison)
        below.setStretch(1, 1)
        below.setStretch(2, 1)
        split = QSplitter(Qt.Orientation.Vertical, childrenCollapsible=False, handleWidth=6)
        split.addWidget(self.exhibits)
        split.addWidget(frame(below))
        split.setStretchFactor(1, 1)
        split.setSizes([104, 600])
        middle = column(top, split, spacing=6, margin=10)
        middle.setStretch(1, 1)
        return frame(middle)

    def showEvent(self, event: QShowEvent) -> None:
        self.session.reload()

    def changeEvent(self, event: QEvent) -> None:
        # The command line may have changed the library meanwhile.
        if event.type() == QEvent.Type.ActivationChange and self.isActiveWindow() and self.isVisible():
            self.session.reload()
        super().changeEvent(event)

    def _enable_commands(self, enrolling: bool) -> None:
        state = self.session.state
        changeable, in_case = state.mode != "demo" and state.writers is not None, state.mode == "case"
        for names, possible in {
            ("new_case", "open_case", "compare", "open", "open_together", "details", "log"): True,
            ("save_case", "save_case_as"): True,
            ("close_case",): in_case,
            ("report",): state.exhibits if in_case else state.candidate,
            FOR_EXHIBIT: state.exhibit,
            ("write",): not state.writing,
            ("keep",): state.writing and self.pad.has_ink,
            ("enrol", "enrol_files", "import", "export"): changeable,
            ("borrow",): in_case and changeable,
            ("samples",): state.shown,
            FOR_WRITER[1:]: changeable and state.shown,
        }.items():
            for command in self._named(*names):
                command.setEnabled(bool(possible) and not enrolling)
        self.commands["undo"].setEnabled(state.writing and self.pad.can_undo)
        self.commands["clear"].setEnabled(state.writing and self.pad.has_ink)
        for command in (*self.modes.values(), *self.demos, self.cases.recent.menuAction()):
            command.setEnabled(not enrolling)
        for name, each in self._buttons.items():
            each.setEnabled(self.commands[name].isEnabled())

    def _refresh(self) -> None:
        state, enrolling = self.session.state, self.enrolment.name is not None
        self._enable_commands(enrolling)
        self.modes[state.mode].setChecked(True)
        # The table must not appear at the first stroke, or it would push the pad away under the pen.
        listed = len(state.exhibits) > (state.writing and state.number is not None)
        for part, visible in (
            (self._paper, state.writing),
            (self.comparison, not state.writing),
            (self.panel, not enrolling),
            (self.exhibits, listed and not enrolling),
            (self._demo, state.mode != "case" and not enrolling),
            (self._tools["undo"], state.writing),
            (self._tools["clear"], state.writing),
            (self._tools["keep"], state.writing and not enrolling),
            (self._tools["details"], state.mode == "case" and not enrolling),
            (self._tools["write"], not state.writing),
            (self._tools["open"], not enrolling),
        ):
            part.setVisible(visible)
        self._heading.setText("Specimens" if enrolling else state.title)
        if not enrolling:
            self.pad.placeholder = "Write or sign here with a stylus, a finger or the mouse"
        self._list_writers()

    def _list_writers(self) -> None:
        state = self.session.state
        writers, shown = state.writers or [], state.shown
        if (writers, shown) != self._listed:
            self._listed = writers, shown
            rows = [Row(each.name, each.summary, "warn" if each.odd else "muted") for each in writers]
            self.writers.show_rows(
                rows, next((n for n, each in enumerate(writers) if each.name == shown), -1)
            )
        self._empty.setVisible(state.mode == "demo" or not writers)
        if state.writers is None:
            self._empty.setText("Reading the writers…")
        elif state.mode == "demo":
            self._empty.setText("Writers of the UNIPEN collection (CC BY 4.0), under made-up names.")
        elif state.mode == "case":
            self._empty.setText(
                "A case has its own writers. Enrol them, or copy them in from the Writers menu."
            )
        else:
            self._empty.setText("No one is enrolled yet. Enrol a writer, or try a demo.")

    def _switch(self, mode: Mode) -> None:
        if mode in self.session.states:
            self.session.switch(mode)
        else:
            self._refresh()
            self._case_menu.popup(self.writers.mapToGlobal(self.writers.rect().topLeft()))

    def _show_writer(self, index: int) -> None:
        if self.enrolment.name is None:
            self.session.show(self.session.state.number, self.writers.rows[index].title)

    def _written(self) -> None:
        if self.enrolment.name is None and not self._wiping:
            self.session.write(self.pad.sample())
        self._refresh()

    def _keep(self) -> None:
        self.session.show(self.session.state.number)

    def _wipe_pad(self) -> None:
        self._wiping = True
        self.pad.clear(undoable=False)
        self._wiping = False

    def _try_demo(self, name: str) -> None:
        self.session.switch("demo")
        self.session.add_ink(partial(demo_question, name), f"Words by {name}")

    def open_paths(self, paths: Sequence[Path]) -> None:
        """A case, or else pen files, each as an exhibit."""
        if cases := [path for path in paths if path.suffix.lower() == SUFFIX]:
            self.cases.open_case(cases[0])
        else:
            self.session.add_exhibits([[path] for path in paths])

    def dragEnterEvent(self, event: QDragEnterEvent) -> None:
        if local_files(event.mimeData()) and self.enrolment.name is None:
            event.acceptProposedAction()

    def dropEvent(self, event: QDropEvent) -> None:
        self.open_paths(local_files(event.mimeData()))

    def may_lose_ink(self) -> bool:
        """Asks first, since whoever wrote on the pad may not be there to write it again."""
        state = self.session.state
        on_its_way = self.enrolment.name is None and self.pad.has_ink and not (state.path or state.exhibit)
        if self.enrolment.pending() or on_its_way:
            answer = ask(
                self, "The ink on the pad is not saved.", Answer.Discard | Answer.Cancel, Answer.Cancel
            )
            if answer != Answer.Discard:
                return False
        return self.cases.may_discard(self.session.states.values())

    def shut_down(self) -> None:
        self.session.shut_down()
