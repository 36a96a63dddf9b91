"""The enrolled writers. It keeps their raw ink, so a new model embeds it again and nobody enrols twice."""

from __future__ import annotations

import os
import sqlite3
import unicodedata
from collections.abc import Callable, Iterable
from contextlib import closing
from dataclasses import dataclass
from datetime import datetime
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Self

import numpy as np

from inkshield.errors import DocumentError, InkShieldError
from inkshield.files import atomic_write, user_folder, writing_to
from inkshield.ink.sample import Sample
from inkshield.writers.evidence import Identification
from inkshield.writers.store import SAMPLE_COLUMNS, Store, from_row, to_row

if TYPE_CHECKING:
    from inkshield.writers.model import WriterModel

MAX_NAME = 200
IN_MEMORY = ":memory:"


@dataclass(frozen=True)
class Writer:
    name: str
    samples: int
    days: int  # on which ink was enrolled
    letters: dict[str, float]  # by tool

    @property
    def summary(self) -> str:
        ink = ", ".join(f"{count:.0f} letters by {tool}" for tool, count in self.letters.items())
        return f"{ink}, {self.days} day{'s' * (self.days != 1)}"


def default_path() -> Path:
    return user_folder("data") / "writers.sqlite"


def tidy_name(name: str) -> str:
    name = " ".join(unicodedata.normalize("NFC", name).split())
    if not 0 < len(name) <= MAX_NAME or any(unicodedata.category(c) in ("Cc", "Cs") for c in name):
        raise InkShieldError(f"A name needs 1 to {MAX_NAME} printable characters.")
    return name


def _distinct(samples: Iterable[Sample] | Sample) -> dict[str, Sample]:
    """By hash: the same ink twice is no more evidence than once."""
    distinct = {sample.sha256: sample for sample in ([samples] if isinstance(samples, Sample) else samples)}
    if not distinct:
        raise InkShieldError("There is no ink.")
    return distinct


def _description(profile: sqlite3.Row) -> np.ndarray:
    return np.frombuffer(profile["description"], "<f4")


def _now() -> str:
    return datetime.now().astimezone().isoformat(timespec="seconds")


