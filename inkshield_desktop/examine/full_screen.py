"""The pad over the whole screen, so that whoever gives specimens sees no name and nothing of the case."""

from __future__ import annotations

from collections.abc import Callable

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QDialog, QLayout, QWidget

from inkshield_desktop.examine.pad import Pad
from inkshield_desktop.widgets.basics import STRETCH, button, column, frame, label, row


class FullScreenPad(QDialog):
    """Borrows the pad with the ink on it, and gives it back on Escape."""

    def __init__(self, parent: QWidget, pad: Pad, store: Callable[[], None]) -> None:
        super().__init__(parent, Qt.WindowType.Window)
        self.setWindowTitle("InkShield")
        self.setModal(True)
        self._pad = pad
        self._home: QLayout | None = None
        self._how, self.prompt, self.note = (
            label(role="muted"),
            label(role="title"),
            label(role="warn", wrap=False),
        )
        self.next = button("Next", store, "primary")
        self._holder = column(margin=5)
        foot = row(
            label("Esc ends", "muted"),
            self.note,
            STRETCH,
            button("Undo", pad.undo),
            button("Clear", pad.clear),
            self.next,
        )
        layout = column(self._how, self.prompt, frame(self._holder, "card"), foot, spacing=14, margin=36)
        layout.setStretch(2, 1)
        self.setLayout(layout)
        self.next.setDefault(True)
        self.finished.connect(self._leave)

    def show_task(self, how: str, prompt: str, can_store: bool) -> None:
        self._how.setText(how)
        self.prompt.setText(prompt)
        self.next.setEnabled(can_store)

    def enter(self) -> None:
        parent = self._pad.parentWidget()
        self._home = parent.layout() if parent else None
        self.setGeometry(self.screen().geometry())
        self.showFullScreen()
        self._move_pad(self._holder)

    def _leave(self) -> None:
        if self._home:
            self._move_pad(self._home)

    def _move_pad(self, layout: QLayout) -> None:
        wintab = self._pad.use_wintab.isChecked()  # it is tied to a window
        self._pad.use_wintab.setChecked(False)
        layout.addWidget(self._pad)
        self._pad.show()
        self._pad.use_wintab.setChecked(wintab)
