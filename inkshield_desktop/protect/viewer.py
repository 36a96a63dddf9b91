"""The page on show: its views, its marks and its zoom."""

from __future__ import annotations

from functools import partial
from itertools import chain

from PySide6.QtCore import QPointF, QRectF
from PySide6.QtGui import QActionGroup, QColor, QKeySequence
from PySide6.QtWidgets import QSizePolicy, QWidget

from inkshield.protection.previews import AMPLIFICATION
from inkshield_desktop.protect.forgers_view import ForgersPanel
from inkshield_desktop.protect.items import Item
from inkshield_desktop.protect.markup import ONLY
from inkshield_desktop.protect.page_on_show import PageOnShow
from inkshield_desktop.protect.page_tools import PageTools
from inkshield_desktop.protect.session import ProtectSession
from inkshield_desktop.protect.tasks import Levels
from inkshield_desktop.widgets.basics import STRETCH, action, column, label, row, tool, track
from inkshield_desktop.widgets.canvas import Canvas, Layer, Mark

# These lie on the page, so they don't follow the theme. Each state's colour, and the strength of its tint.
CHOSEN, WEAK = QColor(53, 84, 209), QColor(200, 30, 45)
WORD_MARKS = {
    "protect": (QColor(53, 84, 209, 90), 22),
    "keep": (QColor(90, 96, 110), 0),
    "cover": (QColor(30, 33, 40), 170),
    "unsure": (QColor(230, 115, 0), 70),
}
VIEWS = {
    "page": "&Page",
    "mask": "&Mask",
    "side": "&Side by side",
    "wipe": "&Wipe",
    "change": "&Change",
    "forger": "Fo&rger's view",
}
EDITING = ("page", "mask")
HINTS = {"change": "Blue is darker, orange lighter.", "forger": "Click a word to try it."}
ZOOM_STEP = 1.4
CLICK_REACH = 6  # screen pixels


