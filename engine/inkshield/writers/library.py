"""The enrolled writers. It keeps their raw ink, so a new model reads it again and nobody enrols twice."""

from __future__ import annotations

import hashlib
import os
import sqlite3
import unicodedata
from collections import defaultdict
from collections.abc import Collection, Iterable
from dataclasses import dataclass, field
from datetime import datetime
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Self

from inkshield.cancelling import CancelCheck
from inkshield.errors import InkShieldError
from inkshield.files import user_folder
from inkshield.ink.sample import Sample
from inkshield.writers.evidence import KINDS, Identification, Kind, counted
from inkshield.writers.store import SAMPLE_COLUMNS, Store, from_row, insert, new_store, to_row

# torch and SciPy are slow to load, and the window imports this module as it starts.
if TYPE_CHECKING:
    import numpy as np

    from inkshield.writers.identification import Key
    from inkshield.writers.model import WriterModel
    from inkshield.writers.profiles import Profile

MAX_NAME = 200
IN_MEMORY = ":memory:"
KNOWN_WRITER = "Known writer"  # in a direct comparison
SHORTEST_HASH = 6
PROFILE_COLUMNS = "model, description, signatures, outlines, odd"


@dataclass(frozen=True)
class Writer:
    name: str
    samples: int
    days: int  # on which the ink was written, or enrolled where that isn't known
    letters: dict[str, float]  # of text, by tool
    signatures: dict[str, int] = field(default_factory=dict)  # by tool
    odd: int = 0  # samples that don't belong with the rest

    @property
    def summary(self) -> str:
        ink = [f"{counted(count, 'signature')} by {tool}" for tool, count in self.signatures.items()]
        ink += [f"{count:.0f} letters by {tool}" for tool, count in self.letters.items()]
        odd = [counted(self.odd, "odd sample")] * bool(self.odd)
        return ", ".join([*odd, *ink, counted(self.days, "day")])


@dataclass(frozen=True)
class Specimen:
    """An enrolled sample."""

    sample: Sample
    kind: Kind
    odd: bool  # whether it doesn't belong with the writer's other ink
    enrolled: str  # when, in ISO 8601


def default_path() -> Path:
    return user_folder("data") / "writers.sqlite"


def tidy_name(name: str) -> str:
    name = " ".join(unicodedata.normalize("NFC", name).split())
    if not 0 < len(name) <= MAX_NAME or any(unicodedata.category(c) in ("Cc", "Cs") for c in name):
        raise InkShieldError(f"A name needs 1 to {MAX_NAME} printable characters.")
    return name


def now() -> str:
    return datetime.now().astimezone().isoformat(timespec="seconds")


def _distinct(samples: Iterable[Sample] | Sample) -> list[Sample]:
    """The same ink twice is no more evidence than once."""
    distinct = {sample.sha256: sample for sample in ([samples] if isinstance(samples, Sample) else samples)}
    if not distinct:
        raise InkShieldError("There is no ink.")
    return list(distinct.values())


def _check_kind(kind: Kind | None) -> None:
    if kind not in (None, *KINDS):
        raise InkShieldError(f"The kind of ink must be {' or '.join(KINDS)}.")


def _writer_id(db: sqlite3.Connection, name: str, create: bool = False) -> int:
    tidy = tidy_name(name)
    if create:
        insert(db, "writers", "name, key", tidy, tidy.casefold())
    if (row := db.execute("SELECT id FROM writers WHERE key = ?", (tidy.casefold(),)).fetchone()) is None:
        raise InkShieldError(f"No writer is called {name!r}.")
    return int(row[0])


def _outdate(db: sqlite3.Connection, writer: int, tool: str) -> None:
    db.execute("INSERT OR REPLACE INTO profiles (writer, tool) VALUES (?, ?)", (writer, tool))


def _add(db: sqlite3.Connection, writer: int, sample: Sample, enrolled: str, kind: Kind | None) -> bool:
    """Whether the sample is new to the writer."""
    columns = f"writer, sha256, enrolled, kind, {SAMPLE_COLUMNS}"
    if added := insert(db, "samples", columns, writer, sample.sha256, enrolled, kind, *to_row(sample)):
        _outdate(db, writer, sample.tool)
    return bool(added)


