"""Remembers which files are protected copies, by their hashes, so that a copy needs no mark of its own.

A mark would tell a forger what was done. The ledger stays on this computer, and holds no names.
"""

from __future__ import annotations

import hashlib
import sqlite3
from collections.abc import Iterator
from contextlib import closing, contextmanager, suppress
from pathlib import Path
from typing import NamedTuple

from inkshield.documents.reading import open_document
from inkshield.errors import DocumentError
from inkshield.files import digest_of, user_folder

OLD_MARK = "InkShield"  # 0.3.0 wrote it into a copy's software field
HEAD = 4096  # bytes
_SCHEMA = """
CREATE TABLE IF NOT EXISTS copies (digest PRIMARY KEY, head, source, recipe, notes);
CREATE INDEX IF NOT EXISTS by_head ON copies (head);
"""


class Origin(NamedTuple):
    source: str  # the original's SHA-256, or its first digits
    recipe: str = ""  # a hash of all else that the copy depends on
    notes: tuple[str, ...] = ()  # what the user was told about it


def _head_of(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.sha256(file.read(HEAD)).hexdigest()


@contextmanager
def _ledger() -> Iterator[sqlite3.Connection]:
    user_folder("data").mkdir(parents=True, exist_ok=True)
    with closing(sqlite3.connect(user_folder("data") / "copies.sqlite")) as ledger, ledger:
        ledger.executescript("PRAGMA synchronous = OFF;" + _SCHEMA)
        yield ledger


def record(copy: Path, origin: Origin) -> None:
    # Without a ledger, a copy counts as someone's own file: it is never replaced, so nothing is lost.
    with suppress(OSError, sqlite3.Error), _ledger() as ledger:
        if (digest := digest_of(copy)) != origin.source:
            row = digest, _head_of(copy), origin.source, origin.recipe, "\n".join(origin.notes)
            ledger.execute("REPLACE INTO copies VALUES (?, ?, ?, ?, ?)", row)


def origin_of(path: Path) -> Origin | None:
    """What a copy was made from, or None for any other file, and for a copy that was edited since."""
    if not path.is_file():
        return None
    alike = []
    with suppress(OSError, sqlite3.Error), _ledger() as ledger:
        alike = ledger.execute("SELECT * FROM copies WHERE head = ?", (_head_of(path),)).fetchall()
        digest = digest_of(path) if alike else ""
        for known, _, source, recipe, notes in alike:
            if known == digest:
                return Origin(source, recipe, tuple(notes.splitlines()))
    try:
        with open_document(path) as document:
            if document.maker.startswith(OLD_MARK):
                return Origin([*document.maker.split(), "unknown"][1])
            if alike:
                document.page(len(document) - 1)
    except DocumentError as error:
        if alike and "truncated" in error.cause:  # a copy that was cut short
            return Origin(alike[-1][2])
    return None
