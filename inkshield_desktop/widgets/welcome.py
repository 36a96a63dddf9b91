"""What a workspace shows before it has anything in it."""

from __future__ import annotations

from PySide6.QtCore import Qt
from PySide6.QtSvgWidgets import QSvgWidget
from PySide6.QtWidgets import QFrame, QPushButton

from inkshield.files import resource
from inkshield_desktop.widgets.basics import STRETCH, column, frame, label, row


def welcome(title: str, text: str, buttons: list[QPushButton], small_print: str) -> QFrame:
    logo = QSvgWidget(str(resource("icons/inkshield.svg")))
    logo.setFixedSize(96, 96)
    heading, body, foot = label(title, "title"), label(text), label(small_print, "muted")
    for line in (heading, body, foot):
        line.setAlignment(Qt.AlignmentFlag.AlignCenter)
    parts = row(STRETCH, logo, STRETCH), heading, body, row(STRETCH, *buttons, STRETCH), foot
    return frame(column(frame(column(STRETCH, *parts, STRETCH, spacing=18, margin=24), "drop"), margin=36))
