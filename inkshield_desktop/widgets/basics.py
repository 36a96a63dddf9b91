"""Short ways to make the everyday widgets. A `role` picks a rule in style.qss."""

from __future__ import annotations

from collections.abc import Callable, Sequence

import numpy as np
from PySide6.QtCore import QEvent, QObject, Qt
from PySide6.QtGui import QAction, QImage, QKeySequence
from PySide6.QtWidgets import (
    QBoxLayout,
    QComboBox,
    QFrame,
    QHBoxLayout,
    QLabel,
    QLayout,
    QProgressBar,
    QPushButton,
    QSizePolicy,
    QToolButton,
    QVBoxLayout,
    QWidget,
)

from inkshield.protection.previews import fill_bgra

STRETCH = None
Part = QWidget | QLayout | None


def set_role(widget: QWidget, role: str) -> None:
    if widget.property("role") != role:
        widget.setProperty("role", role)
        widget.style().polish(widget)


def label(text: str = "", role: str = "", wrap: bool = True) -> QLabel:
    made = QLabel(text, wordWrap=wrap, textFormat=Qt.TextFormat.PlainText)  # a file name is never markup
    made.setProperty("role", role)
    return made


def button(text: str, on_click: Callable[[], object], role: str = "") -> QPushButton:
    made = QPushButton(text)
    made.setProperty("role", role)
    made.clicked.connect(lambda: on_click())
    return made


def action(
    parent: QWidget,
    text: str,
    on_trigger: Callable[[], object],
    keys: str | QKeySequence.StandardKey = "",
    short: str = "",
    checkable: bool = False,
) -> QAction:
    """A command for menus and tool buttons. `short` is its text on a button."""
    made = QAction(text, parent, checkable=checkable)
    made.setShortcut(QKeySequence(keys))
    if keys:
        made.setToolTip(
            f"{made.toolTip()} ({made.shortcut().toString(QKeySequence.SequenceFormat.NativeText)})"
        )
    if short:
        made.setIconText(short)
    made.triggered.connect(lambda: on_trigger())
    return made


def tool(command: QAction) -> QToolButton:
    made = QToolButton()
    made.setDefaultAction(command)
    made.setAccessibleName(command.text().replace("&", ""))
    return made


def combo(name: str, items: Sequence[str] = ()) -> QComboBox:
    """`name` is for screen readers."""
    made = QComboBox()
    made.setAccessibleName(name)
    made.addItems(items)
    return made


def bar(role: str = "") -> QProgressBar:
    made = QProgressBar(textVisible=False)
    made.setProperty("role", role)
    return made


class _WheelGuard(QObject):
    def eventFilter(self, _watched: QObject, event: QEvent) -> bool:
        if event.type() == QEvent.Type.Wheel:
            event.ignore()  # so that what holds the widget scrolls
        return event.type() == QEvent.Type.Wheel


def ignore_wheel(*widgets: QWidget) -> None:
    """Scrolling past a number or a list must not change it."""
    for widget in widgets:
        widget.setFocusPolicy(Qt.FocusPolicy.StrongFocus)
        widget.installEventFilter(_WheelGuard(widget))


def _filled(layout: QBoxLayout, parts: tuple[Part, ...], spacing: int, margin: int) -> QBoxLayout:
    layout.setSpacing(spacing)
    layout.setContentsMargins(margin, margin, margin, margin)
    for part in parts:
        if part is STRETCH:
            layout.addStretch()
        elif isinstance(part, QLayout):
            layout.addLayout(part)
        else:
            layout.addWidget(part)
    return layout


def row(*parts: Part, spacing: int = 8, margin: int = 0) -> QBoxLayout:
    return _filled(QHBoxLayout(), parts, spacing, margin)


def column(*parts: Part, spacing: int = 8, margin: int = 0) -> QBoxLayout:
    return _filled(QVBoxLayout(), parts, spacing, margin)


def frame(layout: QLayout, role: str = "") -> QFrame:
    made = QFrame()
    made.setProperty("role", role)
    made.setLayout(layout)
    return made


def track(*commands: QAction) -> QFrame:
    """Buttons of which one is chosen."""
    buttons = [tool(command) for command in commands]
    for each in buttons:
        each.setSizePolicy(QSizePolicy.Policy.Preferred, QSizePolicy.Policy.Fixed)
    return frame(row(*buttons, spacing=0, margin=2), "track")


def to_qimage(pixels: np.ndarray) -> QImage:
    """A copy of 8-bit grey or RGB pixels, in the format that paints fastest. Safe on any thread."""
    image = QImage(pixels.shape[1], pixels.shape[0], QImage.Format.Format_RGB32)
    # Qt's own conversion holds Python's lock, and on a large scan that stalls the window.
    fill_bgra(np.frombuffer(image.bits(), np.uint8).reshape(*pixels.shape[:2], 4), pixels)
    return image
