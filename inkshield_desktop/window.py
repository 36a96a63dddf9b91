"""The main window: menus, the banner and the workspace."""

from __future__ import annotations

from collections.abc import Iterable
from functools import partial
from importlib.metadata import version

from PySide6.QtCore import QByteArray, QSize
from PySide6.QtGui import QAction, QActionGroup, QCloseEvent
from PySide6.QtWidgets import QApplication, QMainWindow, QMenu, QMessageBox

from inkshield_desktop import theme
from inkshield_desktop.preferences import Preferences
from inkshield_desktop.protect.workspace import ProtectWorkspace
from inkshield_desktop.widgets.banner import Banner
from inkshield_desktop.widgets.basics import action, column, frame

ABOUT = """<h3>InkShield {version}</h3>
<p>Makes handwriting harder for AI generators to copy. It raises a forger's cost; it can't recall copies
that are already shared, or stop a person who copies by eye.</p>
<p>The code is under the MIT licence. The weights carry the terms of their training data: non-commercial
research. The sample letter is from CREMMA-MSS-20, by Clérice and Chagué, CC BY 4.0.</p>"""


class MainWindow(QMainWindow):
    def __init__(self) -> None:
        super().__init__()
        self.setWindowTitle("InkShield")
        self.preferences = Preferences()
        self._apply_theme()
        QApplication.styleHints().colorSchemeChanged.connect(self._apply_theme)
        self.banner = Banner()
        self.protect = ProtectWorkspace(self.preferences)
        self.protect.session.failed.connect(self.banner.show_error)
        self.protect.session.saved.connect(self.banner.show_notice)
        layout = column(self.banner, self.protect, spacing=0)
        layout.setStretch(1, 1)
        self.setCentralWidget(frame(layout))
        self._build_menus()
        if not self.restoreGeometry(self.preferences.get("window/geometry", QByteArray())):
            self.resize(self.screen().availableSize().boundedTo(QSize(1360, 840)))

    def _apply_theme(self) -> None:
        theme.apply(self.preferences.get("window/theme", "system"))

    def _choose_theme(self, mode: str) -> None:
        self.preferences.set("window/theme", mode)
        self._apply_theme()

    def _menu(self, title: str, *groups: Iterable[QAction]) -> QMenu:
        menu = QMenu(title, self)
        for group in groups:
            menu.addSeparator()
            menu.addActions(list(group))
        return menu

    def _build_menus(self) -> None:
        viewer = self.protect.viewer

        def named(*names: str) -> list[QAction]:
            return [self.protect.commands[name] for name in names]

        self.recent = self._menu("Open &recent")
        self.recent.aboutToShow.connect(self._list_recent)
        modes = QActionGroup(self)
        self.themes = {
            mode: modes.addAction(
                action(self, f"&{mode.title()}", partial(self._choose_theme, mode), checkable=True)
            )
            for mode in theme.MODES
        }
        self.themes.get(self.preferences.get("window/theme", ""), self.themes["system"]).setChecked(True)
        about = ABOUT.format(version=version("inkshield"))
        for menu in (
            self._menu(
                "&File",
                [*named("open", "open_folder"), self.recent.menuAction(), *named("sample")],
                named("save", "save_all", "remove"),
                [action(self, "&Quit", self.close, "Ctrl+Q")],
            ),
            self._menu("&Edit", named("paste"), [*viewer.tools.values(), viewer.undo]),
            self._menu(
                "&View",
                viewer.views.values(),
                [viewer.show_weak],
                viewer.zooms,
                viewer.turns,
                [self._menu("&Theme", self.themes.values()).menuAction()],
            ),
            self._menu(
                "&Protect", named("protect", "protect_all", "cancel"), self.protect.options.strengths.values()
            ),
            self._menu(
                "&Help",
                [action(self, "&About InkShield", lambda: QMessageBox.about(self, "InkShield", about))],
            ),
        ):
            self.menuBar().addMenu(menu)

    def _list_recent(self) -> None:
        self.recent.clear()
        paths = self.preferences.recent()
        for path in paths:
            self.recent.addAction(
                action(self.recent, path.name.replace("&", "&&"), partial(self.protect.session.add, [path]))
            )
        self.recent.addSeparator()
        clear = action(self.recent, "&Clear this list", lambda: self.preferences.set("recent", []))
        clear.setEnabled(bool(paths))
        self.recent.addAction(clear)

    def closeEvent(self, event: QCloseEvent) -> None:
        if not self.protect.may_close():
            event.ignore()
            return
        self.preferences.set("window/geometry", self.saveGeometry())
        self.hide()  # at once, even if a worker needs a moment to stop
        self.protect.shut_down()
