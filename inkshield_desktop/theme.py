"""Light and dark looks. Widgets that paint themselves read `colour` on each paint."""

from __future__ import annotations

from importlib.resources import files
from string import Template

from PySide6.QtCore import Qt
from PySide6.QtGui import QColor, QPalette
from PySide6.QtWidgets import QApplication

from inkshield.files import resource

MODES = ("system", "light", "dark")

# Each colour in the light theme and in the dark one.
_COLOURS = {
    "window": ("#f6f7f9", "#1b1d22"),
    "surface": ("#ffffff", "#25282f"),
    "canvas": ("#e3e6eb", "#111216"),
    "border": ("#d5d9e0", "#3a3f49"),
    "hover": ("#eceff4", "#2f333c"),
    "text": ("#1a1e26", "#e9ebef"),
    "muted": ("#5b6472", "#a0a8b5"),
    "faint": ("#a3aab5", "#646c79"),
    "accent": ("#3554d1", "#8aa2ff"),
    "on_accent": ("#ffffff", "#10142a"),
    "accent_soft": ("#e6ebfd", "#2b3354"),
    "good": ("#17754a", "#5fd39b"),
    "warn": ("#a35200", "#f5b25c"),
    "bad": ("#bb2532", "#ff8d95"),
    "bad_soft": ("#fde9ea", "#472429"),
}
_current = {name: pair[0] for name, pair in _COLOURS.items()}


def colour(name: str) -> QColor:
    return QColor(_current[name])


def apply(mode: str) -> None:
    app = QApplication.instance()
    assert isinstance(app, QApplication)
    dark = mode == "dark" or (mode != "light" and app.styleHints().colorScheme() == Qt.ColorScheme.Dark)
    _current.update({name: pair[dark] for name, pair in _COLOURS.items()})
    sheet = Template((files("inkshield_desktop") / "style.qss").read_text("utf-8"))
    styles = sheet.substitute(_current, icons=resource("icons").as_posix())
    if styles == app.styleSheet():
        return
    role = QPalette.ColorRole
    palette = QPalette(colour("surface"), colour("window"))
    for name, roles in {
        "text": (role.WindowText, role.Text, role.ButtonText, role.ToolTipText),
        "surface": (role.Base, role.ToolTipBase),
        "accent": (role.Highlight, role.Link, role.Accent),
        "on_accent": (role.HighlightedText,),
        "muted": (role.PlaceholderText,),
    }.items():
        for each in roles:
            palette.setColor(each, colour(name))
    for each in (role.WindowText, role.Text, role.ButtonText):
        palette.setColor(QPalette.ColorGroup.Disabled, each, colour("faint"))
    if not app.styleSheet():
        app.setStyle("Fusion")
    app.setPalette(palette)
    app.setStyleSheet(styles)