def _sample_row(db: sqlite3.Connection, name: str, sha256: str) -> sqlite3.Row:
    start = sha256.strip().lower()
    query = "SELECT * FROM samples WHERE writer = ? AND substr(sha256, 1, ?) = ?"
    rows = db.execute(query, (_writer_id(db, name), len(start), start)).fetchall()
    if len(start) < SHORTEST_HASH or len(rows) > 1:
        raise InkShieldError("Give more of the sample's SHA-256.")
    if not rows:
        raise InkShieldError(f"{name} has no sample with the SHA-256 {sha256}.")
    return rows[0]


def _delete(db: sqlite3.Connection, row: sqlite3.Row) -> None:
    db.execute("DELETE FROM samples WHERE id = ?", (row["id"],))
    _outdate(db, row["writer"], row["tool"])
    db.execute(
        "DELETE FROM writers WHERE id = ? AND NOT EXISTS (SELECT 1 FROM samples WHERE writer = writers.id)",
        (row["writer"],),
    )


class WriterLibrary:
    """Opens the library at `path`, by default the user's own, and creates it if need be.

    Names match whatever their case. Several processes may use one library at once; within a process, use
    one object from one thread at a time. A sample goes by its SHA-256, or by the first six digits or more.
    """

    def __init__(self, path: str | os.PathLike[str] | Store | None = None) -> None:
        if not isinstance(path, Store):
            path = Store(None if path == IN_MEMORY else Path(path or default_path()))
        self._store = path
        self.check_cancelled: CancelCheck = lambda: None  # called during long work, and may raise to stop it

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def close(self) -> None:
        self._store.close()

    @cached_property
    def model(self) -> WriterModel:
        from inkshield.writers.model import load_model

        return load_model()

    def enrol(self, name: str, samples: Iterable[Sample] | Sample, kind: Kind | None = None) -> int:
        """Adds ink to a writer, who is created if new. Returns how many of the samples were new.

        Signatures are told from text by being repeated, unless `kind` says which these are.
        """
        from inkshield.writers.profiles import is_handwriting

        name, distinct = tidy_name(name), _distinct(samples)
        _check_kind(kind)
        if not is_handwriting(self.model, distinct, kind):
            raise InkShieldError("This ink doesn't look like handwriting, so it was not enrolled.")
        with self._store.writing() as db:
            writer = _writer_id(db, name, create=True)
            count = sum(_add(db, writer, sample, now(), kind) for sample in distinct)
            for sample in distinct if kind else ():
                self.set_kind(name, sample.sha256, kind)
            for tool in {sample.tool for sample in distinct}:
                self._rebuild(db, writer, tool)
        return count

    def _rebuild(self, db: sqlite3.Connection, writer: int, tool: str) -> None:
        from inkshield.writers.profiles import build_profile

        rows = db.execute("SELECT * FROM samples WHERE writer = ? AND tool = ? ORDER BY id", (writer, tool))
        ink = [(from_row(row), row["kind"]) for row in rows]
        db.execute("DELETE FROM profiles WHERE writer = ? AND tool = ?", (writer, tool))
        if ink:
            profile, codes = build_profile(self.model, *zip(*ink, strict=True))
            values = writer, tool, self.model.key, *profile.to_row(), codes
            insert(db, "profiles", f"writer, tool, {PROFILE_COLUMNS}, codes", *values)

    def _profiles(self, name: str | None = None) -> dict[Key, Profile]:
        """Of one writer or of all, after reading any ink that this model hasn't seen."""
        from inkshield.writers.profiles import Profile

        query = f"SELECT name, writer, tool, {PROFILE_COLUMNS} FROM writers JOIN profiles ON writer = id"
        while True:
            with self._store.reading() as db:
                where = f"WHERE id = {_writer_id(db, name)}" if name else ""
                rows = db.execute(f"{query} {where} ORDER BY key, tool").fetchall()
                key = self.model.key
                if not (stale := [(row["writer"], row["tool"]) for row in rows if row["model"] != key]):
                    return {(row["name"], row["tool"]): Profile.from_row(row) for row in rows}
            for start in range(0, len(stale), 50):  # short transactions let another process in
                with self._store.writing() as db:
                    for writer, tool in stale[start : start + 50]:
                        self.check_cancelled()
                        self._rebuild(db, writer, tool)

    def _codes(self, key: Key) -> np.ndarray:
        from inkshield.writers.profiles import codes_from

        with self._store.reading() as db:
            query = "SELECT codes FROM profiles WHERE writer = ? AND tool = ? AND model = ?"
            if row := db.execute(query, (_writer_id(db, key[0]), key[1], self.model.key)).fetchone():
                return codes_from(self.model, row[0])
        raise InkShieldError(f"{key[0]}'s ink was changed during the check. Check again.")

    def _owners(self, sha256: str) -> list[str]:
        with self._store.reading() as db:
            query = "SELECT name FROM samples JOIN writers ON writer = writers.id WHERE sha256 = ?"
            return [row[0] for row in db.execute(query, (sha256,))]

    def identify(self, samples: Iterable[Sample] | Sample, kind: Kind | None = None) -> Identification:
        """Weighs the samples, all taken to be by one writer, against everyone enrolled.

        Ink that resembles an enrolled signature is weighed as one, unless `kind` says what it is.
        """
        from inkshield.writers.identification import Enrolled, identify

        distinct = _distinct(samples)
        _check_kind(kind)
        enrolled = Enrolled(self._profiles(), self.samples, self._owners, self._codes)
        return identify(self.model, enrolled, distinct, kind)

    def writers(self) -> list[Writer]:
        profiles: dict[str, dict[str, Profile]] = defaultdict(dict)
        for (name, tool), profile in self._profiles().items():
            profiles[name][tool] = profile
        with self._store.reading() as db:
            rows = db.execute(
                """SELECT name, count(*), count(DISTINCT substr(iif(written = '', enrolled, written), 1, 10))
                FROM writers JOIN samples ON writer = writers.id GROUP BY key ORDER BY key"""
            ).fetchall()
        return [
            Writer(
                name,
                samples,
                days,
                {tool: each.letters for tool, each in profiles[name].items() if len(each.description)},
                {tool: len(each.signatures) for tool, each in profiles[name].items() if each.signatures},
                sum(len(each.odd) for each in profiles[name].values()),
            )
            for name, samples, days in rows
        ]

    def _rows(self, db: sqlite3.Connection, name: str) -> list[sqlite3.Row]:
        return db.execute(
            "SELECT * FROM samples WHERE writer = ? ORDER BY id", (_writer_id(db, name),)
        ).fetchall()

    def has_writer(self, name: str) -> bool:
        with self._store.reading() as db:
            return bool(
                db.execute("SELECT 1 FROM writers WHERE key = ?", (tidy_name(name).casefold(),)).fetchone()
            )

    def samples(self, name: str) -> list[Sample]:
        with self._store.reading() as db:
            return [from_row(row) for row in self._rows(db, name)]

    def specimens(self, name: str) -> list[Specimen]:
        """A writer's samples, with what each is taken for."""
        profiles = self._profiles(name).values()
        signatures = {sha256 for profile in profiles for sha256 in profile.signatures}
        odd = {sha256 for profile in profiles for sha256 in profile.odd}
        with self._store.reading() as db:
            return [
                Specimen(
                    from_row(row), KINDS[row["sha256"] in signatures], row["sha256"] in odd, row["enrolled"]
                )
                for row in self._rows(db, name)
            ]

    def odd_warning(self, name: str) -> str | None:
        """Says which of a writer's samples don't belong with the rest, if any."""
        from inkshield.writers.odd_samples import mixed_warning

        odd = [sha256 for profile in self._profiles(name).values() for sha256 in profile.odd]
        return mixed_warning(name, self.samples(name), odd) if odd else None

    def fingerprint(self) -> str:
        """Changes whenever a check might give another result."""
        digest = hashlib.sha256()
        for key, profile in self._profiles().items():
            digest.update(repr((key, profile.signatures)).encode() + profile.description.tobytes())
        return digest.hexdigest()

    def set_kind(self, name: str, sha256: str, kind: Kind | None) -> None:
        """Says that a sample is text, or a signature. With None, that is worked out again."""
        _check_kind(kind)
        with self._store.writing() as db:
            row = _sample_row(db, name, sha256)
            db.execute("UPDATE samples SET kind = ? WHERE id = ?", (kind, row["id"]))
            _outdate(db, row["writer"], row["tool"])

    def move_sample(self, name: str, sha256: str, to: str) -> None:
        """Gives a sample to another writer, who is created if new. A writer without samples is removed."""
        with self._store.writing() as db:
            row, writer = _sample_row(db, name, sha256), _writer_id(db, to, create=True)
            if writer != row["writer"]:
                _add(db, writer, from_row(row), row["enrolled"], row["kind"])
                _delete(db, row)

    def remove_sample(self, name: str, sha256: str) -> None:
        """Erases one sample from the file. A writer without samples is removed."""
        with self._store.writing() as db:
            _delete(db, _sample_row(db, name, sha256))
        self._store.compact()

    def rename(self, name: str, new_name: str) -> None:
        new_name = tidy_name(new_name)
        with self._store.writing() as db:
            values = new_name, new_name.casefold(), _writer_id(db, name)
            if not db.execute("UPDATE OR IGNORE writers SET name = ?, key = ? WHERE id = ?", values).rowcount:
                raise InkShieldError(f"There is already a writer called {new_name!r}.")

    def remove(self, name: str) -> None:
        """Erases a writer and all their ink from the file."""
        with self._store.writing() as db:
            db.execute("DELETE FROM writers WHERE id = ?", (_writer_id(db, name),))
        self._store.compact()

    def export_to(self, path: str | os.PathLike[str]) -> None:
        """Writes the whole library to a new file, which only this user can read."""
        with new_store(Path(path)) as store:
            WriterLibrary(store).add_from(self)

    def import_from(self, path: str | os.PathLike[str]) -> dict[str, int]:
        """Adds an exported library, as `add_from` does."""
        with open_to_read(Path(path)) as other:
            return self.add_from(other)

    def add_from(self, other: WriterLibrary, names: Collection[str] | None = None) -> dict[str, int]:
        """Copies some or all of another library's writers, and returns the number of new samples by name.

        Two people can share a name. So a writer joins their namesake only if they have a sample in common,
        and otherwise gets a number after the name.
        """
        with other._store.reading() as source:
            writers = source.execute("SELECT id, name FROM writers ORDER BY id").fetchall()
        counts = {}
        with self._store.writing() as db:
            for theirs, name in writers:
                self.check_cancelled()
                if names is None or name in names:
                    counts.update(_copy_writer(other._store, theirs, tidy_name(str(name)), db))
        return counts


