"""Errors whose messages are written for the user."""

from __future__ import annotations

from pathlib import Path


class InkShieldError(Exception):
    """Something that the user can act on."""


class DocumentError(InkShieldError):
    """A file can't be read, protected or written."""

    def __init__(self, path: Path, cause: str) -> None:
        super().__init__(f"{path.name}: {cause}")
        self.path = path
        self.cause = cause


class NoInkError(DocumentError):
    """A file has nothing to protect."""
