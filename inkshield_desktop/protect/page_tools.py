"""The tools that mark a page's words, and turn and crop it."""

from __future__ import annotations

from dataclasses import replace
from functools import partial

from PySide6.QtCore import QPointF, QRect, Signal
from PySide6.QtGui import QActionGroup, QKeySequence
from PySide6.QtWidgets import QWidget

from inkshield.analysis import Box
from inkshield.documents.framing import Corners, Framing
from inkshield_desktop.protect import tasks
from inkshield_desktop.protect.crop_dialog import CropDialog
from inkshield_desktop.protect.markup import ONLY, word_at
from inkshield_desktop.protect.page_on_show import PageOnShow
from inkshield_desktop.protect.session import ProtectSession
from inkshield_desktop.widgets.basics import STRETCH, action, button, column, frame, label, row, tool, track

# Each tool's text in the menu and on its button, its keys, and its hint.
TOOLS = {
    ONLY: (
        "&Only this",
        "Only this",
        "Ctrl+T",
        "Click a word to leave it out or bring it back. Drag for only this.",
    ),
    "protect": ("Protect a &region", "Protect", "Ctrl+R", "Click or drag over writing to protect."),
    "keep": ("&Keep a region", "Keep", "Ctrl+E", "Click or drag over what must stay as it is."),
    "cover": (
        "Co&ver a region",
        "Cover",
        "Ctrl+D",
        "Click or drag over writing to remove, such as a signature.",
    ),
}


class PageTools(QWidget):
    used = Signal()

    def __init__(self, session: ProtectSession, shown: PageOnShow) -> None:
        super().__init__()
        self._session, self._shown = session, shown
        self.tool = ONLY
        group = QActionGroup(self, exclusionPolicy=QActionGroup.ExclusionPolicy.ExclusiveOptional)
        self.tools = {
            name: group.addAction(
                action(self, text, partial(self._choose, name), keys, short, checkable=True)
            )
            for name, (text, short, keys, _) in TOOLS.items()
        }
        self.undo = action(self, "&Undo", session.undo, QKeySequence.StandardKey.Undo)
        self.framers = {
            "left": action(self, "Rotate &left", lambda: self._turn(1), "Ctrl+Shift+L", "Rotate left"),
            "right": action(self, "Rotate ri&ght", lambda: self._turn(-1), "Ctrl+L", "Rotate right"),
            "crop": action(self, "Crop to the &sheet…", self._find_sheet, "Ctrl+Shift+X", "Crop…"),
        }
        self.crop_dialog: CropDialog | None = None
        self._question = label()
        self.decide = {
            state: button(text, partial(self._decide, state))
            for state, text in (("protect", "Protect all"), ("keep", "Not writing"))
        }
        asking = row(self._question, *self.decide.values(), margin=6)
        asking.setStretch(0, 1)
        self.unsure_bar = frame(asking, "notice")
        buttons = map(tool, (*self.framers.values(), self.undo))
        top = row(track(*self.tools.values()), STRETCH, *buttons, spacing=2)
        top.setContentsMargins(8, 0, 8, 6)
        self.setLayout(column(top, self.unsure_bar, spacing=0))

    def _choose(self, name: str) -> None:
        self.tool = name
        self.used.emit()

    @property
    def hint(self) -> str:
        return TOOLS[self.tool][3]

    def refresh(self, in_use: bool) -> None:
        """A view that compares has no tool in use."""
        self.tools[self.tool].setChecked(in_use)
        item = self._session.state.current
        editable = bool(item and item.can_protect and self._shown.picture)
        for command in (*self.tools.values(), *self.framers.values()):
            command.setEnabled(editable)
        self.undo.setEnabled(bool(item and item.can_protect and item.history.get(item.page)))
        count = sum(word.state == "unsure" for word in self._shown.words)
        what = (
            "The orange area may be handwriting. Click it"
            if count == 1
            else f"{count} orange areas may be handwriting. Click one"
        )
        self._question.setText(f"{what} to protect it.")
        self.unsure_bar.setVisible(count > 0)
        self.unsure_bar.setEnabled(editable)

    def click(self, point: QPointF, reach: float) -> None:
        if (item := self._session.state.current) and (
            word := word_at(self._shown.words, point.x(), point.y(), reach)
        ):
            self._session.mark(item.markup.clicked(word, self.tool))

    def drag(self, area: QRect) -> None:
        if item := self._session.state.current:
            self._session.mark(
                item.markup.dragged(Box(area.x(), area.y(), area.width(), area.height()), self.tool)
            )

    def _decide(self, state: str) -> None:
        if item := self._session.state.current:
            unsure = [word for word in self._shown.words if word.state == "unsure"]
            self._session.mark(item.markup.with_state(unsure, state))

    def _frame(self, framing: Framing) -> None:
        if (item := self._session.state.current) and self._shown.picture:
            self._session.mark(item.markup.framed(framing, self._shown.picture.unframed_size))
            self.used.emit()

    def _turn(self, turns: int) -> None:
        if item := self._session.state.current:
            self._frame(replace(item.markup.framing, turns=(item.markup.framing.turns + turns) % 4))

    def _find_sheet(self) -> None:
        if not (item := self._session.state.current):
            return
        key, source, index = self._shown.key, item.source, item.page

        def ask(sheet: tuple[tasks.Levels, Corners]) -> None:
            if key == self._shown.key:
                self.crop_dialog = dialog = CropDialog(self, *sheet, item.markup.framing)
                dialog.accepted.connect(lambda: self._frame(dialog.framing))
                dialog.finished.connect(lambda: setattr(self, "crop_dialog", None))
                dialog.open()

        self._session.painter.start(lambda _: tasks.sheet(source, index), ask, self._session.fail)
