"""The right-hand panel: the answer, the choices, and the buttons that go with them."""

from __future__ import annotations

from PySide6.QtCore import Qt
from PySide6.QtGui import QAction
from PySide6.QtWidgets import QFrame, QPushButton, QScrollArea

from inkshield.checking.report import SIGNED
from inkshield.documents.encoding import file_size
from inkshield_desktop.protect.items import Item, State
from inkshield_desktop.protect.options import Options
from inkshield_desktop.protect.output_bar import OutputBar
from inkshield_desktop.protect.result_card import ResultCard
from inkshield_desktop.protect.run_card import RunCard
from inkshield_desktop.protect.session import ProtectSession
from inkshield_desktop.widgets.basics import STRETCH, button, column, frame, label, row, set_role

WIDTH = 330
FOR_ONE = ("protect", "copy", "save")
FOR_SEVERAL = ("protect_all", "copy_all", "save_all", "save_pdf")


class SidePanel(QFrame):
    def __init__(
        self, session: ProtectSession, options: Options, output: OutputBar, commands: dict[str, QAction]
    ) -> None:
        super().__init__()
        self._session, self._commands, self._options = session, commands, options
        self._running: Item | None = None
        self._on_card: object = None
        self.setProperty("role", "right")
        self.setFixedWidth(WIDTH)
        self.run_card, self.result_card = RunCard(), ResultCard(commands["show_in_folder"])
        self.warning, self.summary = label(role="caution"), label(role="muted")
        self.device = ""
        self.buttons: dict[str, QPushButton] = {
            name: button(commands[name].iconText(), commands[name].trigger)
            for name in (*FOR_ONE, *FOR_SEVERAL, "cancel")
        }
        self.buttons["save_all"].setToolTip("Beside the originals. The File menu can save them elsewhere.")
        self._scroll = scroll = QScrollArea(widgetResizable=True)
        scroll.setFocusPolicy(Qt.FocusPolicy.NoFocus)
        scroll.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        cards = self.warning, self.result_card, self.run_card, options
        scroll.setWidget(frame(column(*cards, STRETCH, spacing=10, margin=12)))
        rows = (row(*(self.buttons[name] for name in names), spacing=6) for names in (FOR_ONE, FOR_SEVERAL))
        foot = column(output, self.summary, self.buttons["cancel"], *rows, spacing=6, margin=12)
        self.setLayout(column(scroll, frame(foot, "bottom"), spacing=0))
        session.progressed.connect(self.run_card.show_progress)

    def refresh(self, saving: bool) -> None:
        session, item = self._session, self._session.state.current
        running = next((each for each in session.state.items if each.activity is State.RUNNING), None)
        if running is not self._running:
            self._running = running
            self.run_card.reset()
        waiting = sum(each.activity is State.WAITING for each in session.state.items) - (running is None)
        self.run_card.show_queue(
            waiting, [each.copy.report.seconds for each in session.state.items if each.copy]
        )
        self.run_card.setVisible(session.busy or saving)
        copy = item.ready_copy if item else None
        self.result_card.setVisible(copy is not None)
        if copy and item and item.run:
            self.result_card.show_copy(copy, item.run)
        if self._on_card is not (now := copy or session.busy):  # the news is at the top
            self._on_card = now
            self._scroll.verticalScrollBar().setValue(0)
        warnings = (
            [item.trouble[1]]
            if item and item.trouble
            else [SIGNED] * bool(item and item.is_signed and not copy)
        )
        self.warning.setText(" ".join(warnings))
        self.warning.setVisible(bool(warnings))
        self.summary.setText(self._summary())
        self.summary.setVisible(bool(self.summary.text()))
        self._show_buttons(copy is not None)

    def _summary(self) -> str:
        items = self._session.state.items
        copies = [item.ready_copy for item in items if item.ready_copy]
        if not copies:
            return f"Runs on the {self.device}" if self.device else ""
        states = [item.state for item in items]
        counts = ", ".join(
            f"{states.count(state)} {state.value[0].lower().rstrip('…')}"
            for state in State
            if state in states
        )
        return f"{counts} · {file_size(sum(copy.report.size for copy in copies))}" * (len(items) > 1)

    def _show_buttons(self, has_copy: bool) -> None:
        """Only what can be done, with the next step made prominent."""
        several, busy = len(self._session.state.items) > 1, self._session.busy
        possible = {name: self._commands[name].isEnabled() for name in self.buttons}
        item = self._session.state.current
        same = bool(has_copy and item and item.run and item.run.choices == self._options.choices())
        steps = (
            ("protect_all", "save_all") if several else ("save", "protect") if same else ("protect", "save")
        )
        first = next((name for name in steps if possible[name]), "")
        for name, each in self.buttons.items():
            useful = several if name in FOR_SEVERAL else not (name == "protect" and same)
            # While some files still need a run, that and saving are all that the row has room for.
            useful &= not (possible["protect_all"] and name in ("copy_all", "save_pdf"))
            each.setEnabled(possible[name])
            # The button that began a run stays, or the second half of a double click would hit Cancel.
            stays = name == ("protect_all" if several else "protect") and (busy or not has_copy)
            each.setVisible(useful and (possible[name] or stays))
            set_role(each, "primary" if name == first else "")
        self.buttons["protect"].setText(
            "Protect again" if has_copy else "Protect this file" if several else "Protect"
        )