class WriterLibrary:
    """Opens the library at `path`, by default the user's own, and creates it if need be.

    Names match whatever their case. Several processes may use one library at once; within a process, use
    one object from one thread at a time.
    """

    def __init__(self, path: str | os.PathLike[str] | None = None) -> None:
        self._store = Store(None if path == IN_MEMORY else Path(path or default_path()))
        self.pause: Callable[[], None] = lambda: None  # called during long work, and may raise to stop it

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def close(self) -> None:
        self._store.close()

    @cached_property
    def model(self) -> WriterModel:
        from inkshield.writers.model import load_model  # torch is slow to load, and renaming needs none

        return load_model()

    def _find(self, db: sqlite3.Connection, name: str) -> int:
        row = db.execute("SELECT id FROM writers WHERE key = ?", (tidy_name(name).casefold(),)).fetchone()
        if row is None:
            raise InkShieldError(f"No writer is called {name!r}.")
        return int(row[0])

    def _add(self, db: sqlite3.Connection, name: str, sample: Sample, enrolled: str) -> tuple[int, bool]:
        """The writer's id, and whether the sample is new to them."""
        db.execute("INSERT OR IGNORE INTO writers (name, key) VALUES (?, ?)", (name, name.casefold()))
        writer = self._find(db, name)
        added = db.execute(
            f"INSERT OR IGNORE INTO samples (writer, sha256, enrolled, {SAMPLE_COLUMNS}) "
            f"VALUES ({', '.join('?' * 10)})",
            (writer, sample.sha256, enrolled, *to_row(sample)),
        ).rowcount
        if added:
            db.execute("INSERT OR REPLACE INTO profiles (writer, tool) VALUES (?, ?)", (writer, sample.tool))
        return writer, bool(added)

    def enrol(self, name: str, samples: Iterable[Sample] | Sample) -> int:
        """Adds ink to a writer, who is created if new. Returns how many of the samples were new."""
        name, distinct = tidy_name(name), list(_distinct(samples).values())
        described = self.model.describe(distinct)
        if not (described.sum(0)[-1] > 0 and self.model.is_writing(described.sum(0)[None])[0]):
            raise InkShieldError("This ink doesn't look like handwriting, so it was not enrolled.")
        with self._store.writing() as db:
            sums = {
                row["tool"]: _description(row) if row["model"] == self.model.key else None
                for row in db.execute(
                    "SELECT * FROM profiles JOIN writers ON writer = id WHERE key = ?", (name.casefold(),)
                )
            }
            count = 0
            for sample, description in zip(distinct, described, strict=True):
                writer, added = self._add(db, name, sample, _now())
                count += added
                # An out-of-date profile is left for `_profiles`.
                if added and (before := sums.get(sample.tool, 0)) is not None:
                    sums[sample.tool] = before + description
                    self._keep(db, writer, sample.tool, before + description)
        return count

    def _keep(self, db: sqlite3.Connection, writer: int, tool: str, description: np.ndarray) -> None:
        db.execute(
            "UPDATE profiles SET model = ?, description = ? WHERE writer = ? AND tool = ?",
            (self.model.key, description.astype("<f4").tobytes(), writer, tool),
        )

    def _profiles(self) -> list[sqlite3.Row]:
        """Every writer's profiles, after embedding any ink that this model hasn't seen."""
        while True:
            with self._store.reading() as db:
                rows = db.execute(
                    "SELECT name, profiles.* FROM writers JOIN profiles ON writer = id ORDER BY key"
                ).fetchall()
            stale = [(row["writer"], row["tool"]) for row in rows if row["model"] != self.model.key]
            if not stale:
                return rows
            for start in range(0, len(stale), 20):  # short transactions let another process in
                with self._store.writing() as db:
                    for writer, tool in stale[start : start + 20]:
                        self.pause()
                        ink = db.execute(
                            "SELECT * FROM samples WHERE writer = ? AND tool = ?", (writer, tool)
                        )
                        if samples := [from_row(row) for row in ink]:
                            self._keep(db, writer, tool, self.model.describe(samples).sum(0))
                        else:
                            db.execute("DELETE FROM profiles WHERE writer = ? AND tool = ?", (writer, tool))

    def identify(self, samples: Iterable[Sample] | Sample) -> Identification:
        """Weighs the samples, all taken to be by one writer, against everyone enrolled."""
        from inkshield.writers.verdict import weigh

        distinct = _distinct(samples)
        tool, *other_tools = {sample.tool for sample in distinct.values()}
        if other_tools:
            raise InkShieldError("The samples mix stylus, mouse or touch ink. Check each kind by itself.")
        questioned, profiles = self.model.describe(list(distinct.values())).sum(0), self._profiles()
        known = {row["name"]: _description(row) for row in profiles if row["tool"] == tool}
        result = weigh(
            self.model,
            questioned,
            list(distinct.values()),
            list(dict.fromkeys(row["name"] for row in profiles)),
            known,
        )
        with self._store.reading() as db:
            query = "SELECT name FROM samples JOIN writers ON writer = writers.id WHERE sha256 = ?"
            owners = sorted({row[0] for sha256 in distinct for row in db.execute(query, (sha256,))})
        if owners:
            result.cautions.append(
                f"This very ink is enrolled under {', '.join(owners)}, so the ratio is no evidence."
            )
        return result

    def writers(self) -> list[Writer]:
        letters: dict[int, dict[str, float]] = {}
        for row in self._profiles():
            letters.setdefault(row["writer"], {})[row["tool"]] = float(_description(row)[-1])
        with self._store.reading() as db:
            rows = db.execute(
                """SELECT writer, name, count(*), count(DISTINCT substr(enrolled, 1, 10))
                FROM writers JOIN samples ON writer = writers.id GROUP BY key ORDER BY key"""
            ).fetchall()
        return [Writer(name, samples, days, letters.get(writer, {})) for writer, name, samples, days in rows]

    def samples(self, name: str) -> list[Sample]:
        with self._store.reading() as db:
            rows = db.execute("SELECT * FROM samples WHERE writer = ? ORDER BY id", (self._find(db, name),))
            return [from_row(row) for row in rows]

    def rename(self, name: str, new_name: str) -> None:
        new_name = tidy_name(new_name)
        with self._store.writing() as db:
            values = new_name, new_name.casefold(), self._find(db, name)
            if not db.execute("UPDATE OR IGNORE writers SET name = ?, key = ? WHERE id = ?", values).rowcount:
                raise InkShieldError(f"There is already a writer called {new_name!r}.")

    def remove(self, name: str) -> None:
        """Erases a writer and all their ink from the file."""
        with self._store.writing() as db:
            db.execute("DELETE FROM writers WHERE id = ?", (self._find(db, name),))
        self._store.compact()

    def export_to(self, path: str | os.PathLike[str]) -> None:
        """Writes the whole library to a new file, which only this user can read."""
        path = Path(path)
        with writing_to(path):
            if path.is_dir() or (path.exists() and path.stat().st_size):
                raise DocumentError(path, "this exists already; choose another name")
            with atomic_write(path) as file:
                Path(file.name).chmod(0o600)
                self._store.copy_into(Path(file.name))

    def import_from(self, path: str | os.PathLike[str]) -> dict[str, int]:
        """Adds an exported library, and returns the number of new samples by name.

        Two people can share a name. So a writer joins their namesake only if they have a sample in common,
        and otherwise gets a number after the name.
        """
        path, counts = Path(path), {}
        with closing(Store(path, read_only=True)) as other:
            with other.reading() as source:
                writers = source.execute("SELECT id, name FROM writers ORDER BY id").fetchall()
            with self._store.writing() as db:
                for writer in writers:
                    self.pause()
                    with other.reading() as source:
                        rows = source.execute(
                            "SELECT * FROM samples WHERE writer = ? ORDER BY id", (writer["id"],)
                        )
                        ink = [(from_row(row), str(row["enrolled"])) for row in rows]
                    name = _name_for(db, tidy_name(str(writer["name"])), {sample.sha256 for sample, _ in ink})
                    counts[name] = sum(self._add(db, name, sample, enrolled)[1] for sample, enrolled in ink)
        return counts


def _name_for(db: sqlite3.Connection, name: str, hashes: set[str]) -> str:
    query = "SELECT sha256 FROM samples JOIN writers ON writer = writers.id WHERE key = ?"
    candidate, number = name, 1
    while (theirs := {row[0] for row in db.execute(query, (candidate.casefold(),))}) and not theirs & hashes:
        number += 1
        candidate = f"{name[: MAX_NAME - 10].rstrip()} ({number})"
    return candidate