class Viewer(QWidget):
    def __init__(self, session: ProtectSession, shown: PageOnShow) -> None:
        super().__init__()
        self._session, self._shown = session, shown
        self.canvas = canvas = Canvas()
        self.tools, self.forger = PageTools(session, shown), ForgersPanel(session)
        group = QActionGroup(self)
        self.views = {
            view: group.addAction(
                action(self, text, partial(self._choose, view), f"Ctrl+{number}", checkable=True)
            )
            for number, (view, text) in enumerate(VIEWS.items(), 1)
        }
        self._wanted = "page"  # shown once it can be
        self.view = "page"
        self.show_weak = action(
            self, "Mark wea&k words", self._refresh, "Ctrl+K", "Weak words", checkable=True
        )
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
            action(self, "Pre&vious page", lambda: self._turn_page(-1), "PgUp"),
            action(self, "&Next page", lambda: self._turn_page(1), "PgDown"),
        ]
        self.hint = label(role="muted", wrap=False)
        self.hint.setMinimumWidth(1)

        top = row(track(*self.views.values()), STRETCH, margin=8)
        bottom = row(self.hint, STRETCH, *map(tool, (self.show_weak, *self.zooms)), spacing=2)
        bottom.setContentsMargins(12, 5, 8, 5)
        self.setLayout(column(top, self.tools, canvas, self.forger, bottom, spacing=0))
        canvas.setSizePolicy(QSizePolicy.Policy.Expanding, QSizePolicy.Policy.Expanding)

        canvas.clicked.connect(self._click)
        canvas.dragged_out.connect(self.tools.drag)
        canvas.zoomed.connect(
            lambda: self.zooms[1].setIconText(f"{canvas.zoom:.0%}" if canvas.layers else "100%")
        )
        self.tools.used.connect(self._edit)
        self.forger.chosen.connect(self._refresh)
        shown.changed.connect(self._refresh)
        session.finished.connect(self._compare)
        self._refresh()

    def _choose(self, view: str) -> None:
        self._wanted = view
        self._refresh()

    def _edit(self) -> None:
        self.canvas.setFocus()
        self._choose(self._wanted if self._wanted in EDITING else "page")

    def _compare(self, item: Item) -> None:
        if item is self._session.state.current and item.copy:
            self.show_weak.setChecked(item.copy.report.status == "weak")
            self._choose("side" if self._wanted in EDITING else self._wanted)

    def _turn_page(self, by: int) -> None:
        if item := self._session.state.current:
            self._session.show_page(item.page + by)

    def _click(self, point: QPointF) -> None:
        if self.view == "forger":
            self.forger.choose_at(point)
        elif self.view in EDITING:
            self._wanted = self.view
            self.tools.click(point, CLICK_REACH / self.canvas.zoom)
        elif any(word.state == "unsure" and QRectF(*word.box).contains(point) for word in self._shown.words):
            self.tools.tools[ONLY].trigger()
            self.tools.click(point, 0)

    def _refresh(self) -> None:
        item, shown = self._session.state.current, self._shown
        copy = shown.copy() if self._wanted not in EDITING or not (item and item.current_copy) else None
        self.view = view = self._wanted if copy or self._wanted in EDITING else "page"
        protects = any(word.state == "protect" for word in shown.words)
        self.forger.show_page(item if view == "forger" and protects else None)
        for name, command in self.views.items():
            command.setEnabled(bool(shown.picture and (name in EDITING or (item and item.current_copy))))
        self.views[view].setChecked(True)
        self.tools.refresh(in_use=view in EDITING)
        for command in self.zooms:
            command.setEnabled(bool(shown.picture))
        self.show_weak.setEnabled(view in ("side", "wipe"))
        self.turns[0].setEnabled(bool(item and item.page > 0))
        self.turns[1].setEnabled(bool(item and item.page + 1 < item.page_count))
        editing = bool(view in EDITING and item and item.can_protect)
        self.canvas.select_with(WORD_MARKS.get(self.tools.tool, (CHOSEN,))[0] if editing else None)
        if item and shown.picture:
            self.canvas.show_layers(self._layers(item, shown.picture.levels, copy), wipe=view == "wipe")
            self.hint.setText(self._hint(editing))
        else:
            self.canvas.show_layers((), placeholder=item.trouble[1] if item and item.trouble else "Opening…")
            self.hint.clear()

    def _layers(self, item: Item, clean: Levels, copy: Levels | None) -> list[Layer]:
        shown, view = self._shown, self.view
        words = {
            state: [
                Mark(QRectF(*w.box), *look, dashed=state == "keep") for w in shown.words if w.state == state
            ]
            for state, look in WORD_MARKS.items()
        }
        if view in EDITING or not (copy and item.copy):
            if view == "mask" and (mask := shown.mask()):
                return [Layer("Stroke edges", mask, [*words["keep"], *words["cover"], *words["unsure"]])]
            regions = [Mark(QRectF(*box), CHOSEN, dashed=True) for box in item.markup.regions(shown.words)]
            return [Layer(self._counts(), clean, [*chain(*words.values()), *regions])]
        if view == "change":
            return [Layer(f"The change, {AMPLIFICATION} times as strong", shown.copy(as_change=True) or copy)]
        if view == "forger":
            marks = [Mark(QRectF(*box), CHOSEN, 45) for box in [self.forger.box] if box]
            return [Layer("Original", clean, marks), Layer("Copy", copy, marks)]
        page = item.copy.report.pages[item.page]
        weak = [Mark(QRectF(*box), WEAK) for box in page.weak_words if self.show_weak.isChecked()]
        return [Layer("Original", clean), Layer("Copy", copy, weak + words["unsure"])]

    def _counts(self) -> str:
        states = [word.state for word in self._shown.words]
        if not states:
            return "No handwriting on this page" if self._shown.analysis else "Finding the handwriting…"
        count = states.count("protect")
        others = [f"{states.count(state)} to {state}" for state in ("keep", "cover") if state in states]
        return ", ".join([f"{count} word{'s' * (count != 1)} to protect", *others])

    def _hint(self, editing: bool) -> str:
        if editing:
            return self.tools.hint
        if self.show_weak.isEnabled() and any(mark.colour == WEAK for mark in self.canvas.layers[-1].marks):
            return "Red boxes mark the words that still show your hand."
        return HINTS.get(self.view, "Scroll to zoom, drag to pan.")
