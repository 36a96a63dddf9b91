"""The library's SQLite file: its schema, privacy and transactions."""

from __future__ import annotations

import sqlite3
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import numpy as np

from inkshield.errors import DocumentError, InkShieldError
from inkshield.ink.sample import CHANNELS, Sample

APPLICATION_ID = int.from_bytes(b"InkS")
SCHEMA_VERSION = 1
SCHEMA = (
    "CREATE TABLE writers (id INTEGER PRIMARY KEY, name TEXT NOT NULL, key TEXT NOT NULL UNIQUE)",
    """CREATE TABLE samples (
        id INTEGER PRIMARY KEY, writer INTEGER NOT NULL REFERENCES writers ON DELETE CASCADE,
        sha256 TEXT NOT NULL, enrolled TEXT NOT NULL, tool TEXT NOT NULL, device TEXT NOT NULL,
        text TEXT NOT NULL, written TEXT NOT NULL, source TEXT NOT NULL,
        lengths BLOB NOT NULL, points BLOB NOT NULL, UNIQUE (sha256, writer))""",
    "CREATE INDEX samples_by_writer ON samples (writer, tool, enrolled)",
    # A cache: what one model makes of all of a writer's ink from one tool.
    """CREATE TABLE profiles (
        writer INTEGER NOT NULL REFERENCES writers ON DELETE CASCADE, tool TEXT NOT NULL,
        model TEXT, description BLOB, PRIMARY KEY (writer, tool))""",
    f"PRAGMA application_id = {APPLICATION_ID}",
    f"PRAGMA user_version = {SCHEMA_VERSION}",
)
SAMPLE_COLUMNS = "tool, device, text, written, source, lengths, points"
WAIT_SECONDS = 60  # for another process's write


def to_row(sample: Sample) -> tuple[str | bytes, ...]:
    arrays = sample.lengths.astype("<i8").tobytes(), sample.points.astype("<f8").tobytes()
    return sample.tool, sample.device, sample.text, sample.written, sample.source, *arrays


def from_row(row: sqlite3.Row) -> Sample:
    try:
        points, lengths = (
            np.frombuffer(row["points"], "<f8").reshape(-1, CHANNELS),
            np.frombuffer(row["lengths"], "<i8"),
        )
        return Sample(points, lengths, *(str(row[key]) for key in SAMPLE_COLUMNS.split(", ")[:5]))  # type: ignore[arg-type]
    except (TypeError, ValueError, InkShieldError) as error:
        raise sqlite3.DatabaseError("a sample is damaged") from error


class Store:
    def __init__(self, path: Path | None, read_only: bool = False) -> None:
        """With no path, the store lives in memory."""
        self.path = path or Path("library")
        with self._explained():
            if path and read_only:
                path.stat()  # for the system's own words on a missing file
            elif path and not path.exists():
                path.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
                path.touch(0o600)
            address = f"{path.absolute().as_uri()}?mode={'ro' if read_only else 'rw'}" if path else ":memory:"
            self._db = sqlite3.connect(
                address, WAIT_SECONDS, isolation_level=None, check_same_thread=False, uri=True
            )
        try:
            self._prepare(path, read_only)
        except BaseException:
            self._db.close()
            raise

    def _prepare(self, path: Path | None, read_only: bool) -> None:
        self._db.row_factory = sqlite3.Row
        with self._explained():
            # Zeroes what is deleted. The rollback journal, unlike a WAL, keeps nothing after a commit.
            self._db.executescript(
                "PRAGMA secure_delete = ON; PRAGMA foreign_keys = ON; PRAGMA trusted_schema = OFF"
            )
        with self.reading() as db:
            blank = not db.execute("SELECT 1 FROM sqlite_schema").fetchone()
        if blank and not read_only:
            with self.writing() as db:
                if not db.execute("SELECT 1 FROM sqlite_schema").fetchone():  # another process may have won
                    if path:
                        path.chmod(0o600)
                    for statement in SCHEMA:
                        db.execute(statement)
        with self.reading() as db:
            if db.execute("PRAGMA application_id").fetchone()[0] != APPLICATION_ID:
                raise DocumentError(self.path, "it is not an InkShield library")
            if db.execute("PRAGMA user_version").fetchone()[0] > SCHEMA_VERSION:
                raise DocumentError(
                    self.path, "it was made by a newer InkShield; update InkShield to open it"
                )

    @contextmanager
    def _explained(self) -> Iterator[None]:
        try:
            yield
        except OSError as error:
            raise DocumentError(self.path, f"can't be opened ({error.strerror})") from error
        except sqlite3.OperationalError as error:
            raise DocumentError(
                self.path, f"the library can't be used, and is unchanged ({error})"
            ) from error
        except sqlite3.DatabaseError as error:
            raise DocumentError(
                self.path, f"it is damaged or is not a library, and is unchanged ({error})"
            ) from error

    @contextmanager
    def reading(self) -> Iterator[sqlite3.Connection]:
        with self._explained(), self._db:
            self._db.execute("BEGIN")
            yield self._db

    @contextmanager
    def writing(self) -> Iterator[sqlite3.Connection]:
        """All of it is stored, or none."""
        with self._explained(), self._db:
            self._db.execute("BEGIN IMMEDIATE")
            yield self._db

    def compact(self) -> None:
        """Rewrites the file, which also clears what earlier moves of rows left in its pages."""
        with self._explained():
            self._db.execute("VACUUM")

    def copy_into(self, path: Path) -> None:
        with self._explained():
            self._db.execute("VACUUM INTO ?", (str(path),))

    def close(self) -> None:
        self._db.close()
