"""The Forger's view: one word of the page, and what a generator writes from it before and after."""

from __future__ import annotations

from typing import TYPE_CHECKING

import numpy as np
from PySide6.QtCore import QPointF, QRectF, Signal
from PySide6.QtGui import QImage
from PySide6.QtWidgets import QFrame, QGridLayout

from inkshield.analysis import Box
from inkshield_desktop.jobs import Job, explain
from inkshield_desktop.protect import tasks
from inkshield_desktop.protect.items import Item
from inkshield_desktop.protect.session import ProtectSession
from inkshield_desktop.widgets.basics import STRETCH, action, column, label, row, to_qimage, tool
from inkshield_desktop.widgets.strip import Strip

if TYPE_CHECKING:
    from inkshield.checking.forgers_view import ForgersView, Imitation

SIDES = ("From the original", "From the copy")
ABOUT = "This is {name}. Another model may be fooled less."
GAP = 18
STRIP_HEIGHT = 72


def _in_a_row(words: list[np.ndarray]) -> QImage:
    spaced = [np.pad(w, ((0, 0), (0, GAP), (0, 0))[: w.ndim], constant_values=255) for w in words]
    return to_qimage(np.hstack(spaced))


class ForgersPanel(QFrame):
    chosen = Signal()

    def __init__(self, session: ProtectSession) -> None:
        super().__init__()
        self.setProperty("role", "bottom")
        self._worker = session.demonstrator
        self._key: object = None
        self._view: ForgersView | None = None
        self._job: Job | None = None
        self._index = 0
        self.status = label(role="muted")
        self.steps = [
            action(self, "Previous wor&d", lambda: self._choose(self._index - 1), "Ctrl+[", "Previous word"),
            action(self, "Next w&ord", lambda: self._choose(self._index + 1), "Ctrl+]", "Next word"),
        ]
        self.references = [Strip(f"The word, {side.lower()}", STRIP_HEIGHT) for side in SIDES]
        self.written = [Strip(f"Generated words, {side.lower()}", STRIP_HEIGHT) for side in SIDES]
        grid = QGridLayout()
        for side, text in enumerate(SIDES):
            grid.addWidget(label(text, "heading"), 0, side)
            grid.addWidget(self.references[side], 1, side)
            grid.addWidget(label("a generator writes:", "muted"), 2, side)
            grid.addWidget(self.written[side], 3, side)
            grid.setColumnStretch(side, 1)
        foot = row(self.status, STRETCH, *map(tool, self.steps), spacing=2)
        foot.setStretch(0, 1)
        self.setLayout(column(grid, foot, margin=12))
        self.hide()

    @property
    def box(self) -> Box | None:
        return self._view.words[self._index].box if self._view else None

    def show_page(self, item: Item | None) -> None:
        key = (item.copy.report.target, item.page) if item and item.copy else None
        self.setVisible(key is not None)
        if key == self._key:
            return
        self._key, self._view = key, None
        self._clear("Loading the generator…")
        if key and item and (run := item.run):
            self._job = self._worker.start(
                lambda job: tasks.forgers_view(job, run.draft.source, key[1], key[0], run.choices),
                self._opened,
                self._failed,
            )

    def choose_at(self, point: QPointF) -> None:
        if self._view:
            areas = [QRectF(*word.box) for word in self._view.words]
            distances = [
                (not area.contains(point), (area.center() - point).manhattanLength()) for area in areas
            ]
            self._choose(distances.index(min(distances)))

    def _clear(self, status: str) -> None:
        if self._job:
            self._job.cancel()
        self.status.setText(status)
        for strip in (*self.references, *self.written):
            strip.show_picture(None)
        for step in self.steps:
            step.setEnabled(self._view is not None)

    def _opened(self, view: ForgersView) -> None:
        self._view = view
        self._choose(view.first)

    def _choose(self, index: int) -> None:
        if view := self._view:
            self._index = index = index % len(view.words)
            self._clear(
                "Writing…" + " One-DM takes up to a minute on a CPU." * (view.generator.name == "One-DM")
            )
            self._job = self._worker.start(
                lambda job: view.imitate(index, job.check_cancelled), self._show, self._failed
            )
            self.chosen.emit()

    def _show(self, pair: list[Imitation]) -> None:
        for imitation, reference, written in zip(pair, self.references, self.written, strict=True):
            reference.show_picture(_in_a_row([imitation.reference]))
            written.show_picture(_in_a_row(imitation.written))
        self.status.setText(ABOUT.format(name=self._view.generator.name if self._view else ""))

    def _failed(self, error: Exception) -> None:
        self.status.setText(explain(error))
