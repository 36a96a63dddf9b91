"""The SQLite file of a library or a case: its schema, privacy and transactions."""

from __future__ import annotations

import sqlite3
from collections.abc import Iterator
from contextlib import AbstractContextManager, closing, contextmanager
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from inkshield.errors import DocumentError, InkShieldError
from inkshield.files import atomic_write, writing_to
from inkshield.ink.sample import CHANNELS, Sample

_FORMAT_1 = (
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
)
_FORMAT_2 = (
    "ALTER TABLE samples ADD COLUMN air BLOB NOT NULL DEFAULT x''",
    "ALTER TABLE samples ADD COLUMN air_lengths BLOB NOT NULL DEFAULT x''",
    "ALTER TABLE samples ADD COLUMN kind TEXT",  # where the user said that it is text, or a signature
    "ALTER TABLE profiles ADD COLUMN signatures TEXT",
    "ALTER TABLE profiles ADD COLUMN outlines BLOB",
    "ALTER TABLE profiles ADD COLUMN odd TEXT",
    "UPDATE profiles SET model = NULL",
)
_FORMAT_3 = ("ALTER TABLE profiles ADD COLUMN codes BLOB", "UPDATE profiles SET model = NULL")
FACTS = ("tool", "device", "text", "written", "source")
SAMPLE_COLUMNS = ", ".join((*FACTS, "lengths", "points", "air_lengths", "air"))
WAIT_SECONDS = 60  # for another process's write


@dataclass(frozen=True)
class FileFormat:
    noun: str
    application_id: int
    steps: tuple[tuple[str, ...], ...]  # the statements that lead to each version from the one before


LIBRARY = FileFormat("library", int.from_bytes(b"InkS"), (_FORMAT_1, _FORMAT_2, _FORMAT_3))


def to_row(sample: Sample) -> tuple[str | bytes, ...]:
    """The values of `SAMPLE_COLUMNS`."""
    arrays = (sample.lengths, "<i8"), (sample.points, "<f8"), (sample.air_lengths, "<i8"), (sample.air, "<f8")
    return *(getattr(sample, fact) for fact in FACTS), *(
        array.astype(kind).tobytes() for array, kind in arrays
    )


def from_row(row: sqlite3.Row) -> Sample:
    values = {"air": b"", "air_lengths": b""} | dict(row)  # format 1 has no movement in the air
    try:
        return Sample(
            **{fact: str(values[fact]) for fact in FACTS},  # type: ignore[arg-type]
            **{key: np.frombuffer(values[key], "<f8").reshape(-1, CHANNELS) for key in ("points", "air")},  # type: ignore[arg-type]
            **{key: np.frombuffer(values[key], "<i8") for key in ("lengths", "air_lengths")},  # type: ignore[arg-type]
        )
    except (TypeError, ValueError, InkShieldError) as error:
        raise sqlite3.DatabaseError("a sample is damaged") from error


def insert(db: sqlite3.Connection, table: str, columns: str, *values: object) -> int | None:
    """Adds a row and returns its id, or None if the table has that row already."""
    marks = ", ".join("?" * len(values))
    cursor = db.execute(f"INSERT INTO {table} ({columns}) VALUES ({marks}) ON CONFLICT DO NOTHING", values)
    return cursor.lastrowid if cursor.rowcount else None


class Store:
    """With no path, it lives in memory. Messages name `shown_as`, for a file that will get that name."""

    def __init__(
        self,
        path: Path | None,
        read_only: bool = False,
        file_format: FileFormat = LIBRARY,
        shown_as: Path | None = None,
    ) -> None:
        self.format = file_format
        self.path = shown_as or path or Path(file_format.noun)
        with self._explained():
            if path and read_only:
                path.stat()  # for the system's own words on a missing file
            elif path and not path.exists():
                path.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
                path.touch(0o600)
            # A plain path, since SQLite takes the server of a UNC path for the authority of a URI.
            address = path.absolute() if path else ":memory:"
            self._db = sqlite3.connect(address, WAIT_SECONDS, isolation_level=None, check_same_thread=False)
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
                "PRAGMA secure_delete = ON; PRAGMA foreign_keys = ON; PRAGMA trusted_schema = OFF; "
                f"PRAGMA query_only = {read_only}"
            )
        with self.reading() as db:
            version = self._version(db, may_be_blank=not read_only)
        if version == len(self.format.steps) or read_only:
            return
        with self.writing() as db:
            version = self._version(db, may_be_blank=True)  # another process may have got there first
            if path and not version:
                path.chmod(0o600)
            for statements in self.format.steps[version:]:
                for statement in statements:
                    db.execute(statement)
            db.execute(f"PRAGMA application_id = {self.format.application_id}")
            db.execute(f"PRAGMA user_version = {len(self.format.steps)}")

    def _version(self, db: sqlite3.Connection, may_be_blank: bool) -> int:
        if may_be_blank and not db.execute("SELECT 1 FROM sqlite_schema").fetchone():
            return 0
        if db.execute("PRAGMA application_id").fetchone()[0] != self.format.application_id:
            raise DocumentError(self.path, f"it is not an InkShield {self.format.noun}")
        if (version := int(db.execute("PRAGMA user_version").fetchone()[0])) > len(self.format.steps):
            raise DocumentError(self.path, "it was made by a newer InkShield; update InkShield to open it")
        return version

    @contextmanager
    def _explained(self) -> Iterator[None]:
        noun = self.format.noun
        try:
            yield
        except OSError as error:
            raise DocumentError(self.path, f"can't be opened ({error.strerror})") from error
        except sqlite3.OperationalError as error:
            raise DocumentError(self.path, f"the {noun} can't be used, and is unchanged ({error})") from error
        except sqlite3.DatabaseError as error:
            raise DocumentError(
                self.path, f"it is damaged or is not a {noun}, and is unchanged ({error})"
            ) from error

    @contextmanager
    def _transaction(self, begin: str) -> Iterator[sqlite3.Connection]:
        if self._db.in_transaction:  # part of a larger one
            yield self._db
            return
        with self._explained(), self._db:
            self._db.execute(begin)
            yield self._db

    def reading(self) -> AbstractContextManager[sqlite3.Connection]:
        return self._transaction("BEGIN")

    def writing(self) -> AbstractContextManager[sqlite3.Connection]:
        """All of it is stored, or none."""
        return self._transaction("BEGIN IMMEDIATE")

    def compact(self) -> None:
        """Rewrites the file, which also clears what earlier moves of rows left in its pages."""
        if not self._db.in_transaction:
            with self._explained():
                self._db.execute("VACUUM")

    def copy_into(self, other: Store) -> None:
        with other._explained():
            self._db.backup(other._db)

    def close(self) -> None:
        self._db.close()


@contextmanager
def new_store(path: Path, file_format: FileFormat = LIBRARY) -> Iterator[Store]:
    """A private file that takes the name `path` only once it is whole. Nothing is ever replaced."""
    with writing_to(path):
        if path.is_dir() or (path.exists() and path.stat().st_size):
            raise DocumentError(path, "this exists already; choose another name")
        try:
            with atomic_write(path) as file:
                try:
                    with closing(Store(Path(file.name), False, file_format, path)) as store:
                        yield store
                finally:  # on a full disk SQLite can leave its journal, with ink in it
                    Path(f"{file.name}-journal").unlink(missing_ok=True)
        except DocumentError as error:
            if error.path == path and isinstance(error.__cause__, sqlite3.OperationalError):
                raise DocumentError(path, f"can't be written ({error.__cause__})") from error
            raise
