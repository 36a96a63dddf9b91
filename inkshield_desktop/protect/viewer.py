"""The page on show: its views, region tools, zoom and page turning."""

from __future__ import annotations

from functools import partial

from PySide6.QtCore import QRect, QRectF
from PySide6.QtGui import QAction, QActionGroup, QColor, QKeySequence
from PySide6.QtWidgets import QSizePolicy, QWidget

from inkshield.analysis import Box, Edit
from inkshield.protection.previews import AMPLIFICATION
from inkshield_desktop.protect.forgers_view import ForgersPanel
from inkshield_desktop.protect.items import Item
from inkshield_desktop.protect.session import Session
from inkshield_desktop.protect.tasks import Pictures
from inkshield_desktop.widgets.basics import STRETCH, action, column, frame, label, row, tool, track
from inkshield_desktop.widgets.canvas import Canvas, Layer, Mark

# These lie on the page, so they don't follow the theme.
WORD = QColor(53, 84, 209, 130)
CHOSEN = QColor(53, 84, 209)
WEAK = QColor(230, 115, 0)
REGION = {True: QColor(20, 140, 80), False: QColor(90, 96, 110)}
ZOOM_STEP = 1.4


class Viewer(QWidget):
    def __init__(self, session: Session) -> None:
        super().__init__()
        self._session = session
        self.canvas = canvas = Canvas()
        self.forger = ForgersPanel(session.demonstrator)
        keys = QKeySequence.StandardKey

        names = {
            "mask": "&Mask",
            "side": "&Side by side",
            "wipe": "&Wipe",
            "change": "&Change",
            "forger": "Fo&rger's view",
        }
        self.views = {
            view: action(self, text, partial(self._choose, view), f"Ctrl+{number}", checkable=True)
            for number, (view, text) in enumerate(names.items(), 1)
        }
        self.tools = {
            True: action(
                self, "&Add a region", partial(self._choose, "mask"), "Ctrl+R", "Add region", checkable=True
            ),
            False: action(
                self, "E&xclude a region", partial(self._choose, "mask"), "Ctrl+E", "Exclude", checkable=True
            ),
        }
        self._group(list(self.views.values()), QActionGroup.ExclusionPolicy.Exclusive)
        self._group(list(self.tools.values()), QActionGroup.ExclusionPolicy.ExclusiveOptional)
        self._view = "side"  # shown whenever there is a result to compare

        self.undo = action(self, "&Undo region", self._undo, keys.Undo, "Undo")
        self.show_weak = action(
            self, "Mark wea&k words", self._refresh, "Ctrl+K", "Weak words", checkable=True
        )
        self.show_weak.setChecked(True)
        self.zooms = [
            action(
                self, "Zoom &out", lambda: canvas.zoom_to(canvas.zoom / ZOOM_STEP), "Ctrl+-", "\N{MINUS SIGN}"
            ),
            action(self, "&Actual pixels", lambda: canvas.zoom_to(1), "Ctrl+9", "100%"),
            action(self, "Zoom &in", lambda: canvas.zoom_to(canvas.zoom * ZOOM_STEP), "Ctrl++", "+"),
            action(self, "&Fit the page", canvas.fit, "Ctrl+0", "Fit"),
        ]
        self.zooms[2].setShortcuts([QKeySequence("Ctrl++"), QKeySequence("Ctrl+=")])
        self.turns = [
            action(self, "&Previous page", lambda: session.turn_page(-1), "PgUp", "Previous"),
            action(self, "&Next page", lambda: session.turn_page(1), "PgDown", "Next"),
        ]
        self._page = label(wrap=False)
        self._pager = frame(row(tool(self.turns[0]), self._page, tool(self.turns[1]), spacing=4))
        self.hint = label(role="muted", wrap=False)
        self.hint.setMinimumWidth(1)

        tools = [tool(command) for command in (*self.tools.values(), self.undo)]
        top = row(track(*self.views.values()), STRETCH, *tools, spacing=2, margin=8)
        zooms = [tool(command) for command in (self.show_weak, *self.zooms)]
        bottom = row(self.hint, STRETCH, self._pager, *zooms, spacing=2)
        bottom.setContentsMargins(12, 5, 8, 5)
        self.setLayout(column(top, canvas, self.forger, bottom, spacing=0))
        canvas.setSizePolicy(QSizePolicy.Policy.Expanding, QSizePolicy.Policy.Expanding)

        canvas.clicked.connect(self.forger.choose_at)
        self.forger.chosen.connect(self._refresh)
        canvas.dragged_out.connect(self._add_region)
        canvas.zoomed.connect(
            lambda: self.zooms[1].setIconText(f"{canvas.zoom:.0%}" if canvas.layers else "100%")
        )
        session.changed.connect(self._refresh)
        session.finished.connect(self._compare)
        self._refresh()

    def _group(self, commands: list[QAction], policy: QActionGroup.ExclusionPolicy) -> None:
        group = QActionGroup(self, exclusionPolicy=policy)
        for command in commands:
            group.addAction(command)

    def _choose(self, view: str) -> None:
        self._view = view
        if view != "mask":
            for command in self.tools.values():
                command.setChecked(False)
        elif self._including() is not None:
            self.canvas.setFocus()
        self._refresh()

    def _compare(self, item: Item) -> None:
        if item is self._session.current and self._view == "mask":
            self._choose("side")

    def _including(self) -> bool | None:
        return next((include for include, command in self.tools.items() if command.isChecked()), None)

    def _add_region(self, area: QRect) -> None:
        if (item := self._session.current) and (include := self._including()) is not None:
            box = Box(area.x(), area.y(), area.width(), area.height())
            self._session.set_edits((*item.page_edits, Edit(box, include)))

    def _undo(self) -> None:
        if item := self._session.current:
            self._session.set_edits(item.page_edits[:-1])

    def _refresh(self) -> None:
        item, pictures = self._session.current, self._session.pictures
        result = item.current_result if item else None
        compared = bool(result and pictures and pictures.key.copy == result.report.target)
        view = self._view if compared else "mask"
        if view == "forger" and pictures and result and pictures.words:
            self.forger.show_page(pictures, result.choices)
        else:
            self.forger.show_page(None)
        editable = bool(item and item.can_protect and pictures)
        for name, command in self.views.items():
            command.setEnabled(bool(pictures) if name == "mask" else compared)
        self.views[view].setChecked(True)
        for command in self.tools.values():
            command.setEnabled(editable)
        for command in self.zooms:
            command.setEnabled(bool(pictures))
        self.undo.setEnabled(bool(item and editable and item.page_edits))
        self.show_weak.setEnabled(view in ("side", "wipe"))
        page, count = (item.page, item.page_count) if item else (0, 0)
        self.turns[0].setEnabled(page > 0)
        self.turns[1].setEnabled(page + 1 < count)
        self._page.setText(f"Page {page + 1} of {count}")
        self._pager.setVisible(count > 1)
        include = self._including() if editable else None
        self.canvas.select_with(None if include is None else REGION[include])
        if item and pictures:
            self.canvas.show_layers(self._layers(view, item, pictures), wipe=view == "wipe")
            self.hint.setText(self._hint(view, pictures, include))
        else:
            self.canvas.show_layers((), placeholder=item.trouble[1] if item and item.trouble else "Opening…")
            self.hint.clear()

    def _layers(self, view: str, item: Item, pictures: Pictures) -> list[Layer]:
        result = item.current_result
        if view == "mask" or result is None:
            marks = [Mark(QRectF(*box), WORD) for box in pictures.words]
            marks += [Mark(QRectF(*edit.box), REGION[edit.include], True) for edit in item.page_edits]
            return [Layer("Stroke edges", pictures.mask, marks)]
        if view == "change":
            return [Layer(f"The change, {AMPLIFICATION} times as strong", pictures.change)]
        if view == "forger":
            marks = [Mark(QRectF(*box), CHOSEN, True) for box in [self.forger.box] if box]
            return [Layer("Original", pictures.clean, marks), Layer("Copy", pictures.protected, marks)]
        page = result.report.pages[item.page]
        weak = [Mark(QRectF(*box), WEAK) for box in page.weak_words if self.show_weak.isChecked()]
        caption = {"protected": "Protected copy", "no_ink": "Copy, unchanged"}.get(page.status, "Copy")
        return [Layer("Original", pictures.clean), Layer(caption, pictures.protected, weak)]

    def _hint(self, view: str, pictures: Pictures, include: bool | None) -> str:
        if include is not None:
            what = "writing that was missed" if include else "what must not change"
            return f"Drag over {what}, or zoom to it and press Enter."
        if not pictures.words:
            return "No ink found on this page."
        if view == "mask":
            return f"Words found: {len(pictures.words)}"
        if view == "change":
            return "Blue is darker, orange lighter."
        if view == "forger":
            return "Click a word to try it."
        return "Scroll to zoom, drag to pan."
