"""The menu bar of each workspace. Only the visible workspace's commands, and so shortcuts, are live."""

from __future__ import annotations

from collections.abc import Iterable

from PySide6.QtGui import QAction
from PySide6.QtWidgets import QMenu

from inkshield_desktop.examine.workspace import ExamineWorkspace
from inkshield_desktop.protect.workspace import ProtectWorkspace

Groups = list[Iterable[QAction]]


def fill(menu: QMenu, groups: Groups) -> QMenu:
    for group in groups:
        menu.addSeparator()
        menu.addActions(list(group))
    return menu


def _named(workspace: ProtectWorkspace | ExamineWorkspace, names: str) -> list[QAction]:
    return [workspace.commands[name] for name in names.split()]


def protect_menus(workspace: ProtectWorkspace, recent: QMenu) -> dict[str, Groups]:
    viewer, tools, options = workspace.viewer, workspace.viewer.tools, workspace.options
    return {
        "&File": [
            [*_named(workspace, "open open_folder"), recent.menuAction(), *_named(workspace, "sample")],
            _named(workspace, "save save_all save_in save_pdf show_in_folder"),
            _named(workspace, "remove"),
        ],
        "&Edit": [
            [tools.undo],
            _named(workspace, "copy copy_all paste"),
            tools.tools.values(),
            tools.framers.values(),
        ],
        "&View": [viewer.views.values(), [viewer.show_weak], viewer.zooms, viewer.turns, viewer.forger.steps],
        "&Protect": [
            _named(workspace, "protect protect_all cancel"),
            options.strengths.values(),
            [options.open_advanced],
        ],
    }


def examine_menus(workspace: ExamineWorkspace) -> dict[str, Groups]:
    comparison = workspace.comparison
    return {
        "&File": [
            [*_named(workspace, "new_case open_case"), workspace.cases.recent.menuAction()],
            _named(workspace, "save_case save_case_as close_case"),
            _named(workspace, "details log report"),
            _named(workspace, "compare"),
        ],
        "&Exhibits": [
            _named(workspace, "open open_together"),
            _named(workspace, "write undo clear keep"),
            _named(workspace, "edit_exhibit save_ink save_originals remove_exhibit"),
            workspace.demos,
        ],
        "&View": [[comparison.replay, comparison.overlay, comparison.order], comparison.zooms],
        "&Writers": [
            workspace.modes.values(),
            _named(workspace, "enrol enrol_files borrow"),
            _named(workspace, "samples add add_files rename remove"),
            _named(workspace, "import export"),
        ],
    }
