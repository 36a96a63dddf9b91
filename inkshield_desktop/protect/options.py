"""The choice of protection by its purpose, each shown on a line of the user's own page."""

from __future__ import annotations

from dataclasses import replace
from functools import partial

from PySide6.QtCore import Qt, Signal
from PySide6.QtGui import QActionGroup, QImage
from PySide6.QtWidgets import QFrame, QRadioButton, QWidget

from inkshield.checking.report import INVISIBLE
from inkshield.protection.settings import DEFAULT_STRENGTH, STRENGTHS
from inkshield_desktop.preferences import Preferences
from inkshield_desktop.protect.advanced import PARAMETERS, AdvancedDialog
from inkshield_desktop.protect.items import Choices
from inkshield_desktop.widgets.basics import STRETCH, action, column, frame, label, row, set_role, tool
from inkshield_desktop.widgets.dialogs import FileDialogs
from inkshield_desktop.widgets.strip import Strip

PURPOSES = {"balanced": "Disguise my hand", "strong": "Disguise it more", "light": "Keep its exact look"}
NAMES = PURPOSES | {"paper": "The published method"}
_EVIDENCE = "Keep the original if you may have to prove that you wrote it."
ABOUT = {
    "balanced": f"Your words, in letters of another shape. {_EVIDENCE}",
    "strong": f"The letters change further, and may be less neat. {_EVIDENCE}",
    "light": INVISIBLE,
    "paper": f"The published method is on, under Advanced. {INVISIBLE}",
}
LINE_HEIGHT = 46


class Purpose(QFrame):
    chosen = Signal()

    def __init__(self, text: str) -> None:
        super().__init__()
        self.radio, self.line = (
            QRadioButton(text),
            Strip(f"{text}: a sample", LINE_HEIGHT),
        )
        self.radio.setAutoExclusive(False)
        self.radio.clicked.connect(self.chosen)
        self.setLayout(column(self.radio, self.line, spacing=4, margin=8))
        self.setCursor(Qt.CursorShape.PointingHandCursor)

    def mousePressEvent(self, _event: object) -> None:
        self.chosen.emit()

    def show_chosen(self, chosen: bool) -> None:
        self.radio.setChecked(chosen)
        set_role(self, "chosen" if chosen else "card")


class Options(QWidget):
    changed = Signal()

    def __init__(self, preferences: Preferences) -> None:
        super().__init__()
        self._preferences = preferences
        group = QActionGroup(self, exclusionPolicy=QActionGroup.ExclusionPolicy.ExclusiveOptional)
        self.strengths = {
            name: group.addAction(action(self, text, partial(self.choose, name), checkable=True))
            for name, text in PURPOSES.items()
        }
        self.purposes = {name: Purpose(text) for name, text in PURPOSES.items()}
        for name, purpose in self.purposes.items():
            purpose.chosen.connect(partial(self.choose, name))
        self.about = label(role="muted")
        self.advanced = AdvancedDialog(self, FileDialogs(self, preferences))
        self.open_advanced = action(self, "Ad&vanced…", self.advanced.open, short="Advanced…")
        self.reset = action(self, "Reset", self._reset)
        self.modified = frame(row(label("Modified", "warn", wrap=False), tool(self.reset), spacing=2))
        top = row(
            label("Purpose", "heading", wrap=False),
            STRETCH,
            self.modified,
            tool(self.open_advanced),
            spacing=2,
        )
        self.setLayout(column(top, *self.purposes.values(), self.about, spacing=6))
        self._restore()
        self.advanced.changed.connect(self._changed)
        self.advanced.paper.clicked.connect(lambda on: self.choose("paper" if on else DEFAULT_STRENGTH))
        self._changed()

    def choose(self, strength: str) -> None:
        self.strength = strength
        for name, purpose in self.purposes.items():
            purpose.show_chosen(name == strength)
            self.strengths[name].setChecked(name == strength)
        self.about.setText(ABOUT[strength])
        self.advanced.show_strength(strength)

    def show_line(self, strength: str, line: QImage | None, waiting: bool = False) -> None:
        strip = self.purposes[strength].line
        strip.show_picture(line)
        strip.setVisible(bool(line) or waiting)

    def _reset(self) -> None:
        self.advanced.reset()
        if self.strength == "paper":
            self.choose(DEFAULT_STRENGTH)

    def _changed(self) -> None:
        self.modified.setVisible(self.advanced.modified or self.strength == "paper")
        self.changed.emit()

    def choices(self) -> Choices:
        advanced, altered = self.advanced, self.advanced.altered()
        one_dm = advanced.one_dm.path
        return Choices(
            self.strength,
            NAMES[self.strength] + ", modified" * bool(altered) + ", against One-DM" * bool(one_dm),
            replace(
                STRENGTHS[self.strength].with_shield(**altered),
                one_dm=one_dm,
                vae=one_dm and advanced.vae.path,
            ),
            advanced.seed.value(),
            advanced.device.currentData(),
        )

    def _restore(self) -> None:
        get, advanced = self._preferences.get, self.advanced
        strength = get("protect/strength", DEFAULT_STRENGTH)
        self.choose(strength if strength in STRENGTHS else DEFAULT_STRENGTH)
        for name, box in advanced.numbers.items():
            if (value := get(f"protect/{name}", -1.0)) >= 0:
                box.setValue(value * PARAMETERS[name].scale)
        advanced.seed.setValue(get("protect/seed", 0))
        advanced.device.setCurrentIndex(max(0, advanced.device.findData(get("protect/device", "auto"))))
        advanced.one_dm.set_path(get("protect/one_dm", ""))
        advanced.vae.set_path(get("protect/vae", ""))

    def store(self) -> None:
        advanced = self.advanced
        # Only altered numbers are kept, so that a new release's better defaults reach everyone else.
        values = dict.fromkeys(PARAMETERS, -1.0) | advanced.altered()
        values |= {
            "strength": self.strength,
            "seed": advanced.seed.value(),
            "device": advanced.device.currentData(),
            "one_dm": str(advanced.one_dm.path or ""),
            "vae": str(advanced.vae.path or ""),
        }
        for key, value in values.items():
            self._preferences.set(f"protect/{key}", value)
