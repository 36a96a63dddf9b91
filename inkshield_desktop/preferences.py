"""What the window remembers between runs."""

from __future__ import annotations

from pathlib import Path
from typing import Any, TypeVar, cast

from PySide6.QtCore import QSettings

from inkshield.files import user_folder

RECENT_FILES = 10
Value = TypeVar("Value")


class Preferences:
    def __init__(self) -> None:
        self._store = QSettings(str(user_folder("config") / "settings.ini"), QSettings.Format.IniFormat)

    def get(self, key: str, default: Value) -> Value:
        return cast(Value, self._store.value(key, default, type(default)))

    def set(self, key: str, value: Any) -> None:
        self._store.setValue(key, value)

    def recent(self, key: str = "recent") -> list[Path]:
        return [Path(name) for name in self.get(key, list[str]()) if name]

    def remember(self, path: Path, key: str = "recent") -> None:
        paths = dict.fromkeys([path.absolute(), *self.recent(key)])
        self.set(key, [str(path) for path in paths][:RECENT_FILES])
