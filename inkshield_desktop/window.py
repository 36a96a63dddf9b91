"""The main window: the menus, the banner and the two workspaces."""

from __future__ import annotations

from collections.abc import Sequence
from functools import partial
from pathlib import Path

from PySide6.QtCore import QByteArray, QSize
from PySide6.QtGui import QActionGroup, QCloseEvent
from PySide6.QtWidgets import QApplication, QMainWindow, QMenu, QStackedWidget

from inkshield.cases.schema import SUFFIX
from inkshield_desktop import theme
from inkshield_desktop.about import AboutBox
from inkshield_desktop.examine.workspace import ExamineWorkspace
from inkshield_desktop.guide import Guide
from inkshield_desktop.menus import examine_menus, fill, protect_menus
from inkshield_desktop.preferences import Preferences
from inkshield_desktop.protect.workspace import ProtectWorkspace
from inkshield_desktop.widgets.banner import Banner
from inkshield_desktop.widgets.basics import STRETCH, action, column, frame, row, track

FRAME = QSize(24, 56)  # room for the title bar and borders that the system adds
GUIDES = ("protect.md", "writer-check.md")  # by workspace


class MainWindow(QMainWindow):
    def __init__(self, library: Path | None = None) -> None:
        super().__init__()
        self.setWindowTitle("InkShield")
        self.preferences = Preferences()
        self._apply_theme()
        QApplication.styleHints().colorSchemeChanged.connect(self._apply_theme)
        self.banner, self.about = Banner(), AboutBox(self)
        self.guide = Guide(self)
        self.protect = ProtectWorkspace(self.preferences)
        self.examine = ExamineWorkspace(self.preferences, library)
        for source in (self.protect.session, self.examine.session):
            source.failed.connect(self.banner.show_error)
            source.saved.connect(self.banner.show_notice)
        self._stack = QStackedWidget()
        self._stack.addWidget(self.protect)
        self._stack.addWidget(self.examine)
        group = QActionGroup(self)
        self.workspaces = [
            group.addAction(action(self, text, partial(self._switch, index), f"F{5 + index}", checkable=True))
            for index, text in enumerate(("Protect pages", "Writer check"))
        ]
        switch = frame(row(STRETCH, track(*self.workspaces), STRETCH, margin=5), "top")
        layout = column(switch, self.banner, self._stack, spacing=0)
        layout.setStretch(2, 1)
        self.setCentralWidget(frame(layout))
        self._menus = self._build_menus()
        self._switch(0)
        if not self.restoreGeometry(self.preferences.get("window/geometry", QByteArray())):
            self.resize((self.screen().availableSize() - FRAME).boundedTo(QSize(1360, 840)))

    def open_paths(self, paths: Sequence[Path]) -> None:
        """A case goes to the Writer check, and anything else is to be protected."""
        cases = [path for path in paths if path.suffix.lower() == SUFFIX]
        self.protect.session.add([path for path in paths if path not in cases])
        if cases:
            self.examine.open_paths(cases)
            self._switch(1)

    def _switch(self, index: int) -> None:
        self.workspaces[index].setChecked(True)
        self._stack.setCurrentIndex(index)
        self._stack.setFocus()  # so that Tab starts in the workspace
        self.menuBar().clear()
        for menu in self._menus[index]:
            self.menuBar().addMenu(menu)

    def _apply_theme(self) -> None:
        theme.apply(self.preferences.get("window/theme", "system"))

    def _choose_theme(self, mode: str) -> None:
        self.preferences.set("window/theme", mode)
        self._apply_theme()

    def _build_menus(self) -> list[list[QMenu]]:
        self.recent = QMenu("Open &recent", self)
        self.recent.aboutToShow.connect(self._list_recent)
        modes = QActionGroup(self)
        self.themes = {
            mode: modes.addAction(
                action(self, f"&{mode.title()}", partial(self._choose_theme, mode), checkable=True)
            )
            for mode in theme.MODES
        }
        self.themes.get(self.preferences.get("window/theme", ""), self.themes["system"]).setChecked(True)
        shared = {
            "&File": [action(self, "&Quit", self.close, "Ctrl+Q")],
            "&View": [*self.workspaces, fill(QMenu("&Theme", self), [self.themes.values()]).menuAction()],
            "&Help": [
                action(
                    self, "&Guide", lambda: self.guide.show_page(GUIDES[self._stack.currentIndex()]), "F1"
                ),
                action(self, "&About InkShield", self.about.look_and_open),
            ],
        }
        return [
            [fill(QMenu(title, self), [*own.get(title, []), shared.get(title, [])]) for title in own | shared]
            for own in (protect_menus(self.protect, self.recent), examine_menus(self.examine))
        ]

    def _list_recent(self) -> None:
        self.recent.clear()
        paths = [
            action(self.recent, path.name.replace("&", "&&"), partial(self.protect.session.add, [path]))
            for path in self.preferences.recent()
        ]
        clear = action(self.recent, "&Clear this list", lambda: self.preferences.set("recent", []))
        clear.setEnabled(bool(paths))
        fill(self.recent, [paths, [clear]])

    def closeEvent(self, event: QCloseEvent) -> None:
        if not (self.examine.may_lose_ink() and self.protect.may_close()):
            event.ignore()
            return
        self.preferences.set("window/geometry", self.saveGeometry())
        self.guide.hide()
        self.hide()  # at once, even if a worker needs a moment to stop
        self.protect.shut_down()
        self.examine.shut_down()
        self.about.worker.shut_down()