def open_to_read(path: Path) -> WriterLibrary:
    """A library of any format, to copy writers from. It is neither upgraded nor changed."""
    return WriterLibrary(Store(path, read_only=True))


def _copy_writer(store: Store, theirs: int, name: str, db: sqlite3.Connection) -> dict[str, int]:
    with store.reading() as source:
        rows = source.execute("SELECT * FROM samples WHERE writer = ? ORDER BY id", (theirs,))
        ink = [(from_row(row), str(row["enrolled"]), dict(row).get("kind")) for row in rows]
        profiles = [dict(row) for row in source.execute("SELECT * FROM profiles WHERE writer = ?", (theirs,))]
    if not ink:
        return {}
    name, is_new = _name_for(db, name, {sample.sha256 for sample, _, _ in ink})
    writer = _writer_id(db, name, create=True)
    count = sum(_add(db, writer, *specimen) for specimen in ink)
    # Reading the ink again would take most of an import's time. Older formats' profiles are of no use.
    for profile in profiles if is_new else ():
        if "codes" in profile:
            changes = ", ".join(f"{own} = :{own}" for own in (*PROFILE_COLUMNS.split(", "), "codes"))
            update = f"UPDATE profiles SET {changes} WHERE writer = :writer AND tool = :tool"
            db.execute(update, profile | {"writer": writer})
    return {name: count}


def _name_for(db: sqlite3.Connection, name: str, hashes: set[str]) -> tuple[str, bool]:
    """The name for an arriving writer with these samples, and whether it is new here."""
    query = "SELECT sha256 FROM samples JOIN writers ON writer = writers.id WHERE key = ?"
    candidate, number = name, 1
    while (theirs := {row[0] for row in db.execute(query, (candidate.casefold(),))}) and not theirs & hashes:
        number += 1
        candidate = f"{name[: MAX_NAME - 10].rstrip()} ({number})"
    return candidate, not theirs


def compare_ink(
    known: Iterable[Sample] | Sample, questioned: Iterable[Sample] | Sample, kind: Kind | None = None
) -> Identification:
    """Weighs two sets of ink against each other, and stores neither."""
    with WriterLibrary(IN_MEMORY) as library:
        library.enrol(KNOWN_WRITER, known, kind)
        return library.identify(questioned, kind)
