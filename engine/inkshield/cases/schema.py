"""The case file: a library's tables, and those below."""

from __future__ import annotations

from inkshield.writers.store import LIBRARY, SAMPLE_COLUMNS, FileFormat

SUFFIX = ".inkcase"

_FORMAT_1 = (
    *LIBRARY.steps[0],
    *LIBRARY.steps[1],
    "CREATE TABLE facts (key TEXT PRIMARY KEY, value TEXT NOT NULL)",
    """CREATE TABLE exhibits (
        number INTEGER PRIMARY KEY AUTOINCREMENT, label TEXT NOT NULL, submitted_by TEXT NOT NULL DEFAULT '',
        received TEXT NOT NULL DEFAULT '', notes TEXT NOT NULL DEFAULT '', kind TEXT)""",
    # A file without an exhibit holds known ink.
    """CREATE TABLE files (
        id INTEGER PRIMARY KEY, exhibit INTEGER REFERENCES exhibits ON DELETE CASCADE, name TEXT NOT NULL,
        sha256 TEXT NOT NULL, size INTEGER NOT NULL, added TEXT NOT NULL, from_pad INTEGER NOT NULL,
        data BLOB NOT NULL)""",
    "CREATE INDEX files_by_exhibit ON files (exhibit)",
    f"CREATE TABLE questioned (file INTEGER NOT NULL REFERENCES files ON DELETE CASCADE, {SAMPLE_COLUMNS})",
    "CREATE INDEX questioned_by_file ON questioned (file)",
    """CREATE TABLE known (
        sample TEXT PRIMARY KEY, file INTEGER NOT NULL REFERENCES files ON DELETE CASCADE)""",
    # The latest for each method, so that a new model doesn't erase what an older one found.
    """CREATE TABLE findings (
        id INTEGER PRIMARY KEY AUTOINCREMENT, exhibit INTEGER NOT NULL REFERENCES exhibits ON DELETE CASCADE,
        method TEXT NOT NULL, finding TEXT NOT NULL, UNIQUE (exhibit, method) ON CONFLICT REPLACE)""",
    """CREATE TABLE log (
        id INTEGER PRIMARY KEY, time TEXT NOT NULL, text TEXT NOT NULL, correction INTEGER NOT NULL)""",
)

CASE = FileFormat("case", int.from_bytes(b"InkC"), (_FORMAT_1, LIBRARY.steps[2]))
