"""Questions to the user."""

from __future__ import annotations

import itertools
import os
from collections.abc import Sequence
from pathlib import Path

from PySide6.QtCore import QMimeData, Qt
from PySide6.QtWidgets import QFileDialog, QInputDialog, QMessageBox, QWidget

from inkshield_desktop.preferences import Preferences

Answer = QMessageBox.StandardButton


def ask(parent: QWidget, text: str, answers: Answer, default: Answer) -> Answer:
    box = QMessageBox(QMessageBox.Icon.NoIcon, "InkShield", text, answers, parent)
    box.setTextFormat(Qt.TextFormat.PlainText)  # it may quote a name
    box.setDefaultButton(default)
    answer = Answer(box.exec())
    box.deleteLater()
    return answer


def ask_text(parent: QWidget, question: str, text: str = "") -> str | None:
    typed, accepted = QInputDialog.getText(parent, "InkShield", question, text=text)
    return typed if accepted else None


def local_files(data: QMimeData) -> list[Path]:
    return [Path(url.toLocalFile()) for url in data.urls() if url.isLocalFile()]


class FileDialogs:
    """Each starts in the folder where the last one for that purpose, opening or saving, ended."""

    def __init__(self, parent: QWidget, preferences: Preferences) -> None:
        self._parent, self._preferences = parent, preferences

    def _start(self, purpose: str) -> str:
        return self._preferences.get(f"folders/{purpose}", str(Path.home()))

    def open_files(self, title: str, kind: str, suffixes: Sequence[str]) -> list[Path]:
        kinds = f"{kind} ({' '.join('*' + suffix for suffix in suffixes)});;All files (*)"
        paths = [
            Path(name)
            for name in QFileDialog.getOpenFileNames(self._parent, title, self._start("open"), kinds)[0]
        ]
        if paths:
            self._preferences.set("folders/open", str(paths[0].parent))
        return paths

    def open_file(self, title: str, kind: str, suffixes: Sequence[str]) -> Path | None:
        return next(iter(self.open_files(title, kind, suffixes)), None)

    def folder(self, title: str, purpose: str, start: Path | None = None) -> Path | None:
        if not (
            name := QFileDialog.getExistingDirectory(self._parent, title, str(start or self._start(purpose)))
        ):
            return None
        self._preferences.set(f"folders/{purpose}", name)
        return Path(name)

    def save_file(
        self, title: str, offered: str, folder: Path | None = None, endings: Sequence[str] = ()
    ) -> Path | None:
        """The name may end as `offered` does, or in one of `endings`. Any other gets the offered ending."""
        start = (folder or Path(self._start("save"))) / offered
        for number in itertools.count(2):
            if not os.path.lexists(start):
                break
            start = start.with_stem(f"{Path(offered).stem} {number}")
        allowed = list(dict.fromkeys([start.suffix, *endings]))
        kinds = ";;".join(f"{ending[1:].upper()} (*{ending})" for ending in allowed)
        if not (name := QFileDialog.getSaveFileName(self._parent, title, str(start), kinds)[0]):
            return None
        path = Path(name)
        self._preferences.set("folders/save", str(path.parent))
        if path.suffix.lower() in allowed:
            return path
        # The dialog asked about replacing the name as typed, not this one.
        path = Path(name + start.suffix)
        question = f"{path.name} exists. Replace it?"
        if (
            path.exists()
            and ask(self._parent, question, Answer.Yes | Answer.Cancel, Answer.Cancel) != Answer.Yes
        ):
            return None
        return path
